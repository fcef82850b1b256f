/* What the files of the front end share with each other. */
#pragma once

#include "util/hash_table.h"
#include "util/u_dynarray.h"

#include "frontend.h"

/* A memory object that the compiler knows, which device and constant pointers may be
 * 32-bit offsets from. See pointers.c.
 */
struct origin {
   enum memory {
      MEMORY_GLOBAL,
      MEMORY_UNIFORM,
      MEMORY_SHARED,
      MEMORY_PRIVATE,
   } memory;

   unsigned address_offset; /* of its address in the root buffer; 0 if it has none */
   unsigned slot;           /* MEMORY_UNIFORM */
   unsigned start, size;    /* bytes within the uniform buffer */
   bool read_only;
   struct buffer_use *use;

   /* The same object reached by address, for offsets that may leave `size`. */
   const struct origin *unbounded;
};

struct pointer {
   const struct origin *origin;
   nir_def *offset;  /* 32 bits */
   nir_def *address; /* 64 bits, for global memory that no origin names */
};

/* Thread and threadgroup memory have a byte at 0, so their null is elsewhere. */
#define LOCAL_NULL 0x80000000u

/* The values that initialisers compute for an argument or output. */
enum computed {
   COMPUTED_PREDICATE,
   COMPUTED_INDEX,
   COMPUTED_COUNT,
   COMPUTED_KINDS,
};

struct translation {
   LLVMValueRef function;
   LLVMBuilderRef builder;

   /* By LLVM value. A pointer with an origin has its offset in `values`. */
   struct hash_table *values, *origins, *callees;

   /* COMPUTED_KINDS for each argument, then for each output; nullptr where there is none.
    */
   LLVMValueRef *computed;

   /* For fe_enter_top(). */
   nir_cursor top;
   unsigned top_depth;

   struct set *early_exits; /* the blocks that early_exits.c made */

   /* The active threads of the SIMD group in one block. */
   nir_def *active;

   nir_def *thread_index;
   struct util_dynarray tables;
   struct hash_table *matrix_operands;
};

#define fe_array(fe, type, count) linear_zalloc_array((fe)->arena, type, count)

static inline void *
lookup(struct hash_table *table, const void *key)
{
   struct hash_entry *entry = _mesa_hash_table_search(table, key);
   return entry ? entry->data : nullptr;
}

static inline bool
is_pointer(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static inline enum air_space
space_of(LLVMValueRef pointer)
{
   return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

static inline bool
is_local_space(enum air_space space)
{
   return space == AIR_SPACE_THREAD || space == AIR_SPACE_THREADGROUP;
}

/* The opcode of an instruction or a constant expression; 0 for any other value. */
static inline LLVMOpcode
opcode_of(LLVMValueRef value)
{
   return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                     : LLVMGetInstructionOpcode(value);
}

static inline unsigned
fe_wave_lanes(const struct frontend *fe)
{
   return fe->options->chip.generation->wave_lanes;
}

/* llvm/prepare.c */
#define LLVM_SIMPLIFY "sroa,early-cse,simplifycfg"
void fe_prepare(struct frontend *fe);
void fe_run_llvm_passes(struct frontend *fe, LLVMValueRef function, const char *passes);
void fe_position_at_top(LLVMBuilderRef builder, LLVMValueRef function);

/* llvm/shield.c. Divisions come out again once their divisors are known to be harmless.
 */
void fe_shield(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef function);
bool fe_unshield(struct frontend *fe, LLVMBuilderRef builder);
extern const struct intrinsic fe_shield_intrinsics[];

/* llvm/early_exits.c: returns whether the graph has changed. */
struct cfg;
bool fe_copy_early_exits(struct frontend *fe, const struct cfg *cfg);

/* llvm/survey.c */
struct survey {
   bool has_calls, has_allocas, has_loops;
   struct util_dynarray functions;    /* LLVMValueRef: all that the entry reaches */
   struct util_dynarray shared_calls; /* struct call_pair, the innermost callers first */
};

struct call_pair {
   LLVMValueRef caller, callee;
};

struct survey fe_survey(struct frontend *fe);
unsigned fe_attribute(const char *name);
LLVMValueRef fe_defined_callee(LLVMValueRef instruction);

/* llvm/unroll.c */
void fe_unroll(struct frontend *fe);

/* llvm/share_calls.c */
void fe_share_calls(struct frontend *fe, LLVMBuilderRef builder, LLVMValueRef caller,
                    LLVMValueRef callee);

/* llvm/resource_arrays.c */
void fe_build_resource_arrays(struct frontend *fe, LLVMBuilderRef builder);
extern const struct intrinsic fe_resource_array_intrinsics[];

/* function_constants.c */
#define COMPUTED_MARKER "airlift.computed"
void fe_set_constants(struct frontend *fe);
bool fe_call_initialisers(struct frontend *fe, LLVMBuilderRef builder);
void fe_localise_globals(struct frontend *fe, LLVMBuilderRef builder);
void fe_resolve_bindings(struct frontend *fe);
struct constant_use *fe_constant_use(struct frontend *fe, LLVMValueRef global);
extern const struct intrinsic fe_function_constant_intrinsics[];

/* control_flow.c: the whole body. Returns the function's result, or nullptr for void. */
const struct value *fe_emit_body(struct frontend *fe, struct cfg *cfg);

/* instructions.c: any but a phi or a terminator, or a constant expression. */
const struct value *fe_operation(struct frontend *fe, LLVMValueRef operation);

/* values.c */
#define MATRIX_ELEMENTS 64
#define MATRIX_LANES 2

/* A scalar within a type, and its place in memory. */
struct leaf {
   LLVMTypeRef type;
   unsigned bit_offset;
};

struct leaf *fe_leaves(struct frontend *fe, LLVMTypeRef type);
unsigned fe_lane_bits(struct frontend *fe, LLVMTypeRef scalar);
uint64_t fe_constant_bits(struct frontend *fe, LLVMValueRef constant);
const struct value *fe_raw_value(struct frontend *fe, LLVMValueRef value);
void fe_enter_top(struct frontend *fe);
void fe_leave_top(struct frontend *fe);
void fe_define(struct frontend *fe, LLVMValueRef value, const struct value *lanes);

/* bits.c: a little-endian string of bits, for casts and memory accesses. */
struct bit_string {
   struct bit_piece {
      nir_def *def;
      unsigned start, bits;
   } *pieces;
   unsigned count;
};

struct bit_string fe_bit_string(struct frontend *fe, unsigned lanes);
void fe_put_bits(nir_builder *b, struct bit_string *string, nir_def *lane, unsigned start,
                 unsigned bits);
nir_def *fe_take_bits(nir_builder *b, const struct bit_string *string, unsigned start,
                      unsigned bits);

/* pointers.c */
void fe_find_origins(struct frontend *fe, const struct cfg *cfg);
const struct origin *fe_origin(struct frontend *fe, LLVMValueRef value);
struct pointer fe_pointer(struct frontend *fe, LLVMValueRef value);
struct pointer fe_advance(struct frontend *fe, struct pointer pointer, nir_def *bytes);
struct pointer fe_advance_2d(struct frontend *fe, struct pointer pointer,
                             nir_def *const position[2], nir_def *const strides[2],
                             unsigned element_size);
nir_def *fe_address(struct frontend *fe, struct pointer pointer);
nir_def *fe_base_address(struct frontend *fe, const struct origin *origin);
nir_def *fe_element_pointer(struct frontend *fe, LLVMValueRef gep);
nir_def *fe_pointer_to_integer(struct frontend *fe, nir_def *lane, LLVMTypeRef type);
nir_def *fe_integer_to_pointer(struct frontend *fe, nir_def *integer, LLVMTypeRef type);

/* `value`, in the form that `user` (a phi, select or cast) has. */
const struct value *fe_value_for(struct frontend *fe, LLVMValueRef value,
                                 LLVMValueRef user);

/* objects.c: where buffers, globals and allocas are. */
const struct origin *fe_object_origin(struct frontend *fe, LLVMValueRef object);
nir_def *fe_object_pointer(struct frontend *fe, LLVMValueRef object);

/* memory.c */
struct value *fe_load_at(struct frontend *fe, struct pointer pointer, LLVMTypeRef type,
                         unsigned align, enum gl_access_qualifier qualifiers);
void fe_store_at(struct frontend *fe, struct pointer pointer, LLVMTypeRef type,
                 unsigned align, enum gl_access_qualifier qualifiers,
                 const struct value *value);

/* builtins.c: nullptr for an argument of another kind. */
struct value *fe_builtin(struct frontend *fe, const struct air_variable *argument);
bool fe_builtin_varies(const struct air_variable *argument);
nir_def *fe_wave_lane(struct frontend *fe);
nir_def *fe_simd_lane(struct frontend *fe);

/* simd.c: a bit for each thread of this SIMD group in which `condition` holds. */
nir_def *fe_simd_ballot(struct frontend *fe, nir_def *condition);

/* synchronise.c */
void fe_simd_fence(struct frontend *fe);
void fe_device_fence(struct frontend *fe);
void fe_invalidate_cache(struct frontend *fe);

/* intrinsics.c. The row of that name with any signature, or nullptr. */
const struct intrinsic *fe_intrinsic_named(const char *name);
const struct value *fe_call(struct frontend *fe, LLVMValueRef instruction);

extern const struct intrinsic fe_atomic_intrinsics[], fe_copy_intrinsics[],
   fe_matrix_intrinsics[], fe_simd_intrinsics[], fe_synchronise_intrinsics[];
