/* The state of a search: the cases compared so far, and the code that they ran. */
#pragma once

#include "util/bitset.h"

#include "search.h"

/* A run of fewer steps is not worth saving on. */
#define CHEAP_STEPS 50000

/* A case that was compared. */
struct kept {
   struct recipe recipe;
   struct oracle_roles roles;
   unsigned writers[2];
   uint64_t steps;
   unsigned sharp_outputs, groups;
   unsigned reach; /* how many different operations it ran */
   double merit;
   BITSET_WORD ran[]; /* for each part */
};

/* For a variant of the case, which should do about as much work. */
static inline uint64_t
step_limit_near(const struct kept *kept)
{
   return 2 * (kept->steps + CHEAP_STEPS);
}

/* What is known of one way that a branch or select can go. */
struct goal {
   bool covered;
   unsigned tries;
   const struct kept *nearest; /* a case that went another way there */
   struct oracle_outcome outcome;
};

/* And of one block of the original. */
struct part {
   unsigned size, stretches;
   const struct kept *best; /* of the cases that ran it and had output */
   const struct kept *base; /* what its stretches start from */
};

struct search {
   const struct subject *subject;
   struct sim *sim;
   struct findings found;
   uint64_t random;
   unsigned least_cases, most_cases;

   uint64_t spent, budget, step_limit;
   unsigned beginnings, explored_cases, most_attempts;
   struct maker *current;

   struct goal *goals;
   struct part *parts;
   unsigned goal_count, part_count;
   uint64_t *marks; /* for each site of a trace: the operands that it has had */

   /* Of the cases that had output. */
   struct util_dynarray kept; /* const struct kept * */
   const struct kept *best, *widest;
   unsigned widest_threads, fullest_outputs;

   uint8_t refusals[1024]; /* by a hash of a knob and a size that spoilt a case */
};

bool search_is_over(const struct search *s);

/* Runs the original. The result lasts until the next call. */
const struct maker *case_run(struct search *s, struct recipe *recipe,
                             uint64_t step_limit);

/* The rest are about the case that ran last. */

/* Whether it is sound, and enough of its outputs would show an error. It may have none.
 */
bool case_is_telling(const struct search *s);

/* Whether it is telling, has output, and ran the part. */
bool case_tests(const struct search *s, const struct part *part);

unsigned case_reach(const struct search *s);
double case_merit(const struct search *s);

/* Whether it took a new way, or ran some part better than the cases before it. */
bool case_is_novel(const struct search *s);

/* The knobs that may be why it was no good. */
sources_t case_blame(const struct search *s);

/* Runs the machine code, and notes a mismatch. */
const struct kept *case_compare(struct search *s);

/* stretch.c. Returns false if every part has been stretched enough. */
bool stretch_some_case(struct search *s);

/* extremes.c. The new cases run the part, as the one that they come from does. */
void seek_extremes(struct search *s, const struct kept *from, const struct part *part);
