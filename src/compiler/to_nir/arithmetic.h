/* Metal's numeric results on Adreno: what src/math/ gives the rest of the front end. */
#pragma once

#include "frontend.h"

/* Every pure float, integer, conversion and packing intrinsic. nullptr ends the list. */
extern const struct intrinsic *const math_intrinsics[];

/* Sets the shader's float controls. */
void math_begin(struct frontend *fe);

/* One lane of fneg, fadd, fsub, fmul, fdiv, frem, fcmp, fpext, fptrunc, the four casts
 * between integers and floats, udiv, sdiv, urem or srem.
 */
nir_def *math_instruction(struct frontend *fe, LLVMValueRef instruction, nir_def **x);

/* One lane of udiv, sdiv, urem or srem. */
nir_def *math_divide_lanes(nir_builder *b, LLVMOpcode opcode, nir_def **x, unsigned bits);

/* Between half, bfloat and float, as fpext and fptrunc convert. */
nir_def *math_convert_float(struct frontend *fe, nir_def *x, LLVMTypeRef from,
                            LLVMTypeRef to);
