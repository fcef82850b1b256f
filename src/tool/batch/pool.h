/* Runs numbered tasks in forked workers, so that none can take the others with it. */
#pragma once

#include "batch.h"

/* Why something was not done. All is well while there is no message. */
struct problem {
   enum failure failure;
   const char *message;
   const char *log; /* what a worker printed before it died, or nullptr */
};

static inline struct problem
problem_of(const struct job *job)
{
   return (struct problem){job->failure, job->message};
}

static inline struct problem
problem_copy(void *context, struct problem problem)
{
   return (struct problem){problem.failure, ralloc_strdup(context, problem.message),
                           ralloc_strdup(context, problem.log)};
}

/* Workers see the parent's memory as it was when they were forked, which may be any
 * time during pool_run(). `finish` runs in the parent with signals held back, and its
 * job and arguments die when it returns.
 */
struct tasks {
   unsigned count;
   struct bytes (*work)(struct job *job, unsigned index, void *data);
   void (*finish)(struct job *job, unsigned index, struct bytes reply,
                  struct problem problem, void *data);
   void *data;
   size_t largest_module; /* bytes, which set the time that reading one may take */
};

void pool_run(struct job *job, const struct pool_options *options,
              const struct tasks *tasks);
