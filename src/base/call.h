/* Between the libraries' public functions, which return errors, and jobs, which unwind.
 */
#pragma once

#include "airlift/program.h"
#include "job.h"

/* Runs `work` in a job of its own, which it then frees. Returns nullptr if that failed.
 */
void *call_with_job(void *(*work)(struct job *job, const void *data), const void *data,
                    struct airlift_error *error);

/* Lets a ralloc child of such a job outlive it. */
static inline void *
call_keep(void *result)
{
   ralloc_steal(nullptr, result);
   return result;
}

/* The other way: fails with what a public function has reported. */
[[noreturn]] void fail_with(struct job *job, const struct airlift_error *error);
