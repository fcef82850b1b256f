/* Makes the entry point one function whose variables are in registers.
 *
 * AIR is optimised already, but Apple leaves inlining and unrolling to its driver.
 * LLVM's passes do both, and cost about a millisecond, so a module that needs neither
 * skips them.
 */

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "translation.h"

/* The inliner deletes an internal function that nothing calls, other entries too. */
static void
mark_for_inlining(struct frontend *fe)
{
   LLVMAttributeRef always =
      LLVMCreateEnumAttribute(fe->module->context, fe_attribute("alwaysinline"), 0);

   air_foreach_function (function, fe->module->llvm) {
      if (LLVMIsDeclaration(function))
         continue;

      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     fe_attribute("optnone"));
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     fe_attribute("noinline"));
      /* With either of these the unroller keeps even the shortest loop. */
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     fe_attribute("optsize"));
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     fe_attribute("minsize"));

      bool is_entry = function == fe->state->function;
      LLVMSetLinkage(function, is_entry ? LLVMExternalLinkage : LLVMInternalLinkage);
      if (!is_entry)
         LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, always);
   }
}

/* Lets every call be inlined. And in Metal a thread that gets to `unreachable` ends: LLVM
 * would assume that none does, and drop the branch that guards what follows.
 */
static void
mend_body(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef function)
{
   air_foreach_block (block, function) {
      air_foreach_instruction (instruction, block) {
         if (fe_defined_callee(instruction))
            LLVMRemoveCallSiteEnumAttribute(instruction, LLVMAttributeFunctionIndex,
                                            fe_attribute("noinline"));
         if (!LLVMIsAUnreachableInst(instruction))
            continue;

         unsigned id = LLVMLookupIntrinsicID("llvm.trap", strlen("llvm.trap"));
         LLVMValueRef trap =
            LLVMGetIntrinsicDeclaration(fe->module->llvm, id, nullptr, 0);
         LLVMPositionBuilderBefore(builder, instruction);
         LLVMBuildCall2(builder, LLVMGlobalGetValueType(trap), trap, nullptr, 0, "");
      }
   }
}

/* On one function, or on the module if that is nullptr. */
void
fe_run_llvm_passes(struct frontend *fe, LLVMValueRef function, const char *passes)
{
   LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
   LLVMErrorRef error = function
                           ? LLVMRunPassesOnFunction(function, passes, nullptr, options)
                           : LLVMRunPasses(fe->module->llvm, passes, nullptr, options);
   LLVMDisposePassBuilderOptions(options);

   if (error)
      fail(fe->job, FAIL_INTERNAL, "LLVM: %s", LLVMGetErrorMessage(error));
}

void
fe_position_at_top(LLVMBuilderRef builder, LLVMValueRef function)
{
   LLVMPositionBuilderBefore(builder,
                             LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
}

static void
dispose_builder(void *holder)
{
   LLVMDisposeBuilder(*(LLVMBuilderRef *)holder);
}

void
fe_prepare(struct frontend *fe)
{
   LLVMBuilderRef *holder = ralloc(fe->job, LLVMBuilderRef);
   LLVMBuilderRef builder = *holder = LLVMCreateBuilderInContext(fe->module->context);
   ralloc_set_destructor(holder, dispose_builder);
   fe->state->builder = builder;

   fe_build_resource_arrays(fe, builder);
   fe_set_constants(fe);
   bool has_initialisers = fe_call_initialisers(fe, builder);

   struct survey survey = fe_survey(fe);
   util_dynarray_foreach (&survey.functions, LLVMValueRef, function)
      mend_body(fe, builder, *function);
   util_dynarray_foreach (&survey.shared_calls, struct call_pair, pair)
      fe_share_calls(fe, builder, pair->caller, pair->callee);

   if (survey.has_calls || survey.has_allocas || survey.has_loops || has_initialisers) {
      mark_for_inlining(fe);
      air_foreach_function (function, fe->module->llvm)
         fe_shield(fe, builder, function);
   }
   if (has_initialisers) {
      fe_run_llvm_passes(fe, nullptr, "always-inline");
      fe_localise_globals(fe, builder);
   }
   if (survey.has_calls || survey.has_allocas || has_initialisers) {
      fe_run_llvm_passes(fe, nullptr, "always-inline,function(" LLVM_SIMPLIFY ")");
      while (fe_unshield(fe, builder))
         fe_run_llvm_passes(fe, fe->state->function, LLVM_SIMPLIFY);
   }
   if (survey.has_loops) {
      fe_unroll(fe);
      while (fe_unshield(fe, builder))
         fe_run_llvm_passes(fe, fe->state->function, LLVM_SIMPLIFY ",lcssa");
   }
}
