#pragma once

#include "graphics.h"

extern const struct intrinsic graphics_fragment_intrinsics[];
extern const struct intrinsic graphics_sampling_intrinsics[];
extern const struct intrinsic graphics_texel_intrinsics[];
extern const struct intrinsic graphics_query_intrinsics[];

/* The hardware's inputs, outputs and texture results are 32 bits wide. These convert a
 * lane of `type`, or of its element, from and to that.
 */
nir_def *graphics_narrow(struct frontend *fe, nir_def *x, LLVMTypeRef type);
nir_def *graphics_widen(struct frontend *fe, nir_def *x, LLVMTypeRef type,
                        bool is_signed);

/* The first lanes of `vector`, as many as `type` has, narrowed. */
struct value *graphics_narrow_vector(struct frontend *fe, nir_def *vector,
                                     LLVMTypeRef type);

static inline bool
graphics_is_float(LLVMTypeRef type)
{
   LLVMTypeKind kind = LLVMGetTypeKind(fe_element_type(type));
   return kind == LLVMFloatTypeKind || kind == LLVMHalfTypeKind;
}

static inline nir_alu_type
graphics_base_type(LLVMTypeRef type, bool is_signed)
{
   return graphics_is_float(type) ? nir_type_float
          : is_signed             ? nir_type_int
                                  : nir_type_uint;
}

static inline bool
graphics_is_zero(nir_def *x)
{
   for (unsigned i = 0; i < x->num_components; i++) {
      nir_scalar lane = nir_scalar_resolved(x, i);
      if (!nir_scalar_is_const(lane) || nir_scalar_as_uint(lane))
         return false;
   }
   return true;
}

void graphics_require_fragment(struct frontend *fe, const struct call *call);

/* A fragment input, at a barycentric or else flat. */
nir_def *graphics_load_varying(struct frontend *fe, const struct binding *input,
                               unsigned components, nir_def *barycentric);

/* A call on a texture, whose operands are taken from left to right. Which ones there
 * are depends on the shape in its name and on the AIR version.
 */
struct texture_call {
   struct frontend *fe;
   const struct call *call;
   unsigned next;

   struct air_shape shape;
   unsigned axes; /* of a direction, for a cube */
   bool has_gradients, is_signed;
   nir_def *slot;
};

/* Reads the name, and takes the texture. */
struct texture_call texture_call_begin(struct frontend *fe, const struct call *call);

/* Fails unless all operands have been taken. */
void texture_call_end(const struct texture_call *t);

[[noreturn]] void texture_call_misfit(const struct texture_call *t);

enum operand_class {
   OPERAND_FLAG,
   OPERAND_INTEGER, /* 16 or 32 bits, given zero-extended */
   OPERAND_OFFSET,  /* the same, sign-extended */
   OPERAND_FLOAT,
   OPERAND_SAMPLER, /* given as its descriptor */
};

/* The next operand. If it is of another type, the first gives nullptr and the second
 * fails.
 */
nir_def *texture_call_accept(struct texture_call *t, enum operand_class class,
                             unsigned lanes);
nir_def *texture_call_take(struct texture_call *t, enum operand_class class,
                           unsigned lanes);

/* A flag or integer that must be a constant from `least` to `most`. */
unsigned texture_call_choice(struct texture_call *t, nir_def *operand, const char *what,
                             unsigned least, unsigned most);

/* A depth texture has an operand before its coordinates. */
void texture_call_skip_depth_format(struct texture_call *t);

/* Fails unless `type` is a texel of that many lanes, and the one that the name gives. */
nir_alu_type texture_call_texel_type(const struct texture_call *t, LLVMTypeRef type,
                                     unsigned lanes);

/* An instruction on the texture in set 1, to which texture_add() gives sources. */
nir_tex_instr *texture_instruction(struct frontend *fe, nir_texop op,
                                   struct air_shape shape, nir_def *descriptor);
void texture_add(nir_tex_instr *tex, nir_tex_src_type type, nir_def *source_or_null);
nir_def *texture_insert(struct frontend *fe, nir_tex_instr *tex, nir_alu_type type);

enum glsl_sampler_dim texture_dimension(struct air_shape shape);

/* The type of the texel that the call returns, alone or with a residency code. */
LLVMTypeRef texture_call_result_texel(const struct texture_call *t);
struct value *texture_call_result(const struct texture_call *t, nir_def *texel);
