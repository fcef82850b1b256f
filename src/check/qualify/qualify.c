/* The verdict. */
#include <inttypes.h>
#include <math.h>

#include "util/u_math.h"

#include "chip.h"
#include "file.h"
#include "json.h"
#include "text.h"

#include "search.h"

static unsigned
discarded_cases(const struct findings *found)
{
   unsigned count = 0;
   for (unsigned i = 0; i < ORACLE_FAULT_COUNT; i++)
      count += found->faults[i];
   return count;
}

static const char *
why_inconclusive(struct job *job, const struct findings *found)
{
   if (2 * discarded_cases(found) < found->attempts)
      return "no case produced output";

   unsigned commonest = ORACLE_OK;
   for (unsigned i = 0; i < ORACLE_FAULT_COUNT; i++)
      commonest = found->faults[i] > found->faults[commonest] ? i : commonest;
   return ralloc_asprintf(job, "in %u of %u cases tried, the original %s",
                          found->faults[commonest], found->attempts,
                          commonest
                             ? oracle_fault_text(commonest)
                             : "leaves its output undefined or too inexact to compare");
}

static const char *
shell_word(void *context, const char *text)
{
   const char *plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-./_";
   if (!text[strspn(text, plain)])
      return text;

   char *word = ralloc_strdup(context, "'");
   for (; *text; text++)
      ralloc_asprintf_append(&word, *text == '\'' ? "%c\\''" : "%c", *text);
   ralloc_strcat(&word, "'");
   return word;
}

/* Returns the command that replays the case. The function's own files go with it, because
 * those of a function that mismatches are kept nowhere else.
 */
static const char *
save_replay(struct job *job, const struct findings *found,
            const struct airlift_program *program, const char *folder)
{
   const char *path = trial_save(job, found->trial, found->wrong, folder);
   const char *function = path_join(job, folder, "function.json");

   file_replace(job, path_join(job, folder, "function.bin"), program_binary(program));
   file_replace(job, function,
                text_of_json(job, program_to_json(job, program), JSON_INDENT(1)));
   return ralloc_asprintf(job, "airlift run %s --replay %s -o DIR",
                          shell_word(job, function), shell_word(job, path));
}

static json_t *
verdict(struct job *job, const struct findings *found, struct sim_statistics statistics,
        const struct airlift_program *program, const struct qualify_options *options)
{
   double coverage = (double)statistics.executed / MAX2(statistics.instructions, 1);
   json_t *result = json_owned(job, json_pack("{ss si sf si si}", "verdict",
                                              found->mismatch            ? "mismatch"
                                              : found->cases_with_output ? "pass"
                                                                         : "inconclusive",
                                              "cases", found->cases, "coverage",
                                              floor(coverage * 1e4) / 1e4, "discarded",
                                              discarded_cases(found), "discarded_inexact",
                                              found->faults[ORACLE_INEXACT]));

   if (found->mismatch) {
      char *reason = ralloc_asprintf(job, "case %u of seed %" PRIu64 ": %s", found->cases,
                                     options->seed, found->mismatch);
      if (options->replay_folder) {
         ralloc_asprintf_append(&reason, "; to repeat it: %s",
                                save_replay(job, found, program, options->replay_folder));
         json_object_set_new(result, "replay", text_json(options->replay_folder));
      }
      json_object_set_new(result, "reason", text_json(reason));
   } else if (!found->cases_with_output) {
      json_object_set_new(result, "reason", json_string(why_inconclusive(job, found)));
   } else if (program->stage == AIRLIFT_KERNEL) {
      json_object_set_new(result, "largest_threadgroup",
                          json_boolean(found->ran_largest));
      json_object_set_new(result, "partial_threadgroup",
                          json_boolean(found->ran_partial));
   }
   return result;
}

json_t *
qualify_function(struct job *job, struct bytes module,
                 const struct airlift_program *program,
                 const struct qualify_options *qualify)
{
   /* The compiler rewrote its copy. */
   struct air_module *original = air_load(job, module);
   const struct air_entry *entry = air_find_entry(job, original, program->name);
   struct sim *sim = sim_load(job, program);
   struct airlift_kernel kernel =
      program->stage == AIRLIFT_KERNEL ? program->kernel : (struct airlift_kernel){};
   struct chip chip;
   chip_find(program->chip.name, &chip);
   assert(program->function_constants.count == original->constant_count);

   struct subject subject = {
      .job = job,
      .module = original,
      .entry = entry,
      .program = program,
      .oracle = oracle_load(job, original, entry, &program->options),
      .max_threads = CLAMP(kernel.max_threads, 1, ORACLE_MAX_THREADS),
      .free_threadgroup_bytes =
         chip.info->cs_shared_mem_size - align(kernel.threadgroup_bytes, 16),
      .shades_samples = sim_shades_samples(sim),
   };

   struct findings found = search_cases(&subject, sim, qualify);
   return verdict(job, &found, sim_statistics(sim), program, qualify);
}
