#pragma once

#include "batch.h"
#include "file.h"
#include "json.h"
#include "report.h"
#include "text.h"

enum command_bit {
   COMPILE = 1 << 0,
   QUALIFY = 1 << 1,
   LIST = 1 << 2,
   REPORT = 1 << 3,
   CHIPS = 1 << 4,
   CACHE = 1 << 5,
   RUN = 1 << 6,
   RUN_CASE = 1 << 7, /* with RUN: an option that a replay's case leaves no room for */
};

/* As they were typed: run/ reads them, once it knows the functions. */
struct run_options {
   struct util_dynarray resources[4]; /* by enum resource_kind */
   struct util_dynarray references, constants;
   const char *groups, *threads, *threadgroup, *draw, *replay, *seed, *step_limit;
   bool vulkan_errors;
};

/* All that a command line can say. */
struct arguments {
   enum command_bit command;
   struct batch_options batch; /* its inputs are any command's operands */
   struct qualify_options qualify;
   struct run_options run;
   const char *case_option; /* one that has RUN_CASE */
   const char *baseline, *html, *junit;
   bool frozen, json, clear, summary, help;

   /* What the command has found so far. A later failure can only make it worse. */
   enum exit_code exit_code;
};

struct command {
   const char *name;
   enum command_bit bit;
   const char *operands, *summary, *details;
   void (*run)(struct job *job, struct arguments *arguments);
};

/* Replaces each @FILE by the arguments in it, and adds FILE to `files`. Both arrays hold
 * `char *`.
 */
void expand_arguments(struct job *job, int argc, char **argv, struct util_dynarray *words,
                      struct util_dynarray *files);

/* argv[0] is ignored. */
void parse_options(struct job *job, const struct command *command, int argc, char **argv,
                   struct arguments *arguments);
void print_options(const struct command *command);

void command_compile(struct job *job, struct arguments *arguments);
void command_qualify(struct job *job, struct arguments *arguments);
void command_run(struct job *job, struct arguments *arguments);
void command_list(struct job *job, struct arguments *arguments);
void command_report(struct job *job, struct arguments *arguments);
void command_chips(struct job *job, struct arguments *arguments);
void command_cache(struct job *job, struct arguments *arguments);

/* nullptr without --baseline. */
json_t *read_baseline(struct job *job, const struct arguments *arguments);

/* Writes the report in each form that was asked for. */
void save_report(struct job *job, const struct arguments *arguments,
                 const json_t *report);

static inline void
save_json(struct job *job, const char *path, const json_t *json)
{
   file_save(job, path, text_of_json(job, json, JSON_INDENT(1) | JSON_REAL_PRECISION(6)));
}
