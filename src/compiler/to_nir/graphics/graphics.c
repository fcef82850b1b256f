/* What all topics of this folder share. */
#include "arithmetic.h"

#include "private.h"

const struct intrinsic *const graphics_intrinsics[] = {
   graphics_fragment_intrinsics,
   graphics_sampling_intrinsics,
   graphics_texel_intrinsics,
   graphics_query_intrinsics,
   nullptr,
};

nir_def *
graphics_narrow(struct frontend *fe, nir_def *x, LLVMTypeRef type)
{
   if (!graphics_is_float(type))
      return fe_bits(type) == 1 ? nir_ine_imm(&fe->b, x, 0)
                                : fe_resize(&fe->b, x, fe_bits(type));

   return math_convert_float(fe, x, LLVMFloatTypeInContext(fe->module->context),
                             fe_element_type(type));
}

nir_def *
graphics_widen(struct frontend *fe, nir_def *x, LLVMTypeRef type, bool is_signed)
{
   if (graphics_is_float(type)) {
      return math_convert_float(fe, x, fe_element_type(type),
                                LLVMFloatTypeInContext(fe->module->context));
   }
   return is_signed ? nir_i2i32(&fe->b, fe_signed(&fe->b, x, fe_bits(type)))
                    : fe_resize(&fe->b, x, 32);
}

struct value *
graphics_narrow_vector(struct frontend *fe, nir_def *vector, LLVMTypeRef type)
{
   struct value *value = fe_new_value(fe, fe_lane_count(fe, type));
   for (unsigned i = 0; i < value->count; i++)
      value->lane[i] = graphics_narrow(fe, nir_channel(&fe->b, vector, i), type);
   return value;
}

void
graphics_begin(struct frontend *fe)
{
   shader_info *info = &fe->b.shader->info;

   fe->shader->graphics = rzalloc(fe->job, struct graphics);
   info->io_lowered = true;
   if (fe->shader->stage->has_quads)
      info->fs.early_fragment_tests = fe->shader->entry->early_fragment_tests;
}
