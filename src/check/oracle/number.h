/* Floats as a value and a bound on how far a correct implementation may be from it.
 *
 * Where fast math lets a sum be reordered, its error follows from the size of the terms.
 * But if the terms are so coarse that every order is exact, as small integers are, that
 * error is only latent: it counts once an inexact term joins. A cell keeps a latent
 * error as a negative one.
 *
 * The terms of a short sum, such as a dot product, may join the next sum one by one. Each
 * is then rounded at the size of that sum's other terms, so a cell keeps their number.
 */
#pragma once

#include <math.h>

#include "private.h"

struct format {
   unsigned bits, mantissa;
   int bias;
   double epsilon, smallest, largest; /* the last two are normal */
   double grain;                      /* coarse values are multiples of this */
};

static const struct format formats[] = {
   [FORMAT_HALF] = {16, 10, 15, 0x1p-10, 0x1p-14, 0x1.ffcp15, 0x1p-4},
   [FORMAT_BFLOAT] = {16, 7, 127, 0x1p-7, 0x1p-126, 0x1.fep127, 1},
   [FORMAT_FLOAT] = {32, 23, 127, 0x1p-23, 0x1p-126, 0x1.fffffep127, 0x1p-10},
};

struct number {
   double value;
   double error; /* infinite if the value is undefined */
   double latent;
   bool signless; /* a zero of either sign */
   uint8_t addends;
};

static inline double
float_round(double value, enum float_format format)
{
   return format == FORMAT_FLOAT ? (float)value
                                 : float_decode(float_encode(value, format), format);
}

/* The cell as it is. */
struct number number_of(const struct cell *cell, enum float_format format);

/* The cell as arithmetic may see it: a denormal may be flushed. */
struct number number_operand(const struct cell *cell, enum float_format format,
                             unsigned flags);

struct number number_flushable(struct number x, enum float_format format, unsigned flags);

static inline bool
keeps_denormals(enum float_format format, unsigned flags)
{
   return format == FORMAT_HALF && flags & OP_KEEPS_DENORMALS;
}

/* Rounds the value, and nothing else. */
struct cell number_cell(struct number x, enum float_format format);

/* Without the rounding, which number_sum() accounts for. */
struct number number_product(struct number a, struct number b, enum float_format format,
                             unsigned flags);

/* The terms added in any order, each step rounded to `format`. */
struct cell number_sum(const struct number *terms, unsigned count,
                       enum float_format format, unsigned flags);

/* A correctly rounded function that is monotonic in each argument near `x`, tried at
 * every corner of their intervals.
 */
struct number number_apply(const struct row *function, const struct number *x,
                           enum float_format format);

/* The result of arithmetic on `x`, after flushing and the fast-math flags. */
struct cell number_result(struct number result, const struct number *x, unsigned count,
                          enum float_format format, unsigned flags);

/* One end of the interval. */
static inline double
number_end(struct number x, bool high)
{
   if (x.error > 0)
      return high ? x.value + x.error : x.value - x.error;
   return x.signless ? (high ? 0.0 : -0.0) : x.value;
}

static inline bool
number_is_exact(struct number x)
{
   return x.error == 0 && !x.signless;
}

/* math.c */
lane_function float_min, float_max;

/* fragment.c: the difference across a quad, by rows or columns. */
struct number quad_derivative(const struct warp *w, uint32_t reg,
                              enum float_format format, unsigned flags, unsigned lane,
                              bool vertical);
