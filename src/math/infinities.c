/* LLVM folds a comparison or a sum with an infinity to poison if it is flagged `ninf`.
 * Kernels built with fast math mask with -INFINITY all the same, and work on Apple's
 * GPUs.
 */
#include "sequences.h"

static bool
is_infinite(LLVMValueRef value)
{
   LLVMBool loses_bits;
   return LLVMIsAConstantFP(value) && isinf(LLVMConstRealGetDouble(value, &loses_bits));
}

/* The C API can only add flags, so the instruction is built again. */
static void
drop_flag(LLVMBuilderRef builder, LLVMValueRef old)
{
   LLVMValueRef x = LLVMGetOperand(old, 0);
   LLVMValueRef y = LLVMGetOperand(old, 1);
   LLVMPositionBuilderBefore(builder, old);
   LLVMValueRef new =
      LLVMIsAFCmpInst(old)
         ? LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(old), x, y, "")
         : LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(old), x, y, "");
   if (LLVMIsAInstruction(new))
      LLVMSetFastMathFlags(new, LLVMGetFastMathFlags(old) & ~LLVMFastMathNoInfs);
   LLVMReplaceAllUsesWith(old, new);
   LLVMInstructionEraseFromParent(old);
}

/* A comparison may meet its infinity only after inlining. */
static bool
is_at_risk(LLVMValueRef instruction)
{
   if (LLVMIsABinaryOperator(instruction)
          ? !is_infinite(LLVMGetOperand(instruction, 0)) &&
               !is_infinite(LLVMGetOperand(instruction, 1))
          : !LLVMIsAFCmpInst(instruction))
      return false;
   return LLVMGetFastMathFlags(instruction) & LLVMFastMathNoInfs;
}

void
math_protect_infinities(LLVMValueRef function, LLVMBuilderRef builder)
{
   air_foreach_block (block, function) {
      for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;) {
         LLVMValueRef instruction = next;
         next = LLVMGetNextInstruction(next);
         if (is_at_risk(instruction))
            drop_flag(builder, instruction);
      }
   }
}
