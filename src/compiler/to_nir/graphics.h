/* Stage inputs and outputs, textures and samplers: what graphics/ gives the rest. */
#pragma once

#include "airlift/abi.h"
#include "frontend.h"

/* Textures, derivatives, discard and the like. nullptr ends the list. */
extern const struct intrinsic *const graphics_intrinsics[];

/* Before any code, with the shader's bindings known. Sets shader->graphics. */
void graphics_begin(struct frontend *fe);

/* A used argument other than a buffer or a thread, threadgroup or SIMD built-in.
 * Called at the top of the function. An array of textures or samplers gives its handles.
 */
struct value *graphics_argument(struct frontend *fe, const struct binding *argument);

/* The handle for a constant that is a constexpr sampler, or nullptr if it is not one.
 * Asked of each constant-space global, and each constant-space `inttoptr` expression.
 */
nir_def *graphics_constant_sampler(struct frontend *fe, LLVMValueRef constant);

/* Once, outside all control flow, for every stage. `result` is nullptr for void. */
void graphics_end(struct frontend *fe, const struct value *result);
