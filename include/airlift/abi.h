/* How a driver binds airlift's code. docs/abi.md is the full account.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef AIRLIFT_ABI_H
#define AIRLIFT_ABI_H

#include <stdint.h>

#define AIRLIFT_ABI_VERSION 1

/* How many indices Metal has of each. */
#define AIRLIFT_MAX_BUFFERS 31
#define AIRLIFT_MAX_TEXTURES 128
#define AIRLIFT_MAX_SAMPLERS 16
#define AIRLIFT_MAX_ATTRIBUTES 31
#define AIRLIFT_MAX_COLOR_TARGETS 8
#define AIRLIFT_MAX_CLIP_DISTANCES 8

#define AIRLIFT_MAX_CONSTEXPR_SAMPLERS 48

/* The code reaches a buffer through signed 32-bit offsets, unless it has large_buffers.
 */
#define AIRLIFT_MAX_BUFFER_BYTES (1u << 31)

/* One hardware dispatch has fewer threadgroups than this along each axis. */
#define AIRLIFT_GROUP_LIMIT (1u << 16)

#define AIRLIFT_SIMD_WIDTH 32

/* How many denormal halves may be flushed on the way to one component of a colour. */
#define AIRLIFT_COLOR_FLUSHES 16

#define AIRLIFT_DESCRIPTOR_BYTES 64

/* Bindless descriptor sets. The two stages of a draw share the hardware's set registers,
 * so a vertex function has its own uniform set, and its own slots in the others.
 */
enum airlift_set {
   AIRLIFT_SET_UNIFORM = 0,
   AIRLIFT_SET_TEXTURE = 1,
   AIRLIFT_SET_SAMPLER = 2,
   AIRLIFT_SET_STORAGE = 3,
   AIRLIFT_SET_LEVELS = 4,
   AIRLIFT_SET_VERTEX_UNIFORM = 5,
};

/* Slots of the two uniform sets. */
#define AIRLIFT_SLOT_ROOT 0
#define AIRLIFT_SLOT_BUFFER(index) (1 + (index))
#define AIRLIFT_SLOT_TABLES AIRLIFT_SLOT_BUFFER(AIRLIFT_MAX_BUFFERS)

/* A texture's or sampler's handle is its slot, as a uint64_t. */
#define AIRLIFT_SLOT_NULL 0

/* Slots of AIRLIFT_SET_TEXTURE and AIRLIFT_SET_STORAGE. */
#define AIRLIFT_SLOT_TEXTURE(index) (1 + (index))
#define AIRLIFT_SLOT_TARGET(index) (AIRLIFT_SLOT_TEXTURE(AIRLIFT_MAX_TEXTURES) + (index))
#define AIRLIFT_SLOT_VERTEX_TEXTURE(index) \
   (AIRLIFT_SLOT_TARGET(AIRLIFT_MAX_COLOR_TARGETS) + (index))
#define AIRLIFT_FIRST_FREE_TEXTURE_SLOT AIRLIFT_SLOT_VERTEX_TEXTURE(AIRLIFT_MAX_TEXTURES)

/* Slots of AIRLIFT_SET_LEVELS. */
#define AIRLIFT_LEVEL_SLOTS 16
#define AIRLIFT_SLOT_LEVEL(slot, level) ((slot) * AIRLIFT_LEVEL_SLOTS + (level))

/* Slots of AIRLIFT_SET_SAMPLER. A stage's constexpr samplers follow its arguments. */
#define AIRLIFT_STAGE_SAMPLERS (AIRLIFT_MAX_SAMPLERS + AIRLIFT_MAX_CONSTEXPR_SAMPLERS)
#define AIRLIFT_SLOT_SAMPLER(index) (1 + (index))
#define AIRLIFT_SLOT_VERTEX_SAMPLER(index) \
   (AIRLIFT_SLOT_SAMPLER(AIRLIFT_STAGE_SAMPLERS) + (index))
#define AIRLIFT_FIRST_FREE_SAMPLER_SLOT \
   AIRLIFT_SLOT_VERTEX_SAMPLER(AIRLIFT_STAGE_SAMPLERS)

/* The largest uniform buffer. */
#define AIRLIFT_MAX_UNIFORM_BYTES 65536

/* The root buffer, one for each stage. Function constants follow it, at the offsets
 * that the function's description gives.
 */
struct airlift_root {
   /* Kernels. The last three describe one hardware dispatch: a grid that is long, or
    * not a multiple of the threadgroup, takes several.
    */
   uint32_t threads_per_grid[3];
   uint32_t threadgroups_per_grid[3];
   uint32_t dispatch_threads_per_threadgroup[3];
   uint32_t threads_per_threadgroup[3];
   uint32_t first_threadgroup[3];
   uint32_t first_thread[3];
   uint32_t reserved[2];

   /* GPU addresses: the constant tables within the .bin, and each buffer argument. */
   uint64_t tables;
   uint64_t buffers[AIRLIFT_MAX_BUFFERS];

   /* Where each threadgroup argument starts in threadgroup memory, in bytes. */
   uint32_t threadgroup_offsets[AIRLIFT_MAX_BUFFERS + 1];

   /* Draws. */
   uint32_t base_vertex;
   uint32_t base_instance;
   uint32_t amplification_id;
   uint32_t amplification_count;
   uint32_t sample_count;
   uint32_t draw_reserved[7];
};

#endif
