/* What is known of a shader's floats, for keep_half_denormals.c. */
#pragma once

#include "compiler/nir/nir.h"

/* The least normal half is 2^HALF_MIN_EXPONENT. */
constexpr int HALF_MIN_EXPONENT = -14;

/* Whether a flush to zero of each scalar would go unnoticed. */
struct half_facts;

struct half_facts *half_facts_find(void *context, nir_function_impl *impl);

/* It is never a denormal half, or only ever makes a colour slightly darker. */
bool half_may_flush(const struct half_facts *facts, nir_scalar value);

/* The same for one operand of an instruction, whose result may not depend on it. */
bool half_may_flush_operand(const struct half_facts *facts, nir_alu_instr *alu,
                            unsigned index);

static inline nir_scalar
alu_operand(nir_alu_instr *alu, unsigned index)
{
   return nir_get_scalar(alu->src[index].src.ssa, alu->src[index].swizzle[0]);
}
