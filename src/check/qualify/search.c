/* Looks for cases in three ways: by exploring at random, by steering to the ways not yet
 * taken, and by stretching the best cases.
 */
#include "trace.h"

#include "cases.h"

/* By default there are more cases while they are cheap. */
#define DEFAULT_CASES 16
#define CHEAP_CASES 128
#define CHEAP_BUDGET 10000000

/* Effort is counted in the oracle's steps, so that the result does not depend on the
 * machine. These are for the default number of cases.
 */
#define BUDGET 40000000
#define FIRST_STEP_LIMIT 250000
#define MOST_ATTEMPTS 4000

#define STRETCH_SHARE 2
#define MOST_REPAIRS 8
#define MOST_TRIES 48 /* to reach one outcome */

static bool
is_steerable(const struct oracle_outcome *outcome)
{
   sources_t sources = 0;
   for (unsigned i = 0; i < outcome->hint_count; i++)
      sources |= outcome->hints[i].sources[0] | outcome->hints[i].sources[1];
   return sources & BITFIELD64_MASK(HOST_SOURCE_BITS);
}

static void
steer(struct search *s, struct recipe *recipe, const struct oracle_outcome *outcome)
{
   unsigned first = random_below(&s->random, outcome->hint_count);
   for (unsigned i = 0; i < outcome->hint_count; i++) {
      if (i == first || random_below(&s->random, 3) == 0)
         recipe_steer(recipe, &outcome->hints[i], &s->random);
   }
}

/* After a run that wrote nothing, turns one of its branches. */
static bool
find_the_way(struct search *s, struct recipe *recipe)
{
   const struct oracle_status *status = oracle_status(s->subject->oracle);
   const struct oracle_outcome *turn = nullptr;
   for (unsigned i = 0, seen = 0; i < status->outcome_count; i++) {
      const struct oracle_outcome *outcome = &status->outcomes[i];
      if (outcome->reached && !outcome->taken && outcome->is_branch &&
          is_steerable(outcome) && !random_below(&s->random, ++seen))
         turn = outcome;
   }
   if (turn)
      steer(s, recipe, turn);
   return turn;
}

/* A run that is far longer than a good one mostly repeats itself. */
static uint64_t
step_limit(struct search *s)
{
   if (!s->best || !random_below(&s->random, 8))
      return s->step_limit;
   return MIN2(s->step_limit, MAX2(3 * s->best->steps, FIRST_STEP_LIMIT));
}

/* Until there is output, the function may simply be long. */
static void
raise_step_limit(struct search *s)
{
   bool has_output = s->found.cases_with_output;
   if (s->step_limit < MAX2(s->budget / 16, has_output ? 0 : s->spent / 3))
      s->step_limit += s->step_limit / (has_output ? 32 : 2);
}

/* Runs the original, repairing the recipe until it is sound. With `always`, the case is
 * compared even if it is not new and there are enough. Once there are good cases, a
 * costly one is soon given up.
 */
static void
attempt(struct search *s, struct recipe *recipe, bool always, uint64_t least_limit)
{
   uint64_t end = s->found.cases_with_output ? s->spent + s->budget / 40 : UINT64_MAX;
   for (unsigned repairs = 0;
        repairs <= MOST_REPAIRS && s->spent < end && !search_is_over(s); repairs++) {
      const struct maker *m = case_run(s, recipe, MAX2(step_limit(s), least_limit));

      if (case_is_telling(s)) {
         if (case_is_novel(s) ||
             (m->outputs && (always || s->found.cases < s->most_cases)))
            case_compare(s);
         if (always && !m->outputs && find_the_way(s, recipe))
            continue;
         return;
      }

      if (m->fault == ORACLE_NO_END)
         raise_step_limit(s);
      recipe_repair(recipe, m->fault,
                    m->fault ? m->fault_sources
                             : oracle_status(s->subject->oracle)->output_sources,
                    &s->random);
   }
}

/* The least tried of the outcomes within reach, and sooner one that leads to new code. */
static bool
pursue_some_goal(struct search *s)
{
   struct goal *next = nullptr;
   unsigned best_rank = UINT32_MAX;
   for (struct goal *goal = s->goals; goal < s->goals + s->goal_count; goal++) {
      bool is_new_code = goal->outcome.is_branch && !s->parts[goal->outcome.block].best;
      unsigned tries = is_new_code ? goal->tries : 4 * (goal->tries + 1);
      bool is_met = goal->covered && (!is_new_code || goal->tries >= 6);
      if (is_met || !is_steerable(&goal->outcome) || tries >= MOST_TRIES)
         continue;
      unsigned rank = tries << 16 | random_below(&s->random, 1 << 16);
      if (rank < best_rank) {
         next = goal;
         best_rank = rank;
      }
   }
   if (!next)
      return false;

   struct recipe recipe = next->nearest->recipe;
   next->tries++;
   steer(s, &recipe, &next->outcome);
   attempt(s, &recipe, false, 2 * next->nearest->steps);
   return true;
}

/* The better of two. */
static const struct kept *
any_kept(struct search *s)
{
   const struct kept **all = s->kept.data;
   unsigned count = util_dynarray_num_elements(&s->kept, struct kept *);
   const struct kept *a = all[random_below(&s->random, count)];
   const struct kept *b = all[random_below(&s->random, count)];
   return a->merit > b->merit ? a : b;
}

static bool
wants_more_cases(const struct search *s)
{
   return s->found.cases_with_output < s->least_cases ||
          (s->explored_cases < s->most_cases / 2 && s->spent < CHEAP_BUDGET);
}

static void
explore(struct search *s)
{
   struct recipe recipe;
   unsigned before = s->found.cases_with_output;

   if (!before || random_below(&s->random, 2)) {
      /* A kernel that needs one size of threadgroup keeps failing in these ways. */
      const unsigned *faults = s->found.faults;
      bool is_choosy = faults[ORACLE_OK] + faults[ORACLE_DIVERGENT] > s->found.cases / 2;
      recipe_begin(&recipe, s->beginnings++,
                   is_choosy && s->widest ? &s->widest->recipe : nullptr, &s->random);
   } else {
      recipe = any_kept(s)->recipe;
      recipe_vary(&recipe, &s->random);
   }
   attempt(s, &recipe, true, 0);
   s->explored_cases += s->found.cases_with_output - before;
}

/* Exploring sets the pace: while the other two have work, goals get as much effort, and
 * stretching more. It waits for a few beginnings, to have good cases to work on.
 */
static void
take_turns(struct search *s)
{
   uint64_t explored = 0, pursued = 0, stretched = 0;
   while (!search_is_over(s)) {
      uint64_t before = s->spent;
      bool may_pursue = pursued <= explored;
      bool may_stretch = stretched <= STRETCH_SHARE * explored &&
                         (s->beginnings > 2 || s->spent > s->budget / 8);

      if (may_stretch && stretch_some_case(s)) {
         stretched += s->spent - before;
      } else if (may_pursue && pursue_some_goal(s)) {
         pursued += s->spent - before;
      } else if (!may_stretch || !may_pursue || wants_more_cases(s)) {
         explore(s);
         explored += s->spent - before;
      } else {
         return;
      }
   }
}

/* Tries a threadgroup or grid that is easily got wrong, on a budget of its own. */
static void
try_shape(struct search *s, const bool *ran, enum knob_kind kind, unsigned choice)
{
   s->budget = s->spent + BUDGET / 16;
   s->most_attempts = s->found.attempts + MOST_ATTEMPTS;
   for (unsigned i = 0; i < 6 && !*ran && !search_is_over(s); i++) {
      struct recipe recipe = (i ? any_kept(s) : s->widest)->recipe;
      recipe_set_kind(&recipe, KNOB_GRID, GRID_SINGLE);
      recipe_set_kind(&recipe, kind, choice);
      attempt(s, &recipe, true, BUDGET / 4);
   }
}

struct findings
search_cases(const struct subject *subject, struct sim *sim,
             const struct qualify_options *options)
{
   /* Longer programs, and more cases, get more time. */
   uint64_t length = sim_statistics(sim).instructions;
   double effort = MAX2(options->cases ?: DEFAULT_CASES, 4) / (double)DEFAULT_CASES;
   const struct oracle_status *status = oracle_status(subject->oracle);
   struct search s = {
      .subject = subject,
      .sim = sim,
      .random = mix(options->seed, 0),
      .least_cases = options->cases ?: DEFAULT_CASES,
      .most_cases = options->cases ?: CHEAP_CASES,
      .budget = BUDGET * effort * CLAMP(length, 1000, 3000) / 1000,
      .step_limit = MAX2(FIRST_STEP_LIMIT, 600 * length),
      .most_attempts = MIN2(MOST_ATTEMPTS * effort, INT32_MAX),
      .goals = rzalloc_array(subject->job, struct goal, status->outcome_count),
      .parts = rzalloc_array(subject->job, struct part, status->block_count),
      .marks = rzalloc_array(subject->job, uint64_t, oracle_site_count(subject->oracle)),
      .goal_count = status->outcome_count,
      .part_count = status->block_count,
   };
   util_dynarray_init(&s.kept, subject->job);
   take_turns(&s);

   if (s.widest && !subject->program->options.threadgroup[0]) {
      try_shape(&s, &s.found.ran_partial, KNOB_GRID, GRID_PARTIAL);
      try_shape(&s, &s.found.ran_largest, KNOB_THREADGROUP, THREADGROUP_LARGEST);
   }
   return s.found;
}
