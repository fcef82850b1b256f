/* Decides which small ifs of pure arithmetic become selects.
 *
 * When threads disagree, both arms run whatever we do, and the branch or predication
 * around them costs some twenty delay slots. When they agree, a branch skips an arm.
 * So a divergent if is flattened up to a larger size than a uniform one, which is left
 * to nir_opt_peephole_select's own limit.
 */

#include "passes.h"

#define MAX_DIVERGENT_ARM 32

static bool
is_small_arithmetic(struct exec_list *arm)
{
   if (!exec_list_is_singular(arm))
      return false;

   unsigned count = 0;
   nir_block *block =
      nir_cf_node_as_block(exec_node_data(nir_cf_node, exec_list_get_head(arm), node));
   nir_foreach_instr (instr, block) {
      if (instr->type == nir_instr_type_alu)
         count++;
      else if (instr->type != nir_instr_type_load_const &&
               instr->type != nir_instr_type_undef)
         return false;
   }
   return count <= MAX_DIVERGENT_ARM;
}

static nir_if *
candidate_after(nir_block *block)
{
   nir_if *branch = nir_block_get_following_if(block);
   return branch && branch->control == nir_selection_control_none &&
                is_small_arithmetic(&branch->then_list) &&
                is_small_arithmetic(&branch->else_list)
             ? branch
             : nullptr;
}

bool
airlift_nir_choose_branches(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   bool progress = false;

   nir_foreach_block (block, impl) {
      nir_if *branch = candidate_after(block);
      if (!branch)
         continue;

      nir_metadata_require(impl, nir_metadata_divergence);
      if (nir_src_is_divergent(&branch->condition)) {
         branch->control = nir_selection_control_flatten;
         progress = true;
      }
   }
   return nir_progress(progress, impl, nir_metadata_control_flow);
}
