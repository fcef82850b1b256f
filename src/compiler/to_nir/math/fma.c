/* Fused multiply-add, from a `mad` that rounds twice.
 *
 * The product and the sum are each computed with their rounding errors, so that
 * x * y + z = sum + (sum's error + product's error) exactly. Rounding the bracket changes
 * the result only if that lands it on a tie. Rounding it to odd never does (Boldo and
 * Melquiond), but takes longer, so that is left to a rare branch, with the operands whose
 * errors would leave the range of floats.
 */
#include "sequences.h"

/* A rounded result and what rounding added to it. An excess of zero is always +0, so
 * that subtracting it keeps the sign of any zero.
 */
struct rounded {
   nir_def *value, *excess;
};

/* Dekker's product. */
static struct rounded
product_of(nir_builder *b, nir_def *x, nir_def *y)
{
   struct split left = split(b, x);
   struct split right = split(b, y);
   nir_def *product = nir_fmul(b, x, y);
   nir_def *excess = mad(b, nir_fneg(b, left.high), right.high, product);
   excess = mad(b, nir_fneg(b, left.high), right.low, excess);
   excess = mad(b, nir_fneg(b, left.low), right.high, excess);
   return (struct rounded){product, mad(b, nir_fneg(b, left.low), right.low, excess)};
}

/* Knuth's sum. */
static struct rounded
sum_of(nir_builder *b, nir_def *x, nir_def *y)
{
   nir_def *sum = nir_fadd(b, x, y);
   nir_def *from_y = nir_fsub(b, sum, x);
   nir_def *from_x = nir_fsub(b, sum, from_y);
   return (struct rounded){sum,
                           nir_fadd(b, nir_fsub(b, from_x, x), nir_fsub(b, from_y, y))};
}

/* x + y, truncated, with its last bit set if it is inexact. */
static nir_def *
sum_to_odd(nir_builder *b, nir_def *x, nir_def *y)
{
   struct rounded sum = sum_of(b, x, y);
   nir_def *fell_short = nir_ushr_imm(b, nir_ixor(b, sum.value, sum.excess), 31);
   nir_def *truncated = nir_iadd_imm(b, nir_iadd(b, sum.value, fell_short), -1);
   nir_def *inexact = nir_fgt_imm(b, nir_fabs(b, sum.excess), 0);
   return nir_bcsel(b, inexact, nir_ior_imm(b, truncated, 1), sum.value);
}

/* For operands of moderate size. Halves and bfloats have exact products, and their result
 * is left rounded to odd for the conversion to finish.
 */
static nir_def *
moderate_fma(nir_builder *b, nir_def *x, nir_def *y, nir_def *z, enum format format)
{
   if (format != FLOAT)
      return sum_to_odd(b, nir_fmul(b, x, y), z);
   struct rounded product = product_of(b, x, y);
   struct rounded sum = sum_of(b, product.value, z);
   return nir_fsub(b, sum.value, sum_to_odd(b, sum.excess, product.excess));
}

/* For any operands but a finite product with a zero factor. The factors are scaled into
 * [1, 2). Of two terms more than 2^60 apart, only the smaller one's sign matters, so
 * they are brought that close.
 */
static nir_def *
scaled_fma(nir_builder *b, nir_def **x, enum format format)
{
   const int reach = 60;
   nir_def *left = exponent_field(b, x[0]);
   nir_def *right = exponent_field(b, x[1]);
   nir_def *addend = exponent_field(b, x[2]);
   nir_def *scale =
      nir_imax(b, nir_iadd_imm(b, nir_iadd(b, left, right), -2 * EXPONENT_BIAS),
               nir_iadd_imm(b, addend, -EXPONENT_BIAS - reach));
   nir_def *field = nir_imax_imm(b, nir_isub(b, addend, scale), EXPONENT_BIAS - reach);
   nir_def *z = nir_ior(b, nir_iand_imm(b, x[2], ~EXPONENT_BITS),
                        nir_ishl_imm(b, field, MANTISSA_WIDTH));
   z = nir_bcsel(b, nir_ieq_imm(b, addend, 0), addend, z);

   nir_def *result =
      moderate_fma(b, significand_of(b, x[0]), significand_of(b, x[1]), z, format);
   result = nir_bcsel(b, nir_ieq_imm(b, addend, 0xff), x[2], scaled(b, result, scale));
   return nir_bcsel(b, nir_ieq_imm(b, nir_imax(b, left, right), 0xff),
                    mad(b, x[0], x[1], x[2]), result);
}

static nir_def *
least_magnitude(nir_builder *b, nir_def *x, nir_def *y)
{
   return nir_fmin(b, nir_fabs(b, x), nir_fabs(b, y));
}

static nir_def *
guarded_fma(nir_builder *b, nir_def **x, enum format format)
{
   struct rounded product = product_of(b, x[0], x[1]);
   nir_def *result;
   nir_def *rare;
   if (format == FLOAT) {
      struct rounded sum = sum_of(b, product.value, x[2]);
      nir_def *excess = nir_fadd(b, sum.excess, product.excess);
      result = nir_fsub(b, sum.value, excess);

      /* Ties lie less than 8 quarters of an ulp from the sum: three bits say which. */
      nir_def *is_short = nir_ieq_imm(b, nir_iand_imm(b, excess, MANTISSA_BITS >> 2), 0);
      nir_def *least = least_magnitude(b, sum.excess, product.excess);
      rare = nir_ior(b, nir_iand(b, is_short, nir_fneu_imm(b, least, 0)),
                     nir_fneu(b, result, result));
   } else {
      result = moderate_fma(b, x[0], x[1], x[2], format);
      rare = nir_inot(b, nir_flt_imm(b, nir_fabs(b, result), INFINITY));
   }

   /* Above 2^-70, no part of the product is denormal, and a tiny addend is only sticky.
    */
   nir_def *factor = least_magnitude(b, x[0], x[1]);
   nir_def *is_tiny =
      nir_flt_imm(b, nir_fmin(b, factor, nir_fabs(b, product.value)), 0x1p-70);
   rare = nir_ior(b, nir_iand(b, is_tiny, nir_fneu_imm(b, factor, 0)), rare);
   nir_push_if(b, rare)->control = nir_selection_control_dont_flatten;
   nir_def *careful = scaled_fma(b, x, format);
   nir_pop_if(b, nullptr);
   return nir_if_phi(b, careful, result);
}

static nir_def *
unfused(struct frontend *fe, const struct call *call, nir_def **x)
{
   enum format format = math_format(call->type);
   nir_def *product = math_operation(&fe->b, nir_op_fmul, x[0], x[1], format);
   return math_operation(&fe->b, nir_op_fadd, product, x[2], format);
}

/* NaN if it is not a constant. */
static double
constant_of(nir_def *x)
{
   return nir_def_is_const(x) ? nir_def_as_load_const(x)->value[0].f32 : NAN;
}

static bool
is_modest_power_of_two(double x)
{
   int exponent;
   return fabs(frexp(x, &exponent)) == 0.5 && abs(exponent) < 100;
}

/* The product is exact, unless it leaves the range. Where it could and that would matter,
 * the addend is scaled the other way, and then the sum.
 */
static nir_def *
fma_by_power(nir_builder *b, nir_def *x, double power, nir_def *z, enum format format)
{
   nir_def *plain = mad_imm(b, x, power, z);
   if (format == HALF)
      return plain;

   double size = fabs(power);
   nir_def *sum = mad_imm(b, z, 1 / size, power < 0 ? nir_fneg(b, x) : x);
   nir_def *is_risky =
      size > 1 ? nir_fgt_imm(b, nir_fabs(b, x), 1) : nir_flt_imm(b, nir_fabs(b, z), 1);
   return nir_bcsel(b, is_risky, nir_fmul_imm(b, sum, size), plain);
}

static nir_def *
fused(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   if (fe->options->code.unfused_fma)
      return unfused(fe, call, x);

   be_strict(b);
   enum format format = math_format(call->type);
   nir_def *wide[3];
   for (unsigned i = 0; i < 3; i++)
      wide[i] = math_widen(b, x[i], format);

   /* These leave one rounding. */
   if (constant_of(wide[2]) == 0)
      return unfused(fe, call, x);
   for (unsigned i = 0; i < 2; i++) {
      double factor = constant_of(wide[i]);
      if (factor == 0 || fabs(factor) == 1)
         return unfused(fe, call, x);
      if (is_modest_power_of_two(factor))
         return math_narrow(b, fma_by_power(b, wide[!i], factor, wide[2], format),
                            format);
   }

   fe->shader->exact_sequences++;
   nir_def *result = format == HALF ? moderate_fma(b, wide[0], wide[1], wide[2], format)
                                    : guarded_fma(b, wide, format);
   return math_narrow(b, result, format);
}

const struct intrinsic math_fma_intrinsics[] = {
   {"air.fma", "F F F F", fused},
   {"air.fast_fma", "F F F F", fused},
   {"llvm.fma", "F F F F", fused},
   {"llvm.fmuladd", "F F F F", unfused},
   {0},
};
