/* One forked process that reads task numbers from a socket and answers each. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "pool.h"

#define NO_TASK UINT_MAX
#define TICK_MS 100

struct worker {
   pid_t pid;
   int socket;
   int log;                      /* its standard output and error, during this task */
   volatile enum failure *blame; /* shared with it: see job_blame() */

   unsigned task;
   bool is_fresh;            /* the task is its first */
   unsigned ticks;           /* that the task has taken */
   int64_t reading_since;    /* its CPU time when we first saw it reading, or 0 */
   int64_t reading_time;     /* since then; both in nanoseconds */
   const char *stopped_with; /* the limit for which we killed it */
   bool timed_out;
};

/* What a task came to. */
struct answer {
   struct bytes reply;
   struct problem problem;
};

/* Does a task in this process. */
struct answer run_task(struct job *job, const struct tasks *tasks, unsigned index);

/* Returns false, with errno set, if there can be no more processes. */
bool worker_start(struct worker *worker, const struct tasks *tasks, unsigned task);

void worker_assign(struct worker *worker, unsigned task);

/* Returns false if the worker has gone instead. */
bool worker_receive(struct job *job, struct worker *worker, struct answer *answer);

/* Whether a worker can take another task after this answer. */
bool worker_is_sound(const struct worker *worker, const struct answer *answer);

/* Tells the worker that there is no more to do. */
void worker_dismiss(struct worker *worker);

/* Once every TICK_MS: kills the worker if it is past a limit. */
void worker_watch(void *context, struct worker *worker,
                  const struct pool_options *options, const struct tasks *tasks);

/* Ends the process and frees the rest. The problem is how it died, if it did not just
 * finish.
 */
struct problem worker_end(void *context, struct worker *worker);
