/* Makes, repairs and steers recipes. Nothing here knows any one library: only that sizes
 * are mostly small or round, and that strides must be aligned and exceed them.
 */
#include "recipe.h"

#include <math.h>

/* In place of a usual value: words of bit fields, each of them small. */
#define BIT_FIELDS UINT32_MAX

void
recipe_begin(struct recipe *recipe, unsigned n, const struct recipe *sound,
             uint64_t *random)
{
   static const unsigned usual[] = {64, 4,   0, 32, 1,   0, BIT_FIELDS,
                                    16, 256, 2, 0,  128, 8};
   recipe->seed = random_next(random);
   recipe->usual = usual[n % ARRAY_SIZE(usual)];
   recipe->float_style = n % FLOAT_STYLES;
   recipe->threadgroup = n ? -1 : 3;
   recipe->knob_count = 0;

   for (unsigned i = 0; sound && i < sound->knob_count; i++) {
      if (sound->knobs[i].kind == KNOB_THREADGROUP)
         recipe->threadgroup = (int)sound->knobs[i].value;
   }
}

static double
random_integer(unsigned bits, uint64_t *random)
{
   if (bits == 64 && random_below(random, 2))
      return 16 << random_below(random, 6);
   if (random_below(random, 4) == 0)
      return 1 + random_below(random, 40);
   return random_of(random, 0, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16, 32, 32, 64, 128);
}

static double
random_value(const struct knob *knob, uint64_t *random)
{
   if (knob->kind == KNOB_INTEGER)
      return random_integer(knob->range, random);
   if (knob->kind == KNOB_ORIGIN)
      return random_of(random, 0, 0, 1, 1, 2, 3, 6, 21);
   if (knob->kind != KNOB_FLOAT)
      return random_below(random, knob->range);
   if (random_below(random, 4) == 0)
      return random_of(random, 0, 1, 1, 2, 3, 0.5, -1, 16);
   return random_fraction(random) * random_of(random, 1, 1, 1, 2, 4, -1);
}

double
recipe_knob(struct recipe *recipe, uint64_t key, enum knob_kind kind, unsigned range,
            int first, sources_t *sources)
{
   key = mix(key, kind);
   for (unsigned i = 0; i < recipe->knob_count; i++) {
      if (recipe->knobs[i].key == key) {
         *sources |= source_of(i);
         return recipe->knobs[i].value;
      }
   }

   uint64_t random = mix(recipe->seed, key);
   struct knob knob = {key, first, kind, range};
   if (kind == KNOB_INTEGER && recipe->usual && first < 0)
      knob.value =
         recipe->usual == BIT_FIELDS ? (uint32_t)(random & random >> 32) : recipe->usual;
   else if (kind == KNOB_FLOATS && random_below(&random, 8))
      knob.value = recipe->float_style;
   else if (kind == KNOB_FLOAT && recipe->float_style == FLOATS_COARSE)
      knob.value =
         random_of(&random, 1, 1, 2, 3, 4, 6); /* counts and modes come as floats too */
   else if (first < 0)
      knob.value = random_value(&knob, &random);

   if (recipe->knob_count < MAX_KNOBS) {
      *sources |= source_of(recipe->knob_count);
      recipe->knobs[recipe->knob_count++] = knob;
   }
   return knob.value;
}

#define KIND(name) (1u << KNOB_##name)
#define ANY_KIND UINT32_MAX

/* A random one of these sources and kinds, or nullptr. */
static struct knob *
pick(struct recipe *recipe, sources_t sources, unsigned kinds, uint64_t *random)
{
   struct knob *picked = nullptr;
   unsigned seen = 0;
   for (unsigned i = 0; i < recipe->knob_count; i++) {
      struct knob *knob = &recipe->knobs[i];
      if (sources & source_of(i) && kinds >> knob->kind & 1 &&
          !random_below(random, ++seen))
         picked = knob;
   }
   return picked;
}

static bool
reroll(struct recipe *recipe, sources_t sources, unsigned kinds, uint64_t *random)
{
   struct knob *knob = pick(recipe, sources, kinds, random);
   if (knob)
      knob->value = random_value(knob, random);
   return knob;
}

void
recipe_set_kind(struct recipe *recipe, enum knob_kind kind, double value)
{
   for (unsigned i = 0; i < recipe->knob_count; i++) {
      if (recipe->knobs[i].kind == kind)
         recipe->knobs[i].value = value;
   }
}

/* Each returns the new value of a knob that a fault came from. */
typedef double remedy(const struct knob *knob, uint64_t *random);

static double
aligned(const struct knob *knob, uint64_t *random)
{
   if (knob->kind == KNOB_INTEGERS)
      return INTEGERS_SPACED;
   return ceil(knob->value / 16) * 16;
}

static double
smaller(const struct knob *knob, uint64_t *random)
{
   if (knob->kind == KNOB_INTEGERS)
      return random_of(random, INTEGERS_SMALL, INTEGERS_TINY, INTEGERS_TINY,
                       INTEGERS_COUNTING);
   if (knob->value <= 1)
      return knob->value == 1 ? random_below(random, 2) : random_of(random, 1, 2, 32);
   return ceil(fmin(knob->value, 1024) / random_of(random, 2, 4, 16, 1024));
}

static double
larger(const struct knob *knob, uint64_t *random)
{
   if (knob->kind == KNOB_INTEGERS)
      return random_of(random, INTEGERS_COUNTING, INTEGERS_SPACED);
   return fmax(knob->value, 1) * (knob->value < 16 ? random_of(random, 16, 64, 256)
                                                   : random_of(random, 2, 4, 16));
}

static double
another(const struct knob *knob, uint64_t *random)
{
   return random_value(knob, random);
}

/* Applies the remedy to one of the integers, and to each other by `percent` chance. */
static bool
treat(struct recipe *recipe, sources_t sources, remedy *remedy, unsigned percent,
      uint64_t *random)
{
   unsigned kinds =
      KIND(INTEGER) | KIND(INTEGERS) | (remedy == smaller ? KIND(ORIGIN) : 0);
   struct knob *first = pick(recipe, sources, kinds, random);

   /* What must shrink is most likely large. */
   for (unsigned i = 0; first && remedy == smaller && i < 3; i++) {
      struct knob *other = pick(recipe, sources, kinds, random);
      first = other->value > first->value ? other : first;
   }
   for (unsigned i = 0; i < recipe->knob_count; i++) {
      struct knob *knob = &recipe->knobs[i];
      bool is_wild =
         knob->kind == KNOB_INTEGERS ? knob->value < INTEGERS_SMALL : knob->value < 0;
      if (knob == first || (sources & source_of(i) && kinds >> knob->kind & 1 &&
                            (is_wild || random_below(random, 100) < percent)))
         knob->value = remedy(knob, random);
   }
   return first;
}

/* Quotients of sizes are then 1, where they may have been 0. */
static bool
equalise(struct recipe *recipe, sources_t sources, uint64_t *random)
{
   struct knob *model = pick(recipe, sources, KIND(INTEGER), random);
   double value = model && model->value > 0 && model->value < 1024 ? model->value : 16;
   bool has_zero = false;

   for (unsigned pass = 0; pass < 2 && !has_zero; pass++) {
      for (unsigned i = 0; i < recipe->knob_count; i++) {
         struct knob *knob = &recipe->knobs[i];
         if (sources & source_of(i) && knob->kind == KNOB_INTEGER &&
             (pass ? knob->range < 64 : knob->value == 0)) {
            knob->value = value;
            has_zero = !pass;
         }
      }
   }
   return model;
}

/* Errors grow less from small floats, and not at all from coarse ones. */
static bool
calm(struct recipe *recipe, sources_t sources, uint64_t *random)
{
   double style =
      random_of(random, FLOATS_SMALL, FLOATS_SMALL, FLOATS_COARSE, FLOATS_UNIT);
   bool changed = false;

   for (unsigned i = 0; i < recipe->knob_count; i++) {
      struct knob *knob = &recipe->knobs[i];
      double old = knob->value;
      if (!(sources & source_of(i)))
         continue;
      if (knob->kind == KNOB_FLOATS)
         knob->value = style;
      else if (knob->kind == KNOB_FLOAT && old != 0)
         knob->value = random_of(random, 0.25, 0.125, 0x1p-6, 0x1p-9);
      else if (knob->kind == KNOB_INTEGERS && old <= INTEGERS_EDGES)
         knob->value =
            random_of(random, INTEGERS_LIKE_FLOATS, INTEGERS_LIKE_FLOATS, INTEGERS_SMALL);
      changed |= knob->value != old;
   }
   return changed;
}

static bool
resize_threadgroup(struct recipe *recipe, bool grow, uint64_t *random)
{
   struct knob *knob = pick(recipe, ~0ull, KIND(THREADGROUP), random);
   unsigned old = knob ? (unsigned)knob->value : 0;
   if (!knob || old == (grow ? knob->range - 1 : 0))
      return false;
   knob->value = grow ? fmin(old + 2 + random_below(random, 6), knob->range - 1)
                      : random_below(random, old);
   return true;
}

/* `die` picks among the likely causes. Returns false if that one cannot be it. */
static bool
repair(struct recipe *recipe, enum oracle_fault fault, sources_t sources, unsigned die,
       uint64_t *random)
{
   switch (fault) {
   case ORACLE_MISALIGNED:
      return treat(recipe, sources, aligned, 60, random);
   case ORACLE_OUT_OF_BOUNDS:
      return die > 1 && treat(recipe, sources, die > 2 ? smaller : larger, 25, random);
   case ORACLE_NO_END:
      recipe_set_kind(recipe, KNOB_GRID, GRID_SINGLE);
      if (!treat(recipe, sources, smaller, 50, random) && die < 2)
         resize_threadgroup(recipe, false, random);
      return true;
   case ORACLE_RACE:
   case ORACLE_ATOMIC_ORDER:
      if (die % 2)
         recipe_set_kind(recipe, KNOB_GRID, GRID_SINGLE);
      return (die > 1 &&
              treat(recipe, sources, die > 3 ? larger : another, 10, random)) ||
             (die != 1 && resize_threadgroup(recipe, false, random));
   case ORACLE_DIVERGENT:
      recipe_set_kind(recipe, KNOB_GRID, GRID_SINGLE);
      return (die > 2 &&
              treat(recipe, sources, die > 4 ? larger : aligned, 25, random)) ||
             resize_threadgroup(recipe, true, random);
   default:
      recipe->seed = random_next(random);
      recipe_set_kind(recipe, KNOB_GRID, GRID_SINGLE);
      if (sources & SOURCE_MISSING && die > 2 && resize_threadgroup(recipe, true, random))
         return true;
      if (fault == ORACLE_OK && die % 4 && calm(recipe, sources, random))
         return true;
      if (fault == ORACLE_UNDEFINED && die > 2)
         return die > 4 ? equalise(recipe, sources, random)
                        : treat(recipe, sources, smaller, 25, random);
      return die % 2 && reroll(recipe, sources, KIND(FLOATS) | KIND(INTEGERS), random);
   }
}

void
recipe_repair(struct recipe *recipe, enum oracle_fault fault, sources_t sources,
              uint64_t *random)
{
   if (!repair(recipe, fault, sources, random_below(random, 8), random) &&
       !reroll(recipe, random_below(random, 8) ? sources : 0, ANY_KIND, random))
      reroll(recipe, ~0ull, ANY_KIND, random);
}

/* The knob with the wanted value in one of its bit fields, or with that field changed.
 * Where the code hides which field that is, it is a guess.
 */
static double
with_field(const struct knob *knob, const struct oracle_hint *hint, uint64_t *random)
{
   uint32_t bits = (int64_t)knob->value, mask = hint->field.mask;
   uint32_t have = (int64_t)fmod(hint->value[0], 0x1p32),
            want = (int64_t)fmod(hint->value[1], 0x1p32);
   if (!mask)
      return bits ^ ((have ^ want) ?: 1) << random_below(random, 28);

   int shift = hint->field.shift;
   uint32_t placed = shift < 0 ? want >> -shift : want << shift;
   if (!((placed ^ bits) & mask) || random_below(random, 3) == 0)
      placed = mask & (mask - 1) ? random_next(random) : ~bits;
   return (bits & ~mask) | (placed & mask);
}

void
recipe_steer(struct recipe *recipe, const struct oracle_hint *hint, uint64_t *random)
{
   sources_t either = hint->sources[0] | hint->sources[1];
   struct knob *knob = pick(recipe, either, KIND(INTEGER) | KIND(FLOAT), random);
   if (!knob || random_below(random, 6) == 0) {
      reroll(recipe, either, ANY_KIND, random);
      return;
   }

   sources_t source = source_of(knob - recipe->knobs);
   unsigned side = !(hint->sources[0] & source) ||
                   (hint->sources[1] & source && random_below(random, 2));
   double have = hint->value[side], want = hint->value[!side], old = knob->value;
   bool is_guess = !hint->sources[1] && have != old && random_below(random, 4) == 0;
   if (side == 0 && knob->kind == KNOB_INTEGER && isfinite(have + want) &&
       (hint->field.mask ? random_below(random, 4) : is_guess)) {
      knob->value = with_field(knob, hint, random);
      return;
   }

   if (have == want)
      want += random_of(random, -1, 1, 1);
   else if (random_below(random, 3) == 0)
      want +=
         copysign(knob->kind == KNOB_INTEGER ? 1 : 0.25 + fabs(want) / 4, want - have);
   double value =
      have == old && random_below(random, 4)
         ? want
         : random_of(random, old + want - have, old + want - have, old - want + have,
                     old * want / have, old * 2, old * 8, old / 2, want, 0, 1, 64, 256);
   value = fabs(value) < 0x1p32 ? value : 1;
   knob->value = knob->kind == KNOB_INTEGER ? ceil(value) : value;
}

void
recipe_vary(struct recipe *recipe, uint64_t *random)
{
   recipe->seed = random_next(random);
   recipe_set_kind(recipe, KNOB_FLOATS, random_below(random, FLOAT_STYLES));
   for (unsigned i = 0; i <= recipe->knob_count / 16; i++) {
      struct knob *knob = pick(recipe, ~0ull, ANY_KIND, random);
      if (knob && knob->kind == KNOB_INTEGER && random_below(random, 3) == 0)
         knob->value = (int32_t)make_integer(INTEGERS_EDGES, 32, random_next(random), 0);
      else if (knob)
         knob->value = random_value(knob, random);
   }
}
