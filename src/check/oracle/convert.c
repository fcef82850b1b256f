/* Conversions, packing and unpacking. */
#include "number.h"

static double
same(double x)
{
   return x;
}

static struct number
float_operand(const struct op *op, const struct cell *cell)
{
   struct number x = number_of(cell, op->from.format);
   x.signless |= x.value == 0 && op->flags & LLVMFastMathNoSignedZeros;
   return number_flushable(x, op->from.format, op->flags);
}

static struct cell
rounded(const struct op *op, struct number x)
{
   enum float_format format = op->type.format;
   struct number result = number_apply(&(struct row){.unary = same}, &x, format);
   return number_result(result, &x, 1, format, op->flags);
}

static struct number
integer_operand(const struct op *op, const struct cell *cell)
{
   unsigned bits = op->from.bits;
   bool negative = op->flags & OP_SIGNED_OPERAND && cell->bits >> (bits - 1);
   uint64_t size = negative ? -(uint64_t)util_sign_extend(cell->bits, bits) : cell->bits;

   /* Bits that a double would lose only have to tip a tie. */
   if (size >> 53 && size & 0x7ff)
      size = (size & ~0x7ffull) | 0x800;
   return (struct number){
      .value = negative ? -(double)size : (double)size,
      .error = bits > 1 && cell->unknown >> (bits - 1)
                  ? INFINITY
                  : (double)(cell->unknown & BITFIELD64_MASK(bits)),
   };
}

static uint64_t
saturated(double x, unsigned bits, bool is_signed)
{
   double limit = ldexp(1, (int)bits - is_signed);
   if (x >= limit)
      return BITFIELD64_MASK(bits - is_signed);
   return is_signed ? (uint64_t)(int64_t)fmax(x, -limit) : (uint64_t)fmax(x, 0);
}

/* The integers from low to high. What the type cannot hold saturates. */
static struct cell
integer_between(double low, double high, unsigned bits, bool is_signed)
{
   if (isnan(low) || isnan(high))
      return undefined(bits);

   uint64_t first = saturated(low, bits, is_signed),
            last = saturated(high, bits, is_signed);
   uint64_t mask = BITFIELD64_MASK(bits);
   return (struct cell){first & mask, bits_between(first, last) & mask};
}

static struct cell
saturate(const struct op *op, const struct cell *const *x)
{
   struct number a = float_operand(op, x[0]);
   if (isinf(a.error))
      return undefined(op->type.bits);
   if (isnan(a.value))
      return known(0);
   return integer_between(trunc(number_end(a, false)), trunc(number_end(a, true)),
                          op->type.bits, op->flags & OP_SIGNED);
}

static struct cell
convert(const struct op *op, const struct cell *const *x)
{
   if (!op->from.format && !op->type.format && op->type.bits > 1)
      return integer_resize(op, x);

   struct number a =
      op->from.format ? float_operand(op, x[0]) : integer_operand(op, x[0]);
   if (op->type.format)
      return rounded(op, a);
   if (op->type.bits > 1)
      return saturate(op, x);
   return a.error > 0 && a.error >= fabs(a.value) ? undefined(1) : known(a.value != 0);
}

/* convert.CLASS[.TYPE].CLASS[.TYPE], the result first. */
static bool
prepare_convert(void *context, struct op *op, const char *name)
{
   const char *result = name + strlen("convert"), *operand = strstr(result + 2, ".s");
   op->flags &= ~OP_SIGNED;
   op->flags |= (result[1] == 's' ? OP_SIGNED : 0) | (operand ? OP_SIGNED_OPERAND : 0);
   return true;
}

static bool
prepare_signed(void *context, struct op *op, const char *name)
{
   op->flags |= OP_SIGNED;
   return true;
}

/* Packing */

enum encoding {
   UNORM,
   SNORM,
   SRGB,
   SMALL_FLOAT, /* five bits of exponent, and no sign */
   SHARED_EXPONENT,
};

struct packing {
   const char *name;
   enum encoding encoding;
   uint8_t bits[4]; /* of each channel, from the lowest */
};

/* Longer names come before those that they start with. */
static const struct packing packings[] = {
   {"unorm4x8.srgb", SRGB, {8, 8, 8, 8}},
   {"unorm1x8", UNORM, {8}},
   {"unorm2x8", UNORM, {8, 8}},
   {"unorm4x8", UNORM, {8, 8, 8, 8}},
   {"unorm1x16", UNORM, {16}},
   {"unorm2x16", UNORM, {16, 16}},
   {"unorm4x16", UNORM, {16, 16, 16, 16}},
   {"snorm1x8", SNORM, {8}},
   {"snorm2x8", SNORM, {8, 8}},
   {"snorm4x8", SNORM, {8, 8, 8, 8}},
   {"snorm1x16", SNORM, {16}},
   {"snorm2x16", SNORM, {16, 16}},
   {"snorm4x16", SNORM, {16, 16, 16, 16}},
   {"unorm.rgb10a2", UNORM, {10, 10, 10, 2}},
   {"snorm.rgb10a2", SNORM, {10, 10, 10, 2}},
   {"unorm.rgb565", UNORM, {5, 6, 5}},
   {"unorm.rg11b10f", SMALL_FLOAT, {11, 11, 10}},
   {"unorm.rgb9e5", SHARED_EXPONENT, {9, 9, 9}},
};

static bool
prepare_packing(void *context, struct op *op, const char *name)
{
   const char *format = name + strlen(op->row->name) + 1;
   for (unsigned i = 0; !op->data && i < ARRAY_SIZE(packings); i++) {
      if (!strncmp(format, packings[i].name, strlen(packings[i].name)))
         op->data = &packings[i];
   }
   return op->data;
}

static double
to_srgb(double x)
{
   return x <= 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1 / 2.4) - 0.055;
}

static double
from_srgb(double x)
{
   return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

static double
largest_code(const struct packing *packing, unsigned channel)
{
   return BITFIELD_MASK(packing->bits[channel] - (packing->encoding == SNORM));
}

/* The code of one end of a channel's interval. The scaling may round, and Metal allows
 * sRGB a tenth of a step.
 */
static double
code_of(const struct packing *packing, unsigned channel, struct number x, bool high,
        int shared_exponent)
{
   double value = isnan(x.value) ? 0 : number_end(x, high), slack = high ? 1 : -1;
   double largest = largest_code(packing, channel);

   if (packing->encoding == SHARED_EXPONENT)
      return fmin(rint(ldexp(fmax(value, 0), 24 - shared_exponent) + slack * 0x1p-12),
                  largest);
   if (packing->encoding == SMALL_FLOAT) {
      int mantissa = packing->bits[channel] - 5;
      int exponent = value > 0x1p-14 ? ilogb(fmin(value, 0x1p16)) : -14;
      double code = rint(ldexp(fmax(value, 0), mantissa - exponent)) +
                    ldexp(exponent + 14, mantissa);
      return fmin(code, ldexp(31, mantissa) - !(high || isinf(value)));
   }

   value = CLAMP(value, packing->encoding == SNORM ? -1 : 0, 1);
   if (packing->encoding == SRGB && channel < 3)
      return rint(to_srgb(value) * largest + slack * 0.1);
   value *= largest;
   return rint(value + ((float)value == value ? 0 : slack * fabs(value) * 0x1p-23));
}

/* The exponent that the largest channel needs, or -1 if that is in doubt. */
static int
shared_exponent(const struct number *x)
{
   int exponents[2];
   for (unsigned high = 0; high < 2; high++) {
      double largest = 0x1p-16;
      for (unsigned i = 0; i < 3; i++)
         largest = fmax(largest, number_end(x[i], high));
      largest = fmin(largest, 65408);
      exponents[high] = ilogb(largest * (1 + (high ? 0x1.1p-10 : 0x1p-11))) + 16;
   }
   return exponents[0] == exponents[1] ? exponents[0] : -1;
}

static struct cell
pack(const struct op *op, const struct cell *const *x)
{
   const struct packing *packing = op->data;
   struct number channels[4];
   for (unsigned i = 0; i < 4; i++)
      channels[i] = number_operand(x[i], op->from.format, op->flags & OP_KEEPS_DENORMALS);

   struct cell result = {0};
   int exponent = packing->encoding == SHARED_EXPONENT ? shared_exponent(channels) : 0;
   if (exponent < 0)
      return undefined(op->type.bits);
   result.bits = (uint64_t)exponent << 27;

   for (unsigned i = 0, shift = 0; i < 4 && packing->bits[i];
        shift += packing->bits[i++]) {
      struct cell code =
         integer_between(code_of(packing, i, channels[i], false, exponent),
                         code_of(packing, i, channels[i], true, exponent),
                         packing->bits[i], packing->encoding == SNORM);
      if (isinf(channels[i].error) ||
          (isnan(channels[i].value) && packing->encoding == SMALL_FLOAT))
         code = undefined(packing->bits[i]);
      result.bits |= code.bits << shift;
      result.unknown |= code.unknown << shift;
   }
   return result;
}

static struct cell
unpack(const struct op *op, const struct cell *const *x)
{
   const struct packing *packing = op->data;
   unsigned channel = op->immediate % 4, bits = packing->bits[channel], shift = 0;
   for (unsigned i = 0; i < channel; i++)
      shift += packing->bits[i];

   uint64_t code = x[0]->bits >> shift & BITFIELD_MASK(bits);
   uint64_t needed =
      packing->encoding == SHARED_EXPONENT ? UINT64_MAX : BITFIELD64_RANGE(shift, bits);
   if (x[0]->unknown & needed)
      return undefined(op->type.bits);

   double largest = largest_code(packing, channel);
   struct number result = {0};
   if (packing->encoding == SHARED_EXPONENT) {
      result.value = ldexp((double)code, (int)(x[0]->bits >> 27) - 24);
   } else if (packing->encoding == SMALL_FLOAT) {
      result.value = float_decode(code << (15 - bits), FORMAT_HALF);
   } else if (packing->encoding == SRGB && channel < 3) {
      /* Within half a step, once encoded again. */
      result.value = from_srgb((double)code / largest);
      if (code != 0 && (double)code != largest)
         result.error = from_srgb(((double)code + 0.5) / largest) - result.value;
   } else {
      double value =
         packing->encoding == SNORM ? (double)util_sign_extend(code, bits) : (double)code;
      result.value = fmax(value / largest, -1);
      if (fabs(result.value) != 1)
         result.error = 2 * formats[op->type.format].epsilon * fabs(result.value);
   }
   return number_result(result, nullptr, 0, op->type.format,
                        op->flags & OP_KEEPS_DENORMALS);
}

const struct row convert_rows[] = {
   {"convert", convert, .prepare = prepare_convert},
   {"fptosi", saturate, .prepare = prepare_signed},
   {"fptoui", saturate},
   {"pack", .across = pack, .prepare = prepare_packing},
   {"unpack", .across = unpack, .prepare = prepare_packing},
   {0},
};
