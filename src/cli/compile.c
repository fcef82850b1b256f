/* airlift compile, and airlift qualify. */
#include <unistd.h>

#include "cli.h"

static enum exit_code
build(struct job *job, struct arguments *arguments)
{
   struct batch_options *options = &arguments->batch;
   const char *terminal = getenv("TERM");
   options->progress =
      isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
   options->hash_inputs = options->report || arguments->html;

   const json_t *baseline = read_baseline(job, arguments);
   json_t *report = batch_compile(job, options);
   if (baseline)
      report_compare(job, report, baseline, arguments->frozen);
   enum exit_code exit_code = report_diagnose(stderr, report);

   bool is_batch = json_array_size(json_object_get(report, "functions")) > 1;
   if (arguments->summary || options->qualify ||
       (is_batch && (options->progress || exit_code != EXIT_OK)))
      report_summarise(stderr, report);

   save_report(job, arguments, report);
   return exit_code;
}

enum exit_code
command_compile(struct job *job, struct arguments *arguments)
{
   fail_if(!arguments->batch.output, job, FAIL_USAGE,
           "-o OUT is missing: a folder, or NAME.bin for a single function");
   return build(job, arguments);
}

enum exit_code
command_qualify(struct job *job, struct arguments *arguments)
{
   arguments->batch.qualify = &arguments->qualify;
   arguments->batch.compile.verify = true;
   return build(job, arguments);
}
