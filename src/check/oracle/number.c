#include "number.h"

/* The most terms that NIR moves from one sum into the next. */
#define SHORT_SUM 4

static double
power_of_two(int exponent)
{
   return uid((uint64_t)(exponent + 1023) << 52);
}

static int
exponent_of(double value)
{
   return (int)(dui(value) >> 52 & 0x7ff) - 1023;
}

static uint32_t
sign_bit(const struct format *f)
{
   return 1u << (f->bits - 1);
}

static uint32_t
infinity_bits(const struct format *f)
{
   return sign_bit(f) - (1u << f->mantissa);
}

static uint32_t
quiet_bit(const struct format *f)
{
   return 1u << (f->mantissa - 1);
}

uint32_t
float_encode(double value, enum float_format format)
{
   if (format == FORMAT_FLOAT)
      return fui((float)value);

   const struct format *f = &formats[format];
   uint32_t sign = signbit(value) ? sign_bit(f) : 0;
   int exponent = MAX2(exponent_of(value), 1 - f->bias);
   if (exponent > f->bias)
      return sign | infinity_bits(f) | (isnan(value) ? quiet_bit(f) : 0);

   /* Adding 2^52 rounds to an integer, whose leading bit carries into the exponent. */
   double scaled = fabs(value) * power_of_two((int)f->mantissa - exponent);
   uint32_t significand = (uint32_t)dui(scaled + 0x1p52);
   return sign | (((uint32_t)(exponent + f->bias - 1) << f->mantissa) + significand);
}

double
float_decode(uint32_t bits, enum float_format format)
{
   if (format != FORMAT_HALF)
      return uif(format == FORMAT_BFLOAT ? bits << 16 : bits);

   int exponent = (int)(bits >> 10 & 31);
   unsigned fraction = bits & 1023;
   double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent     ? (fraction | 1024) * power_of_two(exponent - 25)
                                     : fraction * 0x1p-24;
   return bits & 0x8000 ? -magnitude : magnitude;
}

struct number
number_of(const struct cell *cell, enum float_format format)
{
   struct number x = {.value = float_decode(cell->bits, format),
                      .addends = cell->addends};
   if (cell->format == format)
      *(cell->error > 0 ? &x.error : &x.latent) = fabsf(cell->error);
   if (likely(!cell->unknown || x.error > 0))
      return x;

   const struct format *f = &formats[format];
   double low = float_decode(cell->bits & ~cell->unknown, format);
   double high = float_decode(cell->bits | cell->unknown, format);
   if (isnan(cell->format == format ? x.value : low))
      return x;
   if (x.value == 0 && cell->unknown == sign_bit(f))
      x.signless = true;
   else if (cell->unknown >> f->mantissa || !isfinite(high))
      x = (struct number){.error = INFINITY};
   else
      x.error = fabs(high - low);
   return x;
}

struct number
number_flushable(struct number x, enum float_format format, unsigned flags)
{
   double size = fabs(x.value);
   if (unlikely(size - x.error < formats[format].smallest) &&
       !keeps_denormals(format, flags))
      x.error = MAX2(x.error, size);
   return x;
}

struct number
number_operand(const struct cell *cell, enum float_format format, unsigned flags)
{
   struct number x = number_flushable(number_of(cell, format), format, flags);
   x.signless |= x.value == 0 && flags & LLVMFastMathNoSignedZeros;
   if (unlikely(isnan(x.value)) && flags & LLVMFastMathNoNaNs)
      x.error = INFINITY;
   return x;
}

struct cell
number_cell(struct number x, enum float_format format)
{
   const struct format *f = &formats[format];
   struct cell cell = {.bits = float_encode(x.value, format), .format = format};
   double value = float_decode(cell.bits, format);

   if (x.error == 0) {
      if (isnan(value)) {
         cell.unknown = sign_bit(f) | BITFIELD_MASK(f->mantissa);
      } else {
         cell.unknown = value == 0 && x.signless ? sign_bit(f) : 0;
         cell.error = (float)-x.latent;
      }
      return cell;
   }

   if (!(fabs(value) + x.error <= f->largest))
      return undefined(f->bits);

   /* Rounding the bound to a float must not shrink it. */
   cell.error = (float)MAX2(x.error * (1 + 0x1p-22), 0x1p-149);
   cell.unknown = x.error >= fabs(value)
                     ? BITFIELD64_MASK(f->bits)
                     : bits_between(float_encode(value - x.error, format),
                                    float_encode(value + x.error, format));
   return cell;
}

struct cell
number_result(struct number result, const struct number *x, unsigned count,
              enum float_format format, unsigned flags)
{
   if (unlikely(!(fabs(result.value) <= formats[format].largest))) {
      /* Shaders compiled with fast math do start a maximum from -INFINITY, and mask with
       * it. So an infinity that is passed on is held to IEEE; only a new one is
       * undefined.
       */
      bool is_new = true;
      for (unsigned i = 0; i < count; i++)
         is_new &= !isinf(x[i].value);

      double rounded = float_round(result.value, format);
      if (isnan(rounded) ? flags & LLVMFastMathNoNaNs
                         : isinf(rounded) && is_new && flags & LLVMFastMathNoInfs)
         result.error = INFINITY;
   }
   result.signless |= !!(flags & LLVMFastMathNoSignedZeros);
   if (unlikely(fabs(result.value) - result.error < formats[format].smallest) &&
       (result.value != 0 || result.error != 0)) {
      double step =
         result.error > 0 ? formats[format].smallest * formats[format].epsilon : 0;
      result.error += step;
      if (!keeps_denormals(format, flags)) {
         result.error = MAX2(result.error, fabs(float_round(result.value, format)));
         result.signless = true;
      }
   }
   return number_cell(result, format);
}

struct number
number_product(struct number a, struct number b, enum float_format format, unsigned flags)
{
   struct number product = {
      .value = a.value * b.value,
      .signless = a.signless || b.signless,
   };
   double size_a = fabs(a.value), size_b = fabs(b.value);

   if (a.error != 0 || b.error != 0)
      product.error = size_a * b.error + size_b * a.error + a.error * b.error;
   if (likely(isfinite(product.value)))
      product.latent = size_a * b.latent + size_b * a.latent;
   product.signless |= product.error == 0 && (a.error != 0 || b.error != 0);
   return number_flushable(product, format, flags);
}

/* Whether the terms are multiples of a power of two that is close to `error`. Every
 * partial sum then fits the format. A sum's grain has a floor, so that its terms are
 * still coarse when a larger one joins them later.
 */
static bool
terms_are_coarse(const struct number *terms, unsigned count, double error, double floor)
{
   double grain = MAX2(power_of_two(exponent_of(error)), floor);
   for (unsigned i = 0; i < count; i++) {
      double grains = terms[i].value / grain;
      if (grains != (double)(int64_t)grains)
         return false;
   }
   return true;
}

struct cell
number_sum(const struct number *terms, unsigned count, enum float_format format,
           unsigned flags)
{
   const struct format *f = &formats[format];
   struct number sum = {.value = -0.0};
   double size = 0, own_roundings = 0;
   unsigned nonzero = 0, addends = 0;

   for (unsigned i = 0; i < count; i++) {
      sum.value += terms[i].value;
      sum.error += terms[i].error;
      sum.latent += terms[i].latent;
      sum.signless |= terms[i].signless;
      double term_size =
         isfinite(terms[i].value) ? fabs(terms[i].value) + terms[i].error : 0;
      size += term_size;
      own_roundings += term_size * terms[i].addends;
      nonzero += terms[i].value != 0 || terms[i].error != 0;
      addends += terms[i].addends;
   }
   sum.signless |= count > 2;
   addends += nonzero;

   if (unlikely(size > f->largest / 2) && nonzero > 1) {
      sum.error = INFINITY; /* some order overflows, of these terms and the next sum's */
   } else if (unlikely(!isfinite(sum.value))) {
      sum.latent = 0;
      if (isfinite(sum.error))
         sum.error = 0;
   } else if (size > 0) {
      /* Half an epsilon for each rounding of the other side, and for ours. */
      sum.latent += (size * (addends + 1) - own_roundings) * f->epsilon / 2;
      if (sum.error != 0 || !terms_are_coarse(terms, count, sum.latent,
                                              nonzero > 1 ? f->grain : f->smallest)) {
         double lost = f->smallest * (keeps_denormals(format, flags) ? f->epsilon : 1);
         sum.error += sum.latent + (nonzero > 2 ? nonzero * lost : 0);
         sum.latent = 0;
      }
   }

   struct cell cell = number_result(sum, terms, count, format, flags);
   cell.addends = addends && addends <= SHORT_SUM ? addends - 1 : 0;
   return cell;
}

static double
call(const struct row *function, const double *x)
{
   return function->unary    ? function->unary(x[0])
          : function->binary ? function->binary(x[0], x[1])
                             : function->ternary(x[0], x[1], x[2]);
}

struct number
number_apply(const struct row *function, const struct number *x, enum float_format format)
{
   unsigned count = function->unary ? 1 : function->binary ? 2 : 3;
   unsigned inexact = 0;
   double at[3] = {0};

   for (unsigned i = 0; i < count; i++) {
      if (!(x[i].error < INFINITY))
         return (struct number){.error = INFINITY};
      at[i] = x[i].value;
      inexact |= !number_is_exact(x[i]) << i;
   }

   double value = call(function, at);
   struct number result = {.value = float_round(value, format)};

   /* What rounds up to the least normal number may be flushed first. */
   if (unlikely(fabs(value) < formats[format].smallest) && value != 0 &&
       format == FORMAT_FLOAT) {
      result.error = fabs(result.value);
      result.signless = true;
   }

   for (unsigned corner = 0; inexact && corner <= inexact; corner++) {
      if (corner & ~inexact)
         continue;
      for (unsigned i = 0; i < count; i++)
         at[i] = number_end(x[i], corner >> i & 1);

      double other = float_round(call(function, at), format);
      if (other == result.value)
         result.signless |= signbit(other) != signbit(result.value);
      else if (isfinite(other) && isfinite(result.value))
         result.error = MAX2(result.error, fabs(other - result.value));
      else if (!isnan(other) || !isnan(result.value))
         result.error = INFINITY;
   }
   if (inexact && function->jump)
      result.error += function->jump(x);
   return result;
}

struct cell
cell_from_float(double value, double error, enum float_format format)
{
   return number_result((struct number){value, error}, nullptr, 0, format, 0);
}

struct cell
cell_loosened(struct cell cell, double error)
{
   if (!cell.format)
      return cell;
   struct number x = number_of(&cell, cell.format);
   if (!isfinite(x.value))
      return cell;

   /* A slight change can tip the roundings that follow it. */
   x.error += error + 2 * formats[FORMAT_HALF].epsilon * fabs(x.value);
   return number_cell(x, cell.format);
}

struct cell
cell_widened(struct cell cell, struct leaf type, bool is_signed)
{
   if (type.format) {
      struct number x = number_flushable(number_of(&cell, type.format), type.format, 0);
      return number_cell(x, FORMAT_FLOAT);
   }
   if (is_signed) {
      cell.bits = util_sign_extend(cell.bits, type.bits);
      cell.unknown =
         util_sign_extend(cell.unknown & BITFIELD64_MASK(type.bits), type.bits);
   }
   return (struct cell){(uint32_t)cell.bits, (uint32_t)cell.unknown};
}

bool
cell_allows(struct cell cell, uint64_t bits)
{
   if (cell.format) {
      double expected = float_decode(cell.bits, cell.format);
      double actual = float_decode(bits, cell.format);
      if (isnan(expected))
         return isnan(actual);
      if (cell.error > 0)
         return fabs(actual - expected) <= cell.error;
   }
   return !((cell.bits ^ bits) & ~cell.unknown);
}

bool
cell_is_sharp(struct cell cell, unsigned bits)
{
   if (!cell.format)
      return util_bitcount64(cell.unknown) <= bits / 2;
   return cell.error <= 0 ||
          cell.error <= MAX2(fabs(float_decode(cell.bits, cell.format)) / 8,
                             formats[cell.format].smallest * 2);
}
