#include "call.h"

#include <stdio.h>
#include <string.h>

struct call {
   void *(*work)(struct job *job, const void *data);
   const void *data;
   void *result;
};

static void
make_call(struct job *job, void *data)
{
   struct call *call = data;
   call->result = call->work(job, call->data);
}

void *
call_with_job(void *(*work)(struct job *job, const void *data), const void *data,
              struct airlift_error *error)
{
   struct job *job = job_create(nullptr);
   struct call call = {work, data};

   if (!job_try(job, make_call, &call) && error) {
      error->code = failure_info[job->failure].code;
      error->status = (int)failure_info[job->failure].exit_code;
      snprintf(error->message, sizeof(error->message), "%s", job->message);
   }
   ralloc_free(job);
   return call.result;
}

void
fail_with(struct job *job, const struct airlift_error *error)
{
   enum failure failure = 0;
   while (strcmp(failure_info[failure].code, error->code) != 0)
      failure++;
   fail(job, failure, "%s", error->message);
}
