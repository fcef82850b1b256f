/* Gives integer operations the operands that they have not had.
 *
 * A product has an upper half only if one factor is large, another is not zero, and the
 * rest are so small that the offset stays in its buffer. Runs are too slow to find that
 * by chance, so the knobs are turned on a trace, and only the best setting is run.
 */
#include <math.h>

#include "util/u_math.h"

#include "cases.h"
#include "marks.h"

#define MOST_CASES 24
#define TURNS_FOR_EACH_KNOB 24
#define MOST_MENDS 6

/* Of the knobs that have a source of their own. */
struct setting {
   double values[HOST_SOURCE_BITS];
};

/* A step that moves with a knob. */
struct input {
   struct trace_step *step;
   unsigned knob;
   uint64_t first, slope;
};

struct climb {
   struct search *search;
   uint64_t *random;
   struct trace trace;
   struct util_dynarray inputs;

   struct setting traced, now;
   sources_t stale; /* the knobs whose steps do not agree with `now` */
   sources_t movable, origins;

   /* What runs that failed have taught. */
   sources_t tame, aligned;
};

static void
set_knob(struct climb *c, unsigned knob, double value)
{
   c->stale |= c->now.values[knob] != value ? source_of(knob) : 0;
   c->now.values[knob] = value;
}

static void
set_knobs(struct climb *c, const struct setting *setting)
{
   for (unsigned i = 0; i < ARRAY_SIZE(setting->values); i++)
      set_knob(c, i, setting->values[i]);
}

/* Returns the step that does not hold, if any. */
static const struct trace_step *
replay(struct climb *c)
{
   util_dynarray_foreach (&c->inputs, struct input, input) {
      uint64_t moved =
         (int64_t)(c->now.values[input->knob] - c->traced.values[input->knob]);
      input->step->cell.bits =
         (input->first + input->slope * moved) & BITFIELD64_MASK(input->step->bits);
   }
   const struct trace_step *broken = trace_replay(c->trace, c->stale);

   /* Three of its steps take as long as one of a run, and as long again to be judged. */
   c->search->spent += 20 + (broken ? broken - c->trace.steps : 2ul * c->trace.count) / 3;
   c->stale = broken ? c->stale : 0;
   return broken;
}

static unsigned
novelty(const struct climb *c)
{
   return marks_novelty(c->trace, c->search->marks);
}

static unsigned
any_knob(sources_t sources, uint64_t *random)
{
   for (unsigned skip = random_below(random, util_bitcount64(sources)); skip; skip--)
      sources &= sources - 1;
   return __builtin_ctzll(sources);
}

static double
propose(const struct climb *c, unsigned knob, const struct trace_step *broken)
{
   uint64_t *random = c->random;
   double old = c->now.values[knob];
   double unit = c->origins & source_of(knob) ? 1 : random_of(random, 1, 1, 4, 16);
   unsigned die = random_below(random, 16);

   if (c->tame & source_of(knob))
      return c->traced.values[knob] + unit * random_below(random, 8);
   if (die < 2)
      return old + random_of(random, -1, 1);

   /* For exact quotients and near misses. */
   if (die < 4) {
      int32_t other =
         (int32_t)c->trace.steps[random_below(random, c->trace.count)].cell.bits;
      return floor(other * random_of(random, 1, 1, 2, 3, 0.5, 0.25)) +
             random_of(random, 0, 0, 1);
   }

   /* Often the knob is one side of the comparison, give or take a constant. */
   if (die < 11 && broken && broken->kind == TRACE_COMPARISON) {
      double gap = fabs((double)trace_operand(c->trace, broken, 0) -
                        (double)trace_operand(c->trace, broken, 1));
      return old +
             (gap + random_of(random, 0, 1, 32, 256, 2048)) * random_of(random, 1, 1, -1);
   }

   double size = random_of(random, 0, 1, 1, 1, 2, 4, 4, 8, 16, 64, 512, 0x1p12, 0x1p17,
                           0x1p17, 0x1p17, 0x1p18, 0x1p21, 0x1p25, 0x1p29);
   size = ceil(floor(size * (1 + random_fraction(random))) / unit) * unit;
   return die == 15 ? -size : size;
}

static void
turn(struct climb *c, unsigned knob, const struct trace_step *broken)
{
   double value = propose(c, knob, broken);
   if (c->aligned & source_of(knob))
      value = ceil(value / 16) * 16;
   if (c->origins & source_of(knob) ? value >= 0 && value < 0x1p22 : fabs(value) < 0x1p31)
      set_knob(c, knob, value);
}

/* Turns one knob, and then others until the trace holds again. Returns whether it does.
 */
static bool
step_aside(struct climb *c)
{
   unsigned first = any_knob(c->movable, c->random);
   turn(c, first, nullptr);

   const struct trace_step *broken = replay(c);
   for (unsigned mends = 0; broken && mends < MOST_MENDS; mends++) {
      sources_t others = broken->sources & c->movable & ~source_of(first);
      if (!others)
         break;
      unsigned other = any_knob(others, c->random);
      double old = c->now.values[other];
      turn(c, other, broken);

      const struct trace_step *next = replay(c);
      if (next && next < broken)
         set_knob(c, other, old);
      else
         broken = next;
   }
   return !broken;
}

/* Leaves the knobs and the trace at the best setting found, and returns its novelty. */
static unsigned
climb(struct climb *c)
{
   struct setting best = c->traced;
   unsigned most = 0;

   for (unsigned i = 0; i < TURNS_FOR_EACH_KNOB * util_bitcount64(c->movable); i++) {
      set_knobs(c, &best);
      if (!step_aside(c))
         continue;
      unsigned found = novelty(c);
      if (found >= most) {
         most = found;
         best = c->now;
      }
   }

   /* What gains nothing goes back, since the trace does not see all that can go wrong. */
   set_knobs(c, &best);
   u_foreach_bit64 (knob, c->movable) {
      set_knob(c, knob, c->traced.values[knob]);
      if (c->stale && (replay(c) || novelty(c) < most))
         set_knob(c, knob, best.values[knob]);
   }
   return replay(c) ? 0 : most;
}

/* Zero if the input is not the knob's value. */
static uint64_t
slope_of(const struct maker *m, const struct trace_step *step, double value)
{
   if (!step->argument)
      return step->cell.bits == ((uint64_t)(int64_t)value & BITFIELD64_MASK(step->bits));
   enum air_kind kind = step->argument->kind;
   return kind == AIR_THREAD_POSITION_IN_GRID || kind == AIR_THREADS_PER_GRID
             ? m->trial->threadgroup[step->component % 3]
             : 1;
}

static void
record(struct climb *c, const struct kept *from, void *context)
{
   struct search *s = c->search;
   struct recipe recipe = from->recipe;
   sources_t integers = 0, opaque = 0;

   util_dynarray_init(&c->inputs, context);
   for (unsigned i = 0; i < MIN2(recipe.knob_count, HOST_SOURCE_BITS); i++) {
      c->traced.values[i] = c->now.values[i] = recipe.knobs[i].value;
      integers |= recipe.knobs[i].kind == KNOB_INTEGER ? source_of(i) : 0;
      c->origins |= recipe.knobs[i].kind == KNOB_ORIGIN ? source_of(i) : 0;
   }

   oracle_begin_trace(s->subject->oracle, from->writers, integers | c->origins);
   const struct maker *m = case_run(s, &recipe, from->steps);
   c->trace = oracle_end_trace(s->subject->oracle, context);

   foreach_trace_step (step, c->trace) {
      if (step->kind != TRACE_INPUT)
         continue;
      unsigned knob = __builtin_ctzll(step->sources);
      struct input input = {step, knob, step->cell.bits,
                            slope_of(m, step, c->traced.values[knob])};
      util_dynarray_append(&c->inputs, input);
      *(input.slope ? &c->movable : &opaque) |= step->sources;
   }
   c->movable &= ~opaque;
}

/* The trace missed something about a knob that moved. It may move less, and then not at
 * all. */
static void
learn(struct climb *c, const struct kept *from, enum oracle_fault fault)
{
   sources_t moved = 0, shrunk = 0;
   u_foreach_bit64 (knob, c->movable) {
      double old = c->traced.values[knob], new = c->now.values[knob];
      moved |= new != old ? source_of(knob) : 0;
      shrunk |= fabs(new) < fabs(old) ? source_of(knob) : 0;
   }

   sources_t suspects = moved & case_blame(c->search) ?: moved;
   sources_t strides = suspects & ~(c->origins | from->roles.divisors);
   if (fault == ORACLE_MISALIGNED && strides & ~c->aligned) {
      c->aligned |= strides;
   } else if (suspects) {
      suspects = (fault == ORACLE_RACE ? suspects & shrunk : 0) ?: suspects;
      sources_t half = random_next(c->random), quarter = half & random_next(c->random);
      sources_t blamed = source_of(any_knob(suspects, c->random)) | (suspects & quarter);
      c->movable &= ~(blamed & c->tame);
      c->tame |= blamed;
   }
}

static void
run_setting(struct climb *c, const struct kept *from, const struct part *part)
{
   struct search *s = c->search;
   struct recipe recipe = from->recipe;
   u_foreach_bit64 (knob, c->movable)
      recipe.knobs[knob].value = c->now.values[knob];

   const struct maker *m = case_run(s, &recipe, step_limit_near(from));
   if (case_tests(s, part)) {
      case_compare(s);
      marks_note(c->trace, s->marks);
   } else {
      learn(c, from, m->fault);
   }
}

void
seek_extremes(struct search *s, const struct kept *from, const struct part *part)
{
   void *context = ralloc_context(s->subject->job);
   struct climb c = {s, &s->random};
   record(&c, from, context);
   marks_note(c.trace, s->marks);

   /* A costly run must promise more. */
   uint64_t enough = from->steps / CHEAP_STEPS;
   for (unsigned i = 0, idle = 0; i < MOST_CASES && idle < 2 && !search_is_over(s); i++) {
      unsigned gain = climb(&c);
      enough = enough ? MAX2(enough, gain / 8) : 0;
      if (gain > enough)
         run_setting(&c, from, part);
      else
         idle++;
   }
   ralloc_free(context);
}
