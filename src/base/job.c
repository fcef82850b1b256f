#include "job.h"

#include <stdarg.h>

const struct failure_info failure_info[FAILURE_COUNT] = {
#define FAILURE(name, code, exit_code, meaning) {code, exit_code, meaning},
#include "failures.def"
#undef FAILURE
};

struct job *
job_create(void *parent)
{
   return rzalloc(parent, struct job);
}

bool
job_try(struct job *job, void (*work)(struct job *job, void *data), void *data)
{
   jmp_buf *outer = job->unwind;
   jmp_buf unwind;

   if (setjmp(unwind)) {
      job->unwind = outer;
      return false;
   }

   job->unwind = &unwind;
   work(job, data);
   job->unwind = outer;
   return true;
}

void
fail(struct job *job, enum failure failure, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   job->message = ralloc_vasprintf(job, format, arguments);
   va_end(arguments);

   job->failure = failure;
   longjmp(*job->unwind, 1);
}
