#pragma once

#include <sys/stat.h>

#include "util/bitscan.h"
#include "util/hash_table.h"
#include "util/set.h"

#include "container.h"
#include "file.h"
#include "guard.h"
#include "json.h"
#include "pool.h"
#include "text.h"

/* Modules with the same bytes are one. */
struct module {
   struct bytes contents;
   struct digest digest;

   /* From survey_modules(), for the modules that need it. */
   bool surveyed;
   struct problem problem;
   struct container_function *entries; /* a `module` is a cut, or empty */
   unsigned entry_count;
   struct air_constant *constants;
   unsigned constant_count;
   json_t *interfaces; /* for `list`: one for each entry */
};

struct listed_function {
   struct container_function stored;
   const char *stem; /* its name in file names */
};

struct input {
   const char *path;
   const char *relative; /* its name, or its path below the folder argument */
   const char *folder;   /* where its files go, or nullptr */
   struct bytes contents;
   struct problem problem;
   struct module *bare_module;
   struct listed_function *functions;
   unsigned function_count;
   struct row *rows;
   unsigned row_count;
};

struct variant {
   const char *name, *stem;        /* nullptr without --variants */
   struct util_dynarray constants; /* struct air_setting; the last one wins */
   const char *pattern;            /* the functions that it is for; nullptr for all */
   unsigned threadgroup[3];        /* zeros for that of --threadgroup */
};

/* A selected function in one variant, or an input that could not be read. */
struct row {
   struct input *input;
   const struct listed_function *function;
   const struct variant *variant;
   struct module *module;
   unsigned position; /* among the rows of all shards */

   struct compile_options options;
   struct row *twin; /* the next row that the same compile serves */

   struct problem problem;
   json_t *facts;       /* its keys in the report */
   struct bytes packed; /* with --archive */
};

struct batch {
   struct job *job;
   const struct batch_options *options;
   bool listing;
   bool has_patterns; /* the variants file is a list, by function */

   struct util_dynarray inputs;   /* struct input */
   struct util_dynarray roots;    /* const char *: the folder arguments */
   struct util_dynarray folders;  /* const char *: all that were searched */
   struct util_dynarray variants; /* struct variant; at least one */
   struct util_dynarray rows;     /* struct row */
   unsigned selected_count;       /* functions, in all shards */
   struct hash_table *modules;    /* by digest */
   struct guard *guard;
};

/* With `-o NAME.bin`, the one function's files go where the user says. */
static inline bool
names_one_file(const struct batch_options *options)
{
   return options->output && text_ends_with(options->output, ".bin");
}

/* inputs.c */
void find_inputs(struct batch *batch);
void read_inputs(struct batch *batch);
struct module *find_module(struct batch *batch, struct bytes contents);

/* survey.c: what only LLVM can tell. `modules` holds `struct module *`. */
void survey_modules(struct batch *batch, const struct util_dynarray *modules);

/* listing.c */
json_t *list_interface(struct job *job, const struct air_module *module,
                       const struct air_entry *entry);

/* variants.c */
void read_variants(struct batch *batch);

/* Those of one function, as `struct variant *`. `used` collects the patterns that match.
 */
struct util_dynarray variants_of(struct batch *batch, const char *function,
                                 struct set *used);

/* select.c */
void select_rows(struct batch *batch);

/* names.c: a file name for each name, no two the same in any case. */
const char **file_stems(void *context, const char *const *names, unsigned count,
                        unsigned longest);

/* Where the row's files go, less the dot and the kind. */
char *row_stem(void *context, const struct batch *batch, const struct row *row);
char *row_path(void *context, const struct batch *batch, const struct row *row,
               enum kind kind);

/* outputs.c */
void check_outputs(struct batch *batch);
void prepare_outputs(struct batch *batch);
void write_outputs(struct job *job, const struct batch *batch, const struct row *row,
                   const struct bytes files[KIND_COUNT]);
void remove_failed_outputs(struct batch *batch);

/* compile.c */
void compile_rows(struct batch *batch);

/* progress.c */
struct progress {
   bool shown;
   unsigned count, done, failed;
   uint64_t weight, weight_done;
   int64_t start, last_drawn;
};

void progress_start(struct progress *progress);
void progress_draw(struct progress *progress);
void progress_end(struct progress *progress);

/* depfile.c */
struct bytes depfile_text(struct batch *batch);

/* rows.c */
json_t *run_report(struct batch *batch);
json_t *run_listing(struct batch *batch);
