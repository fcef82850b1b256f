/* Exponentials, logarithms, powers and the hyperbolic functions.
 *
 * The hardware's exp2 is good enough once its operand is small and exact. Its log2 has
 * an absolute error near 1, so the precise logarithms are polynomials.
 */
#include "polynomials.h"
#include "sequences.h"

#define LOG2_10 (M_LN10 / M_LN2)

/* A constant's first 12 bits, whose product with another 12 is exact. */
static double
leading_bits(double constant)
{
   return uif(fui((float)constant) & 0xfffff000);
}

/* The nearest exponent of a normal float. What lies beyond is left to the hardware's
 * exp2, which so overflows, underflows and passes NaN on.
 */
static nir_def *
nearest_exponent(nir_builder *b, nir_def *x)
{
   return nir_fclamp(b, nir_fround_even(b, x), nir_imm_float(b, 1 - EXPONENT_BIAS),
                     nir_imm_float(b, EXPONENT_BIAS));
}

static nir_def *
exp2_of_sum(nir_builder *b, nir_def *exponent, nir_def *fraction)
{
   nir_def *field = nir_iadd_imm(b, nir_f2i32_sat(b, exponent), EXPONENT_BIAS);
   return nir_fmul(b, nir_fexp2(b, fraction), nir_ishl_imm(b, field, MANTISSA_WIDTH));
}

/* x - count * step, where the two nearly cancel. */
static nir_def *
reduce_by(nir_builder *b, nir_def *x, nir_def *count, double step)
{
   double high = leading_bits(step);
   return mad_imm(b, count, high - step, mad_imm(b, count, -high, x));
}

static nir_def *
exponential(nir_builder *b, nir_def *x, double log2_base, enum precision precision)
{
   nir_def *power = nir_fmul_imm(b, x, log2_base);
   if (precision != PRECISE)
      return nir_fexp2(b, power);
   nir_def *exponent = nearest_exponent(b, power);
   nir_def *rest = reduce_by(b, x, exponent, 1 / log2_base);
   return exp2_of_sum(b, exponent, nir_fmul_imm(b, rest, log2_base));
}

nir_def *
math_exp(nir_builder *b, nir_def **x, enum precision precision)
{
   return exponential(b, x[0], M_LOG2E, precision);
}

nir_def *
math_exp10(nir_builder *b, nir_def **x, enum precision precision)
{
   return exponential(b, x[0], LOG2_10, precision);
}

/* x = (1 + fraction) * 2^exponent, with 1 + fraction between the roots of 1/2 and 2. */
struct near_one {
   nir_def *fraction, *exponent;
};

static struct near_one
near_one(nir_builder *b, nir_def *x)
{
   nir_def *offset = nir_iadd_imm(b, x, -fui((float)M_SQRT1_2));
   nir_def *reduced = nir_isub(b, x, nir_iand_imm(b, offset, ~MANTISSA_BITS));
   return (struct near_one){nir_fadd_imm(b, reduced, -1),
                            nir_i2f32(b, nir_ishr_imm(b, offset, MANTISSA_WIDTH))};
}

/* log(x) + small, times `scale`. The hardware answers for all but positive normals. */
static nir_def *
precise_log(nir_builder *b, nir_def *x, nir_def *small, double scale)
{
   struct near_one parts = near_one(b, x);
   nir_def *f = parts.fraction;
   nir_def *tail = nir_fmul(b, nir_fmul(b, polynomial(b, f, log_terms), f), f);
   nir_def *log = nir_fadd(b, small ? nir_fadd(b, tail, small) : tail, f);
   nir_def *result =
      mad_imm(b, parts.exponent, M_LN2 * scale, nir_fmul_imm(b, log, scale));
   return nir_bcsel(b, is_positive_normal(b, x), result, nir_flog2(b, x));
}

static nir_def *
logarithm(nir_builder *b, nir_def *x, double scale, enum precision precision)
{
   if (precision == PRECISE)
      return precise_log(b, x, nullptr, scale);
   return nir_fmul_imm(b, nir_flog2(b, x), M_LN2 * scale);
}

/* Metal allows 3 ulp, and log2's 2 ulp can be 3.3 once it is scaled. So the hardware is
 * only given the significand, and that squared, which halves its error.
 */
static nir_def *
fast_log(nir_builder *b, nir_def *x)
{
   be_strict(b);
   nir_def *power = nir_umin_imm(b, nir_iand_imm(b, x, EXPONENT_BITS), fui(0x1p126F));
   nir_def *inverse = nir_isub_imm(b, 2 * ONE_BITS, power);
   nir_def *significand = nir_fmul(b, x, inverse);
   nir_def *log = nir_flog2(b, nir_fmul(b, significand, nir_fabs(b, significand)));
   nir_def *exponent = nir_i2f32(b, nir_iadd_imm(b, power, -ONE_BITS));
   return nir_fmul_imm(b, mad_imm(b, exponent, 0x1p-22, log), M_LN2 / 2);
}

nir_def *
math_log(nir_builder *b, nir_def **x, enum precision precision)
{
   return precision == FAST ? fast_log(b, x[0]) : logarithm(b, x[0], 1, precision);
}

nir_def *
math_log2(nir_builder *b, nir_def **x, enum precision precision)
{
   return precision == PRECISE ? precise_log(b, x[0], nullptr, M_LOG2E)
                               : nir_flog2(b, x[0]);
}

nir_def *
math_log10(nir_builder *b, nir_def **x, enum precision precision)
{
   return logarithm(b, x[0], M_LOG10E, precision);
}

/* log2(x) to 28 bits, 12 of them in the high part, as 2 atanh(f / (2 + f)) / log(2). */
static struct split
long_log2(nir_builder *b, nir_def *x)
{
   struct near_one parts = near_one(b, x);
   struct split f = split(b, parts.fraction);
   nir_def *reciprocal = nir_frcp(b, nir_fadd_imm(b, parts.fraction, 2));
   nir_def *high = split(b, nir_fmul(b, parts.fraction, reciprocal)).high;
   nir_def *residual = mad_imm(b, high, -2, parts.fraction);
   residual =
      mad(b, nir_fneg(b, high), f.low, mad(b, nir_fneg(b, high), f.high, residual));
   nir_def *low = nir_fmul(b, residual, reciprocal);

   nir_def *ratio = nir_fadd(b, high, low);
   nir_def *square = nir_fmul(b, ratio, ratio);
   low = mad(b, nir_fmul(b, polynomial(b, square, atanh_terms), square), ratio, low);

   const double scale = 2 * M_LOG2E;
   nir_def *major = nir_fmul_imm(b, high, leading_bits(scale));
   nir_def *minor =
      mad_imm(b, high, scale - leading_bits(scale), nir_fmul_imm(b, low, scale));
   nir_def *sum = split(b, nir_fadd(b, nir_fadd(b, major, minor), parts.exponent)).high;
   nir_def *rest = nir_fadd(b, nir_fsub(b, parts.exponent, sum), major);
   return (struct split){sum, nir_fadd(b, rest, minor)};
}

nir_def *
math_powr(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision != PRECISE)
      return nir_fexp2(b, nir_fmul(b, nir_flog2(b, x[0]), x[1]));

   struct split log = long_log2(b, x[0]);
   struct split y = split(b, x[1]);
   nir_def *high = nir_fmul(b, y.high, log.high);
   nir_def *low = mad(b, y.low, log.high, nir_fmul(b, x[1], log.low));

   /* A rough power does for special operands and for results far out of range. */
   nir_def *normal = is_positive_normal(b, x[0]);
   nir_def *rough = nir_fmul(b, nir_bcsel(b, normal, log.high, nir_flog2(b, x[0])), x[1]);
   nir_def *exponent = nearest_exponent(b, rough);
   nir_def *fraction = nir_fadd(b, nir_fsub(b, high, exponent), low);
   nir_def *in_range = nir_flt_imm(b, nir_fabs(b, rough), 256);
   return exp2_of_sum(b, exponent, nir_bcsel(b, in_range, fraction, rough));
}

static nir_def *
is_integral(nir_builder *b, nir_def *x)
{
   return nir_feq(b, nir_ftrunc(b, x), x);
}

/* powr, with C's rules for negative bases and for 1^y and x^0. */
nir_def *
math_pow(nir_builder *b, nir_def **x, enum precision precision)
{
   b->fp_math_ctrl |= nir_fp_preserve_nan;
   nir_def *y = x[1], *whole = is_integral(b, y);
   nir_def *drops_sign =
      precision == FAST ? whole : nir_ior(b, whole, nir_feq_imm(b, x[0], -INFINITY));
   nir_def *base = nir_bcsel(b, drops_sign, nir_fabs(b, x[0]), x[0]);
   nir_def *result = math_powr(b, (nir_def *[]){base, y}, precision);

   /* The logarithm of a negative base has made it NaN already. */
   nir_def *is_one = nir_feq_imm(b, y, 0);
   if (!nir_def_is_const(y) || !isfinite(nir_scalar_as_float(nir_get_scalar(y, 0))))
      is_one = nir_ior(b, is_one, nir_feq_imm(b, base, 1));
   result = nir_bcsel(b, is_one, nir_imm_float(b, 1), result);

   nir_def *odd =
      nir_iand(b, whole, nir_inot(b, is_integral(b, nir_fmul_imm(b, y, 0.5))));
   nir_def *sign = nir_bcsel(b, odd, nir_imm_int(b, INT32_MIN), nir_imm_int(b, 0));
   return nir_ior(b, nir_iand(b, x[0], sign), result);
}

/* exp(|x|) / 2. sinh magnifies its error, which the hardware's would leave no room for.
 */
static nir_def *
half_exp(nir_builder *b, nir_def *x, enum precision precision)
{
   nir_def *magnitude = nir_fabs(b, x);
   nir_def *power = nir_fmul_imm(b, magnitude, M_LOG2E);
   if (precision != PRECISE)
      return nir_fexp2(b, nir_fadd_imm(b, power, -1));

   nir_def *exponent = nir_fmin(b, nir_fround_even(b, power), nir_imm_float(b, 129));
   nir_def *r = reduce_by(b, magnitude, exponent, M_LN2);
   nir_def *exp =
      nir_fadd_imm(b, mad(b, nir_fmul(b, polynomial(b, r, exp_terms), r), r, r), 1);
   nir_def *field = nir_iadd_imm(b, nir_f2i32_sat(b, exponent), EXPONENT_BIAS - 2);
   return nir_fmul(b, nir_fadd(b, exp, exp), nir_ishl_imm(b, field, MANTISSA_WIDTH));
}

nir_def *
math_cosh(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *half = half_exp(b, x[0], precision);
   return mad_imm(b, nir_frcp(b, half), 0.25, half);
}

nir_def *
math_sinh(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *magnitude = nir_fabs(b, x[0]);
   nir_def *half = half_exp(b, x[0], precision);
   nir_def *result =
      nir_bcsel(b, nir_flt_imm(b, magnitude, 1), odd_polynomial(b, magnitude, sinh_terms),
                mad_imm(b, nir_frcp(b, half), -0.25, half));
   return with_sign_of(b, result, x[0]);
}

/* 1 - 2 / (exp(2x) + 1), which cannot overflow. */
nir_def *
math_tanh(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *operand = precision == FAST ? x[0] : nir_fabs(b, x[0]);
   nir_def *exp = nir_fexp2(b, nir_fmul_imm(b, operand, 2 * M_LOG2E));
   nir_def *result =
      mad_imm(b, nir_frcp(b, nir_fadd_imm(b, exp, 1)), -2, nir_imm_float(b, 1));
   if (precision == FAST)
      return result;
   result = nir_bcsel(b, nir_flt_imm(b, operand, 0.625),
                      odd_polynomial(b, operand, tanh_terms), result);
   return with_sign_of(b, result, x[0]);
}

/* log(1 + x) * scale, with what 1 + x rounds away put back. */
static nir_def *
log_of_one_plus(nir_builder *b, nir_def *x, double scale, enum precision precision)
{
   nir_def *sum = nir_fadd_imm(b, x, 1);
   if (precision == FAST)
      return logarithm(b, sum, scale, precision);
   nir_def *lost = nir_fsub(b, x, nir_fadd_imm(b, sum, -1));
   nir_def *share =
      nir_bcsel(b, nir_feq(b, lost, x), x, nir_fmul(b, lost, nir_frcp(b, sum)));
   return precise_log(b, sum, share, scale);
}

/* asinh and acosh are log(1 + excess), and both log(2x) where squares would overflow. */
static nir_def *
inverse_hyperbolic(nir_builder *b, nir_def *x, nir_def *excess, enum precision precision)
{
   nir_def *is_large = nir_fgt_imm(b, x, 0x1p30);
   nir_def *log = log_of_one_plus(b, nir_bcsel(b, is_large, x, excess), 1, precision);
   return nir_bcsel(b, is_large, nir_fadd_imm(b, log, M_LN2), log);
}

nir_def *
math_asinh(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *magnitude = nir_fabs(b, x[0]);
   nir_def *square = nir_fmul(b, x[0], x[0]);
   nir_def *root = nir_fsqrt(b, nir_fadd_imm(b, square, 1));
   nir_def *excess = mad(b, square, nir_frcp(b, nir_fadd_imm(b, root, 1)), magnitude);
   return with_sign_of(b, inverse_hyperbolic(b, magnitude, excess, precision), x[0]);
}

nir_def *
math_acosh(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *above = nir_fadd_imm(b, x[0], -1);
   nir_def *root = nir_fsqrt(b, mad(b, above, above, nir_fadd(b, above, above)));
   nir_def *result = inverse_hyperbolic(b, x[0], nir_fadd(b, above, root), precision);
   return nir_bcsel(b, nir_flt_imm(b, above, 0), nir_imm_float(b, NAN), result);
}

/* log((1 + x) / (1 - x)) / 2, where the quotient is 1 + 2x + 2x^2 / (1 - x). */
nir_def *
math_atanh(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *magnitude = nir_fabs(b, x[0]);
   nir_def *twice = nir_fadd(b, magnitude, magnitude);
   nir_def *reciprocal = nir_frcp(b, nir_fsub_imm(b, 1, magnitude));
   nir_def *excess = mad(b, nir_fmul(b, twice, magnitude), reciprocal, twice);
   nir_def *result = with_sign_of(b, log_of_one_plus(b, excess, 0.5, precision), x[0]);
   return nir_bcsel(b, nir_fgt_imm(b, magnitude, 1), nir_imm_float(b, NAN), result);
}
