/* A function's description (docs/abi.md), checked and as plain structs. */
#pragma once

#include "airlift/abi.h"
#include "airlift/chip.h"
#include "airlift/sim.h"

#include "code.h"

#define MAX_THREADS 2048
#define MAX_VARYING_COMPONENTS 128

/* What an input or output of a program is. */
enum port_kind {
   PORT_LOCAL_ID,
   PORT_GROUP_ID,
   PORT_ATTRIBUTE,
   PORT_VERTEX_ID,
   PORT_INSTANCE_ID,
   PORT_POSITION,
   PORT_POINT_SIZE,
   PORT_LAYER,
   PORT_VIEWPORT,
   PORT_CLIP_DISTANCE,
   PORT_VARYING,
   PORT_FRONT_FACING,
   PORT_SAMPLE_ID,
   PORT_SAMPLE_MASK,
   PORT_PERSPECTIVE_CENTER, /* these six in the order of enum sim_sampling */
   PORT_PERSPECTIVE_CENTROID,
   PORT_PERSPECTIVE_SAMPLE,
   PORT_LINEAR_CENTER,
   PORT_LINEAR_CENTROID,
   PORT_LINEAR_SAMPLE,
   PORT_CENTER_W,
   PORT_COLOR,
   PORT_DEPTH,
   PORT_STENCIL,
   PORT_PRIMITIVE_ID,
   PORT_POINT_COORD,
};

struct port {
   enum port_kind kind;
   unsigned index;
   const char *identity;
   struct operand components[4]; /* FILE_NONE where the mask has no bit */
   unsigned aliased_mask;
};

struct program {
   struct code code;
   struct util_dynarray inputs, outputs; /* struct port */
   unsigned bindless; /* bits of enum airlift_set; levels count as storage */
};

struct uniform_view {
   bool present;
   unsigned set, slot, read_bytes;
};

/* A buffer, texture or sampler that the code uses. */
struct argument {
   const char *name;
   unsigned index, count, slot;
   bool optional;

   bool address;
   struct uniform_view uniform;

   unsigned sets;
   enum texture_dimension dimension;
   bool array, multisample, integer;
};

struct dynamic_constant {
   unsigned index, size, value_offset, defined_offset;
};

struct constexpr_sampler {
   unsigned slot;
   struct sampler state;
};

struct varying {
   enum port_kind kind;
   const char *identity;
   unsigned location, components;
   bool flat, optional;
};

struct prefetch {
   struct port result;
   unsigned texture_slot, sampler_slot, location;
};

struct function {
   const char *name;
   enum sim_stage stage;
   struct chip chip;
   struct program main, binning;

   unsigned root_size;
   struct uniform_view root;
   struct bytes tables;
   struct argument tables_use;

   /* struct argument */
   struct util_dynarray buffers, threadgroup_buffers, textures, samplers;
   struct util_dynarray constants, constexpr_samplers;
   unsigned indirect_sets;

   unsigned max_threads, threadgroup[3], threadgroup_bytes;
   bool round_robin, splittable;

   struct util_dynarray varyings, prefetches;
   struct util_dynarray fetched_targets; /* struct argument */
   enum port_kind prefetch_weights;
   bool sample_shading, needs_helpers, prefetch_ends_quad, dual_source, discards;
};

/* Sets the fault of each op that breaks a rule of the function's chip. */
void code_check_errata(const struct function *function, struct code *code);

/* Returns false for a state that is not modelled. */
bool sampler_from_descriptor(const uint32_t words[4], struct sampler *sampler);

/* The lists are children of `context`. The code is not yet decoded. */
void function_read(struct job *job, void *context, const json_t *description,
                   struct bytes bin, struct function *function);
