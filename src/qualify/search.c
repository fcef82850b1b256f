#include "search.h"

/* By default there are more cases while they are cheap. */
#define DEFAULT_CASES 16
#define CHEAP_CASES 128
#define CHEAP_BUDGET 10000000

/* Effort is counted in the oracle's steps, so that the result does not depend on the
 * machine. These are for the default number of cases.
 */
#define BUDGET 20000000
#define FIRST_STEP_LIMIT 250000
#define MOST_ATTEMPTS 3000
#define ATTEMPT_STEPS 2000

#define MOST_REPAIRS 8
#define MOST_TRIES 48 /* to reach one outcome */

/* What is known of one way that a branch or select can go. */
struct goal {
   bool covered;
   unsigned tries;
   const struct recipe *nearest; /* a sound case that went another way there */
   struct oracle_outcome outcome;
};

struct kept {
   struct recipe recipe;
   unsigned sharp_outputs;
};

struct search {
   const struct subject *subject;
   struct sim *sim;
   struct findings found;
   uint64_t random;
   unsigned least_cases, most_cases;

   uint64_t spent, budget, step_limit;
   unsigned beginnings, most_attempts;
   struct goal *goals;

   struct util_dynarray kept;   /* struct kept *, of the cases that had output */
   const struct recipe *widest; /* the one with the longest threadgroup */
   unsigned widest_threads;
   struct maker *current;
};

static void
run_and_compare(struct job *job, void *data)
{
   struct search *s = data;
   struct trial *trial = s->current->trial;

   trial_run(trial, s->sim);
   s->found.wrong = trial_first_wrong(trial);
   s->found.mismatch = s->found.wrong ? trial_check(trial, s->found.wrong) : NULL;
}

static void
compare(struct search *s, struct maker *m)
{
   struct job *job = s->subject->job;
   uint64_t before = sim_statistics(s->sim).lane_steps;

   s->current = m;
   s->found.cases++;
   if (!job_try(job, run_and_compare, s))
      s->found.mismatch = ralloc_asprintf(job, "the simulator stopped: %s", job->message);
   s->found.trial = s->found.mismatch ? m->trial : NULL;
   s->spent += (sim_statistics(s->sim).lane_steps - before) / 2;
}

static bool
is_largest(const struct search *s, const struct trial *trial)
{
   const unsigned *size = trial->threadgroup;
   return size[0] * size[1] * size[2] == s->subject->max_threads;
}

static bool
is_partial(const struct trial *trial)
{
   return trial->stage == AIR_KERNEL && trial->threads[0] % trial->threadgroup[0];
}

/* Whether the run took a way that no compared case has. */
static bool
is_novel(const struct search *s)
{
   const struct oracle_status *status = oracle_status(s->subject->oracle);
   for (unsigned i = 0; i < status->outcome_count; i++) {
      if (status->outcomes[i].taken && !s->goals[i].covered)
         return true;
   }
   return false;
}

static void
keep(struct search *s, const struct maker *m)
{
   const struct oracle_status *status = oracle_status(s->subject->oracle);
   struct kept *kept = ralloc(s->subject->job, struct kept);
   const struct recipe *recipe = &kept->recipe;
   *kept = (struct kept){*m->recipe, m->sharp_outputs};
   kept->recipe.loops |= status->loop_sources;

   for (unsigned i = 0; i < status->outcome_count; i++) {
      struct goal *goal = &s->goals[i];
      goal->covered |= status->outcomes[i].taken;
      if (status->outcomes[i].reached && !goal->covered &&
          (!goal->nearest || random_below(&s->random, 2))) {
         goal->nearest = recipe;
         goal->outcome = status->outcomes[i];
      }
   }
   if (m->sharp_outputs) {
      s->found.cases_with_output++;
      s->found.ran_largest |= is_largest(s, m->trial);
      s->found.ran_partial |= is_partial(m->trial);
      util_dynarray_append(&s->kept, kept);
      if (m->trial->threadgroup[0] > s->widest_threads) {
         s->widest = recipe;
         s->widest_threads = m->trial->threadgroup[0];
      }
   }
}

/* A case counts if most of its outputs would show an error. Late in a search that has
 * found no such case, a few will do.
 */
static bool
is_telling(const struct search *s, const struct maker *m)
{
   bool is_late = s->spent > s->budget / 2 || s->found.attempts > s->most_attempts / 16;
   return 2 * m->sharp_outputs >= m->outputs ||
          (is_late && m->sharp_outputs && s->found.cases_with_output < 2);
}

static bool
is_over(const struct search *s)
{
   /* A function that has yielded nothing gets more time. */
   unsigned patience = s->found.cases_with_output ? 1 : 3;
   return s->found.mismatch || s->spent > patience * s->budget ||
          s->found.attempts >= s->most_attempts;
}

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
   const struct oracle_outcome *turn = NULL;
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

/* Runs the original, repairing the recipe until it is sound. With `always`, the case is
 * compared even if it is not new and there are enough.
 */
static void
attempt(struct search *s, struct recipe *recipe, bool always)
{
   for (unsigned repairs = 0; repairs <= MOST_REPAIRS && !is_over(s); repairs++) {
      struct maker *m = make_trial(s->subject, recipe, s->step_limit);
      s->spent += m->steps + ATTEMPT_STEPS;
      s->found.attempts++;

      if (!m->fault && is_telling(s, m)) {
         if (is_novel(s) || (m->outputs && (always || s->found.cases < s->most_cases))) {
            compare(s, m);
            keep(s, m);
         }
         bool is_empty = !m->outputs;
         if (!s->found.mismatch)
            ralloc_free(m->trial);
         if (always && is_empty && find_the_way(s, recipe))
            continue;
         return;
      }

      s->found.faults[m->fault]++;
      if (m->fault == ORACLE_NO_END && s->step_limit < s->budget / 4)
         s->step_limit += s->step_limit / (s->found.cases_with_output ? 32 : 1);
      recipe_repair(recipe, m->fault,
                    m->fault ? m->fault_sources
                             : oracle_status(s->subject->oracle)->output_sources,
                    &s->random);
      ralloc_free(m->trial);
   }
}

/* The least tried of the outcomes within reach. Branches lead to more code than selects.
 */
static struct goal *
next_goal(struct search *s)
{
   struct goal *best = NULL;
   unsigned best_rank = UINT32_MAX;
   for (unsigned i = 0; i < oracle_status(s->subject->oracle)->outcome_count; i++) {
      struct goal *goal = &s->goals[i];
      unsigned tries = goal->outcome.is_branch ? goal->tries : 4 * (goal->tries + 1);
      if (goal->covered || !is_steerable(&goal->outcome) || tries >= MOST_TRIES)
         continue;
      unsigned rank = tries << 16 | random_below(&s->random, 1 << 16);
      if (rank < best_rank) {
         best = goal;
         best_rank = rank;
      }
   }
   return best;
}

static void
pursue(struct search *s, struct goal *goal)
{
   struct recipe recipe = *goal->nearest;
   goal->tries++;
   steer(s, &recipe, &goal->outcome);
   attempt(s, &recipe, false);
}

/* The richer of two: work whose results are not stored proves nothing. */
static struct recipe
any_kept(struct search *s)
{
   struct kept **all = s->kept.data;
   unsigned count = util_dynarray_num_elements(&s->kept, struct kept *);
   const struct kept *a = all[random_below(&s->random, count)];
   const struct kept *b = all[random_below(&s->random, count)];
   return (a->sharp_outputs > b->sharp_outputs ? a : b)->recipe;
}

static bool
wants_more_cases(const struct search *s)
{
   return s->found.cases_with_output <
          (s->spent < CHEAP_BUDGET ? s->most_cases : s->least_cases);
}

static void
explore(struct search *s)
{
   struct recipe recipe;
   unsigned die = s->found.cases_with_output ? random_below(&s->random, 6) : 0;

   if (die < 2) {
      /* A kernel that needs one size of threadgroup keeps failing in these ways. */
      const unsigned *faults = s->found.faults;
      bool is_choosy = faults[ORACLE_OK] + faults[ORACLE_DIVERGENT] > s->found.cases / 2;
      recipe_begin(&recipe, s->beginnings++, is_choosy ? s->widest : NULL, &s->random);
   } else {
      recipe = any_kept(s);
      (die == 2   ? recipe_vary
       : die == 3 ? recipe_go_far
                  : recipe_stretch)(&recipe, &s->random);
   }
   attempt(s, &recipe, wants_more_cases(s));
}

/* Tries a threadgroup or grid that is easily got wrong, on a budget of its own. */
static void
try_shape(struct search *s, const bool *ran, enum knob_kind kind, unsigned choice)
{
   s->budget = s->spent + BUDGET / 8;
   s->most_attempts = s->found.attempts + MOST_ATTEMPTS;
   s->step_limit = MAX2(s->step_limit, BUDGET / 2);

   for (unsigned i = 0; i < 6 && !*ran && !is_over(s); i++) {
      struct recipe recipe = i ? any_kept(s) : *s->widest;
      recipe_set_kind(&recipe, KNOB_GRID, GRID_SINGLE);
      recipe_set_kind(&recipe, kind, choice);
      attempt(s, &recipe, true);
   }
}

struct findings
search_cases(const struct subject *subject, struct sim *sim,
             const struct qualify_options *options)
{
   /* Longer programs, and more cases, get more time. */
   uint64_t length = sim_statistics(sim).instructions;
   double effort = MAX2(options->cases ?: DEFAULT_CASES, 4) / (double)DEFAULT_CASES;
   struct search s = {
      .subject = subject,
      .sim = sim,
      .random = mix(options->seed, 0),
      .least_cases = options->cases ?: DEFAULT_CASES,
      .most_cases = options->cases ?: CHEAP_CASES,
      .budget = BUDGET * effort * CLAMP(length, 1000, 3000) / 1000,
      .step_limit = MAX2(FIRST_STEP_LIMIT, 600 * length),
      .most_attempts = MIN2(MOST_ATTEMPTS * effort, INT32_MAX),
      .goals = rzalloc_array(subject->job, struct goal,
                             oracle_status(subject->oracle)->outcome_count),
   };
   util_dynarray_init(&s.kept, subject->job);

   /* Two rounds in three go to goals while they are new, and then one. */
   for (unsigned round = 0; !is_over(&s); round++) {
      struct goal *goal = next_goal(&s);
      if (!goal && !wants_more_cases(&s))
         break;
      if (goal && round % 3 > (s.found.cases_with_output && goal->tries < 6 ? 0 : 1))
         pursue(&s, goal);
      else
         explore(&s);
   }

   if (s.widest && !subject->options->threadgroup[0]) {
      try_shape(&s, &s.found.ran_partial, KNOB_GRID, GRID_PARTIAL);
      try_shape(&s, &s.found.ran_largest, KNOB_THREADGROUP, THREADGROUP_LARGEST);
   }
   return s.found;
}
