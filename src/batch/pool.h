/* Runs numbered tasks in forked workers, so that none can take the others with it. */
#pragma once

#include "airlift/batch.h"

/* Why something was not done. All is well while there is no message. */
struct problem {
   enum failure failure;
   const char *message;
   const char *log; /* what a worker printed before it died, or NULL */
};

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
};

void pool_run(struct job *job, const struct pool_options *options,
              const struct tasks *tasks);

/* The tokens by which Make limits the jobs of a whole build. */
struct jobserver {
   bool present;
   int fd; /* -1 if Make did not pass it on: there are no tokens to be had */
   struct util_dynarray tokens;
};

void jobserver_open(void *context, struct jobserver *server);
bool jobserver_take(struct jobserver *server);

/* Gives back all but `count` tokens. */
void jobserver_keep(struct jobserver *server, unsigned count);
void jobserver_close(struct jobserver *server);
