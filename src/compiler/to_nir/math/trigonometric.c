/* The circular functions and their inverses. */
#include "polynomials.h"
#include "sequences.h"

/* |x| = quadrant * pi/2 + rest, with |rest| <= pi/4. The quadrant counts modulo 4. */
struct angle {
   nir_def *quadrant, *rest;
};

/* Payne and Hanek: of 2/pi, only the 96 bits matter that give the product's last two
 * whole bits and its fraction.
 */
static struct angle
reduce_large(nir_builder *b, nir_def *x)
{
   static const uint32_t two_over_pi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                          0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
   nir_def *first_bit =
      nir_iadd_imm(b, exponent_field(b, x), 30 - EXPONENT_BIAS - MANTISSA_WIDTH);
   nir_def *word[4];
   for (unsigned i = 0; i < 4; i++) {
      word[i] = nir_imm_int(b, (int)two_over_pi[i]);
      for (unsigned skip = 1; skip <= 4; skip++) {
         word[i] = nir_bcsel(b, nir_uge_imm(b, first_bit, 32UL * skip),
                             nir_imm_int(b, (int)two_over_pi[i + skip]), word[i]);
      }
   }
   /* Shifts count modulo 32. */
   for (unsigned i = 0; i < 3; i++) {
      nir_def *next =
         nir_ushr(b, nir_ushr_imm(b, word[i + 1], 1), nir_inot(b, first_bit));
      word[i] = nir_ior(b, nir_ishl(b, word[i], first_bit), next);
   }

   nir_def *significand = integer_significand(b, x);
   nir_def *turns =
      nir_imul(b, nir_pack_64_2x32_split(b, word[1], word[0]), nir_u2u64(b, significand));
   turns = nir_iadd(b, turns, nir_u2u64(b, nir_umul_high(b, word[2], significand)));

   nir_def *high = nir_unpack_64_2x32_split_y(b, turns);
   nir_def *fraction = math_from_integer(b, nir_ishl_imm(b, turns, 2), 64, true, FLOAT);
   return (struct angle){nir_ushr_imm(b, nir_iadd_imm(b, high, 1 << 29), 30),
                         nir_fmul_imm(b, fraction, M_PI_2 * 0x1p-64)};
}

/* Cody and Waite: pi/2 in pieces of 12 bits, whose multiples up to 2^12 are exact. */
static struct angle
reduce_float(nir_builder *b, nir_def *x)
{
   static const float half_pi[] = {0x1.922p0F, -0x1.2aep-18F, -0x1.deap-31F,
                                   0x1.184698p-44F};
   nir_def *count = nir_fround_even(b, nir_fmul_imm(b, x, M_2_PI));
   struct angle small = {nir_f2u32_sat(b, count), x};
   for (unsigned i = 0; i < ARRAY_SIZE(half_pi); i++)
      small.rest = mad_imm(b, count, -half_pi[i], small.rest);

   nir_push_if(b,
               nir_iand(b, nir_fgt_imm(b, count, 0x1p12), nir_flt_imm(b, x, INFINITY)));
   struct angle large = reduce_large(b, x);
   nir_pop_if(b, nullptr);
   return (struct angle){nir_if_phi(b, large.quadrant, small.quadrant),
                         nir_if_phi(b, large.rest, small.rest)};
}

/* 2/pi in pieces of 13 bits, whose products with a half are exact. */
static struct angle
reduce_half(nir_builder *b, nir_def *x)
{
   static const float two_over_pi[] = {0x1.45fp-1F, 0x1.837p-16F, -0x1.b1bbeap-32F};
   nir_def *count = nir_fround_even(b, nir_fmul_imm(b, x, M_2_PI));
   nir_def *fraction = nir_fneg(b, count);
   for (unsigned i = 0; i < ARRAY_SIZE(two_over_pi); i++)
      fraction = mad_imm(b, x, two_over_pi[i], fraction);
   return (struct angle){nir_f2u32_sat(b, count), nir_fmul_imm(b, fraction, M_PI_2)};
}

static struct angle
reduce_radians(nir_builder *b, nir_def *x, enum precision precision)
{
   return (precision == FOR_HALF ? reduce_half : reduce_float)(b, nir_fabs(b, x));
}

static nir_def *
off_integer(nir_builder *b, nir_def *x)
{
   return nir_fsub(b, x, nir_fround_even(b, x));
}

/* x * pi modulo 2 pi, as a multiple of pi between -1 and 1. It is exact. */
static nir_def *
wrap_half_turns(nir_builder *b, nir_def *x)
{
   be_strict(b);
   return mad_imm(b, nir_fround_even(b, nir_fmul_imm(b, x, 0.5)), -2, x);
}

static struct angle
reduce_half_turns(nir_builder *b, nir_def *x)
{
   nir_def *quadrants = nir_fmul_imm(b, wrap_half_turns(b, nir_fabs(b, x)), 2);
   return (struct angle){nir_f2i32_sat(b, nir_fround_even(b, quadrants)),
                         nir_fmul_imm(b, off_integer(b, quadrants), M_PI_2)};
}

static nir_def *
flip_sign(nir_builder *b, nir_def *x, nir_def *sign)
{
   return nir_ixor(b, x, nir_iand_imm(b, sign, SIGN_BIT));
}

/* Adding zero makes sinpi and cospi +0 where they vanish. */
static nir_def *
sine(nir_builder *b, struct angle angle)
{
   nir_def *square = nir_fmul(b, angle.rest, angle.rest);
   nir_def *cos = mad(b, polynomial(b, square, cos_terms), square, nir_imm_float(b, 1));
   nir_def *value = nir_bcsel(b, nir_test_mask(b, angle.quadrant, 1), cos,
                              odd_polynomial(b, angle.rest, sin_terms));
   return nir_fadd_imm(b, flip_sign(b, value, nir_ishl_imm(b, angle.quadrant, 30)), 0);
}

static nir_def *
cosine(nir_builder *b, struct angle angle)
{
   return sine(b, (struct angle){nir_iadd_imm(b, angle.quadrant, 1), angle.rest});
}

static nir_def *
tangent(nir_builder *b, struct angle angle)
{
   nir_def *tan = odd_polynomial(b, angle.rest, tan_terms);
   return nir_bcsel(b, nir_test_mask(b, angle.quadrant, 1), nir_frcp(b, nir_fneg(b, tan)),
                    tan);
}

/* The hardware's sine and cosine are good between -pi and pi. */
static nir_def *
wrap_radians(nir_builder *b, nir_def *x)
{
   return mad_imm(b, nir_fround_even(b, nir_fmul_imm(b, x, 0.5 * M_1_PI)), -2 * M_PI, x);
}

static nir_def *
fast_tangent(nir_builder *b, nir_def *x)
{
   return nir_fmul(b, nir_fsin(b, x), nir_frcp(b, nir_fcos(b, x)));
}

nir_def *
math_sin(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return nir_fsin(b, wrap_radians(b, x[0]));
   return flip_sign(b, sine(b, reduce_radians(b, x[0], precision)), x[0]);
}

nir_def *
math_cos(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return nir_fcos(b, wrap_radians(b, x[0]));
   return cosine(b, reduce_radians(b, x[0], precision));
}

nir_def *
math_tan(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return fast_tangent(b, wrap_radians(b, x[0]));
   return flip_sign(b, tangent(b, reduce_radians(b, x[0], precision)), x[0]);
}

nir_def *
math_sinpi(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return nir_fsin(b, nir_fmul_imm(b, wrap_half_turns(b, x[0]), M_PI));
   return flip_sign(b, sine(b, reduce_half_turns(b, x[0])), x[0]);
}

nir_def *
math_cospi(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return nir_fcos(b, nir_fmul_imm(b, wrap_half_turns(b, x[0]), M_PI));
   return cosine(b, reduce_half_turns(b, x[0]));
}

/* Its zeros and poles have the signs of sinpi / cospi: positive in quadrants 0 and 1. */
nir_def *
math_tanpi(nir_builder *b, nir_def **x, enum precision precision)
{
   if (precision == FAST)
      return fast_tangent(b, nir_fmul_imm(b, wrap_half_turns(b, x[0]), M_PI));
   struct angle angle = reduce_half_turns(b, x[0]);
   nir_def *limit = nir_bcsel(b, nir_test_mask(b, angle.quadrant, 1),
                              nir_imm_float(b, INFINITY), nir_imm_float(b, 0));
   limit = with_sign_of(b, limit, nir_ishl_imm(b, angle.quadrant, 30));
   return flip_sign(
      b, nir_bcsel(b, nir_feq_imm(b, angle.rest, 0), limit, tangent(b, angle)), x[0]);
}

/* asin |x| up to 1/2, and beyond that acos |x| / 2, which is asin sqrt((1 - |x|) / 2). */
static nir_def *
reduced_arcsine(nir_builder *b, nir_def *magnitude, nir_def *is_small)
{
   nir_def *square = nir_bcsel(b, is_small, nir_fmul(b, magnitude, magnitude),
                               mad_imm(b, magnitude, -0.5, nir_imm_float(b, 0.5F)));
   nir_def *root = nir_bcsel(b, is_small, magnitude, nir_fsqrt(b, square));
   return mad(b, nir_fmul(b, polynomial(b, square, asin_terms), square), root, root);
}

nir_def *
math_asin(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *is_small = nir_fle_imm(b, nir_fabs(b, x[0]), 0.5);
   nir_def *arc = reduced_arcsine(b, nir_fabs(b, x[0]), is_small);
   nir_def *large = mad_imm(b, arc, -2, nir_imm_float(b, (float)M_PI_2));
   return with_sign_of(b, nir_bcsel(b, is_small, arc, large), x[0]);
}

nir_def *
math_acos(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *is_small = nir_fle_imm(b, nir_fabs(b, x[0]), 0.5);
   nir_def *arc = with_sign_of(b, reduced_arcsine(b, nir_fabs(b, x[0]), is_small), x[0]);
   nir_def *start = nir_bcsel(b, nir_flt_imm(b, x[0], 0), nir_imm_float(b, (float)M_PI),
                              nir_imm_float(b, 0));
   return nir_bcsel(b, is_small, nir_fsub_imm(b, M_PI_2, arc), mad_imm(b, arc, 2, start));
}

/* The arc of a slope up to 1, or of its reciprocal if the slope was steep. */
static nir_def *
arctangent(nir_builder *b, nir_def *slope, nir_def *is_steep)
{
   nir_def *arc = odd_polynomial(b, slope, atan_terms);
   return nir_bcsel(b, is_steep, nir_fsub_imm(b, M_PI_2, arc), arc);
}

nir_def *
math_atan(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *magnitude = nir_fabs(b, x[0]);
   nir_def *is_steep = nir_fgt_imm(b, magnitude, 1);
   nir_def *slope = nir_bcsel(b, is_steep, nir_frcp(b, magnitude), magnitude);
   return with_sign_of(b, arctangent(b, slope, is_steep), x[0]);
}

nir_def *
math_atan2(nir_builder *b, nir_def **x, enum precision precision)
{
   nir_def *rise = nir_fabs(b, x[0]);
   nir_def *run = nir_fabs(b, x[1]);
   nir_def *is_steep = nir_flt(b, run, rise);
   nir_def *slope;
   if (precision == FAST) {
      /* A huge `rise` has no normal reciprocal, so it is only ever the dividend. */
      slope = nir_fmul(b, rise, nir_frcp(b, run));
      slope = nir_bcsel(b, is_steep, nir_frcp(b, slope), slope);
   } else {
      /* Selects, unlike min and max, keep NaN. A huge number has no normal reciprocal. */
      nir_def *least = nir_bcsel(b, is_steep, run, rise);
      nir_def *most = nir_bcsel(b, is_steep, rise, run);
      nir_def *scale = nir_bcsel(b, nir_fgt_imm(b, most, 0x1p120),
                                 nir_imm_float(b, 0.125F), nir_imm_float(b, 1));
      slope =
         nir_fmul(b, nir_fmul(b, least, scale), nir_frcp(b, nir_fmul(b, most, scale)));
      slope = nir_bcsel(b, nir_feq(b, rise, run), nir_fsign(b, rise), slope);
   }
   nir_def *arc = arctangent(b, slope, is_steep);
   arc = nir_bcsel(b, nir_ilt_imm(b, x[1], 0), nir_fsub_imm(b, M_PI, arc), arc);
   return with_sign_of(b, arc, x[0]);
}
