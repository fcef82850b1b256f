/* A program as the simulator wants it: only what is used, with registers as operands. */
#pragma once

#include "airlift/abi.h"
#include "chip.h"
#include "sim.h"

#include "code.h"

#define MAX_THREADS 2048
#define MAX_VARYING_COMPONENTS 128

struct port {
   enum airlift_port_kind kind;
   unsigned index;
   const char *identity;
   struct operand components[4]; /* FILE_NONE where the mask has no bit */
   unsigned aliased_mask;
};

struct sim_program {
   struct code code;
   struct util_dynarray inputs, outputs; /* struct port */
   unsigned bindless; /* bits of enum airlift_set; levels count as storage */
};

/* A buffer, texture or sampler that the code uses. */
struct argument {
   const char *name;
   unsigned index, count, slot;
   bool optional;

   bool address;
   struct airlift_uniform uniform;

   unsigned sets;
   enum texture_dimension dimension;
   bool array, multisample, integer;
};

struct constexpr_sampler {
   unsigned slot;
   struct sampler state;
};

struct varying {
   enum airlift_port_kind kind;
   const char *identity;
   unsigned location, components;
   bool flat, optional;
};

struct prefetch {
   struct port result;
   unsigned texture_slot, sampler_slot, location;
};

struct sim_function {
   const struct airlift_program *program;
   const char *name;
   enum airlift_stage stage;
   struct chip chip;
   struct sim_program main, binning;

   struct bytes tables;
   struct argument tables_use;

   /* struct argument */
   struct util_dynarray buffers, threadgroup_buffers, textures, samplers;
   struct util_dynarray constexpr_samplers;
   unsigned indirect_sets;

   unsigned max_threads, threadgroup_bytes;
   bool round_robin;

   struct util_dynarray varyings, prefetches;
   struct util_dynarray fetched_targets; /* struct argument */
   enum airlift_port_kind prefetch_weights;
   bool sample_shading, needs_helpers, prefetch_ends_quad, dual_source, discards;
};

/* Sets the fault of each op that breaks a rule of the function's chip. */
void code_check_errata(const struct sim_function *function, struct code *code);

/* Returns false for a state that is not modelled. */
bool sampler_from_descriptor(const uint32_t words[4], struct sampler *sampler);

/* The lists are children of `context`. The code is not yet decoded. */
void function_load(struct job *job, void *context, const struct airlift_program *program,
                   struct sim_function *function);
