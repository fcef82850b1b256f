/* Hides from LLVM's passes what LLVM leaves undefined, and Metal or Apple's GPUs define.
 *
 * LLVM takes `x % n` as proof that n is not zero, and drops a later test of it. In Metal
 * the remainder is just an unspecified value. So each such instruction first becomes one
 * that is defined for all operands:
 *
 *    division by 0, or of the least integer by -1    a call that LLVM knows nothing of
 *    a shift by the width or more                    the count modulo the width
 *    a float that an integer cannot hold             a saturating conversion
 *    ctlz or cttz of 0, abs of the least integer     the form that has a value
 *    an infinity under `ninf`                        no such flag
 *    an access through null, or to an unbound buffer no attribute that rules it out
 *
 * What stays undefined is so in Metal too, and for Apple's own optimiser: signed
 * overflow, an index out of bounds, a NaN under `nnan`, and a variable that was never
 * written.
 */

#include "arithmetic.h"
#include "llvm_shim.h"
#include "translation.h"

static nir_def *
divide(struct frontend *fe, const struct call *call, nir_def **x)
{
   return math_divide_lanes(&fe->b, call->row->data, x, call->bits);
}

const struct intrinsic fe_shield_intrinsics[] = {
   {"airlift.udiv", "I I I", divide, .data = LLVMUDiv},
   {"airlift.sdiv", "I I I", divide, .data = LLVMSDiv},
   {"airlift.urem", "I I I", divide, .data = LLVMURem},
   {"airlift.srem", "I I I", divide, .data = LLVMSRem},
   {},
};

static LLVMValueRef
lane_of(LLVMValueRef constant, unsigned lane)
{
   if (LLVMIsAConstantInt(constant))
      return lane ? nullptr : constant;
   return LLVMGetAggregateElement(constant, lane);
}

static bool
is_safe_divisor(LLVMValueRef divisor)
{
   if (!LLVMIsAConstant(divisor) || LLVMIsAConstantExpr(divisor) ||
       fe_bits(LLVMTypeOf(divisor)) > 64)
      return false;

   LLVMValueRef value;
   for (unsigned lane = 0; (value = lane_of(divisor, lane)); lane++) {
      if (!LLVMIsAConstantInt(value) || LLVMIsNull(value) ||
          LLVMConstIntGetSExtValue(value) == -1)
         return false;
   }
   return !LLVMIsUndef(divisor);
}

static void
add_attribute(LLVMValueRef function, const char *name)
{
   LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
   LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                           LLVMCreateEnumAttribute(context, fe_attribute(name), 0));
}

static LLVMValueRef
opaque_division(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef division)
{
   const struct intrinsic *row = fe_shield_intrinsics;
   while (row->data != LLVMGetInstructionOpcode(division))
      row++;

   LLVMTypeRef type = LLVMTypeOf(division);
   const char *name = type == fe_element_type(type)
                         ? linear_asprintf(fe->arena, "%s.i%u", row->name, fe_bits(type))
                         : linear_asprintf(fe->arena, "%s.v%ui%u", row->name,
                                           LLVMGetVectorSize(type), fe_bits(type));
   LLVMTypeRef signature = LLVMFunctionType(type, (LLVMTypeRef[]){type, type}, 2, false);
   LLVMValueRef callee = LLVMGetNamedFunction(fe->module->llvm, name);
   if (!callee) {
      /* A memory attribute of 0 is `none`. */
      callee = LLVMAddFunction(fe->module->llvm, name, signature);
      add_attribute(callee, "memory");
      add_attribute(callee, "nounwind");
      add_attribute(callee, "willreturn");
   }

   LLVMValueRef operands[] = {LLVMGetOperand(division, 0), LLVMGetOperand(division, 1)};
   return LLVMBuildCall2(builder, signature, callee, operands, 2, "");
}

static LLVMValueRef
saturating_conversion(struct frontend *fe, LLVMBuilderRef builder,
                      LLVMValueRef conversion)
{
   const char *name =
      LLVMIsAFPToSIInst(conversion) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
   LLVMValueRef operand = LLVMGetOperand(conversion, 0);
   LLVMTypeRef types[] = {LLVMTypeOf(conversion), LLVMTypeOf(operand)};
   LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
      fe->module->llvm, LLVMLookupIntrinsicID(name, strlen(name)), types, 2);
   return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, &operand, 1,
                         "");
}

static LLVMValueRef
splat(LLVMTypeRef type, uint64_t value)
{
   LLVMValueRef lane = LLVMConstInt(fe_element_type(type), value, false);
   if (type == fe_element_type(type))
      return lane;

   LLVMTypeRef indices = LLVMVectorType(LLVMInt32TypeInContext(LLVMGetTypeContext(type)),
                                        LLVMGetVectorSize(type));
   LLVMValueRef one = LLVMConstVector(&lane, 1);
   return LLVMConstShuffleVector(one, one, LLVMConstNull(indices));
}

static void
wrap_count(LLVMBuilderRef builder, LLVMValueRef shift)
{
   LLVMValueRef count = LLVMGetOperand(shift, 1);
   LLVMTypeRef type = LLVMTypeOf(count);
   unsigned bits = fe_bits(type);

   LLVMSetOperand(shift, 1,
                  util_is_power_of_two_nonzero(bits)
                     ? LLVMBuildAnd(builder, count, splat(type, bits - 1), "")
                     : LLVMBuildURem(builder, count, splat(type, bits), ""));
}

static void
clear_poison_operand(LLVMValueRef call)
{
   static const char *const prefixes[] = {"llvm.ctlz.", "llvm.cttz.", "llvm.abs."};
   const char *name = air_name(LLVMGetCalledValue(call));

   for (unsigned i = 0; i < ARRAY_SIZE(prefixes); i++) {
      if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
         LLVMSetOperand(call, 1, LLVMConstNull(LLVMTypeOf(LLVMGetOperand(call, 1))));
   }
}

static void
replace(LLVMValueRef old, LLVMValueRef new)
{
   LLVMReplaceAllUsesWith(old, new);
   LLVMInstructionEraseFromParent(old);
}

static void
shield_instruction(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef instruction)
{
   if (LLVMCanValueUseFastMathFlags(instruction))
      llvm_allow_infinities(instruction);

   LLVMPositionBuilderBefore(builder, instruction);
   switch (LLVMGetInstructionOpcode(instruction)) {
   case LLVMUDiv:
   case LLVMSDiv:
   case LLVMURem:
   case LLVMSRem:
      if (!is_safe_divisor(LLVMGetOperand(instruction, 1)))
         replace(instruction, opaque_division(fe, builder, instruction));
      break;
   case LLVMShl:
   case LLVMLShr:
   case LLVMAShr:
      wrap_count(builder, instruction);
      break;
   case LLVMFPToSI:
   case LLVMFPToUI:
      replace(instruction, saturating_conversion(fe, builder, instruction));
      break;
   case LLVMCall:
      clear_poison_operand(instruction);
      break;
   default:
      break;
   }
}

void
fe_shield(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef function)
{
   if (LLVMIsDeclaration(function))
      return;

   /* A buffer may be unbound if a branch guards its loads, so they must stay behind it.
    */
   add_attribute(function, "null_pointer_is_valid");
   for (unsigned i = 1; i <= LLVMCountParams(function); i++) {
      LLVMRemoveEnumAttributeAtIndex(function, i, fe_attribute("dereferenceable"));
      LLVMRemoveEnumAttributeAtIndex(function, i, fe_attribute("nonnull"));
   }

   air_foreach_block (block, function) {
      for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;) {
         LLVMValueRef instruction = next;
         next = LLVMGetNextInstruction(next);
         shield_instruction(fe, builder, instruction);
      }
   }
}

static const struct intrinsic *
division_named(const char *name)
{
   for (const struct intrinsic *row = fe_shield_intrinsics; row->name; row++) {
      if (strncmp(name, row->name, strlen(row->name)) == 0)
         return row;
   }
   return nullptr;
}

bool
fe_unshield(struct frontend *fe, LLVMBuilderRef builder)
{
   bool progress = false;

   air_foreach_function (function, fe->module->llvm) {
      const struct intrinsic *row = division_named(air_name(function));
      for (LLVMUseRef next = row ? LLVMGetFirstUse(function) : nullptr; next;) {
         LLVMValueRef call = LLVMGetUser(next);
         next = LLVMGetNextUse(next);
         if (!LLVMIsACallInst(call) || LLVMGetNumArgOperands(call) != 2 ||
             !is_safe_divisor(LLVMGetOperand(call, 1)))
            continue;

         LLVMPositionBuilderBefore(builder, call);
         replace(call, LLVMBuildBinOp(builder, row->data, LLVMGetOperand(call, 0),
                                      LLVMGetOperand(call, 1), ""));
         progress = true;
      }
   }
   return progress;
}
