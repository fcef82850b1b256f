/* Reads one lane of each SIMD group directly, where all threads name the same lane.
 *
 * The front end writes a shuffle by index as shuffle(x, (wave lane & ~31) | index).
 * ir3 makes a loop of that, with a round for each distance between a lane and its
 * source: 32 rounds for a broadcast. Two moves and a select do the same, and for a
 * quad there is an instruction.
 *
 * It also answers which threads are active, where they all must be.
 */

#include "compiler/nir/nir_builder.h"

#include "airlift/abi.h"
#include "passes.h"

static bool
is_full_ballot(const nir_shader *nir, const nir_intrinsic_instr *ballot)
{
   return ballot->intrinsic == nir_intrinsic_ballot && !ballot->instr.block->divergent &&
          nir_src_is_const(ballot->src[0]) && nir_src_as_bool(ballot->src[0]) &&
          nir->info.stage == MESA_SHADER_COMPUTE && !nir->info.workgroup_size_variable &&
          nir_static_workgroup_size(nir) % AIRLIFT_SIMD_WIDTH == 0;
}

static bool
lower(nir_builder *b, nir_intrinsic_instr *shuffle, void *data)
{
   b->cursor = nir_before_instr(&shuffle->instr);
   if (is_full_ballot(b->shader, shuffle)) {
      nir_def_replace(&shuffle->def, nir_imm_ivec2(b, -1, -1));
      return true;
   }
   if (shuffle->intrinsic != nir_intrinsic_shuffle)
      return false;

   nir_alu_instr *index = nir_src_as_alu(shuffle->src[1]);
   if (!index || index->op != nir_op_ior || nir_src_is_divergent(&index->src[1].src))
      return false;

   nir_alu_instr *first = nir_src_as_alu(index->src[0].src);
   if (!first || first->op != nir_op_iand || !nir_src_is_const(first->src[1].src))
      return false;

   nir_def *x = shuffle->src[0].ssa, *lane = index->src[1].src.ssa;
   nir_def *result;

   if (-(uint32_t)nir_alu_src_as_uint(first->src[1]) == AIRLIFT_SIMD_WIDTH) {
      nir_def *low = nir_read_invocation(b, x, lane);
      nir_def *high =
         nir_read_invocation(b, x, nir_iadd_imm(b, lane, AIRLIFT_SIMD_WIDTH));
      result = nir_bcsel(b, nir_ieq_imm(b, &first->def, 0), low, high);
   } else {
      result = nir_quad_broadcast(b, x, lane);
   }

   nir_def_replace(&shuffle->def, result);
   return true;
}

bool
airlift_nir_lower_broadcasts(nir_shader *nir)
{
   nir_divergence_analysis(nir);
   return nir_shader_intrinsics_pass(nir, lower, nir_metadata_control_flow, nullptr);
}
