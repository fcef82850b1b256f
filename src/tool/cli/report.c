/* airlift report, and what compile and qualify do with their own reports. */
#include "cli.h"
#include "guard.h"

static json_t *
read_report(struct job *job, const char *path)
{
   return report_adopt(job, file_read_json(job, path, FAIL_CORRUPT), path);
}

json_t *
read_baseline(struct job *job, const struct arguments *arguments)
{
   fail_if(arguments->frozen && !arguments->baseline, job, FAIL_USAGE,
           "--frozen needs --baseline");
   return arguments->baseline ? read_report(job, arguments->baseline) : nullptr;
}

void
save_report(struct job *job, const struct arguments *arguments, const json_t *report)
{
   if (arguments->html)
      file_save(job, arguments->html, report_html(job, report));
   if (arguments->junit)
      file_save(job, arguments->junit, report_junit(job, report));

   /* Last, because it is what a build's rule names as its output. */
   if (arguments->batch.report)
      save_json(job, arguments->batch.report, report);
}

void
command_report(struct job *job, struct arguments *arguments)
{
   const struct batch_options *options = &arguments->batch;
   fail_if(options->inputs.size == 0, job, FAIL_USAGE,
           "no report: name a file that `airlift compile --report` wrote");

   struct guard *guard = guard_create(job);
   util_dynarray_foreach (&options->inputs, const char *, path)
      guard_input(guard, *path);
   util_dynarray_foreach (&options->other_inputs, const char *, path)
      guard_input(guard, *path);
   util_dynarray_foreach (&options->other_outputs, const char *, path)
      guard_output(job, guard, *path);

   const json_t *baseline = read_baseline(job, arguments);
   json_t *reports = json_owned(job, json_array());
   util_dynarray_foreach (&options->inputs, const char *, path)
      json_array_append(reports, read_report(job, *path));
   json_t *report = report_merge(job, reports);

   /* Without a baseline there is nothing to judge: the runs have had their say. */
   if (baseline) {
      report_compare(job, report, baseline, arguments->frozen);
      arguments->exit_code = report_diagnose(stderr, report);
   }
   if (baseline || options->other_outputs.size == 0)
      report_summarise(baseline ? stderr : stdout, report);

   save_report(job, arguments, report);
}
