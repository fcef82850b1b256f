/* Makes a good case harder, without losing the code that it runs.
 *
 * Small round numbers hide mistakes: a tile has no far corner, a product no upper half, a
 * rounding no tie. So each knob is given a target, by what the code uses it for. The
 * knobs move together, and where that spoils the case, some at a time.
 */
#include "cases.h"

#include <math.h>

#define ROUNDS 3
#define MOST_FAILURES 6

/* Each makes room for those after it. */
enum role {
   ROLE_STRIDE,  /* any integer that decides no branch */
   ROLE_DIVISOR, /* or the count of a shift */
   ROLE_BOUND,
   ROLE_ORIGIN,
   ROLE_GRID,
   ROLE_INDICES,
   ROLE_FLOATS,
   ROLE_FLOAT,
   ROLE_LOOP,
   ROLE_COUNT,
};

struct move {
   unsigned knob;
   enum role role;
   double value;
};

struct stretch {
   struct search *search;
   const struct part *part;
   const struct kept *reached;
   unsigned failures;
   bool must_improve;
};

/* Targets */

typedef double target(double value, uint64_t *random);

#define TARGET(name, expression)                      \
   static double name(double value, uint64_t *random) \
   {                                                  \
      return expression;                              \
   }

/* clang-format off */
TARGET(apart, value >= 512 && value < 1024 ? value : 512 + 16 * random_below(random, 32))
TARGET(roomy, 256 + random_below(random, 256))
TARGET(cropped, value > 2 ? ceil(value * (1 + random_fraction(random)) / 2) : value)
TARGET(halved, value > 2 ? ceil(value / 2) : value)
TARGET(longer, value + (value < 8 ? 1 : random_of(random, 1, 4, 16, value)))
TARGET(odd, random_of(random, 1, 3, 3))

/* One short of a power of two fills all that it can of a partial tile. */
TARGET(fuller, value < 2 || value >= 255 ? value : exp2(ceil(log2(fmax(value, 15) + 2))) - 1)

TARGET(one_group, GRID_SINGLE)
TARGET(two_groups, GRID_TWO_IN_X + random_below(random, 3))
TARGET(many_groups, random_of(random, GRID_RAGGED, GRID_TWO_IN_ALL))

TARGET(any_float, random_below(random, 2) ? value : 2 * random_fraction(random))
TARGET(exact_float, random_of(random, 0.5, 1, 1, 2))
TARGET(whole_floats, FLOATS_WHOLE)
TARGET(edge_floats, FLOATS_EDGES)
TARGET(far_indices, INTEGERS_FAR)
/* clang-format on */

/* Moving */

static enum role
role_of(const struct kept *kept, unsigned index)
{
   sources_t source = source_of(index);
   switch (kept->recipe.knobs[index].kind) {
   case KNOB_INTEGER:
      return kept->roles.divisors & source     ? ROLE_DIVISOR
             : kept->roles.loops & source      ? ROLE_LOOP
             : kept->roles.conditions & source ? ROLE_BOUND
                                               : ROLE_STRIDE;
   case KNOB_INTEGERS:
      return kept->roles.addresses & source ? ROLE_INDICES : ROLE_COUNT;
   case KNOB_GRID:
      return ROLE_GRID;
   case KNOB_ORIGIN:
      return ROLE_ORIGIN;
   case KNOB_FLOAT:
      return ROLE_FLOAT;
   case KNOB_FLOATS:
      return ROLE_FLOATS;
   default:
      return ROLE_COUNT;
   }
}

/* How often a move like this one has failed alone, as one of a mode always does. */
static uint8_t *
refusals_of(const struct stretch *st, const struct move *move)
{
   struct search *s = st->search;
   const struct knob *knob = &st->reached->recipe.knobs[move->knob];
   uint64_t hash = mix(knob->key, (move->value > knob->value) + (move->value > 255));
   return &s->refusals[hash % ARRAY_SIZE(s->refusals)];
}

static bool
is_spent(const struct stretch *st)
{
   return st->failures >= MOST_FAILURES || search_is_over(st->search);
}

/* Returns the new case if it is as good as the last. */
static const struct kept *
try_moves(struct stretch *st, const struct move *moves, unsigned count)
{
   struct search *s = st->search;
   const struct kept *last = st->reached;
   struct recipe recipe = last->recipe;
   uint64_t step_limit = step_limit_near(last);

   if (is_spent(st))
      return nullptr;
   for (unsigned i = 0; i < count; i++) {
      recipe.knobs[moves[i].knob].value = moves[i].value;
      step_limit *= moves[i].role == ROLE_GRID ? 2 : 1;
      recipe.seed += moves[i].role == ROLE_FLOATS ? random_next(&s->random) : 0;
   }
   const struct maker *m = case_run(s, &recipe, step_limit);

   if (case_tests(s, st->part) &&
       (st->must_improve ? case_merit(s) > last->merit - 0.1
                         : 4 * case_reach(s) >= 3 * last->reach))
      return case_compare(s);

   if (case_is_telling(s) && case_is_novel(s))
      case_compare(s);
   st->failures += m->steps > CHEAP_STEPS;
   return nullptr;
}

/* After a run that failed, puts first the moves that had no part in it, or else half.
 * Returns how many.
 */
static unsigned
split(const struct stretch *st, struct move *moves, unsigned count)
{
   sources_t blame = case_blame(st->search);
   unsigned innocent = 0;
   for (unsigned i = 0; i < count; i++) {
      struct move move = moves[i];
      if (!(blame & source_of(move.knob))) {
         memmove(&moves[innocent + 1], &moves[innocent], (i - innocent) * sizeof(move));
         moves[innocent++] = move;
      }
   }
   return innocent % count ?: count / 2;
}

/* Makes as many of the moves as will go together, and returns whether that was all. With
 * `is_doomed`, it is known not to be.
 */
static bool
make_moves(struct stretch *st, struct move *moves, unsigned count, bool is_doomed)
{
   if (count == 0 || is_spent(st))
      return false;

   const struct kept *kept = is_doomed ? nullptr : try_moves(st, moves, count);
   if (kept) {
      st->reached = kept;
   } else if (count > 1) {
      unsigned first = is_doomed ? count / 2 : split(st, moves, count);
      bool made_first = make_moves(st, moves, first, false);
      make_moves(st, moves + first, count - first, made_first);
   } else if (moves->role != ROLE_ORIGIN) {
      ++*refusals_of(st, moves);
   }
   return kept;
}

static void
aim_at(struct stretch *st, target *const targets[ROLE_COUNT])
{
   const struct kept *from = st->reached;
   uint64_t *random = &st->search->random;
   struct move moves[MAX_KNOBS];
   unsigned count = 0;

   for (enum role role = 0; role < ROLE_COUNT; role++) {
      for (unsigned i = 0; targets[role] && i < from->recipe.knob_count; i++) {
         if (role_of(from, i) != role)
            continue;
         double old = from->recipe.knobs[i].value;
         struct move move = {i, role, targets[role](old, random)};
         if (move.value != old && !random_below(random, 1 + 2 * *refusals_of(st, &move)))
            moves[count++] = move;
      }
   }
   make_moves(st, moves, count, false);
}

#define aim(st, ...) aim_at(st, (target *[ROLE_COUNT]){__VA_ARGS__})

/* Stages. All but the first start from the case that the first reached. */

static void
fill_tiles(struct stretch *st)
{
   unsigned *fullest = &st->search->fullest_outputs;
   st->must_improve = true;

   for (unsigned outputs = 0; outputs < st->reached->sharp_outputs;) {
      outputs = st->reached->sharp_outputs;
      if (*fullest && 8 * outputs >= 7 * *fullest && st->reached->steps > 4 * CHEAP_STEPS)
         break;
      aim(st, [ROLE_STRIDE] = apart, [ROLE_BOUND] = fuller, [ROLE_LOOP] = halved,
          [ROLE_GRID] = one_group);
   }
   *fullest = MAX2(*fullest, st->reached->sharp_outputs);
}

static void
round_ties(struct stretch *st)
{
   aim(st, [ROLE_FLOAT] = exact_float, [ROLE_FLOATS] = whole_floats);
}

static void
reach_far(struct stretch *st)
{
   seek_extremes(st->search, st->reached, st->part);
   aim(st, [ROLE_INDICES] = far_indices);
}

/* Each array in turn is faint: for denormal halves as results, and then as operands. */
static void
fade(struct stretch *st)
{
   const struct kept *from = st->reached;
   struct move moves[MAX_KNOBS];
   unsigned count = 0;

   if (!oracle_traits(st->search->subject->oracle)->has_halves)
      return;
   for (unsigned i = 0; i < from->recipe.knob_count; i++) {
      if (role_of(from, i) == ROLE_FLOATS)
         moves[count++] = (struct move){i, ROLE_FLOATS, FLOATS_LOUD};
   }
   for (unsigned i = 0; i < count; i++) {
      moves[i].value = FLOATS_FAINT;
      try_moves(st, &moves[i], 1);
      if (count > 1)
         try_moves(st, moves, count);
      moves[i].value = FLOATS_LOUD;
   }
}

/* A group's position is a sum, of the dispatch's first and the hardware's count. */
static void
add_groups(struct stretch *st)
{
   bool is_cheap = st->reached->steps / st->reached->groups < CHEAP_STEPS;
   aim(st, [ROLE_STRIDE] = apart, [ROLE_BOUND] = roomy, [ROLE_ORIGIN] = odd,
       [ROLE_GRID] = is_cheap ? many_groups : two_groups, [ROLE_FLOAT] = any_float,
       [ROLE_LOOP] = longer);
}

static void
try_edges(struct stretch *st)
{
   aim(st, [ROLE_BOUND] = cropped, [ROLE_LOOP] = cropped, [ROLE_FLOATS] = edge_floats,
       [ROLE_FLOAT] = any_float);
}

static void (*const stages[])(struct stretch *) = {
   fill_tiles, round_ties, reach_far, fade, add_groups, try_edges,
};

/* Large blocks come first, and those that have had the fewest turns. */
static const struct part *
neediest_part(const struct search *s)
{
   const struct part *neediest = nullptr;
   double most = 0;
   for (const struct part *part = s->parts; part < s->parts + s->part_count; part++) {
      double need = part->size * exp2(-0.5 * part->stretches);
      if (need > most && part->stretches < ROUNDS * ARRAY_SIZE(stages)) {
         most = need;
         neediest = part;
      }
   }
   return neediest;
}

bool
stretch_some_case(struct search *s)
{
   const struct part *part = neediest_part(s);
   if (!part)
      return false;

   unsigned turn = part->stretches, stage = turn % ARRAY_SIZE(stages);
   struct stretch st = {s, part, stage ? part->base : part->best};
   stages[stage](&st);

   /* It was the turn of every part that ran along. */
   for (unsigned i = 0; i < s->part_count; i++) {
      struct part *helped = &s->parts[i];
      if (helped->stretches == turn && BITSET_TEST(st.reached->ran, i)) {
         helped->stretches++;
         helped->base = stage ? helped->base : st.reached;
      }
   }
   return true;
}
