/* The approximate instructions. Their errors are not documented, so we assume bounds
 * (docs/simulator.md) and use all of each, in a direction that the seed and the operand
 * decide.
 */
#include <math.h>

#include "code.h"
#include "floats.h"

static double
true_value(opc_t opc, double x)
{
   switch (opc) {
   case OPC_RCP:
      return 1 / x;
   case OPC_RSQ:
      return 1 / sqrt(x);
   case OPC_SQRT:
      return sqrt(x);
   case OPC_LOG2:
      return log2(x);
   case OPC_EXP2:
      return exp2(x);
   case OPC_SIN:
      return sin(x);
   default:
      return cos(x);
   }
}

/* The spacing of floats or halves around a finite value, as if exponents had no end. */
static double
ulp(double value, bool half)
{
   union di bits = {.d = value};
   bits.ui &= 0x7ffull << 52;
   return bits.d * (half ? 0x1p-10 : 0x1p-23);
}

static bool
is_power_of_two(double value)
{
   return fabs(value) == ulp(value, false) * 0x1p23;
}

static double
error_bound(opc_t opc, double x, double value, bool half)
{
   double unit = ulp(value, half);

   if (opc == OPC_SIN || opc == OPC_COS) {
      /* Past pi the bound grows, until nothing is left of the result at about 80. */
      double excess = fmax(fabs(x) / M_PI, 1);
      double bound = fmin(0x1p-14 * excess * excess * excess, 1);
      return !half ? bound : excess > 1 ? fmax(bound, unit) : unit;
   }

   if (opc == OPC_LOG2 && !half)
      return x >= 0.5 && x <= 2 ? 0x1p-22 : 2 * unit;
   return opc == OPC_EXP2 && !half ? 2 * unit : unit;
}

/* What Turnip's conformance proves. Vulkan defines sqrt as 1 / rsq. */
static double
vulkan_bound(opc_t opc, double x, double value, bool half)
{
   double unit = ulp(value, half);

   switch (opc) {
   case OPC_RCP:
      return 2.5 * unit;
   case OPC_RSQ:
      return 2 * unit;
   case OPC_SQRT:
      return 6.5 * unit;
   case OPC_LOG2:
      return x >= 0.5 && x <= 2 ? (half ? 0x1p-7 : 0x1p-21) : 3 * unit;
   case OPC_EXP2:
      return ((half ? 1 : 3) + 2 * fabs(x)) * unit;
   default:
      return fmax(half ? 0x1p-7 : 0x1p-11, error_bound(opc, x, value, half));
   }
}

/* In [-1, 1], and at either end a quarter of the time. */
static double
error_share(opc_t opc, uint32_t x, uint64_t seed)
{
   uint64_t hash = seed * 0x9e3779b97f4a7c15u + ((uint64_t)opc << 32 | x);
   hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9u;
   hash = (hash ^ hash >> 27) * 0x94d049bb133111ebu;
   return CLAMP((double)(hash >> 32) * 0x1p-30 - 2, -1, 1);
}

static double
round_to_format(double value, bool half)
{
   double unit = ulp(value, half);
   return unit > 0 ? rint(value / unit) * unit : value;
}

uint32_t
float_approximate(unsigned opc, uint32_t x, bool half, const struct sim_options *options)
{
   uint64_t seed = options->error_seed;
   double argument = uif(x), value = true_value(opc, argument);
   if (!isfinite(value) || value == 0)
      return fui((float)value);

   double result = round_to_format(value, half);
   bool exact = result == value && (is_power_of_two(argument) || is_power_of_two(value));
   if (seed && (!exact || options->vulkan_errors)) {
      double bound = (options->vulkan_errors ? vulkan_bound : error_bound)(opc, argument,
                                                                           value, half);
      double off = round_to_format(value + error_share(opc, x, seed) * bound, half);

      /* Rounding may have carried it past the bound. */
      if (fabs(off - value) > bound)
         off = round_to_format(off + copysign(ulp(off, half), value - off), half);
      if (fabs(off - value) <= bound)
         result = off;
   }
   return fui((float)result);
}
