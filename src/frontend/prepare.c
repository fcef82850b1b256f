/* Makes the entry point one function whose variables are in registers.
 *
 * AIR is optimised already, but Apple leaves inlining and unrolling to its driver.
 * LLVM's passes do both, and cost about a millisecond, so a module that needs neither
 * skips them.
 */

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "translation.h"

/* The largest public function has about 20,000 once it is inlined. */
#define MAX_INLINED_INSTRUCTIONS 1000000
#define MAX_CALL_DEPTH 256

#define SIMPLIFY "sroa,early-cse,simplifycfg"
#define UNROLL                                                      \
   "loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound;" \
   "full-unroll-max=64>"

struct survey {
   struct hash_table *sizes; /* by function: its inlined size, or 0 while it is open */
   bool has_calls, has_allocas, has_loops;
};

static unsigned
attribute(const char *name)
{
   return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static LLVMValueRef
defined_callee(LLVMValueRef instruction)
{
   LLVMValueRef callee = LLVMIsACallInst(instruction)
                            ? LLVMIsAFunction(LLVMGetCalledValue(instruction))
                            : NULL;
   return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

/* In Metal a thread that gets to `unreachable` ends. LLVM would assume that none does,
 * and drop the branch that guards what follows.
 */
static void
trap_before(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef unreachable)
{
   unsigned id = LLVMLookupIntrinsicID("llvm.trap", strlen("llvm.trap"));
   LLVMValueRef trap = LLVMGetIntrinsicDeclaration(fe->module->llvm, id, NULL, 0);

   LLVMPositionBuilderBefore(builder, unreachable);
   LLVMBuildCall2(builder, LLVMGlobalGetValueType(trap), trap, NULL, 0, "");
}

/* Every loop has an edge to a block that is no later in the listing. */
static bool
branches_back(struct set *earlier, LLVMValueRef terminator)
{
   for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      if (_mesa_set_search(earlier, LLVMGetSuccessor(terminator, i)))
         return true;
   }
   return false;
}

/* Walks all that `function` calls, and returns its size once that is inlined. */
static uintptr_t
survey_function(struct frontend *fe, struct survey *survey, LLVMBuilderRef builder,
                LLVMValueRef function, unsigned depth)
{
   struct hash_entry *known = _mesa_hash_table_search(survey->sizes, function);
   if (known && !known->data)
      fe_fail(fe, FAIL_RECURSION, "recursion is not supported (%s)", air_name(function));
   if (known)
      return (uintptr_t)known->data;
   if (depth > MAX_CALL_DEPTH)
      fe_fail(fe, FAIL_TOO_LARGE, "calls nest more than %u deep", MAX_CALL_DEPTH);

   _mesa_hash_table_insert(survey->sizes, function, NULL);
   struct set *earlier = _mesa_pointer_set_create(survey->sizes);
   uintptr_t size = 0;

   air_foreach_block (block, function) {
      air_foreach_instruction (instruction, block) {
         LLVMValueRef callee = defined_callee(instruction);
         size++;
         survey->has_allocas |= LLVMIsAAllocaInst(instruction) != NULL;

         if (callee) {
            fe->instruction = instruction;
            survey->has_calls = true;
            LLVMRemoveCallSiteEnumAttribute(instruction, LLVMAttributeFunctionIndex,
                                            attribute("noinline"));
            size += survey_function(fe, survey, builder, callee, depth + 1);
         }
         fail_if(size > MAX_INLINED_INSTRUCTIONS, fe->job, FAIL_TOO_LARGE,
                 "the function has more than %u instructions once its calls are inlined",
                 MAX_INLINED_INSTRUCTIONS);
      }

      LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
      _mesa_set_add(earlier, block);
      survey->has_loops |= branches_back(earlier, terminator);
      if (LLVMIsAUnreachableInst(terminator))
         trap_before(fe, builder, terminator);
   }

   _mesa_hash_table_insert(survey->sizes, function, (void *)size);
   fe->instruction = NULL;
   return size;
}

/* The inliner deletes an internal function that nothing calls, other entries too. */
static void
mark_for_inlining(struct frontend *fe)
{
   LLVMAttributeRef always =
      LLVMCreateEnumAttribute(fe->module->context, attribute("alwaysinline"), 0);

   air_foreach_function (function, fe->module->llvm) {
      if (LLVMIsDeclaration(function))
         continue;

      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     attribute("optnone"));
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     attribute("noinline"));
      /* With either of these the unroller keeps even the shortest loop. */
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     attribute("optsize"));
      LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                     attribute("minsize"));

      bool is_entry = function == fe->state->function;
      LLVMSetLinkage(function, is_entry ? LLVMExternalLinkage : LLVMInternalLinkage);
      if (!is_entry)
         LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, always);
   }

   /* An optional buffer may be absent, so its loads must stay behind their branches. */
   const struct air_entry *entry = fe->shader->entry;
   for (unsigned i = 0; i < entry->argument_count; i++) {
      if (entry->arguments[i].predicate)
         LLVMRemoveEnumAttributeAtIndex(entry->function, i + 1,
                                        attribute("dereferenceable"));
   }
}

void
fe_run_llvm_passes(struct frontend *fe, const char *passes)
{
   LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
   LLVMErrorRef error = LLVMRunPasses(fe->module->llvm, passes, NULL, options);
   LLVMDisposePassBuilderOptions(options);

   if (error)
      fail(fe->job, FAIL_INTERNAL, "LLVM: %s", LLVMGetErrorMessage(error));
}

void
fe_position_at_top(struct frontend *fe, LLVMBuilderRef builder)
{
   LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(fe->state->function);
   LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(entry));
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

   fe_build_resource_arrays(fe, builder);
   fe_set_constants(fe);
   bool has_initialisers = fe_call_initialisers(fe, builder);

   struct survey survey = {.sizes = _mesa_pointer_hash_table_create(holder)};
   survey_function(fe, &survey, builder, fe->state->function, 0);

   if (survey.has_calls || survey.has_allocas || survey.has_loops || has_initialisers) {
      mark_for_inlining(fe);

      if (has_initialisers) {
         fe_run_llvm_passes(fe, "always-inline");
         fe_localise_globals(fe, builder);
      }

      fe_run_llvm_passes(fe, survey.has_loops ? "always-inline,function(" SIMPLIFY
                                                "," UNROLL "," SIMPLIFY ")"
                                              : "always-inline,function(" SIMPLIFY ")");
   }

   ralloc_free(holder);
}
