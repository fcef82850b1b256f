#include "cases.h"

#include <float.h>
#include <math.h>

#define ATTEMPT_STEPS 2000

static const struct oracle_status *
last_status(const struct search *s)
{
   return oracle_status(s->subject->oracle);
}

bool
search_is_over(const struct search *s)
{
   /* A function that has yielded nothing gets more time. */
   unsigned patience = s->found.cases_with_output ? 1 : 2;
   return s->found.mismatch || s->spent > patience * s->budget ||
          s->found.attempts >= s->most_attempts;
}

const struct maker *
case_run(struct search *s, struct recipe *recipe, uint64_t step_limit)
{
   if (s->current)
      ralloc_free(s->current->trial);
   s->current = make_trial(s->subject, recipe, step_limit);
   s->spent += s->current->steps + ATTEMPT_STEPS;
   s->found.attempts++;
   if (!case_is_telling(s))
      s->found.faults[s->current->fault]++;
   return s->current;
}

/* Enough is half. Late in a search that has found no such case, a few will do. */
bool
case_is_telling(const struct search *s)
{
   const struct maker *m = s->current;
   bool is_late = s->spent > s->budget / 2 || s->found.attempts > s->most_attempts / 16;
   return !m->fault && (2 * m->sharp_outputs >= m->outputs ||
                        (is_late && m->sharp_outputs && s->found.cases_with_output < 2));
}

static bool
case_ran(const struct search *s, const struct part *part)
{
   return last_status(s)->block_sizes[part - s->parts];
}

bool
case_tests(const struct search *s, const struct part *part)
{
   return case_is_telling(s) && s->current->sharp_outputs && case_ran(s, part);
}

unsigned
case_reach(const struct search *s)
{
   unsigned reach = 0;
   for (unsigned i = 0; i < s->part_count; i++)
      reach += last_status(s)->block_sizes[i];
   return reach;
}

/* Work whose results are not stored proves nothing, and neither do results without work.
 * A point is a doubling of the outputs.
 */
double
case_merit(const struct search *s)
{
   const struct maker *m = s->current;
   if (!m->sharp_outputs)
      return -INFINITY;
   for (unsigned i = 0; i < m->recipe->knob_count; i++) {
      const struct knob *knob = &m->recipe->knobs[i];
      if (knob->kind == KNOB_FLOATS && knob->value > FLOAT_STYLES)
         return -FLT_MAX; /* too odd to build on */
   }
   return log2((double)m->sharp_outputs / m->groups) + 8 * log2(case_reach(s)) -
          0.75 * log2((double)m->steps + 2 * CHEAP_STEPS);
}

bool
case_is_novel(const struct search *s)
{
   for (unsigned i = 0; i < s->goal_count; i++) {
      if (last_status(s)->outcomes[i].taken && !s->goals[i].covered)
         return true;
   }

   double merit = case_merit(s);
   for (const struct part *part = s->parts; part < s->parts + s->part_count; part++) {
      if (case_ran(s, part) && merit > (part->best ? part->best->merit + 0.5 : -INFINITY))
         return true;
   }
   return false;
}

sources_t
case_blame(const struct search *s)
{
   return s->current->fault ? s->current->fault_sources
                            : last_status(s)->roles.conditions;
}

static void
run_and_compare(struct job *job, void *data)
{
   struct search *s = data;
   struct trial *trial = s->current->trial;

   trial_run(trial, s->sim);
   s->found.wrong = trial_first_wrong(trial);
   s->found.mismatch = s->found.wrong ? trial_check(trial, s->found.wrong) : nullptr;
}

/* A goal is mostly pursued from the better cases. */
static void
update_goals(struct search *s, const struct kept *kept)
{
   for (unsigned i = 0; i < s->goal_count; i++) {
      const struct oracle_outcome *outcome = &last_status(s)->outcomes[i];
      struct goal *goal = &s->goals[i];
      goal->covered |= outcome->taken;
      if (outcome->reached && !outcome->taken &&
          (!goal->nearest ||
           kept->merit >= goal->nearest->merit - 4 * random_fraction(&s->random))) {
         goal->nearest = kept;
         goal->outcome = *outcome;
      }
   }
}

static const struct kept *
better(const struct kept *old, const struct kept *new)
{
   return old && old->merit >= new->merit ? old : new;
}

static void
update_parts(struct search *s, struct kept *kept)
{
   s->best = better(s->best, kept);
   for (unsigned i = 0; i < s->part_count; i++) {
      struct part *part = &s->parts[i];
      if (case_ran(s, part)) {
         BITSET_SET(kept->ran, i);
         part->size = last_status(s)->block_sizes[i];
         part->best = better(part->best, kept);
      }
   }
}

static void
note_output(struct search *s, const struct kept *kept)
{
   const struct trial *trial = s->current->trial;
   const unsigned *size = trial->threadgroup;

   s->found.cases_with_output++;
   s->found.ran_largest |= size[0] * size[1] * size[2] == s->subject->max_threads;
   s->found.ran_partial |= trial->stage == AIR_KERNEL && trial->threads[0] % size[0];
   util_dynarray_append(&s->kept, kept);
   if (size[0] > s->widest_threads) {
      s->widest = kept;
      s->widest_threads = size[0];
   }
}

const struct kept *
case_compare(struct search *s)
{
   struct job *job = s->subject->job;
   const struct maker *m = s->current;
   uint64_t before = sim_statistics(s->sim).lane_steps;

   s->found.cases++;
   if (!job_try(job, run_and_compare, s))
      s->found.mismatch = ralloc_asprintf(job, "the simulator stopped: %s", job->message);
   s->found.trial = s->found.mismatch ? m->trial : nullptr;
   s->spent += (sim_statistics(s->sim).lane_steps - before) / 2;

   struct kept *kept = rzalloc_size(job, sizeof(*kept) + BITSET_WORDS(s->part_count) *
                                                            sizeof(BITSET_WORD));
   *kept = (struct kept){
      .recipe = *m->recipe,
      .roles = last_status(s)->roles,
      .writers = {last_status(s)->writers[0], last_status(s)->writers[1]},
      .steps = m->steps,
      .sharp_outputs = m->sharp_outputs,
      .groups = m->groups,
      .reach = case_reach(s),
      .merit = case_merit(s),
   };
   update_goals(s, kept);
   if (m->sharp_outputs) {
      update_parts(s, kept);
      note_output(s, kept);
   }
   return kept;
}
