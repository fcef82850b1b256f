/* A recipe is the few choices from which a whole case is made.
 *
 * Each choice is a knob: a size or flag that the code reads from a buffer, a function
 * constant, the shape of the grid, the style of an array's data. A knob comes into being
 * when it is first needed, and the oracle says which knobs each address and condition
 * came from. So a case can be repaired, or steered to code that it has not reached.
 */
#pragma once

#include "oracle.h"

#define MAX_KNOBS 252

enum knob_kind {
   KNOB_INTEGER,
   KNOB_FLOAT,
   KNOB_CHOICE,   /* below `range` */
   KNOB_INTEGERS, /* enum integer_style */
   KNOB_FLOATS,   /* enum float_style */
   KNOB_THREADGROUP,
   KNOB_GRID,
   KNOB_ORIGIN, /* the first threadgroup along an axis, or the first vertex */
};

/* KNOB_THREADGROUP chooses among shapes that grow, or for a draw among numbers of lanes.
 */
#define THREADGROUP_CHOICES 19
#define THREADGROUP_LARGEST (THREADGROUP_CHOICES - 1)

/* The first of KNOB_GRID's choices. */
enum {
   GRID_SINGLE,
   GRID_PARTIAL,
   GRID_RAGGED, /* partial along every axis */
   GRID_TWO_IN_X,
   GRID_TWO_IN_Y,
   GRID_TWO_IN_Z,
   GRID_TWO_IN_ALL,
};

enum integer_style {
   INTEGERS_ANY,
   INTEGERS_LIKE_FLOATS, /* modest as halves, bfloats and floats too */
   INTEGERS_EDGES,
   INTEGERS_SMALL,
   INTEGERS_TINY,
   INTEGERS_COUNTING,
   INTEGERS_SPACED,
   INTEGER_STYLES,

   INTEGERS_FAR, /* for a stretch: indices of more than 16 bits */
};

enum float_style {
   FLOATS_SIGNED,
   FLOATS_UNIT,
   FLOATS_COARSE, /* sums and products of these are exact */
   FLOATS_WIDE,
   FLOATS_SMALL,
   FLOATS_EDGES,
   FLOATS_WHOLE, /* exact too, but with results long enough to round to 16 bits */
   FLOAT_STYLES,

   /* Only a stretch asks for these. */
   FLOATS_FAINT, /* about as small as a half can be */
   FLOATS_LOUD,  /* to make a product with those heard */
};

struct knob {
   uint64_t key;
   double value;
   enum knob_kind kind;
   unsigned range; /* for an integer, its bits */
};

struct recipe {
   uint64_t seed;        /* of data, and of new knobs */
   unsigned usual;       /* the value of most new integers, or 0 for a mixture */
   unsigned float_style; /* likewise */
   int threadgroup;      /* the choice to start from, or -1 */
   unsigned knob_count;
   struct knob knobs[MAX_KNOBS];
};

static inline sources_t
source_of(unsigned knob_index)
{
   return 1ull << knob_index % HOST_SOURCE_BITS;
}

/* A stateless generator: the same arguments give the same bits. */
static inline uint64_t
mix(uint64_t a, uint64_t b)
{
   uint64_t x = a + (b + 1) * 0x9e3779b97f4a7c15;
   x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
   x = (x ^ x >> 27) * 0x94d049bb133111eb;
   return x ^ x >> 31;
}

static inline uint64_t
random_next(uint64_t *state)
{
   return mix((*state)++, 0);
}

static inline unsigned
random_below(uint64_t *state, unsigned limit)
{
   return random_next(state) % limit;
}

/* In [0, 1). */
static inline double
random_fraction(uint64_t *state)
{
   return (double)(random_next(state) >> 11) * 0x1p-53;
}

#define random_of(state, ...)                    \
   ((const double[]){__VA_ARGS__})[random_below( \
      state, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))]

/* The n-th of a sequence of first attempts. It may take its threadgroup from `sound`. */
void recipe_begin(struct recipe *recipe, unsigned n, const struct recipe *sound,
                  uint64_t *random);

/* Finds or makes the knob, and adds it to `sources`. A new one has the value `first`, or
 * a random one if that is negative.
 */
double recipe_knob(struct recipe *recipe, uint64_t key, enum knob_kind kind,
                   unsigned range, int first, sources_t *sources);

/* Changes what caused a fault. ORACLE_OK stands for outputs that were too vague. */
void recipe_repair(struct recipe *recipe, enum oracle_fault fault, sources_t sources,
                   uint64_t *random);

/* Tries to turn a comparison the other way. */
void recipe_steer(struct recipe *recipe, const struct oracle_hint *hint,
                  uint64_t *random);

/* New data, and a few knobs turned at random. */
void recipe_vary(struct recipe *recipe, uint64_t *random);

void recipe_set_kind(struct recipe *recipe, enum knob_kind kind, double value);

/* values.c: element `index` of an array. With `finite`, no value is extreme. */
uint64_t make_integer(enum integer_style style, unsigned bits, uint64_t seed,
                      uint64_t index);
double make_float(enum float_style style, enum float_format format, bool finite,
                  uint64_t seed, uint64_t index);
