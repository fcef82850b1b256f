/* Makes a function's calls to one callee go through a single call.
 *
 * ir3 has no calls, so everything is inlined, and code such as big-number arithmetic
 * grows a hundredfold. With one shared call, each place leaves its operands and its
 * number in variables and jumps there, and a switch on the number leads back:
 *
 *    a = f(x);                 operand = x; place = 0;
 *    b = f(a);         call:   result = f(operand);
 *                              if (place == 0) { operand = result; place = 1; goto call;
 * }
 *
 * Threads from different places then meet in the callee, so neither function may have
 * barriers or SIMD operations.
 */

#include <llvm-c/DebugInfo.h>

#include "translation.h"

struct place {
   LLVMValueRef call;
   LLVMBasicBlockRef before;
};

/* Moves what precedes the call to a block of its own, which takes over the edges. */
static LLVMBasicBlockRef
split_before(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef call)
{
   LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
   LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(fe->module->context, block, "");

   for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));) {
      LLVMValueRef user = LLVMGetUser(use);
      if (!LLVMIsAInstruction(user))
         fe_fail(fe, FAIL_INSTRUCTION, "block addresses are not supported");

      for (unsigned i = 0; i < LLVMGetNumSuccessors(user); i++) {
         if (LLVMGetSuccessor(user, i) == block)
            LLVMSetSuccessor(user, i, head);
      }
   }

   LLVMPositionBuilderAtEnd(builder, head);
   for (LLVMValueRef first; (first = LLVMGetFirstInstruction(block)) != call;) {
      LLVMInstructionRemoveFromParent(first);
      LLVMInsertIntoBuilder(builder, first);
   }
   return head;
}

void
fe_share_calls(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef caller,
               LLVMValueRef callee)
{
   LLVMContextRef context = fe->module->context;
   LLVMTypeRef i32 = LLVMInt32TypeInContext(context),
               type = LLVMGlobalGetValueType(callee);
   LLVMTypeRef result_type = LLVMGetReturnType(type);
   bool has_result = LLVMGetTypeKind(result_type) != LLVMVoidTypeKind;
   unsigned count = LLVMCountParams(callee);

   /* The shared call is on no one line of the source. */
   LLVMStripModuleDebugInfo(fe->module->llvm);

   struct util_dynarray places;
   util_dynarray_init(&places, fe->job);
   air_foreach_block (block, caller) {
      air_foreach_instruction (instruction, block) {
         if (fe_defined_callee(instruction) == callee)
            util_dynarray_append(&places, (struct place){instruction});
      }
   }

   LLVMValueRef *operands = fe_array(fe, LLVMValueRef, count);
   fe_position_at_top(builder, caller);
   LLVMSetCurrentDebugLocation2(builder, nullptr);
   LLVMValueRef number = LLVMBuildAlloca(builder, i32, "");
   LLVMValueRef result = has_result ? LLVMBuildAlloca(builder, result_type, "") : nullptr;
   for (unsigned i = 0; i < count; i++)
      operands[i] = LLVMBuildAlloca(builder, LLVMTypeOf(LLVMGetParam(callee, i)), "");

   unsigned place_count = 0;
   util_dynarray_foreach (&places, struct place, place) {
      place->before = split_before(fe, builder, place->call);

      for (unsigned i = 0; i < count; i++)
         LLVMBuildStore(builder, LLVMGetOperand(place->call, i), operands[i]);
      LLVMBuildStore(builder, LLVMConstInt(i32, place_count++, false), number);
      LLVMBuildBr(builder, LLVMGetInstructionParent(place->call));

      LLVMPositionBuilderBefore(builder, place->call);
      if (has_result)
         LLVMReplaceAllUsesWith(place->call,
                                LLVMBuildLoad2(builder, result_type, result, ""));
      LLVMInstructionEraseFromParent(place->call);
   }

   /* With no value passing between blocks but through memory, any edge may change. */
   fe_run_llvm_passes(fe, caller, "reg2mem");

   LLVMBasicBlockRef shared = LLVMAppendBasicBlockInContext(context, caller, "");
   LLVMPositionBuilderAtEnd(builder, shared);
   for (unsigned i = 0; i < count; i++)
      operands[i] =
         LLVMBuildLoad2(builder, LLVMTypeOf(LLVMGetParam(callee, i)), operands[i], "");

   LLVMValueRef call = LLVMBuildCall2(builder, type, callee, operands, count, "");
   LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
   if (has_result)
      LLVMBuildStore(builder, call, result);

   LLVMValueRef from = LLVMBuildLoad2(builder, i32, number, ""), back = nullptr;
   place_count = 0;
   util_dynarray_foreach (&places, struct place, place) {
      LLVMValueRef jump = LLVMGetBasicBlockTerminator(place->before);
      LLVMBasicBlockRef after = LLVMGetSuccessor(jump, 0);
      LLVMSetSuccessor(jump, 0, shared);

      if (back)
         LLVMAddCase(back, LLVMConstInt(i32, place_count, false), after);
      else
         back = LLVMBuildSwitch(builder, from, after, 0);
      place_count++;
   }
}
