/* Stage inputs and outputs, textures and samplers: what src/graphics/ gives the rest. */
#pragma once

#include "airlift/abi.h"
#include "airlift/frontend.h"

/* The hardware's limits on what passes from a vertex to a fragment function. */
#define GRAPHICS_MAX_OUTPUTS 32
#define GRAPHICS_MAX_COMPONENTS 124

/* Where a fragment function reads a varying, or a built-in that arrives as one. */
struct varying {
   enum air_kind kind;
   const struct binding *binding; /* for AIR_FRAGMENT_INPUT */
   unsigned location, components;
};

/* What the description needs to know besides the machine code's own state. */
struct graphics {
   /* The descriptors that the code names by a constant slot, and the sets that it
    * indexes at run time. Set 4 counts by the slot in set 1.
    */
   BITSET_DECLARE(slots[AIRLIFT_SET_LEVELS + 1], AIRLIFT_FIRST_FREE_TEXTURE_SLOT);
   unsigned indirect_sets;

   uint32_t constexpr_samplers[AIRLIFT_MAX_CONSTEXPR_SAMPLERS][4];
   unsigned constexpr_sampler_count;

   struct varying varyings[GRAPHICS_MAX_COMPONENTS]; /* by ascending location */
   unsigned varying_count;

   const char *identities[GRAPHICS_MAX_OUTPUTS];    /* from VARYING_SLOT_VAR0 on */
   uint8_t output_components[GRAPHICS_MAX_OUTPUTS]; /* parallel to ir3's outputs */
   bool writes_memory;
};

/* The slot of the AIR_TEXTURE or AIR_SAMPLER at an index, in the shader's stage. */
unsigned graphics_slot(const struct shader *shader, enum air_kind kind, unsigned index);

unsigned graphics_uniform_set(const struct shader *shader);

/* Textures, derivatives, discard and the like. NULL ends the list. */
extern const struct intrinsic *const graphics_intrinsics[];

/* Before any code, with the shader's bindings known. Sets shader->graphics. */
void graphics_begin(struct frontend *fe);

/* A used argument other than a buffer or a thread, threadgroup or SIMD built-in.
 * Called at the top of the function. An array of textures or samplers gives its handles.
 */
struct value *graphics_argument(struct frontend *fe, const struct binding *argument);

/* The handle for a constant that is a constexpr sampler, or NULL if it is not one.
 * Asked of each constant-space global, and each constant-space `inttoptr` expression.
 */
nir_def *graphics_constant_sampler(struct frontend *fe, LLVMValueRef constant);

/* Once, outside all control flow, for every stage. `result` is NULL for void. */
void graphics_end(struct frontend *fe, const struct value *result);

/* After the first optimisation and the last new descriptor, before ir3's own lowering. */
void graphics_lower(struct job *job, struct shader *shader);
