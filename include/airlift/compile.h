/* One function, from AIR to the contents of its files. */
#pragma once

#include <jansson.h>

#include "airlift/air.h"
#include "airlift/chip.h"

enum emit {
   EMIT_BIN = 1 << 0,
   EMIT_ASM = 1 << 1,
   EMIT_NIR = 1 << 2,
   EMIT_JSON = 1 << 3,
};

struct compile_options {
   struct chip chip;
   const struct air_setting *constants; /* those that the module lacks are ignored */
   unsigned constant_count;
   unsigned threadgroup[3]; /* zeros for any size */
   bool unfused_fma, flush_half_denormals;
   bool large_buffers;
   bool verify;
   unsigned emit; /* enum emit */
};

/* The options that are on or off, as descriptions and reports have them. */
json_t *compile_switches(const struct compile_options *options);

/* All of it belongs to the job. */
struct compiled {
   enum air_stage stage;
   struct bytes bin;
   struct bytes assembly, nir; /* empty unless emitted */
   json_t *description;        /* has "stats", for the run report too */
};

/* `contents` is what air_load() takes. A Mesa validator that finds a fault aborts the
 * process; the job's blame tells that from a crash.
 */
struct compiled compile_function(struct job *job, struct bytes contents, const char *name,
                                 const struct compile_options *options);

/* Once in a process, before the first compile and best before forking. Clears the
 * environment variables that would change what Mesa emits.
 */
void compile_init(void);
