/* The search for cases, the comparison and the verdict. */
#include "airlift/qualify.h"

#include <inttypes.h>
#include <math.h>

#include "util/u_math.h"

#include "airlift/file.h"
#include "airlift/json.h"
#include "airlift/text.h"

#include "maker.h"

/* By default there are more cases while they are cheap. */
#define DEFAULT_CASES 16
#define CHEAP_CASES 128
#define CHEAP_BUDGET 10000000

/* Effort is counted in the oracle's steps, so that the result does not depend on the
 * machine. These are for the default number of cases.
 */
#define BUDGET 20000000
#define FIRST_STEP_LIMIT 250000
#define MOST_ATTEMPTS 1500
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

struct search {
   struct subject subject;
   struct sim *sim;
   uint64_t random;
   unsigned least_cases, most_cases;

   uint64_t spent, budget;
   uint64_t step_limit;
   unsigned attempts, beginnings;
   struct goal *goals;
   struct util_dynarray kept; /* struct recipe *, of the cases that had output */

   unsigned cases, cases_with_output;
   unsigned faults[ORACLE_FAULT_COUNT]; /* ORACLE_OK counts cases that were too vague */
   bool ran_largest, ran_partial;
   const struct recipe *widest; /* the kept one with the longest threadgroup */
   unsigned widest_threads;

   struct maker *current;
   const struct expectation *wrong;
   struct expectation stray;
   const char *mismatch;
};

/* Memory that the original did not write must be as it was. */
static void
find_stray_write(struct search *s, struct trial *trial)
{
   util_dynarray_foreach (&s->current->expectations, struct expectation, expected) {
      const struct area *area = trial_area(trial, expected->area);
      uint32_t offset = expected->type.offset;
      memcpy(area->after + offset, area->before + offset, leaf_bytes(expected->type));
   }
   for (unsigned i = AREA_RESOURCES; i < trial_area_count(trial); i++) {
      const struct area *area = trial_area(trial, i);
      if (memcmp(area->after, area->before, area->size) == 0)
         continue;

      uint32_t offset = 0;
      while (area->after[offset] == area->before[offset])
         offset++;
      s->stray = (struct expectation){
         .area = i, .type = {offset, 8}, .cell = {area->before[offset]}};
      s->wrong = &s->stray;
      s->mismatch = trial_check(trial, s->wrong);
      return;
   }
}

static void
run_and_compare(struct job *job, void *data)
{
   struct search *s = data;
   struct trial *trial = s->current->trial;

   trial_run(trial, s->sim);
   util_dynarray_foreach (&s->current->expectations, struct expectation, expected) {
      s->mismatch = trial_check(trial, expected);
      if (s->mismatch) {
         s->wrong = expected;
         return;
      }
   }
   find_stray_write(s, trial);
}

static void
compare(struct search *s)
{
   struct job *job = s->subject.job;
   uint64_t before = sim_statistics(s->sim).lane_steps;

   s->cases++;
   if (!job_try(job, run_and_compare, s))
      s->mismatch = ralloc_asprintf(job, "the simulator stopped: %s", job->message);
   s->spent += (sim_statistics(s->sim).lane_steps - before) / 2;
}

static bool
is_largest(const struct search *s, const struct trial *trial)
{
   const unsigned *size = trial->threadgroup;
   return size[0] * size[1] * size[2] == s->subject.max_threads;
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
   const struct oracle_status *status = oracle_status(s->subject.oracle);
   for (unsigned i = 0; i < status->outcome_count; i++) {
      if (status->outcomes[i].taken && !s->goals[i].covered)
         return true;
   }
   return false;
}

static void
keep(struct search *s, const struct maker *m)
{
   const struct oracle_status *status = oracle_status(s->subject.oracle);
   m->recipe->loops = status->loop_sources;
   const struct recipe *recipe =
      ralloc_memdup(s->subject.job, m->recipe, sizeof(*recipe));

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
      s->cases_with_output++;
      s->ran_largest |= is_largest(s, m->trial);
      s->ran_partial |= is_partial(m->trial);
      util_dynarray_append(&s->kept, recipe);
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
   bool is_late = s->spent > s->budget / 2 || s->attempts > MOST_ATTEMPTS / 8;
   return 2 * m->sharp_outputs >= m->outputs ||
          (is_late && m->sharp_outputs && s->cases_with_output < 2);
}

static bool
is_over(const struct search *s)
{
   /* A function that has yielded nothing gets more time. */
   unsigned patience = s->cases_with_output ? 1 : 3;
   return s->mismatch || s->spent > patience * s->budget ||
          s->attempts > MOST_ATTEMPTS * (s->budget / BUDGET + 1);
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
   const struct oracle_status *status = oracle_status(s->subject.oracle);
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

/* Runs the original, repairing the recipe until it is sound. The case is compared if it
 * is new in any way, or if `always`.
 */
static void
attempt(struct search *s, struct recipe *recipe, bool always)
{
   for (unsigned repairs = 0; repairs <= MOST_REPAIRS && !is_over(s); repairs++) {
      struct maker *m = s->current = make_trial(&s->subject, recipe, s->step_limit);
      s->spent += m->steps + ATTEMPT_STEPS;
      s->attempts++;

      if (!m->fault && is_telling(s, m)) {
         if (is_novel(s) || (m->outputs && (always || s->cases < s->most_cases))) {
            compare(s);
            keep(s, m);
         }
         bool is_empty = !m->outputs;
         if (!s->mismatch)
            ralloc_free(m->trial);
         if (always && is_empty && find_the_way(s, recipe))
            continue;
         return;
      }

      s->faults[m->fault]++;
      if (m->fault == ORACLE_NO_END && s->step_limit < s->budget / 4)
         s->step_limit += s->step_limit / (s->cases_with_output ? 8 : 1);
      recipe_repair(recipe, m->fault,
                    m->fault ? m->fault_sources
                             : oracle_status(s->subject.oracle)->output_sources,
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
   for (unsigned i = 0; i < oracle_status(s->subject.oracle)->outcome_count; i++) {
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

static struct recipe
any_kept(struct search *s)
{
   unsigned count = util_dynarray_num_elements(&s->kept, struct recipe *);
   return **util_dynarray_element(&s->kept, struct recipe *,
                                  random_below(&s->random, count));
}

static bool
wants_more_cases(const struct search *s)
{
   return s->cases_with_output <
          (s->spent < CHEAP_BUDGET ? s->most_cases : s->least_cases);
}

static void
explore(struct search *s)
{
   struct recipe recipe;
   /* Where first attempts mostly fail, what is known to work is the better start. */
   if (s->cases_with_output && random_below(&s->random, s->attempts) > s->cases * 2 / 3 &&
       random_below(&s->random, 2)) {
      recipe = any_kept(s);
      recipe_vary(&recipe, &s->random);
   } else if (s->cases_with_output && random_below(&s->random, 2)) {
      recipe = any_kept(s);
      recipe_stretch(&recipe, &s->random);
   } else {
      bool is_choosy = s->faults[ORACLE_OK] + s->faults[ORACLE_DIVERGENT] > s->cases / 2;
      recipe_begin(&recipe, s->beginnings++, is_choosy ? s->widest : NULL, &s->random);
   }
   attempt(s, &recipe, wants_more_cases(s));
}

/* Tries the threadgroup or grid that a driver is most likely to get wrong. */
static void
try_shape(struct search *s, const bool *ran, enum knob_kind kind, unsigned choice)
{
   s->budget += BUDGET / 8;
   for (unsigned i = 0; i < 6 && !*ran && !is_over(s); i++) {
      struct recipe recipe = i ? any_kept(s) : *s->widest;
      recipe_set_kind(&recipe, KNOB_GRID, GRID_SINGLE);
      recipe_set_kind(&recipe, kind, choice);
      attempt(s, &recipe, true);
   }
}

static void
search(struct search *s)
{
   for (unsigned round = 0; !is_over(s); round++) {
      struct goal *goal = next_goal(s);
      if (!goal && !wants_more_cases(s))
         break;
      if (goal && round % 3 > (s->cases_with_output && goal->tries < 6 ? 0 : 1))
         pursue(s, goal);
      else
         explore(s);
   }

   if (s->subject.entry->stage == AIR_KERNEL && s->cases_with_output &&
       !s->subject.options->threadgroup[0]) {
      s->attempts = 0;
      s->budget = s->spent;
      s->step_limit = BUDGET / 2;
      try_shape(s, &s->ran_partial, KNOB_GRID, GRID_PARTIAL);
      s->budget = s->spent;
      try_shape(s, &s->ran_largest, KNOB_THREADGROUP, THREADGROUP_LARGEST);
   }
}

static const char *
why_inconclusive(const struct search *s)
{
   unsigned commonest = ORACLE_OK, discarded = 0;
   for (unsigned i = 0; i < ORACLE_FAULT_COUNT; i++) {
      commonest = s->faults[i] > s->faults[commonest] ? i : commonest;
      discarded += s->faults[i];
   }
   if (2 * discarded < s->attempts)
      return "no case produced output";
   return ralloc_asprintf(s->subject.job, "in %u of %u cases tried, the original %s",
                          s->faults[commonest], s->attempts,
                          commonest
                             ? oracle_fault_text(commonest)
                             : "leaves its output undefined or too inexact to compare");
}

static json_t *
verdict(const struct search *s, const struct compiled *compiled,
        const struct qualify_options *options)
{
   struct job *job = s->subject.job;
   struct sim_statistics statistics = sim_statistics(s->sim);
   double coverage = (double)statistics.executed / MAX2(statistics.instructions, 1);
   unsigned discarded = 0;
   for (unsigned i = 0; i < ORACLE_FAULT_COUNT; i++)
      discarded += s->faults[i];

   json_t *result =
      json_owned(job, json_pack("{ss si sf si si}", "verdict",
                                s->mismatch            ? "mismatch"
                                : s->cases_with_output ? "pass"
                                                       : "inconclusive",
                                "cases", s->cases, "coverage",
                                floor(coverage * 1e4) / 1e4, "discarded", discarded,
                                "discarded_inexact", s->faults[ORACLE_INEXACT]));

   if (s->mismatch) {
      char *reason = ralloc_asprintf(job, "case %u of seed %" PRIu64 ": %s", s->cases,
                                     options->seed, s->mismatch);
      if (options->replay_folder) {
         const char *folder = options->replay_folder;
         char *path = trial_save(job, s->current->trial, s->wrong, folder);
         char *function = path_join(job, folder, "function.json");

         /* The files of a function that mismatches are kept nowhere else. */
         file_replace(job, path_join(job, folder, "function.bin"), compiled->bin);
         file_replace(job, function,
                      text_of_json(job, compiled->description, JSON_INDENT(1)));
         ralloc_asprintf_append(
            &reason, "; to repeat it: airlift run %s --replay %s -o DIR", function, path);
         json_object_set_new(result, "replay", text_json(folder));
      }
      json_object_set_new(result, "reason", text_json(reason));
   } else if (!s->cases_with_output) {
      json_object_set_new(result, "reason", json_string(why_inconclusive(s)));
   } else if (s->subject.entry->stage == AIR_KERNEL) {
      json_object_set_new(result, "largest_threadgroup", json_boolean(s->ran_largest));
      json_object_set_new(result, "partial_threadgroup", json_boolean(s->ran_partial));
   }
   return result;
}

static unsigned
kernel_figure(const struct compiled *compiled, const char *key)
{
   return json_integer_value(
      json_object_get(json_object_get(compiled->description, "kernel"), key));
}

json_t *
qualify_function(struct job *job, struct bytes module, const char *name,
                 const struct compile_options *options, const struct compiled *compiled,
                 const struct qualify_options *qualify)
{
   /* The compiler rewrote its copy. */
   struct air_module *original = air_load(job, module);
   struct search s = {
      .subject = {job, original, air_find_entry(job, original, name), options},
      .sim = sim_load(job, compiled->description, compiled->bin),
      .random = mix(qualify->seed, 0),
      .least_cases = qualify->cases ?: DEFAULT_CASES,
      .most_cases = qualify->cases ?: CHEAP_CASES,
   };
   struct subject *subject = &s.subject;
   subject->oracle = oracle_load(job, original, subject->entry, options->native_math);
   subject->max_threads =
      CLAMP(kernel_figure(compiled, "max_threads"), 1, ORACLE_MAX_THREADS);
   subject->free_threadgroup_bytes =
      options->chip.info->cs_shared_mem_size -
      align(kernel_figure(compiled, "threadgroup_bytes"), 16);
   subject->shades_samples = sim_shades_samples(s.sim);

   /* Long programs get more. */
   uint64_t length = CLAMP(sim_statistics(s.sim).instructions, 1000, 3000);
   s.budget =
      BUDGET / 1000 * length * MAX2(s.least_cases, DEFAULT_CASES / 4) / DEFAULT_CASES;
   s.step_limit = MAX2(FIRST_STEP_LIMIT, 1000 * sim_statistics(s.sim).instructions);
   s.goals =
      rzalloc_array(job, struct goal, oracle_status(subject->oracle)->outcome_count);
   util_dynarray_init(&s.kept, job);
   search(&s);
   return verdict(&s, compiled, qualify);
}
