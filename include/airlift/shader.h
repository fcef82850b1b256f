/* What the front end hands to the back end and to the description. */
#pragma once

#include "compiler/nir/nir.h"

#include "airlift/compile.h"

/* How the code reaches a buffer. All false for one that is declared but unused. */
struct buffer_use {
   bool address; /* through airlift_root.buffers or .threadgroup_offsets */
   bool uniform; /* through the descriptor at AIRLIFT_SLOT_BUFFER(index) */
};

struct constant_use {
   bool set;     /* folded into the code */
   bool dynamic; /* read from the root buffer, at these byte offsets: */
   unsigned value_offset, defined_offset; /* the flag is a uint32_t, 0 or 1 */
};

/* An argument or output once the function constants that were set are known. */
struct binding {
   const struct air_variable *variable;
   enum {
      PRESENT,
      ABSENT,
      PRESENT_AT_RUN_TIME
   } presence;
   unsigned index, count;
   bool used; /* arguments: the code refers to the parameter */
   struct buffer_use buffer;
};

struct shader {
   const struct air_module *module;
   const struct air_entry *entry;
   const struct compile_options *options;
   nir_shader *nir;

   struct binding *arguments, *outputs; /* parallel to the entry's */
   struct constant_use *constants;      /* parallel to the module's */
   unsigned root_size;                  /* bytes, function constants included */

   struct bytes tables; /* constant tables, which follow the code in the .bin */
   struct buffer_use tables_use;

   bool uses_simd_groups;         /* needs waves of 64, filled in thread-index order */
   unsigned max_threadgroup_size; /* set by the back end */
   unsigned exact_sequences;      /* emulations that --native-math or fast math drop */

   struct graphics *graphics; /* varyings, textures and samplers: graphics.h */
};

/* Once in a process. */
void frontend_init(void);

/* The front end. It rewrites the module's code. */
struct shader *shader_from_air(struct job *job, struct air_module *module,
                               const struct air_entry *entry,
                               const struct compile_options *options,
                               const nir_shader_compiler_options *nir_options);

/* Where the parts of a .bin lie, in bytes. */
struct extent {
   unsigned offset, size;
};

struct binary {
   struct bytes contents;
   struct extent code, binning_code, tables; /* code sizes leave out the padding */
   const struct ir3_shader_variant *variant; /* and its ->binning */
};

/* The .json: all that a driver needs. It belongs to the job. */
json_t *describe(struct job *job, const struct shader *shader,
                 const struct binary *binary);
