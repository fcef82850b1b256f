/* Builds 32-bit products from the 16-bit ones that the hardware has.
 *
 * ir3's own lowering always takes both upper halves, and adds each with `madsh`. Here a
 * factor that is known to be short has none. And the scalar unit lacks `madsh`, so
 * uniform products share one shift, and the upper half of a factor with other products.
 */

#include "compiler/nir/nir_builder.h"

#include "passes.h"

/* Whether the upper half of `x` times the lower half of `y` can be anything but zero. */
static bool
has_cross_term(nir_shader *nir, struct hash_table *bounds, nir_scalar x, nir_scalar y)
{
   return nir_unsigned_upper_bound(nir, bounds, x) > UINT16_MAX &&
          !(nir_scalar_is_const(y) && (nir_scalar_as_uint(y) & UINT16_MAX) == 0);
}

/* A 16-bit product reads only the lower halves, so it needs no masks. */
static bool
drop_masks(nir_alu_instr *alu)
{
   bool progress = false;
   for (unsigned i = 0; i < 2; i++) {
      nir_scalar factor = nir_scalar_chase_alu_src(nir_get_scalar(&alu->def, 0), i);
      if (!nir_scalar_is_alu(factor) || nir_scalar_alu_op(factor) != nir_op_iand)
         continue;
      nir_scalar mask = nir_scalar_chase_alu_src(factor, 1);
      if (nir_scalar_is_const(mask) && nir_scalar_as_uint(mask) == UINT16_MAX) {
         nir_scalar whole = nir_scalar_chase_alu_src(factor, 0);
         nir_src_rewrite(&alu->src[i].src, whole.def);
         alu->src[i].swizzle[0] = whole.comp;
         progress = true;
      }
   }
   return progress;
}

static bool
lower_multiply(nir_builder *b, nir_alu_instr *alu, void *bounds)
{
   if (alu->op == nir_op_umul_16x16)
      return drop_masks(alu);
   if (alu->op != nir_op_imul || alu->def.bit_size != 32)
      return false;

   nir_metadata_require(b->impl, nir_metadata_divergence);
   b->cursor = nir_before_instr(&alu->instr);
   nir_scalar product = nir_get_scalar(&alu->def, 0);
   nir_def *factors[] = {nir_ssa_for_alu_src(b, alu, 0), nir_ssa_for_alu_src(b, alu, 1)};
   nir_def *sum = nir_umul_16x16(b, factors[0], factors[1]), *upper = nullptr;

   for (unsigned i = 0; i < 2; i++) {
      if (!has_cross_term(b->shader, bounds, nir_scalar_chase_alu_src(product, !i),
                          nir_scalar_chase_alu_src(product, i)))
         continue;
      if (alu->def.divergent) {
         sum = nir_imadsh_mix16(b, factors[i], factors[!i], sum);
      } else {
         nir_def *term = nir_umul_16x16(b, factors[i], nir_ushr_imm(b, factors[!i], 16));
         upper = upper ? nir_iadd(b, upper, term) : term;
      }
   }
   nir_def_replace(&alu->def, upper ? nir_iadd(b, sum, nir_ishl_imm(b, upper, 16)) : sum);
   return true;
}

bool
airlift_nir_lower_multiplies(nir_shader *nir)
{
   struct hash_table *bounds = _mesa_pointer_hash_table_create(nullptr);
   bool progress =
      nir_shader_alu_pass(nir, lower_multiply, nir_metadata_control_flow, bounds);
   ralloc_free(bounds);
   return progress;
}
