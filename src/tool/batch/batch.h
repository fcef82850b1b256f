/* Many inputs at once: finding and selecting functions, compiling them in workers, and
 * writing their files.
 */
#pragma once

#include "util/u_dynarray.h"

#include "cache.h"
#include "compile.h"
#include "qualify.h"

#define DEFAULT_TIME_LIMIT 300            /* seconds, for one function */
#define DEFAULT_MEMORY_LIMIT (4ull << 30) /* bytes, for one worker */

/* The files of a function, in the order of the bits of enum emit. */
enum kind {
   KIND_BIN,
   KIND_ASM,
   KIND_NIR,
   KIND_JSON,
   KIND_COUNT,
};

extern const char *const kind_names[KIND_COUNT];

struct pool_options {
   unsigned workers; /* 0 for the processors, or what Make's jobserver allows */
   unsigned time_limit;
   uint64_t memory_limit;
   bool no_fork; /* do the work in this process, for a debugger */
};

struct batch_options {
   /* Each holds `const char *`. */
   struct util_dynarray inputs, patterns, stages;
   struct util_dynarray other_inputs, other_outputs; /* the files that options name */

   struct util_dynarray constants; /* struct air_setting */
   const char *variants;           /* a file, or nullptr */
   unsigned shard, shard_count;    /* from 1; both 0 for all of the functions */

   const char *output; /* nullptr to write no function's files */
   const char *report, *archive, *depfile, *depfile_target;
   bool hash_inputs;

   struct compile_options compile;        /* its constants are unused */
   const struct qualify_options *qualify; /* nullptr to compile only */
   bool require_pass;
   double min_coverage;

   struct cache cache; /* no folder if it is off */
   struct pool_options pool;
   bool progress;
};

struct batch_result {
   json_t *report;
   struct bytes archive, depfile; /* empty without their options */
};

/* Writes the functions' files. A usage error comes before anything is written; any other
 * failure of an input or function is a row of the report.
 */
struct batch_result batch_compile(struct job *job, const struct batch_options *options);

/* {"functions": [...]}, with the rows of a run report's keys that need no compile. */
json_t *batch_list(struct job *job, const struct batch_options *options);

/* The run report's "tool" object. */
json_t *batch_tool(void);
