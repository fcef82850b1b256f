/* Every kind of argument and output: where it may stand, or why it is refused. */
#include <string.h>

#include "airlift/abi.h"

#include "private.h"

enum {
   V = 1 << AIR_VERTEX,
   F = 1 << AIR_FRAGMENT,
   K = 1 << AIR_KERNEL,
};

#define REFUSED(name, why, feature) {name, AIR_UNSUPPORTED, 0, 0, 0, FAIL_##why, feature}

/* clang-format off */
static const struct kind kinds[] = {
   /* Name, kind, the stages that take it, the stages that return it, form. */
   {"buffer",                              AIR_BUFFER,                              V | F | K, 0, FORM_HANDLE},
   {"indirect_buffer",                     AIR_BUFFER,                              V | F | K, 0, FORM_HANDLE},
   {"texture",                             AIR_TEXTURE,                             V | F | K, 0, FORM_HANDLE},
   {"sampler",                             AIR_SAMPLER,                             V | F | K, 0, FORM_HANDLE},
   {"indirect_constant",                   AIR_INDIRECT_CONSTANT,                   0,         0, FORM_VECTOR},

   {"thread_position_in_grid",             AIR_THREAD_POSITION_IN_GRID,             K,         0, FORM_GRID},
   {"thread_position_in_threadgroup",      AIR_THREAD_POSITION_IN_THREADGROUP,      K,         0, FORM_GRID},
   {"threadgroup_position_in_grid",        AIR_THREADGROUP_POSITION_IN_GRID,        K,         0, FORM_GRID},
   {"thread_index_in_threadgroup",         AIR_THREAD_INDEX_IN_THREADGROUP,         K,         0, FORM_INTEGER},
   {"threads_per_grid",                    AIR_THREADS_PER_GRID,                    K,         0, FORM_GRID},
   {"threads_per_threadgroup",             AIR_THREADS_PER_THREADGROUP,             K,         0, FORM_GRID},
   {"dispatch_threads_per_threadgroup",    AIR_DISPATCH_THREADS_PER_THREADGROUP,    K,         0, FORM_GRID},
   {"threadgroups_per_grid",               AIR_THREADGROUPS_PER_GRID,               K,         0, FORM_GRID},
   {"thread_index_in_simdgroup",           AIR_THREAD_INDEX_IN_SIMDGROUP,           F | K,     0, FORM_INTEGER},
   {"simdgroup_index_in_threadgroup",      AIR_SIMDGROUP_INDEX_IN_THREADGROUP,      K,         0, FORM_INTEGER},
   {"threads_per_simdgroup",               AIR_THREADS_PER_SIMDGROUP,               F | K,     0, FORM_INTEGER},
   {"thread_execution_width",              AIR_THREAD_EXECUTION_WIDTH,              K,         0, FORM_INTEGER},
   {"simdgroups_per_threadgroup",          AIR_SIMDGROUPS_PER_THREADGROUP,          K,         0, FORM_INTEGER},
   {"dispatch_simdgroups_per_threadgroup", AIR_DISPATCH_SIMDGROUPS_PER_THREADGROUP, K,         0, FORM_INTEGER},
   {"thread_index_in_quadgroup",           AIR_THREAD_INDEX_IN_QUADGROUP,           F | K,     0, FORM_INTEGER},
   {"quadgroup_index_in_threadgroup",      AIR_QUADGROUP_INDEX_IN_THREADGROUP,      K,         0, FORM_INTEGER},
   {"quadgroups_per_threadgroup",          AIR_QUADGROUPS_PER_THREADGROUP,          K,         0, FORM_INTEGER},
   {"dispatch_quadgroups_per_threadgroup", AIR_DISPATCH_QUADGROUPS_PER_THREADGROUP, K,         0, FORM_INTEGER},

   {"vertex_input",                        AIR_VERTEX_INPUT,                        V,         0, FORM_VECTOR},
   {"vertex_id",                           AIR_VERTEX_ID,                           V,         0, FORM_INTEGER},
   {"instance_id",                         AIR_INSTANCE_ID,                         V,         0, FORM_INTEGER},
   {"base_vertex",                         AIR_BASE_VERTEX,                         V,         0, FORM_INTEGER},
   {"base_instance",                       AIR_BASE_INSTANCE,                       V,         0, FORM_INTEGER},
   {"amplification_id",                    AIR_AMPLIFICATION_ID,                    V | F,     0, FORM_INTEGER},
   {"amplification_count",                 AIR_AMPLIFICATION_COUNT,                 V | F,     0, FORM_INTEGER},
   {"position",                            AIR_POSITION,                            F,         V, FORM_FLOAT4},
   {"point_size",                          AIR_POINT_SIZE,                          0,         V, FORM_FLOAT},
   {"clip_distance",                       AIR_CLIP_DISTANCE,                       0,         V, FORM_DISTANCES},
   {"render_target_array_index",           AIR_RENDER_TARGET_ARRAY_INDEX,           F,         V, FORM_INTEGER},
   {"viewport_array_index",                AIR_VIEWPORT_ARRAY_INDEX,                F,         V, FORM_INTEGER},
   {"vertex_output",                       AIR_VERTEX_OUTPUT,                       0,         V, FORM_VECTOR},
   {"fragment_input",                      AIR_FRAGMENT_INPUT,                      F,         0, FORM_VECTOR},
   {"front_facing",                        AIR_FRONT_FACING,                        F,         0, FORM_SCALAR},
   {"point_coord",                         AIR_POINT_COORD,                         F,         0, FORM_FLOAT2},
   {"sample_id",                           AIR_SAMPLE_ID,                           F,         0, FORM_INTEGER},
   {"sample_mask_in",                      AIR_SAMPLE_MASK_IN,                      F,         0, FORM_INTEGER},
   {"primitive_id",                        AIR_PRIMITIVE_ID,                        F,         0, FORM_INTEGER},
   {"render_target",                       AIR_RENDER_TARGET,                       F,         F, FORM_VECTOR},
   {"depth",                               AIR_DEPTH,                               0,         F, FORM_FLOAT},
   {"stencil",                             AIR_STENCIL,                             0,         F, FORM_INTEGER},
   {"sample_mask",                         AIR_SAMPLE_MASK,                         0,         F, FORM_INTEGER},

   REFUSED("mesh",                             MESH,             "mesh functions are"),
   REFUSED("mesh_grid_properties",             MESH,             "object functions are"),
   REFUSED("payload",                          MESH,             "object payloads are"),
   REFUSED("patch_id",                         TESSELLATION,     "tessellation is"),
   REFUSED("position_in_patch",                TESSELLATION,     "tessellation is"),
   REFUSED("patch_input",                      TESSELLATION,     "tessellation is"),
   REFUSED("patch_control_point_input",        TESSELLATION,     "tessellation is"),
   REFUSED("imageblock",                       IMAGEBLOCK,       "imageblocks are"),
   REFUSED("imageblock_data",                  IMAGEBLOCK,       "imageblocks are"),
   REFUSED("instance_acceleration_structure",  RAY_TRACING,      "ray tracing is"),
   REFUSED("primitive_acceleration_structure", RAY_TRACING,      "ray tracing is"),
   REFUSED("intersection_function_table",      RAY_TRACING,      "ray tracing is"),
   REFUSED("visible_function_table",           FUNCTION_POINTER, "function tables are"),
   REFUSED("barycentric_coord",                ARGUMENT,         "barycentric coordinates are"),
   REFUSED("stage_in",                         ARGUMENT,         "a kernel's stage input is"),
};
/* clang-format on */

const struct kind *
kind_named(const char *name)
{
   static const struct kind unknown = REFUSED("", ARGUMENT, "this kind of argument is");

   for (unsigned i = 0; i < ARRAY_SIZE(kinds); i++) {
      if (!strcmp(kinds[i].name, name))
         return &kinds[i];
   }
   return &unknown;
}

unsigned
index_limit(const struct air_variable *variable)
{
   static const unsigned limits[AIR_UNSUPPORTED + 1] = {
      [AIR_BUFFER] = AIRLIFT_MAX_BUFFERS,
      [AIR_TEXTURE] = AIRLIFT_MAX_TEXTURES,
      [AIR_SAMPLER] = AIRLIFT_MAX_SAMPLERS,
      [AIR_VERTEX_INPUT] = AIRLIFT_MAX_ATTRIBUTES,
      [AIR_RENDER_TARGET] = AIRLIFT_MAX_COLOR_TARGETS,
   };
   return limits[variable->kind];
}
