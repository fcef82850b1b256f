/* Turns NIR's saturating conversions to integers into the plain ones, which our patch
 * makes ir3 saturate. It runs last, since NIR takes a plain conversion of a value that is
 * out of range for poison.
 */

#include "compiler/nir/nir_builder.h"

#include "passes.h"

static bool
lower(nir_builder *, nir_alu_instr *alu, void *)
{
   static const nir_op pairs[][2] = {
      {nir_op_f2i16_sat, nir_op_f2i16},
      {nir_op_f2u16_sat, nir_op_f2u16},
      {nir_op_f2i32_sat, nir_op_f2i32},
      {nir_op_f2u32_sat, nir_op_f2u32},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(pairs); i++) {
      if (alu->op == pairs[i][0]) {
         alu->op = pairs[i][1];
         alu->fp_math_ctrl = nir_op_valid_fp_math_ctrl(alu->op, alu->fp_math_ctrl);
         return true;
      }
   }
   return false;
}

bool
airlift_nir_lower_saturation(nir_shader *nir)
{
   return nir_shader_alu_pass(nir, lower, nir_metadata_control_flow, nullptr);
}
