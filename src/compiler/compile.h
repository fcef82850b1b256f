/* One function, from AIR to a program. The library and the command line both come here.
 */
#pragma once

#include "air.h"
#include "chip.h"
#include "digest.h"

enum emit {
   EMIT_BIN = 1 << 0,
   EMIT_ASM = 1 << 1,
   EMIT_NIR = 1 << 2,
   EMIT_JSON = 1 << 3,
};

struct compile_options {
   struct chip chip;
   const struct airlift_value *constants; /* those that the module lacks are ignored */
   size_t constant_count;
   struct airlift_options code;

   /* Not for the library: a Mesa validator that finds a fault aborts the process, and
    * Mesa's assembler serves one thread.
    */
   bool verify;
   unsigned emit; /* enum emit; only the listings matter here */
};

/* All of it belongs to the job. */
struct compiled {
   struct airlift_program *program;
   struct bytes assembly, nir; /* empty unless emitted */
};

/* `contents` is what air_load() takes. */
struct compiled compile_function(struct job *job, struct bytes contents, const char *name,
                                 const struct compile_options *options);

/* Optional: does ahead what the first compile would, so that forked workers share it. */
void compile_init(void);

/* The linker's hash of this program or library. It covers LLVM and Mesa too. */
char *compile_build_id(void *context);

/* A digest of all that can change a compile's result, and of nothing else. */
struct digest compile_key(struct digest module, const char *name,
                          const struct compile_options *options);

/* A program of nullptr is a miss. */
struct cache;
struct compiled compile_load(struct job *job, const struct cache *cache,
                             struct digest key);
void compile_store(struct job *job, const struct cache *cache, struct digest key,
                   const struct compiled *compiled);
