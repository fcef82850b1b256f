/* The simulator: runs a program, bound as docs/abi.md says.
 *
 * Load a program once. Then, for each run: sim_reset(), bind, and execute. A fault in
 * the code is fail(FAIL_SIMULATOR), a binding that is missing or does not fit is
 * FAIL_USAGE, and a bad description is FAIL_CORRUPT. After any failure but that of
 * sim_load(), sim_reset() makes the simulator good again.
 */
#pragma once

#include "airlift/runtime.h"
#include "names.h"
#include "texture.h"

struct sim;

/* Decodes the code. The result is a ralloc child of the job, through which all later
 * calls fail. The program must outlive it. The binary's hash is not checked.
 */
struct sim *sim_load(struct job *job, const struct airlift_program *program);

enum airlift_stage sim_stage(const struct sim *sim);

/* Fails with FAIL_VALIDATOR unless, on every path, each register is written before it is
 * read and each result is waited for.
 */
void sim_check_binary(struct job *job, const struct airlift_program *program);

struct sim_options {
   uint64_t step_limit; /* wave instructions since sim_reset(); 0 for no limit */
   uint64_t error_seed; /* of the approximate instructions; 0 rounds them correctly */
   bool vulkan_errors;  /* as large as Vulkan allows, which is all that is proven */

   /* A dispatch skips the threadgroups before this one along any axis, so that large ids
    * can be had cheaply.
    */
   unsigned first_group[3];
};

/* Forgets all memory and bindings. Coverage is kept. */
void sim_reset(struct sim *sim, struct sim_options options);

/* Binding. Memory and textures stay the caller's, and are changed in place; the structs
 * are copied. Adding gives the 64 bits that stand for a resource, in an argument buffer
 * or in the sim_bind_*() call.
 */

/* The n-th buffer after a reset, from 0, is at SIM_BUFFER_ADDRESS(n). Each straddles a
 * multiple of 4 GiB after 256 bytes, so that a lost carry shows.
 */
#define SIM_BUFFER_ADDRESS(n) ((((uint64_t)(n) + 1) << 34) + 0xffffff00u)

/* Likewise the n-th texture and sampler. SIM_NULL_HANDLE binds a null descriptor. */
#define SIM_TEXTURE_HANDLE(n) (AIRLIFT_FIRST_FREE_TEXTURE_SLOT + (uint64_t)(n))
#define SIM_SAMPLER_HANDLE(n) (AIRLIFT_FIRST_FREE_SAMPLER_SLOT + (uint64_t)(n))
#define SIM_NULL_HANDLE UINT64_MAX

uint64_t sim_add_buffer(struct sim *sim, void *data, size_t size);

/* Adds a piece to the last buffer, above its others. An access must lie within a piece.
 */
void sim_add_buffer_part(struct sim *sim, uint64_t address, void *data, size_t size);

uint64_t sim_add_texture(struct sim *sim, const struct texture *texture);
uint64_t sim_add_sampler(struct sim *sim, const struct sampler *sampler);

/* Binding what the function does not use does no harm. `address` may point into a
 * buffer.
 */
void sim_bind_buffer(struct sim *sim, unsigned index, uint64_t address);
void sim_bind_texture(struct sim *sim, unsigned index, uint64_t handle);
void sim_bind_sampler(struct sim *sim, unsigned index, uint64_t handle);
void sim_bind_threadgroup_memory(struct sim *sim, unsigned index, unsigned bytes);

/* Little-endian lanes. A constant that is not set is zero, and not defined. */
void sim_set_constant(struct sim *sim, unsigned index, const void *value, size_t size);

/* Kernels */

void sim_dispatch_groups(struct sim *sim, const unsigned groups[3],
                         const unsigned threadgroup[3]);
void sim_dispatch_threads(struct sim *sim, const unsigned threads[3],
                          const unsigned threadgroup[3]);

/* Vertex and fragment functions, without the fixed-function stages around them.
 *
 * Every value here is 32 bits wide: a half is the float that it converts to, and a
 * narrower integer is extended.
 */

#define SIM_MAX_ATTRIBUTES 32
#define SIM_MAX_CLIP_DISTANCES 8
#define SIM_MAX_TARGETS 8
#define SIM_MAX_SAMPLES 4

struct sim_draw {
   uint32_t base_vertex, base_instance;
   uint32_t amplification_id, amplification_count;

   /* What varyings[i] stands for below. The program's own may be any subset. */
   const char *const *identities;
   unsigned identity_count;

   unsigned samples; /* 1, 2 or 4 */
};

struct sim_vertex {
   uint32_t vertex_id, instance_id;            /* with their bases, as in Metal */
   union texel attributes[SIM_MAX_ATTRIBUTES]; /* as vertex fetch has converted them */

   /* Results. What the code does not write is zero. */
   float position[4], point_size, clip_distances[SIM_MAX_CLIP_DISTANCES];
   uint32_t layer, viewport;
   union texel *varyings; /* the caller's, one for each identity; binning has none */
};

void sim_run_vertices(struct sim *sim, const struct sim_draw *draw, bool binning,
                      struct sim_vertex *vertices, unsigned count);

/* The weights of a triangle's second and third corners. */
struct sim_weights {
   float i, j;
};

/* What a fragment function gets for a varying. A flat one is corner 0's, and a half is
 * this, rounded.
 */
static inline float
sim_interpolate(float corner0, float corner1, float corner2, struct sim_weights at)
{
   return (float)(corner0 + (((double)corner1 - corner0) * at.i +
                             ((double)corner2 - corner0) * at.j));
}

/* The standard sample positions, from a pixel's top left corner. Axis 0 is x. */
static inline float
sim_sample_position(unsigned samples, unsigned sample, unsigned axis)
{
   static const uint8_t eighths[][2] = {{4, 4}, {6, 6}, {2, 2}, {3, 1},
                                        {7, 3}, {1, 5}, {5, 7}};
   return (float)eighths[samples - 1 + sample][axis] / 8;
}

enum sim_sampling {
   SIM_CENTER,
   SIM_CENTROID,
   SIM_SAMPLE,
   SIM_SAMPLING_COUNT,
};

struct sim_fragment {
   float position[4]; /* window x, y and z, and 1/w */
   struct sim_weights perspective[SIM_SAMPLING_COUNT], linear[SIM_SAMPLING_COUNT];
   uint32_t coverage; /* of samples; 0 makes it a helper, which has no results */

   /* Before, the targets' contents, for framebuffer fetch. After, the results. */
   union texel colors[SIM_MAX_TARGETS];

   /* Results, where the function has them. */
   bool discarded;
   union texel second_source;
   float depth;
   uint32_t stencil, sample_mask;
};

/* Lanes are top left, top right, bottom left, bottom right. */
struct sim_quad {
   const union texel *corners[3]; /* each has a value for each identity */
   float point_coord[3][2];       /* at the corners; interpolated without perspective */
   bool front_facing;
   uint32_t primitive_id, layer, viewport, sample_id;
   struct sim_fragment lanes[4];
};

void sim_run_quads(struct sim *sim, const struct sim_draw *draw, struct sim_quad *quads,
                   unsigned count);

/* Whether the description asks for one run of the function for each sample. */
bool sim_shades_samples(const struct sim *sim);

/* Sets the draw's identities to the vertex function's. Fails with FAIL_SIMULATOR if the
 * two overflow the constant file that they share, and with FAIL_USAGE if the fragment
 * function reads a varying that the other lacks.
 */
void sim_link(struct sim *vertex, struct sim *fragment, struct sim_draw *draw);

/* What has run since sim_load() */

struct sim_statistics {
   unsigned instructions, executed; /* distinct ones, of main and binning code */
   uint64_t lane_steps;             /* instructions, times the lanes that ran them */
};

struct sim_statistics sim_statistics(const struct sim *sim);

/* Whether any lane has run the instruction at byte 8 * index of the .bin. */
bool sim_executed(const struct sim *sim, unsigned index);
