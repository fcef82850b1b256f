/* The search for cases that are sound and that reach all of the code. */
#pragma once

#include "qualify.h"

#include "maker.h"

struct findings {
   unsigned attempts;                   /* runs of the original */
   unsigned cases, cases_with_output;   /* of those, the compared ones */
   unsigned faults[ORACLE_FAULT_COUNT]; /* and the discarded; ORACLE_OK is "too vague" */
   bool ran_largest, ran_partial;       /* threadgroups */

   /* The search ends at the first mismatch. `wrong` is nullptr if the simulator faulted.
    */
   const char *mismatch;
   const struct trial *trial;
   const struct expectation *wrong;
};

struct findings search_cases(const struct subject *subject, struct sim *sim,
                             const struct qualify_options *options);
