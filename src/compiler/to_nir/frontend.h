/* The front end's state and services, for all of llvm/ and to_nir/.
 *
 * Values are scalars from the start, as ir3 wants them. An LLVM value is a list of
 * lanes: one for a scalar, and the leaves in order for a vector, array or struct.
 *
 *    i1                      a NIR boolean
 *    other integers          the next of 16, 32 and 64 bits, zero-extended
 *    half, bfloat, float     their bits
 *    thread, threadgroup *   32 bits
 *    device, constant *      64 bits; texture and sampler handles are these too
 *    <64 x T>                two lanes: a thread's share of a SIMD-group matrix
 */
#pragma once

#include "compiler/nir/nir_builder.h"

#include "shader.h"

struct value {
   unsigned count;
   nir_def *lane[];
};

struct frontend {
   struct job *job;
   struct shader *shader;
   const struct air_module *module;
   const struct compile_options *options;
   linear_ctx *arena;

   /* Its fp_math_ctrl follows the fast-math flags of the current instruction. */
   nir_builder b;
   LLVMValueRef instruction; /* being translated, or nullptr */

   struct translation *state; /* not for math/ and graphics/ */
};

/* fail(), with the source line of the current instruction if it has one. */
[[noreturn]] void fe_fail(struct frontend *fe, enum failure failure, const char *format,
                          ...) PRINTFLIKE(3, 4);

const char *fe_type_name(struct frontend *fe, LLVMTypeRef type);

/* Values */

struct value *fe_new_value(struct frontend *fe, unsigned count);
struct value *fe_value_of(struct frontend *fe, nir_def *vector);
const struct value *fe_value(struct frontend *fe, LLVMValueRef value);
nir_def *fe_scalar(struct frontend *fe, LLVMValueRef value);
nir_def *fe_vector(struct frontend *fe, LLVMValueRef value);
unsigned fe_lane_count(struct frontend *fe, LLVMTypeRef type);

/* The type itself, or a vector's element. */
LLVMTypeRef fe_element_type(LLVMTypeRef type);

/* The width that LLVM gives a scalar type or a vector's element: 8 for i8. */
unsigned fe_bits(LLVMTypeRef type);

/* The NIR size that holds an integer of `bits`. */
unsigned fe_container_bits(unsigned bits);

/* Any integer or boolean, zero-extended or cut down to a lane of `bits`. */
nir_def *fe_resize(nir_builder *b, nir_def *x, unsigned bits);

/* A lane of `bits`, sign-extended to fill its container. fe_resize() undoes it. */
nir_def *fe_signed(nir_builder *b, nir_def *x, unsigned bits);

/* The current instruction's LLVMFastMathFlags. */
LLVMFastMathFlags fe_fast_math(const struct frontend *fe);

/* Interface */

/* What the initialisers stored in a variable's predicate, as a NIR boolean. */
nir_def *fe_is_present(struct frontend *fe, const struct binding *binding);

/* 32-bit words of the root buffer. */
nir_def *fe_load_root(struct frontend *fe, unsigned offset, unsigned words);

/* The descriptor at `slot` of an enum airlift_set. */
nir_def *fe_descriptor(struct frontend *fe, unsigned set, nir_def *slot);

/* Memory, through an LLVM pointer */

struct value *fe_load(struct frontend *fe, LLVMValueRef pointer, LLVMTypeRef type,
                      unsigned align);
void fe_store(struct frontend *fe, LLVMValueRef pointer, LLVMTypeRef type, unsigned align,
              const struct value *value);

/* Intrinsics */

struct call {
   const struct intrinsic *row;
   const char *name;   /* the whole name */
   const char *suffix; /* what follows the row's name */
   LLVMValueRef instruction;
   LLVMTypeRef type; /* what the signature's F, I or T stands for; else the result */
   unsigned bits;    /* fe_bits(type) */
   bool is_signed;   /* the suffix starts with ".s." */
   unsigned operand_count;
};

/* A row of a family's table; a row without a name ends the table.
 *
 * `name` leaves out the suffixes for signedness and types. One that ends in `*` is a
 * prefix, and its handler checks call->suffix. Rows may share a name, and the first
 * whose signature fits is taken.
 *
 * `signature` is the result and then each operand, with spaces between:
 *
 *    void i1 i32 f16 bf16 v4f32 ...   that type
 *    p, p1                            a pointer; one into that address space
 *    F, I, T                          a float, an integer, either; scalar or vector.
 *                                     All are one type, which the name's last suffix
 *                                     must spell if it spells a type
 *    e                                that type's element
 *    *i32, *i1 ...                    as many lanes of this element as that type has
 *    M                                any SIMD-group matrix
 *    _                                anything
 *    ...                              any further operands; the handler checks them
 *
 * A row has one of two handlers. `lane` makes one lane of the result from that lane
 * of each operand, a scalar operand serving every lane. `emit` makes the whole result,
 * or returns nullptr for void. A row with neither is refused with `data` as the failure.
 */
struct intrinsic {
   const char *name;
   const char *signature;
   nir_def *(*lane)(struct frontend *fe, const struct call *call, nir_def **x);
   struct value *(*emit)(struct frontend *fe, const struct call *call);
   int data;
   bool crosses_threads; /* it matters which threads call it together */
};

/* Lists of tables. nullptr ends each level. */
extern const struct intrinsic *const *const intrinsic_families[];

static inline LLVMValueRef
call_operand(const struct call *call, unsigned index)
{
   return LLVMGetOperand(call->instruction, index);
}

/* An operand that must be an integer constant. */
uint64_t fe_constant_operand(struct frontend *fe, const struct call *call,
                             unsigned index);

/* Whether the call fits a signature, for handlers of `...` rows. */
bool fe_signature_fits(const struct call *call, const char *signature);
