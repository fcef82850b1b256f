/* An AIR module and the interface of its entry points, as plain structs. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <string.h>

#include "airlift/program.h"
#include "job.h"
#include "names.h"

enum air_stage {
   AIR_VERTEX = AIRLIFT_VERTEX,
   AIR_FRAGMENT = AIRLIFT_FRAGMENT,
   AIR_KERNEL = AIRLIFT_KERNEL,
   AIR_MESH,
   AIR_OBJECT,
   AIR_INTERSECTION,
   AIR_VISIBLE,
   AIR_STAGE_COUNT,
};

enum air_space {
   AIR_SPACE_THREAD = 0,
   AIR_SPACE_DEVICE = 1,
   AIR_SPACE_CONSTANT = 2,
   AIR_SPACE_THREADGROUP = 3,
};

/* What an argument or output is. Each is named as AIR names it, less "air.". */
enum air_kind {
   /* Resources. An argument buffer is an AIR_BUFFER whose members have resources. */
   AIR_BUFFER,
   AIR_TEXTURE,
   AIR_SAMPLER,
   AIR_INDIRECT_CONSTANT,

   /* Kernels, and the SIMD-group ones for every stage that has them. */
   AIR_THREAD_POSITION_IN_GRID,
   AIR_THREAD_POSITION_IN_THREADGROUP,
   AIR_THREADGROUP_POSITION_IN_GRID,
   AIR_THREAD_INDEX_IN_THREADGROUP,
   AIR_THREADS_PER_GRID,
   AIR_THREADS_PER_THREADGROUP,
   AIR_DISPATCH_THREADS_PER_THREADGROUP,
   AIR_THREADGROUPS_PER_GRID,
   AIR_THREAD_INDEX_IN_SIMDGROUP,
   AIR_SIMDGROUP_INDEX_IN_THREADGROUP,
   AIR_THREADS_PER_SIMDGROUP,
   AIR_THREAD_EXECUTION_WIDTH,
   AIR_SIMDGROUPS_PER_THREADGROUP,
   AIR_DISPATCH_SIMDGROUPS_PER_THREADGROUP,
   AIR_THREAD_INDEX_IN_QUADGROUP,
   AIR_QUADGROUP_INDEX_IN_THREADGROUP,
   AIR_QUADGROUPS_PER_THREADGROUP,
   AIR_DISPATCH_QUADGROUPS_PER_THREADGROUP,

   /* Vertex and fragment functions. */
   AIR_VERTEX_INPUT,
   AIR_VERTEX_ID,
   AIR_INSTANCE_ID,
   AIR_BASE_VERTEX,
   AIR_BASE_INSTANCE,
   AIR_AMPLIFICATION_ID,
   AIR_AMPLIFICATION_COUNT,
   AIR_POSITION,
   AIR_POINT_SIZE,
   AIR_CLIP_DISTANCE,
   AIR_RENDER_TARGET_ARRAY_INDEX,
   AIR_VIEWPORT_ARRAY_INDEX,
   AIR_VERTEX_OUTPUT,
   AIR_FRAGMENT_INPUT,
   AIR_FRONT_FACING,
   AIR_POINT_COORD,
   AIR_SAMPLE_ID,
   AIR_SAMPLE_MASK_IN,
   AIR_PRIMITIVE_ID,
   AIR_RENDER_TARGET,
   AIR_DEPTH,
   AIR_STENCIL,
   AIR_SAMPLE_MASK,

   /* Listed, but refused by air_check_entry(). */
   AIR_UNSUPPORTED,
};

static inline bool
air_scalar_is_float(enum airlift_scalar scalar)
{
   return scalar >= AIRLIFT_HALF;
}

static inline bool
air_scalar_is_signed(enum airlift_scalar scalar)
{
   return scalar == AIRLIFT_CHAR || scalar == AIRLIFT_SHORT || scalar == AIRLIFT_INT ||
          scalar == AIRLIFT_LONG;
}

/* A Metal scalar, vector or matrix type, read from its name. */
struct air_numeric {
   enum airlift_scalar scalar;
   unsigned scalar_bytes;
   unsigned lanes;   /* 0 if the name is not that of a numeric type */
   unsigned columns; /* 1, unless it is a matrix */
   bool packed, atomic;
};

struct air_shape {
   enum airlift_dimension dimension;
   bool array, multisample, depth;
};

enum air_sampling {
   AIR_CENTER,
   AIR_CENTROID,
   AIR_SAMPLE,
};

struct air_member {
   const char *name, *type_name;
   unsigned offset, element_size; /* bytes */
   unsigned array_length;         /* 0 if it is no array */
   struct air_member *members;    /* of a nested struct */
   unsigned member_count;
   struct air_variable *resource; /* in an argument buffer */
   unsigned first_id;             /* what a nested struct adds to its resources' ids */
};

/* An argument, an output, or a resource in an argument buffer. */
struct air_variable {
   enum air_kind kind;
   const char *kind_name;        /* as the metadata has it, less "air." */
   const char *name, *type_name; /* "" if absent */
   unsigned position;            /* parameter index, or member of the returned struct */
   LLVMTypeRef type;
   struct air_numeric numeric; /* of type_name; for a texture, of its texel */
   bool unused;

   /* Globals that the static initialisers compute from function constants, or nullptr:
    * whether the variable is present (i8), and its index and count.
    */
   LLVMValueRef predicate, index_global, count_global;

   /* The binding, attribute or colour target, and how many textures, samplers or clip
    * distances there are. The count is 1 for what is no array.
    */
   unsigned index, count;
   enum airlift_access access;

   /* Buffers. */
   enum air_space space;
   unsigned buffer_size; /* bytes, for a reference; 0 for a pointer */
   unsigned element_size, element_align;
   bool is_argument_buffer;
   struct air_member *members;
   unsigned member_count;

   struct air_shape shape; /* textures */

   const char *identity; /* varyings */
   enum airlift_interpolation interpolation;
   enum air_sampling sampling;
   bool is_interpolant; /* a handle for air.interpolate_*, in place of the value */
   bool invariant, post_depth_coverage;
   unsigned blend_source;       /* 1 for the second source of dual-source blending */
   const char *depth_qualifier; /* "any", "greater" or "less" */
};

struct air_entry {
   const char *name;
   enum air_stage stage;
   LLVMValueRef function;
   struct air_variable *arguments, *outputs; /* arguments[i] is parameter i */
   unsigned argument_count, output_count;
   unsigned max_threadgroup_size; /* 0 if it declares none */
   bool early_fragment_tests;

   /* The first thing in its metadata that air_check_entry() will refuse, if not nullptr.
    */
   const char *objection;
   enum failure objection_failure;
};

struct air_constant {
   const char *name, *type_name;
   unsigned index;
   bool required;
   struct air_numeric numeric;
   LLVMValueRef global; /* the MTL_FC_INIT global, which the initialisers read */
};

struct air_module {
   LLVMContextRef context;
   LLVMModuleRef llvm;
   LLVMTargetDataRef layout;
   unsigned version_major, version_minor;
   struct air_entry *entries;
   unsigned entry_count;
   struct air_constant *constants; /* by ascending index */
   unsigned constant_count;
   LLVMValueRef *initialisers; /* llvm.global_ctors, in the order that they run */
   unsigned initialiser_count;
};

/* Parses and verifies bitcode (wrapped or not) or text, refuses other triples, versions
 * and compile options, and reads the interface. The module dies with the job.
 */
struct air_module *air_load(struct job *job, struct bytes contents);

/* For each entry, the bitcode of a module that has only that one; or no bytes, if reading
 * the whole module for it costs less.
 */
const struct bytes *air_cut_entries(struct job *job, const struct air_module *module);

/* Fails if the module has no such entry. */
struct air_entry *air_find_entry(struct job *job, struct air_module *module,
                                 const char *name);

/* Refuses a stage, argument or output that we do not compile, and contradictions.
 * It is apart from air_load() so that `list` can show what `compile` refuses.
 */
void air_check_entry(struct job *job, const struct air_module *module,
                     const struct air_entry *entry);

/* Refuses an index or count out of Metal's range. air_check_entry() has done so for
 * all but those that function constants compute.
 */
void air_check_location(struct job *job, const struct air_variable *variable,
                        unsigned index, unsigned count);

const char *air_stage_name(enum air_stage stage);

/* Steps over a shape, as a type or an intrinsic names it: "texture2d_array" or
 * "texture_2d_array". Returns false if Metal has no such shape.
 */
bool air_skip_shape(const char **text, struct air_shape *shape);

/* "half3", "packed_float3", "float4x4", "metal::_atomic<uint>" and the like. */
struct air_numeric air_parse_numeric(const char *type_name);

/* One `--constant KEY=VALUE`, where KEY is a name or an index. */
struct air_setting {
   const char *key, *value;
};

bool air_setting_names(const struct air_setting *setting,
                       const struct air_constant *constant);

/* Reads `true`, decimal, hex or comma-separated lanes as `type`, into little-endian
 * lanes with the rest zeroed. Returns false on a misfit.
 */
bool air_parse_value(struct air_numeric type, const char *text,
                     uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES]);

/* The last of the values that names the constant, with the rest zeroed. Returns false if
 * none does, and fails with FAIL_USAGE on a misfit.
 */
bool air_constant_value(struct job *job, const struct air_constant *constant,
                        const struct airlift_value *values, size_t count,
                        uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES]);

static inline unsigned
air_numeric_bytes(struct air_numeric type)
{
   return type.lanes * type.scalar_bytes;
}

/* Steps over `prefix` if the text starts with it. */
static inline bool
air_skip(const char **text, const char *prefix)
{
   size_t length = strlen(prefix);
   if (strncmp(*text, prefix, length) != 0)
      return false;

   *text += length;
   return true;
}

static inline const char *
air_name(LLVMValueRef value)
{
   size_t length;
   return LLVMGetValueName2(value, &length);
}

#define air_foreach_function(f, module) \
   for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
#define air_foreach_global(g, module) \
   for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g))
#define air_foreach_block(b, function)                             \
   for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; \
        b = LLVMGetNextBasicBlock(b))
#define air_foreach_instruction(i, block) \
   for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
#define air_foreach_use(u, value) \
   for (LLVMUseRef u = LLVMGetFirstUse(value); u; u = LLVMGetNextUse(u))
