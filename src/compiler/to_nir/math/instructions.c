/* LLVM's float instructions, and its integer divisions. */
#include "sequences.h"

const struct intrinsic *const math_intrinsics[] = {
   math_function_intrinsics,
   math_common_intrinsics,
   math_fma_intrinsics,
   math_convert_intrinsics,
   math_integer_intrinsics,
   math_pack_intrinsics,
   nullptr,
};

/* ir3 truncates conversions unless told otherwise, and NIR would fold constants to
 * denormals that the hardware flushes. passes/keep_half_denormals.c keeps those of
 * halves.
 */
void
math_begin(struct frontend *fe)
{
   fe->b.shader->info.float_controls_execution_mode |=
      FLOAT_CONTROLS_ROUNDING_MODE_RTE_FP16 | FLOAT_CONTROLS_ROUNDING_MODE_RTE_FP32 |
      FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32 |
      (fe->options->code.flush_half_denormals ? FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP16
                                              : FLOAT_CONTROLS_DENORM_PRESERVE_FP16);
}

/* A float has more than twice a bfloat's bits, so rounding twice does no harm. */
nir_def *
math_operation(nir_builder *b, nir_op op, nir_def *x, nir_def *y, enum format format)
{
   if (format != BFLOAT)
      return nir_build_alu2(b, op, x, y);
   nir_def *result =
      nir_build_alu2(b, op, math_widen(b, x, format), math_widen(b, y, format));
   return math_narrow(b, result, format);
}

static nir_def *
negate(struct frontend *fe, nir_def *x, enum format format)
{
   if (format == BFLOAT)
      return nir_ixor(&fe->b, x, nir_imm_intN_t(&fe->b, 0x8000, 16));
   return nir_fneg(&fe->b, x);
}

static bool
has_exact_reciprocal(nir_def *x)
{
   if (!nir_def_is_const(x))
      return false;
   uint32_t magnitude = nir_def_as_load_const(x)->value[0].u32 & ~SIGN_BIT;
   return !(magnitude & MANTISSA_BITS) && uif(magnitude) <= 0x1p126F;
}

static bool
is_half_within(nir_def *x, double least, double most)
{
   double size =
      nir_def_is_const(x) ? fabs(nir_scalar_as_float(nir_get_scalar(x, 0))) : NAN;
   return size >= least && size <= most;
}

/* A reciprocal may leave the range of normal halves, though the quotient does not. */
static bool
may_invert_half(nir_def *dividend, nir_def *divisor)
{
   return is_half_within(dividend, 1, 1) || is_half_within(divisor, 0x1p-14, 0x1p14);
}

static nir_def *
divide(struct frontend *fe, nir_def **x, enum format format)
{
   nir_builder *b = &fe->b;
   bool fast = fe_fast_math(fe) & (LLVMFastMathAllowReciprocal | LLVMFastMathApproxFunc);
   if (fast && format == HALF && may_invert_half(x[0], x[1]))
      return nir_fmul(b, x[0], nir_frcp(b, x[1]));

   nir_def *dividend = math_widen(b, x[0], format);
   nir_def *divisor = math_widen(b, x[1], format);
   if (fast || has_exact_reciprocal(divisor))
      return math_narrow(b, nir_fmul(b, dividend, nir_frcp(b, divisor)), format);

   be_strict(b);
   fe->shader->exact_sequences++;
   return math_narrow(b, math_divide(b, dividend, divisor), format);
}

static nir_def *
float_remainder(struct frontend *fe, nir_def **x, enum format format)
{
   nir_builder *b = &fe->b;
   be_strict(b);
   fe->shader->exact_sequences++;
   nir_def *wide[] = {math_widen(b, x[0], format), math_widen(b, x[1], format)};
   return math_narrow(b, math_fmod(b, wide, PRECISE), format);
}

/* A predicate is a set of the outcomes equal, greater, less and unordered. */
static nir_def *
compare(nir_builder *b, LLVMRealPredicate predicate, nir_def *x, nir_def *y)
{
   switch (predicate) {
   case LLVMRealPredicateFalse:
      return nir_imm_false(b);
   case LLVMRealOEQ:
      return nir_feq(b, x, y);
   case LLVMRealOGT:
      return nir_flt(b, y, x);
   case LLVMRealOGE:
      return nir_fge(b, x, y);
   case LLVMRealOLT:
      return nir_flt(b, x, y);
   case LLVMRealOLE:
      return nir_fge(b, y, x);
   case LLVMRealONE:
      if (!(b->fp_math_ctrl & nir_fp_preserve_nan))
         return nir_fneu(b, x, y);
      return nir_ior(b, nir_flt(b, x, y), nir_flt(b, y, x));
   case LLVMRealORD:
      return nir_iand(b, nir_feq(b, x, x), nir_feq(b, y, y));
   case LLVMRealUNE:
      return nir_fneu(b, x, y);
   default:
      if (!(b->fp_math_ctrl & nir_fp_preserve_nan) && predicate > LLVMRealUNO)
         return compare(b, predicate & LLVMRealORD, x, y);
      return nir_inot(b, compare(b, predicate ^ LLVMRealPredicateTrue, x, y));
   }
}

nir_def *
math_divide_lanes(nir_builder *b, LLVMOpcode opcode, nir_def **x, unsigned bits)
{
   bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
   struct division division =
      math_divide_integers(b, math_integer(b, x[0], bits, is_signed),
                           math_integer(b, x[1], bits, is_signed), is_signed);
   bool wants_quotient = opcode == LLVMSDiv || opcode == LLVMUDiv;
   return fe_resize(b, wants_quotient ? division.quotient : division.remainder, bits);
}

nir_def *
math_instruction(struct frontend *fe, LLVMValueRef instruction, nir_def **x)
{
   nir_builder *b = &fe->b;
   LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
   LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(instruction, 0));
   LLVMTypeRef to = LLVMTypeOf(instruction);
   enum format format = math_format(from);
   keep_infinities(b);

   switch (opcode) {
   case LLVMFNeg:
      return negate(fe, x[0], format);
   case LLVMFAdd:
      return math_operation(b, nir_op_fadd, x[0], x[1], format);
   case LLVMFSub:
      return math_operation(b, nir_op_fsub, x[0], x[1], format);
   case LLVMFMul:
      return math_operation(b, nir_op_fmul, x[0], x[1], format);
   case LLVMFDiv:
      return divide(fe, x, format);
   case LLVMFRem:
      return float_remainder(fe, x, format);
   case LLVMFCmp:
      return compare(b, LLVMGetFCmpPredicate(instruction),
                     format == BFLOAT ? math_widen(b, x[0], format) : x[0],
                     format == BFLOAT ? math_widen(b, x[1], format) : x[1]);
   case LLVMFPExt:
   case LLVMFPTrunc:
      return math_convert_float(fe, x[0], from, to);
   case LLVMUIToFP:
   case LLVMSIToFP:
      return math_from_integer(b, x[0], fe_bits(from), opcode == LLVMSIToFP,
                               math_format(to));
   case LLVMFPToUI:
   case LLVMFPToSI:
      return math_to_integer(b, x[0], format, fe_bits(to), opcode == LLVMFPToSI);
   default:
      return math_divide_lanes(b, opcode, x, fe_bits(to));
   }
}
