/* The elements of arrays, attributes and textures. */
#include <math.h>

#include "recipe.h"

static uint64_t
edge_integer(unsigned bits, uint64_t *random)
{
   uint64_t power = 1ull << random_below(random, bits), top = 1ull << (bits - 1);
   uint64_t edges[] = {0,
                       1,
                       UINT64_MAX,
                       top,
                       top - 1,
                       power,
                       power - 1,
                       -power,
                       random_below(random, 70),
                       random_next(random)};
   return edges[random_below(random, ARRAY_SIZE(edges))];
}

uint64_t
make_integer(enum integer_style style, unsigned bits, uint64_t seed, uint64_t index)
{
   uint64_t random = mix(seed, index), any = random;
   switch (style) {
   case INTEGERS_LIKE_FLOATS:
      any = (any & 0x87ff87ff87ff87ff) | 0x3800380038003800;
      return bits == 8 && index % 2 ? any >> 8 : any;
   case INTEGERS_EDGES:
      return edge_integer(bits, &random);
   case INTEGERS_SMALL:
      return any % 48;
   case INTEGERS_TINY:
      return any % 3;
   case INTEGERS_COUNTING:
      return index;
   case INTEGERS_SPACED:
      return index << (1 + seed % 6);
   case INTEGERS_FAR:
      return 0x10000 + any % 0x30000;
   default:
      return any;
   }
}

static double
edge_float(enum float_format format, bool finite, uint64_t *random)
{
   int reach = format == FORMAT_HALF ? 14 : 126;
   double size = finite || random_below(random, 2)
                    ? random_of(random, 0, 0, 1, 0.5, 2, 1.5, 2.5, 255, 0x1p-12,
                                0x1.4p-20, format == FORMAT_HALF ? 100 : 0x1.35p18)
                    : random_of(random, INFINITY, NAN, 65504, ldexp(1, -reach),
                                ldexp(1.25, -reach - 3), ldexp(1.75, reach + 1),
                                ldexp(1 + random_fraction(random),
                                      (int)random_below(random, 2 * reach) - reach));
   return random_below(random, 2) ? size : -size;
}

double
make_float(enum float_style style, enum float_format format, bool finite, uint64_t seed,
           uint64_t index)
{
   uint64_t random = mix(seed, index);
   double fraction = random_fraction(&random);
   switch (style) {
   case FLOATS_UNIT:
      return fraction;
   case FLOATS_COARSE:
      return floor(fraction * 8 - 3) / (seed & 1 ? 1 : 4);
   case FLOATS_WIDE:
      return ldexp(fraction * 2 - 1, (int)random_below(&random, 12) - 4);
   case FLOATS_SMALL:
      return (fraction - 0.25) / 8;
   case FLOATS_WHOLE:
      return floor(fraction * 96 - 40) / (seed & 1 ? 1 : 32);
   case FLOATS_FAINT:
      return ldexp(fraction * 2 - 1, -13 - (int)random_below(&random, 8));
   case FLOATS_LOUD:
      return (fraction - 0.25) * 128;
   case FLOATS_EDGES:
      return random_below(&random, seed & 1 ? 2 : 16)
                ? fraction * 4 - 2
                : edge_float(format, finite, &random);
   default:
      return fraction * 4 - 2;
   }
}
