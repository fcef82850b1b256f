/* libFuzzer's way into the parsers that we wrote. tools/fuzz runs it. */
#include <stdlib.h>

#include "cache.h"
#include "container.h"
#include "json.h"
#include "report.h"
#include "sim.h"
#include "stored.h"
#include "text.h"

static void
fuzz_container(struct job *job, struct bytes input)
{
   struct container container = container_read(job, input);
   for (unsigned i = 0; i < container.function_count; i++) {
      digest_of(container.functions[i].module);
      if (!json_owned(job, json_string(text_printable(job, container.functions[i].name))))
         abort();
   }
}

/* An entry starts with its checksum, and its key is 48 bytes in. Random changes would
 * never get past either.
 */
static void
fuzz_cache(struct job *job, struct bytes input)
{
   struct digest key = {0};
   if (input.size >= 48 + sizeof(key)) {
      struct digest checksum =
         digest_of((struct bytes){input.data + sizeof(key), input.size - sizeof(key)});
      memcpy((void *)input.data, &checksum, sizeof(checksum));
      memcpy(&key, input.data + 48, sizeof(key));
   }

   struct bytes parts[5];
   if (bytes_unpack(cache_decode(job, key, input), parts, ARRAY_SIZE(parts)) ||
       bytes_unpack(input, parts, ARRAY_SIZE(parts)))
      digest_of(parts[ARRAY_SIZE(parts) - 1]);
}

/* The description, a zero byte, and the binary. */
static void
fuzz_description(struct job *job, struct bytes input)
{
   const char *text = (const char *)input.data;
   size_t length = MIN2(strlen(text) + 1, input.size);
   struct bytes bin = {input.data + length, input.size - length};

   json_t *description = json_owned(job, json_loads(text, 0, nullptr));
   sim_load(job, program_from_json(job, description, bin));
}

/* Past its checksum, an archive is made of these. */
static void
fuzz_program(struct job *job, struct bytes input)
{
   program_to_json(job, program_unpack(job, input));
}

/* An array: a baseline, and the reports to merge. */
static void
fuzz_report(struct job *job, struct bytes input)
{
   json_t *reports = json_owned(job, json_loads((const char *)input.data, 0, nullptr));
   if (json_array_size(reports) < 2)
      return;
   foreach_element (report, reports)
      report_adopt(job, report, "input");

   json_t *baseline = json_owned(job, json_incref(json_array_get(reports, 0)));
   json_array_remove(reports, 0);
   json_t *report = report_merge(job, reports);
   report_compare(job, report, baseline, input.size % 2);
   report_html(job, report);
   report_junit(job, report);

   struct text_stream text;
   report_diagnose(text_open(&text), report);
   report_summarise(text.file, report);
   text_close(job, &text);
}

static void
run_target(struct job *job, void *input)
{
   static const struct {
      const char *name;
      void (*run)(struct job *job, struct bytes input);
   } targets[] = {
      {"container", fuzz_container},     {"cache", fuzz_cache},
      {"description", fuzz_description}, {"program", fuzz_program},
      {"report", fuzz_report},
   };

   const char *name = getenv("FUZZ_TARGET");
   for (unsigned i = 0; name && i < ARRAY_SIZE(targets); i++) {
      if (strcmp(targets[i].name, name) == 0) {
         targets[i].run(job, *(struct bytes *)input);
         return;
      }
   }
   abort();
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   /* As file_read() gives it: with a zero byte after the end. */
   struct job *job = job_create(nullptr);
   uint8_t *copy = rzalloc_size(job, size + 1);
   memcpy(copy, data, size);

   job_try(job, run_target, &(struct bytes){copy, size});
   ralloc_free(job);
   return 0;
}
