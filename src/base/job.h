/* One piece of work that may fail: its arena, and the one way out on bad input.
 *
 * A job is a ralloc context. fail() unwinds to job_try() with longjmp, which is safe
 * as long as all that the work allocates hangs off the job.
 */
#pragma once

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#include "util/macros.h"
#include "util/ralloc.h"

struct bytes {
   const uint8_t *data;
   size_t size;
};

enum exit_code {
   EXIT_OK = 0,
   EXIT_IO = 1,
   EXIT_USAGE = 2,
   EXIT_MALFORMED = 3,
   EXIT_REFUSED = 4,
   EXIT_DOES_NOT_FIT = 5,
   EXIT_CHECK = 6,
   EXIT_INTERNAL = 70,
};

enum failure {
#define FAILURE(name, code, exit_code, meaning) FAIL_##name,
#include "failures.def"
#undef FAILURE
   FAILURE_COUNT
};

struct failure_info {
   const char *code;
   enum exit_code exit_code;
   const char *meaning;
};

extern const struct failure_info failure_info[FAILURE_COUNT];

struct job {
   jmp_buf *unwind;

   /* What the last fail() said. */
   enum failure failure;
   char *message;

   /* Where a supervising process sees what a crash or a hang would mean, or nullptr. */
   volatile enum failure *blame;
};

static inline void
job_blame(struct job *job, enum failure failure)
{
   if (job->blame)
      *job->blame = failure;
}

struct job *job_create(void *parent);

/* Runs `work`, and returns false if it called fail(). Calls may nest. */
bool job_try(struct job *job, void (*work)(struct job *job, void *data), void *data);

/* The message names the construct and the way out, without a prefix or a full stop. */
[[noreturn]] void fail(struct job *job, enum failure failure, const char *format, ...)
   PRINTFLIKE(3, 4);

#define fail_if(condition, ...) \
   do {                         \
      if (unlikely(condition))  \
         fail(__VA_ARGS__);     \
   } while (0)
