/* Turns the front end's SSBO accesses, whose "descriptor" is a base address, into the
 * intrinsics that ir3 has for global memory: base + 32-bit offset + immediate.
 */

#include "compiler/nir/nir_builder.h"

#include "passes.h"

static bool
lower(nir_builder *b, nir_intrinsic_instr *access, void *data)
{
   bool is_load = access->intrinsic == nir_intrinsic_load_ssbo;
   if (!is_load && access->intrinsic != nir_intrinsic_store_ssbo)
      return false;

   b->cursor = nir_before_instr(&access->instr);
   nir_def *words = nir_get_io_index_src(access)->ssa;
   nir_def *offset = nir_get_io_offset_src(access)->ssa;
   nir_def *base =
      nir_pack_64_2x32_split(b, nir_channel(b, words, 0), nir_channel(b, words, 1));

   if (is_load) {
      nir_def_replace(&access->def,
                      nir_load_global_offset(b, access->def.num_components,
                                             access->def.bit_size, base, offset,
                                             .access = nir_intrinsic_access(access)));
   } else {
      nir_store_global_offset(b, access->src[0].ssa, base, offset,
                              .access = nir_intrinsic_access(access));
      nir_instr_remove(&access->instr);
   }
   return true;
}

bool
airlift_nir_lower_global_access(nir_shader *nir)
{
   return nir_shader_intrinsics_pass(nir, lower, nir_metadata_control_flow, nullptr);
}
