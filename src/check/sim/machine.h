/* The state that waves share: memory, descriptors and the constant file. */
#pragma once

#include "function.h"
#include "wave.h"

#define MAX_WAVES (MAX_THREADS / 64)

struct memory {
   uint8_t *data;
   size_t size;
   bool read_only;
};

struct region {
   uint64_t address;
   struct memory memory;
};

struct uniform_descriptor {
   bool valid, null;
   unsigned set;
   struct bytes contents; /* that are both bound and within the view */
};

struct texture_descriptor {
   unsigned sets;                 /* that it has been written to */
   const struct texture *texture; /* nullptr for the null descriptor */
   const struct argument *target; /* for framebuffer fetch */

   /* Of the set that it was found in. */
   bool storage;
   unsigned level;
};

/* What the driver sets up for a dispatch or a draw, and the preamble completes. */
struct constant_file {
   uint32_t words[CONSTANT_COUNT];
   bool defined[CONSTANT_COUNT];
   struct operand target_aliases[SIM_MAX_TARGETS * 4];
   bool preamble_done;
};

/* What the caller has bound. Zero is nothing. */
struct bindings {
   struct util_dynarray regions; /* by address: the tables, and then the caller's */
   unsigned buffer_count;
   struct util_dynarray textures, samplers, constants;

   uint64_t buffer_addresses[AIRLIFT_MAX_BUFFERS];
   uint64_t texture_handles[AIRLIFT_MAX_TEXTURES];
   uint64_t sampler_handles[AIRLIFT_MAX_SAMPLERS];
   uint64_t threadgroup_bound; /* a bit for each index */
   unsigned threadgroup_bytes[AIRLIFT_MAX_BUFFERS + 1];
};

/* Where a varying component comes from. */
struct location {
   const struct varying *varying; /* nullptr if it is not linked */
   int identity;                  /* among the draw's, or negative for zero */
};

struct sim {
   struct job *job;
   struct sim_function function;
   struct wave *waves[MAX_WAVES];
   uint64_t lane_steps;

   /* Since sim_reset(). */
   void *run;
   struct sim_options options;
   uint64_t steps;
   struct bindings bound;

   /* Since machine_prepare(). */
   const struct sim_program *program;
   struct airlift_root *root;
   struct uniform_descriptor uniforms[AIRLIFT_SLOT_TABLES + 1];
   struct texture_descriptor textures[AIRLIFT_FIRST_FREE_TEXTURE_SLOT];
   const struct sampler *samplers[AIRLIFT_FIRST_FREE_SAMPLER_SLOT];
   struct constant_file constants;

   struct memory threadgroup_memory;
   struct location locations[MAX_VARYING_COMPONENTS];
   unsigned samples;
};

/* Does what a driver does before a dispatch or a draw, but for the root buffer's fields
 * of that stage: binding.c.
 */
void machine_prepare(struct sim *sim, enum airlift_stage stage,
                     const struct sim_program *program);

/* The index-th wave, started on the prepared program. */
struct wave *machine_wave(struct sim *sim, unsigned index, lanes_t lanes);

/* The last region that starts at or below `address`, or else the first. */
struct region machine_region(const struct sim *sim, uint64_t address);

/* What the region holds from `address` on; nothing if it lies outside. */
static inline struct memory
region_from(struct region region, uint64_t address)
{
   uint64_t offset = address - region.address;
   struct memory whole = region.memory;

   if (offset >= whole.size)
      return (struct memory){0};
   return (struct memory){whole.data + offset, whole.size - offset, whole.read_only};
}

/* The descriptors at a set and slot. It is a fault if the driver wrote none there. */
const struct uniform_descriptor *wave_uniform(const struct wave *wave, unsigned set,
                                              uint32_t slot);
struct texture_descriptor wave_texture(const struct wave *wave, unsigned set,
                                       uint32_t slot);
const struct sampler *wave_sampler(const struct wave *wave, unsigned set, uint32_t slot);

/* Each lane's slot, which must be the same in all unless the op is marked nonuniform. */
const uint32_t *wave_slots(const struct wave *wave, struct operand operand,
                           uint32_t scratch[MAX_LANES]);

/* "instruction 7 (`add.u r0.x, r0.x, 1`) " and the reason. */
[[noreturn]] void sim_fail_at(const struct sim *sim, enum failure failure,
                              const struct code *code, const struct op *op,
                              const char *reason);

/* The change from left to right (`step` 1) or top to bottom (2) of a lane's quad. */
float wave_derivative(struct column column, unsigned lane, unsigned step, bool fine);

/* Samples a 2D texture as a prefetch does, and writes the result. */
void wave_prefetch(struct wave *wave, const struct prefetch *prefetch,
                   const struct column coordinates[2]);

/* What an atomic instruction leaves in memory that held `old`. */
uint64_t atomic_result(const struct op *op, uint64_t old, uint64_t value,
                       uint64_t expected);
