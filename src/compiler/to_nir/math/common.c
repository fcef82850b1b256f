/* The functions that round, select or take a float apart, and the dot product. */
#include "sequences.h"

#define ONE_INSTRUCTION(name, op)                                              \
   nir_def *math_##name(nir_builder *b, nir_def **x, enum precision precision) \
   {                                                                           \
      return nir_build_alu_src_arr(b, op, x);                                  \
   }

ONE_INSTRUCTION(fabs, nir_op_fabs)
ONE_INSTRUCTION(floor, nir_op_ffloor)
ONE_INSTRUCTION(ceil, nir_op_fceil)
ONE_INSTRUCTION(trunc, nir_op_ftrunc)
ONE_INSTRUCTION(rint, nir_op_fround_even)
ONE_INSTRUCTION(sign, nir_op_fsign)
ONE_INSTRUCTION(saturate, nir_op_fsat)
ONE_INSTRUCTION(fmin, nir_op_fmin)
ONE_INSTRUCTION(fmax, nir_op_fmax)
ONE_INSTRUCTION(exp2, nir_op_fexp2)

/* The greatest number below a power of two. */
static nir_def *
just_below(nir_builder *b, double power, const nir_def *like)
{
   return number(b, power * (1 - (like->bit_size == 16 ? 0x1p-11 : 0x1p-24)), like);
}

/* Adding a whole half would carry the number just below a half up to one. */
nir_def *
math_round(nir_builder *b, nir_def **x, enum precision precision)
{
   be_strict(b);
   nir_def *nearly_half = with_sign_of(b, just_below(b, 0.5, x[0]), x[0]);
   return nir_ftrunc(b, nir_fadd(b, x[0], nearly_half));
}

/* A function that reads a half twice must see one value, and so a rounded one. */
static void
round_halves(nir_builder *b, const nir_def *x)
{
   if (x->bit_size == 16)
      be_strict(b);
}

nir_def *
math_fract(nir_builder *b, nir_def **x, enum precision precision)
{
   round_halves(b, x[0]);
   nir_def *fraction = nir_fsub(b, x[0], nir_ffloor(b, x[0]));
   nir_def *most = just_below(b, 1, x[0]);
   if (precision == FAST)
      return nir_fmin(b, fraction, most);
   return nir_bcsel(b, nir_flt(b, most, fraction), most, fraction);
}

nir_def *
math_fdim(nir_builder *b, nir_def **x, enum precision precision)
{
   round_halves(b, x[0]);
   return nir_bcsel(b, nir_fge(b, x[1], x[0]), number(b, 0, x[0]),
                    nir_fsub(b, x[0], x[1]));
}

nir_def *
math_fmin3(nir_builder *b, nir_def **x, enum precision precision)
{
   return nir_fmin(b, nir_fmin(b, x[0], x[1]), x[2]);
}

nir_def *
math_fmax3(nir_builder *b, nir_def **x, enum precision precision)
{
   return nir_fmax(b, nir_fmax(b, x[0], x[1]), x[2]);
}

nir_def *
math_fmedian3(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *least = nir_fmin(b, x[0], x[1]);
   return nir_fmax(b, least, nir_fmin(b, nir_fmax(b, x[0], x[1]), x[2]));
}

nir_def *
math_clamp(nir_builder *b, nir_def **x, enum precision precision)
{
   return nir_fclamp(b, x[0], x[1], x[2]);
}

nir_def *
math_mix(nir_builder *b, nir_def **x, enum precision precision)
{
   return mad(b, nir_fsub(b, x[1], x[0]), x[2], x[0]);
}

nir_def *
math_ldexp(nir_builder *b, nir_def **x, enum precision precision)
{
   return scaled(b, nir_fcanonicalize(b, x[0]), nir_imin_imm(b, x[1], 0xff));
}

static nir_def *
copy_sign(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   return with_sign_of(b, nir_iand_imm(b, x[0], BITFIELD_MASK(call->bits - 1)), x[1]);
}

/* llvm.minimum and llvm.maximum: NaN wins, and -0 is less than +0. */
static nir_def *
extreme(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   enum format format = math_format(call->type);
   nir_op op = call->row->data;
   nir_def *left = math_widen(b, x[0], format);
   nir_def *right = math_widen(b, x[1], format);
   nir_def *sign = op == nir_op_fmin ? nir_ior(b, left, right) : nir_iand(b, left, right);
   nir_def *result =
      with_sign_of(b, nir_fabs(b, nir_build_alu2(b, op, left, right)), sign);
   nir_def *ordered = nir_iand(b, nir_feq(b, left, left), nir_feq(b, right, right));
   return math_narrow(b, nir_bcsel(b, ordered, result, nir_imm_float(b, NAN)), format);
}

static nir_def *
next_after(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   be_strict(b);
   nir_def *from = math_widen(b, x[0], math_format(call->type));
   nir_def *to = math_widen(b, x[1], math_format(call->type));
   nir_def *inward = nir_ine(b, nir_flt(b, from, to), nir_fgt_imm(b, from, 0));
   nir_def *next =
      nir_bcsel(b, inward, nir_iadd_imm(b, x[0], -1), nir_iadd_imm(b, x[0], 1));
   nir_def *least = with_sign_of(b, nir_imm_intN_t(b, 1, call->bits), x[1]);
   next = nir_bcsel(b, nir_feq_imm(b, from, 0), least, next);
   next =
      nir_bcsel(b, nir_ior(b, nir_flt(b, from, to), nir_flt(b, to, from)), next, x[1]);
   return nir_bcsel(b, nir_feq(b, from, from), next, x[0]);
}

/* Returns a fraction in [0.5, 1), and stores the exponent. */
static struct value *
fraction_and_exponent(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   const struct value *x = fe_value(fe, call_operand(call, 0));
   struct value *fraction = fe_new_value(fe, x->count);
   struct value *exponent = fe_new_value(fe, x->count);
   enum format format = math_format(call->type);
   for (unsigned i = 0; i < x->count; i++) {
      nir_def *wide = math_widen(b, x->lane[i], format);
      nir_def *normal = is_normal(b, wide);
      nir_def *part = nir_fmul_imm(b, significand_of(b, wide), 0.5);
      nir_def *power = nir_iadd_imm(b, exponent_field(b, wide), 1 - EXPONENT_BIAS);
      fraction->lane[i] = math_narrow(b, nir_bcsel(b, normal, part, wide), format);
      exponent->lane[i] = nir_bcsel(b, normal, power, nir_imm_int(b, 0));
   }
   LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetTypeContext(call->type));
   fe_store(fe, call_operand(call, 1), x->count > 1 ? LLVMVectorType(i32, x->count) : i32,
            4, exponent);
   return fraction;
}

/* Metal's FP_ILOGB0 and FP_ILOGBNAN are both the least integer. */
static nir_def *
integer_logarithm(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   be_strict(b);
   nir_def *wide = math_widen(b, x[0], math_format(call->type));
   nir_def *special = nir_bcsel(b, nir_feq_imm(b, nir_fabs(b, wide), INFINITY),
                                nir_imm_int(b, INT32_MAX), nir_imm_int(b, INT32_MIN));
   return nir_bcsel(b, is_normal(b, wide),
                    nir_iadd_imm(b, exponent_field(b, wide), -EXPONENT_BIAS), special);
}

static struct value *
dot_product(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   const struct value *x = fe_value(fe, call_operand(call, 0));
   const struct value *y = fe_value(fe, call_operand(call, 1));
   enum format format = math_format(call->type);
   nir_def *sum = nullptr;
   for (unsigned i = 0; i < x->count; i++) {
      nir_def *product = math_operation(b, nir_op_fmul, x->lane[i], y->lane[i], format);
      sum = sum ? math_operation(b, nir_op_fadd, product, sum, format) : product;
   }
   return fe_value_of(fe, sum);
}

/* llvm.vector.reduce.*: from the first lane on, after the start value if there is one. */
static struct value *
reduce(struct frontend *fe, const struct call *call)
{
   const struct value *x = fe_value(fe, call_operand(call, call->operand_count - 1));
   nir_def *result =
      call->operand_count > 1 ? fe_scalar(fe, call_operand(call, 0)) : nullptr;
   for (unsigned i = 0; i < x->count; i++) {
      result = result ? math_operation(&fe->b, call->row->data, result, x->lane[i],
                                       math_format(call->type))
                      : x->lane[i];
   }
   return fe_value_of(fe, result);
}

const struct intrinsic math_common_intrinsics[] = {
   {"air.copysign", "F F F", copy_sign},
   {"llvm.copysign", "F F F", copy_sign},
   {"llvm.minimum", "F F F", extreme, .data = nir_op_fmin},
   {"llvm.maximum", "F F F", extreme, .data = nir_op_fmax},
   {"air.nextafter", "F F F", next_after},
   {"air.frexp", "F F p0", .emit = fraction_and_exponent},
   {"___metal_frexp_*", "F F p0", .emit = fraction_and_exponent},
   {"___metal_ilogb_*", "*i32 F i32", integer_logarithm},
   {"air.dot", "e F F", .emit = dot_product},
   {"llvm.vector.reduce.fadd", "e e F", .emit = reduce, .data = nir_op_fadd},
   {"llvm.vector.reduce.fmul", "e e F", .emit = reduce, .data = nir_op_fmul},
   {"llvm.vector.reduce.fmin", "e F", .emit = reduce, .data = nir_op_fmin},
   {"llvm.vector.reduce.fmax", "e F", .emit = reduce, .data = nir_op_fmax},
   {0},
};
