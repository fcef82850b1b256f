/* What the files of src/math/ share. docs/numerics.md states what they assume of the
 * hardware.
 */
#pragma once

#include <math.h>

#include "arithmetic.h"

enum format {
   HALF,
   BFLOAT,
   FLOAT
};

enum precision {
   PRECISE,
   FAST,
   FOR_HALF, /* the operands were halves, and the result will be rounded to one */
};

/* The fields of a float. */
#define SIGN_BIT 0x80000000U
#define EXPONENT_BITS 0x7f800000U
#define MANTISSA_BITS 0x007fffffU
#define MANTISSA_WIDTH 23
#define EXPONENT_BIAS 127
#define ONE_BITS 0x3f800000U

/* functions.c, which calls these with strict float controls unless they are FAST. */
#define FUNCTION(name, signature, halves) \
   nir_def *math_##name(nir_builder *b, nir_def **x, enum precision precision);
#include "functions.def"
#undef FUNCTION

/* convert.c */
enum format math_format(LLVMTypeRef type);
nir_def *math_widen(nir_builder *b, nir_def *x, enum format from);
nir_def *math_narrow(nir_builder *b, nir_def *x, enum format to);
nir_def *math_from_integer(nir_builder *b, nir_def *x, unsigned bits, bool is_signed,
                           enum format to);
nir_def *math_to_integer(nir_builder *b, nir_def *x, enum format from, unsigned bits,
                         bool is_signed);

/* instructions.c: one operation of LLVM's, rounded to the format. */
nir_def *math_operation(nir_builder *b, nir_op op, nir_def *x, nir_def *y,
                        enum format format);

/* divide.c: the correctly rounded quotient of two floats. */
nir_def *math_divide(nir_builder *b, nir_def *x, nir_def *y);

/* integer.c: a lane of `bits` as a number that fills its container. */
nir_def *math_integer(nir_builder *b, nir_def *x, unsigned bits, bool is_signed);

/* integer_divide.c */
struct division {
   nir_def *quotient, *remainder;
};
struct division math_divide_integers(nir_builder *b, nir_def *x, nir_def *y,
                                     bool is_signed);

extern const struct intrinsic math_function_intrinsics[], math_common_intrinsics[],
   math_fma_intrinsics[], math_convert_intrinsics[], math_integer_intrinsics[],
   math_pack_intrinsics[];

/* Keeps NIR from rewriting what follows. The front end sets the controls again for each
 * instruction.
 */
static inline void
be_strict(nir_builder *b)
{
   b->fp_math_ctrl = nir_fp_no_fast_math;
}

/* Whatever `ninf` allows: real kernels start a maximum at -INFINITY under fast math. */
static inline void
keep_infinities(nir_builder *b)
{
   b->fp_math_ctrl |= nir_fp_preserve_inf;
}

/* A float constant as wide as `like`. */
static inline nir_def *
number(nir_builder *b, double value, const nir_def *like)
{
   return nir_imm_floatN_t(b, value, like->bit_size);
}

/* x * y + z, rounded twice: ir3 makes one `mad` of it. */
static inline nir_def *
mad(nir_builder *b, nir_def *x, nir_def *y, nir_def *z)
{
   return nir_fadd(b, nir_fmul(b, x, y), z);
}

static inline nir_def *
mad_imm(nir_builder *b, nir_def *x, double y, nir_def *z)
{
   return mad(b, x, number(b, y, x), z);
}

static inline nir_def *
horner(nir_builder *b, nir_def *x, const float *terms, unsigned count)
{
   nir_def *sum = nir_imm_float(b, terms[count - 1]);
   for (unsigned i = count - 1; i-- > 0;)
      sum = mad(b, sum, x, nir_imm_float(b, terms[i]));
   return sum;
}

#define polynomial(b, x, terms) horner(b, x, terms, ARRAY_SIZE(terms))

/* x + x^3 P(x^2) */
static inline nir_def *
odd_horner(nir_builder *b, nir_def *x, const float *terms, unsigned count)
{
   nir_def *square = nir_fmul(b, x, x);
   return mad(b, nir_fmul(b, horner(b, square, terms, count), square), x, x);
}

#define odd_polynomial(b, x, terms) odd_horner(b, x, terms, ARRAY_SIZE(terms))

/* A float as a sum of two that have 12 bits each, so that their products are exact. */
struct split {
   nir_def *high, *low;
};

static inline struct split
split(nir_builder *b, nir_def *x)
{
   nir_def *high = nir_iand_imm(b, x, 0xfffff000);
   return (struct split){high, nir_fsub(b, x, high)};
}

/* `magnitude`, which must not be negative, with the sign of `x`. */
static inline nir_def *
with_sign_of(nir_builder *b, nir_def *magnitude, nir_def *x)
{
   return nir_ior(b, nir_iand_imm(b, x, BITFIELD_BIT(x->bit_size - 1)), magnitude);
}

/* The biased exponent. */
static inline nir_def *
exponent_field(nir_builder *b, nir_def *x)
{
   return nir_iand_imm(b, nir_ushr_imm(b, x, MANTISSA_WIDTH), 0xff);
}

/* A normal float scaled into [1, 2), with its sign. */
static inline nir_def *
significand_of(nir_builder *b, nir_def *x)
{
   return nir_ior_imm(b, nir_iand_imm(b, x, ~EXPONENT_BITS), ONE_BITS);
}

/* The significand as an integer of 24 bits. */
static inline nir_def *
integer_significand(nir_builder *b, nir_def *x)
{
   return nir_ior_imm(b, nir_iand_imm(b, x, MANTISSA_BITS), MANTISSA_BITS + 1);
}

/* The power of two with a biased exponent; zero or infinity where there is none. */
static inline nir_def *
power_of_two(nir_builder *b, nir_def *field)
{
   return nir_ishl_imm(b, nir_imin_imm(b, nir_imax_imm(b, field, 0), 0xff),
                       MANTISSA_WIDTH);
}

/* Neither zero, denormal, infinite nor NaN. */
static inline nir_def *
is_normal(nir_builder *b, nir_def *x)
{
   return nir_ult_imm(b, nir_iadd_imm(b, exponent_field(b, x), -1), 0xfe);
}

static inline nir_def *
is_positive_normal(nir_builder *b, nir_def *x)
{
   const int least = MANTISSA_BITS + 1;
   return nir_ult_imm(b, nir_iadd_imm(b, x, -least), EXPONENT_BITS - least);
}

/* x * 2^exponent, for an exponent that cannot overflow an integer. */
static inline nir_def *
scaled(nir_builder *b, nir_def *x, nir_def *exponent)
{
   nir_def *scale = power_of_two(b, nir_iadd(b, exponent_field(b, x), exponent));
   return nir_bcsel(b, is_normal(b, x), nir_fmul(b, significand_of(b, x), scale), x);
}
