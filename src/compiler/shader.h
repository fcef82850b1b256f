/* What the front end hands to the back end and to the description. */
#pragma once

#include "compiler/nir/nir.h"

#include "compile.h"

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
   enum airlift_presence presence;
   unsigned index, count;
   bool used; /* arguments: the code refers to the parameter */
   struct buffer_use buffer;
};

/* What sets the stages apart. A new one starts as a row of translate.c's table. */
struct stage {
   enum airlift_stage id;
   mesa_shader_stage nir;
   unsigned uniform_set, first_texture_slot, first_sampler_slot;
   bool has_threadgroups;
   bool has_quads; /* and so derivatives, helper lanes and discard */
};

/* The hardware's limits on what passes from a vertex to a fragment function. */
#define GRAPHICS_MAX_OUTPUTS 32
#define GRAPHICS_MAX_COMPONENTS 124

/* Where a fragment function reads a varying, or a built-in that arrives as one. */
struct varying {
   enum air_kind kind;
   const struct binding *binding; /* for AIR_FRAGMENT_INPUT */
   unsigned location, components;
};

struct graphics {
   uint32_t constexpr_samplers[AIRLIFT_MAX_CONSTEXPR_SAMPLERS][4];
   unsigned constexpr_sampler_count;

   struct varying varyings[GRAPHICS_MAX_COMPONENTS]; /* by ascending location */
   unsigned varying_count;

   const char *identities[GRAPHICS_MAX_OUTPUTS];    /* from VARYING_SLOT_VAR0 on */
   uint8_t output_components[GRAPHICS_MAX_OUTPUTS]; /* parallel to ir3's outputs */
};

/* Only the front end writes it. Later phases change nothing but the NIR. */
struct shader {
   const struct stage *stage;
   const struct air_module *module;
   const struct air_entry *entry;
   const struct compile_options *options;
   nir_shader *nir;

   struct binding *arguments, *outputs; /* parallel to the entry's */
   struct constant_use *constants;      /* parallel to the module's */
   unsigned root_size;                  /* bytes, function constants included */

   struct bytes tables; /* constant tables, which follow the code in the .bin */
   struct buffer_use tables_use;

   bool
      uses_simd_groups; /* needs waves of the usual size, filled in thread-index order */
   unsigned exact_sequences; /* emulations that --native-math or fast math drop */

   struct graphics *graphics;
};

/* The slot of the AIR_TEXTURE or AIR_SAMPLER at an index. */
static inline unsigned
graphics_slot(const struct shader *shader, enum air_kind kind, unsigned index)
{
   return index + (kind == AIR_TEXTURE ? shader->stage->first_texture_slot
                                       : shader->stage->first_sampler_slot);
}

/* The front end. It rewrites the module's code. */
struct shader *shader_from_air(struct job *job, struct air_module *module,
                               const struct air_entry *entry,
                               const struct compile_options *options,
                               const nir_shader_compiler_options *nir_options);

/* The descriptors that the code names by a constant slot, and the sets that it indexes at
 * run time. Set 4 counts by the slot in set 1.
 */
struct descriptor_use {
   BITSET_DECLARE(slots[AIRLIFT_SET_LEVELS + 1], AIRLIFT_FIRST_FREE_TEXTURE_SLOT);
   unsigned indirect_sets;
   bool writes_memory;
};

/* descriptors.c: once optimisation has made constant all the slots that it can. */
struct descriptor_use shader_place_descriptors(struct job *job,
                                               const struct shader *shader);
