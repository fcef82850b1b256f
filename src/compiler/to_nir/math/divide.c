/* Correctly rounded division and square roots, and the exact remainder.
 *
 * The hardware's estimate of the significand is corrected in integers. A residual is
 * small, so the low bits of its terms are all that is needed of them.
 */
#include "sequences.h"

nir_def *
math_divide(nir_builder *b, nir_def *x, nir_def *y)
{
   /* The dividend is doubled if need be, so that the quotient has 24 bits. */
   nir_def *divisor = integer_significand(b, y);
   nir_def *dividend = integer_significand(b, x);
   nir_def *doubled = nir_b2i32(b, nir_ult(b, dividend, divisor));
   dividend = nir_ishl(b, dividend, doubled);

   /* The reciprocal errs low, so that no estimate exceeds the quotient. */
   nir_def *reciprocal = nir_fmul_imm(b, nir_frcp(b, nir_u2f32(b, divisor)), 1 - 0x1p-20);
   nir_def *estimate = nir_fmul(b, nir_u2f32(b, dividend), reciprocal);
   nir_def *quotient = nir_f2u32_sat(b, nir_fmul_imm(b, estimate, 0x1p23));
   nir_def *residual = nir_isub(b, nir_ishl_imm(b, dividend, MANTISSA_WIDTH),
                                nir_umul24(b, quotient, divisor));
   nir_def *shortfall = nir_f2u32_sat(b, nir_fmul(b, nir_u2f32(b, residual), reciprocal));
   residual = nir_isub(b, residual, nir_umul24(b, shortfall, divisor));
   nir_def *round_up = nir_b2i32(b, nir_ult(b, nir_ushr_imm(b, divisor, 1), residual));
   quotient = nir_iadd(b, nir_iadd(b, quotient, shortfall), round_up);

   nir_def *exponent = nir_isub(b, exponent_field(b, x), exponent_field(b, y));
   nir_def *scale =
      power_of_two(b, nir_iadd_imm(b, nir_isub(b, exponent, doubled), EXPONENT_BIAS));
   nir_def *magnitude = nir_fmul(b, nir_ior_imm(b, quotient, ONE_BITS), scale);

   /* A normal divisor only gives a special dividend its sign. */
   nir_def *special = nir_fmul(b, x, nir_bcsel(b, is_normal(b, y), y, nir_frcp(b, y)));
   return nir_bcsel(b, nir_iand(b, is_normal(b, x), is_normal(b, y)),
                    with_sign_of(b, magnitude, special), special);
}

/* x = reduced * 4^exponent, with `reduced` in [1, 4) and `integer` 2^23 times that. */
struct radicand {
   nir_def *reduced, *integer, *exponent;
};

static struct radicand
radicand_of(nir_builder *b, nir_def *x)
{
   nir_def *exponent = nir_ishr_imm(b, nir_iadd_imm(b, x, -ONE_BITS), MANTISSA_WIDTH + 1);
   nir_def *reduced = nir_isub(b, x, nir_ishl_imm(b, exponent, MANTISSA_WIDTH + 1));
   return (struct radicand){reduced, nir_f2u32_sat(b, nir_fmul_imm(b, reduced, 0x1p23)),
                            exponent};
}

/* The float of a significand, one more if it is low, and an unbiased exponent. */
static nir_def *
rounded_root(nir_builder *b, nir_def *significand, nir_def *is_low, nir_def *exponent)
{
   nir_def *field =
      nir_ishl_imm(b, nir_iadd_imm(b, exponent, EXPONENT_BIAS - 1), MANTISSA_WIDTH);
   return nir_iadd(b, nir_iadd(b, significand, nir_b2i32(b, is_low)), field);
}

/* Both roots start from an integer that is surely low. A step of Newton's brings that to
 * the root's floor, or to its neighbour if the root is nearly whole, and a test of the
 * tie above it rounds either.
 */
static nir_def *
low_estimate(nir_builder *b, nir_def *estimate, double scale)
{
   return nir_f2u32_sat(b, nir_fmul_imm(b, estimate, scale * (1 - 0x1p-20)));
}

static nir_def *
newton_step(nir_builder *b, nir_def *root, nir_def *residual, nir_def *factor)
{
   return nir_iadd(b, root,
                   nir_f2u32_sat(b, nir_fmul(b, nir_u2f32(b, residual), factor)));
}

/* The square of the tie above r is r^2 + r + 1/4. */
nir_def *
math_sqrt(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return nir_fsqrt(b, x[0]);

   nir_def *normal = is_positive_normal(b, x[0]);
   struct radicand radicand = radicand_of(b, x[0]);
   nir_def *square = nir_ishl_imm(b, radicand.integer, MANTISSA_WIDTH);
   nir_def *estimate = nir_fsqrt(b, nir_bcsel(b, normal, radicand.reduced, x[0]));

   nir_def *root = low_estimate(b, estimate, 0x1p23);
   root = newton_step(b, root, nir_isub(b, square, nir_umul24(b, root, root)),
                      nir_fmul_imm(b, nir_frcp(b, estimate), 0x1p-24));
   nir_def *is_low = nir_ilt(b, root, nir_isub(b, square, nir_umul24(b, root, root)));
   return nir_bcsel(b, normal, rounded_root(b, root, is_low, radicand.exponent),
                    estimate);
}

/* The high word of x t^2 - 2^73, whose second term vanishes from 64 bits. */
static nir_def *
excess(nir_builder *b, nir_def *x, nir_def *t)
{
   return nir_unpack_64_2x32_split_y(
      b, nir_imul(b, nir_umul_2x32_64(b, x, t), nir_u2u64(b, t)));
}

/* A tie t is below the root if x t^2 < 1. No half is close enough to a tie to need this.
 */
nir_def *
math_rsqrt(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision != PRECISE)
      return nir_frsq(b, x[0]);

   nir_def *normal = is_positive_normal(b, x[0]);
   struct radicand radicand = radicand_of(b, x[0]);
   nir_def *estimate = nir_frsq(b, nir_bcsel(b, normal, radicand.reduced, x[0]));

   nir_def *root = low_estimate(b, estimate, 0x1p24);
   root = newton_step(b, root,
                      nir_inot(b, excess(b, radicand.integer, nir_ishl_imm(b, root, 1))),
                      nir_fmul_imm(b, estimate, 0x1p-18));
   nir_def *tie = nir_ior_imm(b, nir_ishl_imm(b, root, 1), 1);
   nir_def *is_low = nir_ilt_imm(b, excess(b, radicand.integer, tie), 0);
   return nir_bcsel(
      b, normal, rounded_root(b, root, is_low, nir_inot(b, radicand.exponent)), estimate);
}

/* dividend * 2^shift modulo the divisor, eight bits at a time. */
static nir_def *
shifted_remainder(nir_builder *b, nir_def *dividend, nir_def *divisor, nir_def *shift)
{
   nir_variable *rest = nir_local_variable_create(b->impl, glsl_uint_type(), "rest");
   nir_variable *left = nir_local_variable_create(b->impl, glsl_int_type(), "left");
   nir_store_var(b, rest, dividend, 1);
   nir_store_var(b, left, shift, 1);

   nir_push_loop(b);
   shift = nir_load_var(b, left);
   nir_def *shifted = nir_ishl(b, nir_load_var(b, rest), nir_imin_imm(b, shift, 8));
   nir_store_var(b, rest, math_divide_integers(b, shifted, divisor, false).remainder, 1);
   nir_store_var(b, left, nir_iadd_imm(b, shift, -8), 1);
   nir_break_if(b, nir_ile_imm(b, shift, 8));
   nir_pop_loop(b, nullptr);
   return nir_load_var(b, rest);
}

nir_def *
math_fmod(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *divisor = nir_fabs(b, x[1]);
   if (precision == FAST) {
      /* The estimate can fall just short of a whole quotient. */
      nir_def *quotient = nir_ftrunc(b, nir_fmul(b, x[0], nir_frcp(b, x[1])));
      nir_def *rest = mad(b, nir_fneg(b, quotient), x[1], x[0]);
      return nir_bcsel(b, nir_fge(b, nir_fabs(b, rest), divisor), nir_imm_float(b, 0),
                       rest);
   }

   nir_def *field = exponent_field(b, x[1]);
   nir_def *rest =
      shifted_remainder(b, integer_significand(b, x[0]), integer_significand(b, x[1]),
                        nir_isub(b, exponent_field(b, x[0]), field));
   nir_def *result = nir_fmul(b, nir_fmul_imm(b, nir_u2f32(b, rest), 0x1p-23),
                              nir_ishl_imm(b, field, MANTISSA_WIDTH));
   nir_def *dividend = nir_fabs(b, x[0]);
   result =
      nir_bcsel(b, nir_flt(b, dividend, divisor), x[0], with_sign_of(b, result, x[0]));
   nir_def *defined =
      nir_iand(b, nir_flt_imm(b, dividend, INFINITY), nir_fgt_imm(b, divisor, 0));
   return nir_bcsel(b, defined, result, nir_imm_float(b, NAN));
}
