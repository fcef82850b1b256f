/* A compiled function: its machine code, and all that a driver needs to bind and run it.
 *
 * The fields have the names of the keys in a function's .json, and docs/abi.md says what
 * each means. A program is read-only, so any number of threads may use it.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef AIRLIFT_PROGRAM_H
#define AIRLIFT_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

#include "abi.h"

#define AIRLIFT_LIST(type) \
   struct {                \
      type *items;         \
      uint32_t count;      \
   }

/* What a call that fails fills in, if it is given one. */
struct airlift_error {
   const char *code; /* stable, as docs/refusals.md lists them: "ray-tracing" */
   int status;       /* the command line's exit code: 4 and 5 are refusals */
   char message[1024];
};

/* What a program was compiled for. All zeros is the default. */
struct airlift_options {
   uint32_t threadgroup[3]; /* zeros for any size */
   bool unfused_fma;
   bool flush_half_denormals; /* can ruin quantised weights */
   bool large_buffers;
};

/* A function constant's value, in the bytes of its Metal type. */
struct airlift_value {
   const char *name; /* or NULL, to name it by its index */
   uint32_t index;
   const void *data;
   size_t size;
};

enum airlift_stage {
   AIRLIFT_VERTEX,
   AIRLIFT_FRAGMENT,
   AIRLIFT_KERNEL,
};

/* Machine code */

enum airlift_port_kind {
   AIRLIFT_PORT_LOCAL_ID,
   AIRLIFT_PORT_GROUP_ID,
   AIRLIFT_PORT_ATTRIBUTE,
   AIRLIFT_PORT_VERTEX_ID,
   AIRLIFT_PORT_INSTANCE_ID,
   AIRLIFT_PORT_POSITION,
   AIRLIFT_PORT_POINT_SIZE,
   AIRLIFT_PORT_LAYER,
   AIRLIFT_PORT_VIEWPORT,
   AIRLIFT_PORT_CLIP_DISTANCE,
   AIRLIFT_PORT_VARYING,
   AIRLIFT_PORT_FRONT_FACING,
   AIRLIFT_PORT_SAMPLE_ID,
   AIRLIFT_PORT_SAMPLE_MASK,
   AIRLIFT_PORT_PERSPECTIVE_CENTER,
   AIRLIFT_PORT_PERSPECTIVE_CENTROID,
   AIRLIFT_PORT_PERSPECTIVE_SAMPLE,
   AIRLIFT_PORT_LINEAR_CENTER,
   AIRLIFT_PORT_LINEAR_CENTROID,
   AIRLIFT_PORT_LINEAR_SAMPLE,
   AIRLIFT_PORT_CENTER_W,
   AIRLIFT_PORT_COLOR,
   AIRLIFT_PORT_DEPTH,
   AIRLIFT_PORT_STENCIL,
   AIRLIFT_PORT_PRIMITIVE_ID,
   AIRLIFT_PORT_POINT_COORD,
};

#define AIRLIFT_NO_REGISTER UINT32_MAX

struct airlift_registers {
   uint32_t first; /* "register" in the .json */
   bool half;
   uint32_t mask;
};

/* An input or output that is in registers. */
struct airlift_port {
   enum airlift_port_kind kind;
   const char *identity;  /* of a varying */
   uint32_t index;        /* of an attribute, a clip distance or a colour */
   uint32_t aliased_mask; /* of a colour */
   struct airlift_registers registers;
};

struct airlift_code {
   uint32_t offset_bytes, padded_bytes, code_bytes; /* within the binary */
   uint32_t full_registers_vec4, half_registers_vec4, constants_vec4;
   bool early_preamble, merged_registers;
   uint32_t branch_stack, wave_lanes, private_bytes;
   bool private_per_wave;

   struct {
      uint32_t offset_vec4;
      AIRLIFT_LIST(uint32_t) words;
   } immediates;
   struct {
      bool texture, sampler, storage, uniform;
   } bindless;
   AIRLIFT_LIST(struct airlift_port) inputs, outputs;
};

/* Bindings */

enum airlift_presence {
   AIRLIFT_PRESENT,
   AIRLIFT_ABSENT,
   AIRLIFT_OPTIONAL, /* a function constant decides at run time */
};

/* An argument or output, as the source has it. */
struct airlift_declaration {
   const char *name, *type;
   enum airlift_presence presence;
};

enum airlift_space {
   AIRLIFT_DEVICE,
   AIRLIFT_CONSTANT,
   AIRLIFT_THREADGROUP,
};

enum airlift_access {
   AIRLIFT_ACCESS_SAMPLE,
   AIRLIFT_ACCESS_READ,
   AIRLIFT_ACCESS_WRITE,
   AIRLIFT_ACCESS_READ_WRITE,
};

enum airlift_dimension {
   AIRLIFT_1D,
   AIRLIFT_2D,
   AIRLIFT_3D,
   AIRLIFT_CUBE,
   AIRLIFT_TEXEL_BUFFER,
};

enum airlift_scalar {
   AIRLIFT_BOOL,
   AIRLIFT_CHAR,
   AIRLIFT_UCHAR,
   AIRLIFT_SHORT,
   AIRLIFT_USHORT,
   AIRLIFT_INT,
   AIRLIFT_UINT,
   AIRLIFT_LONG,
   AIRLIFT_ULONG,
   AIRLIFT_HALF,
   AIRLIFT_FLOAT,
   AIRLIFT_BFLOAT,
};

struct airlift_texture_type {
   enum airlift_access access;
   enum airlift_dimension dimension;
   bool array, multisample, depth;
   enum airlift_scalar texel;
};

typedef AIRLIFT_LIST(struct airlift_member) airlift_members;

struct airlift_buffer_type {
   enum airlift_space space;
   enum airlift_access access;
   uint32_t size_bytes, element_bytes, align_bytes; /* 0 where unknown */
   bool argument_buffer;
   airlift_members members;
};

/* A member of a buffer's struct. */
struct airlift_member {
   const char *name, *type;
   uint32_t offset_bytes, element_bytes, array_length;
   airlift_members members;
   uint32_t first_id;

   /* In an argument buffer. */
   struct {
      const char *kind; /* "buffer", "texture" and so on; NULL for plain data */
      uint32_t id, count;
      struct airlift_buffer_type buffer;
      struct airlift_texture_type texture;
   } resource;
};

/* A uniform-buffer descriptor that the code reads. */
struct airlift_uniform {
   bool used;
   uint32_t set, slot, read_bytes;
};

struct airlift_buffer {
   struct airlift_declaration declaration;
   uint32_t index;
   bool used, address;
   struct airlift_uniform uniform;
   struct airlift_buffer_type type;
};

struct airlift_sampler {
   struct airlift_declaration declaration;
   uint32_t index, count, slot;
   bool used;
};

struct airlift_texture {
   struct airlift_declaration declaration;
   uint32_t index, count, slot;
   bool used;
   uint32_t sets; /* a bit for each enum airlift_set */
   struct airlift_texture_type type;
};

struct airlift_constexpr_sampler {
   uint32_t slot, words[4];
};

#define AIRLIFT_MAX_CONSTANT_BYTES 32

enum airlift_constant_state {
   AIRLIFT_CONSTANT_UNUSED,
   AIRLIFT_CONSTANT_SET,     /* `value` is part of the code */
   AIRLIFT_CONSTANT_DYNAMIC, /* the code reads it from the root buffer */
};

struct airlift_constant {
   const char *name, *type;
   uint32_t index, size_bytes;
   bool required;
   enum airlift_constant_state state;
   uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES];
   uint32_t value_offset_bytes, defined_offset_bytes;
};

/* Stages */

struct airlift_kernel {
   uint32_t max_threads, threadgroup[3], threadgroup_bytes;
   bool linear_dispatch, splittable, round_robin;
};

struct airlift_attribute {
   struct airlift_declaration declaration;
   uint32_t index;
   bool used;
};

enum airlift_interpolation {
   AIRLIFT_PERSPECTIVE,
   AIRLIFT_NO_PERSPECTIVE,
   AIRLIFT_FLAT,
};

/* A vertex function's have only a declaration and an identity. */
struct airlift_varying {
   enum airlift_port_kind kind; /* a built-in has no declaration */
   struct airlift_declaration declaration;
   const char *identity;
   enum airlift_interpolation interpolation;
   bool used;
   uint32_t location, components;
};

struct airlift_vertex {
   AIRLIFT_LIST(struct airlift_attribute) attributes;
   AIRLIFT_LIST(struct airlift_varying) varyings;
   bool invariant, writes_memory;
};

struct airlift_target {
   struct airlift_declaration declaration;
   uint32_t index, blend_source;
};

struct airlift_fetched_target {
   uint32_t index, slot;
};

struct airlift_prefetch {
   uint32_t texture_slot, sampler_slot, location;
   struct airlift_registers registers;
};

struct airlift_fragment {
   AIRLIFT_LIST(struct airlift_varying) varyings;
   uint32_t varying_components, padded_varying_components;
   AIRLIFT_LIST(struct airlift_target) targets;
   const char *depth_qualifier; /* "any", "greater" or "less"; NULL if it writes none */
   AIRLIFT_LIST(struct airlift_fetched_target) fetched_targets;
   AIRLIFT_LIST(struct airlift_prefetch) prefetches;
   enum airlift_port_kind prefetch_barycentric;
   uint32_t position_mask;
   bool prefetch_ends_quad, sample_shading, needs_helpers, needs_full_quads, discards;
   bool writes_memory, early_tests, post_depth_coverage, dual_source;
};

/* For people. The sizes that the .json repeats here are in struct airlift_code. */
struct airlift_stats {
   uint32_t instructions, nops, waves, spills, fills, movs, covs, preamble_instructions;
   uint32_t categories[8];
   uint32_t ss_syncs, sy_syncs, ss_stall_cycles, sy_stall_cycles, loops;
   uint32_t last_varying_instruction, last_helper_instruction;
};

struct airlift_program {
   const char *name;
   enum airlift_stage stage;
   struct {
      const char *name;
      uint64_t id;
   } chip;
   struct airlift_options options;

   /* The .bin, to be copied to GPU memory whole. */
   struct {
      const uint8_t *data;
      uint32_t size_bytes;
      uint8_t sha256[32];
   } binary;
   struct airlift_code code;         /* "program" in the .json */
   struct airlift_code binning_code; /* of a vertex function */

   struct {
      uint32_t size_bytes;
      struct airlift_uniform uniform;
   } root;
   struct {
      uint32_t offset_bytes, size_bytes; /* within the binary; 0 if there are none */
      bool address;
      struct airlift_uniform uniform;
   } tables;

   AIRLIFT_LIST(struct airlift_constant) function_constants;
   AIRLIFT_LIST(struct airlift_buffer) buffers, threadgroup_buffers;
   AIRLIFT_LIST(struct airlift_texture) textures;
   AIRLIFT_LIST(struct airlift_sampler) samplers;
   AIRLIFT_LIST(struct airlift_constexpr_sampler) constexpr_samplers;
   uint32_t indirect_sets; /* a bit for each enum airlift_set */

   union {
      struct airlift_kernel kernel;
      struct airlift_vertex vertex;
      struct airlift_fragment fragment;
   };

   uint32_t exact_sequences;
   struct airlift_stats stats;
};

#endif
