/* Floats as Adreno has them, without denormals. All are free of branches, so that loops
 * over them vectorise. The arguments and results are bits.
 */
#pragma once

#include "sim.h"

#include "util/u_math.h"

#define FLOAT_SIGN 0x80000000u
#define FLOAT_INFINITY 0x7f800000u

/* As floats: the least normal half, and the power of two past the greatest. */
#define HALF_LEAST 0x38800000u
#define HALF_OVERFLOW 0x47800000u

#define HALF_EXPONENT_SHIFT ((127u - 15) << 23)

static inline uint32_t
float_flush(uint32_t x)
{
   return x & FLOAT_INFINITY ? x : x & FLOAT_SIGN;
}

static inline uint32_t
float_from_half(uint32_t half)
{
   uint32_t exponent = half & 0x7c00, magnitude = (half & 0x7fff) << 13;
   magnitude += exponent == 0x7c00 ? 2 * HALF_EXPONENT_SHIFT : HALF_EXPONENT_SHIFT;
   return (half & 0x8000) << 16 | (exponent ? magnitude : 0);
}

static inline uint32_t
float_truncate_to_half(uint32_t x)
{
   int32_t magnitude = (int32_t)(x & ~FLOAT_SIGN);
   uint32_t half = (magnitude - HALF_EXPONENT_SHIFT) >> 13;

   half = magnitude < (int32_t)HALF_LEAST ? 0 : half;
   half = magnitude >= (int32_t)HALF_OVERFLOW ? 0x7bff : half;
   half = magnitude == FLOAT_INFINITY ? 0x7c00 : half;
   half = magnitude > (int32_t)FLOAT_INFINITY ? 0x7e00 : half;
   return (x >> 16 & 0x8000) | half;
}

/* The nearest half, as a float. */
static inline uint32_t
float_round_to_half(uint32_t x)
{
   int32_t magnitude = (int32_t)(x & ~FLOAT_SIGN);
   uint32_t rounded = (magnitude + 0xfffu + (x >> 13 & 1)) & ~0x1fffu;

   rounded = rounded >= HALF_OVERFLOW ? FLOAT_INFINITY : rounded;
   rounded = magnitude < (int32_t)HALF_LEAST ? HALF_LEAST : rounded;
   rounded = magnitude < (int32_t)HALF_LEAST - 0x2000 ? 0 : rounded;
   rounded = magnitude > (int32_t)FLOAT_INFINITY ? magnitude : rounded;
   return (x & FLOAT_SIGN) | rounded;
}

/* NaN gives 0. */
static inline uint32_t
float_saturate(uint32_t x)
{
   return uif(x) > 1 ? fui(1) : uif(x) > 0 ? x : 0;
}

/* The approximate instructions: approximate.c. `opc` is the full-precision one. */
uint32_t float_approximate(unsigned opc, uint32_t x, bool half,
                           const struct sim_options *options);
