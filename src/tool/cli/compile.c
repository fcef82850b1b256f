/* airlift compile, and airlift qualify. */
#include <unistd.h>

#include "cli.h"

static void
build(struct job *job, struct arguments *arguments)
{
   struct batch_options *options = &arguments->batch;
   const char *terminal = getenv("TERM");
   options->progress =
      isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
   options->hash_inputs = options->report || arguments->html;

   const json_t *baseline = read_baseline(job, arguments);
   struct batch_result result = batch_compile(job, options);
   json_t *report = result.report;
   if (baseline)
      report_compare(job, report, baseline, arguments->frozen);
   arguments->exit_code = report_diagnose(stderr, report);

   bool is_batch = json_array_size(json_object_get(report, "functions")) > 1;
   if (arguments->summary || options->qualify ||
       (is_batch && (options->progress || arguments->exit_code != EXIT_OK)))
      report_summarise(stderr, report);

   if (options->archive)
      file_save(job, options->archive, result.archive);
   if (options->depfile)
      file_save(job, options->depfile, result.depfile);
   save_report(job, arguments, report);
}

void
command_compile(struct job *job, struct arguments *arguments)
{
   fail_if(!arguments->batch.output && !arguments->batch.archive, job, FAIL_USAGE,
           "-o OUT is missing: a folder, or NAME.bin for a single function");
   build(job, arguments);
}

void
command_qualify(struct job *job, struct arguments *arguments)
{
   arguments->batch.qualify = &arguments->qualify;
   arguments->batch.compile.verify = true;
   build(job, arguments);
}
