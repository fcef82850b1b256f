/* Checks a compiled function against its original AIR, on inputs of its own making. */
#pragma once

#include <jansson.h>

#include "stored.h"

struct qualify_options {
   unsigned cases; /* 0 for the default */
   uint64_t seed;
   const char *replay_folder; /* made for a mismatch's files, or nullptr */
};

/* The run report's "qualification" object, which belongs to the job. A mismatch or a
 * simulator fault has the verdict "mismatch", and its "reason" is the diagnostic.
 */
json_t *qualify_function(struct job *job, struct bytes module,
                         const struct airlift_program *program,
                         const struct qualify_options *qualify);

struct sim;

/* Runs a case that a mismatch saved, and writes the memory that results into `folder`.
 * Fails with FAIL_MISMATCH if the output that was wrong still is.
 */
void qualify_replay(struct job *job, struct sim *sim, const char *path,
                    const char *folder);
