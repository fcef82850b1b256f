/* Keeps a wave that has finished coming to barriers, until all have.
 *
 * On Apple's GPUs a thread that has returned no longer counts at a barrier, and real
 * kernels rely on it. Nothing says that Adreno stops counting a wave that has ended. So
 * where the waves of a threadgroup may not all pass the same barriers, a word of
 * threadgroup memory counts those at work, and each wave ends with
 *
 *    working--;  do { barrier; n = working; barrier; } while (n);
 *
 * Every other barrier is doubled, to pair with those two. No wave can then change the
 * count between the two of a pair, so all read the same number and leave together.
 */

#include "compiler/nir/nir_builder.h"

#include "passes.h"

static bool
is_threadgroup_barrier(const nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return false;

   const nir_intrinsic_instr *intrinsic = nir_instr_as_intrinsic(instr);
   return intrinsic->intrinsic == nir_intrinsic_barrier &&
          nir_intrinsic_execution_scope(intrinsic) == SCOPE_WORKGROUP;
}

static bool
may_be_skipped_by_some(nir_block *block)
{
   nir_function_impl *impl = nir_cf_node_get_function(&block->cf_node);

   for (nir_cf_node *node = block->cf_node.parent; node != &impl->cf_node;
        node = node->parent) {
      if (node->type == nir_cf_node_if
             ? nir_src_is_divergent(&nir_cf_node_as_if(node)->condition)
             : nir_loop_is_divergent(nir_cf_node_as_loop(node)))
         return true;
   }
   return false;
}

static bool
has_uneven_barrier(nir_function_impl *impl)
{
   nir_shader *nir = impl->function->shader;
   bool analysed = false, uneven = false;

   nir_foreach_block (block, impl) {
      nir_foreach_instr (instr, block) {
         if (!is_threadgroup_barrier(instr) || block->cf_node.parent == &impl->cf_node)
            continue;
         if (!analysed)
            nir_custom_divergence_analysis(nir, nir_divergence_across_subgroups);
         analysed = true;
         uneven |= may_be_skipped_by_some(block);
      }
   }

   /* Other passes mean divergence within a wave. */
   impl->valid_metadata &= ~nir_metadata_divergence;
   return uneven;
}

static void
barrier(nir_builder *b, nir_variable_mode modes)
{
   nir_barrier(b, .execution_scope = SCOPE_WORKGROUP,
               .memory_scope = modes ? SCOPE_WORKGROUP : SCOPE_NONE,
               .memory_semantics = modes ? NIR_MEMORY_ACQ_REL : 0, .memory_modes = modes);
}

static void
count_wave(nir_builder *b, unsigned count, int change)
{
   nir_push_if(b, nir_elect(b, 1));
   nir_shared_atomic(b, 32, nir_imm_int(b, (int)count), nir_imm_int(b, change),
                     .atomic_op = nir_atomic_op_iadd);
   nir_pop_if(b, nullptr);
}

static bool
double_barrier(nir_builder *b, nir_intrinsic_instr *intrinsic, void *)
{
   if (!is_threadgroup_barrier(&intrinsic->instr))
      return false;

   b->cursor = nir_after_instr(&intrinsic->instr);
   barrier(b, 0);
   return true;
}

bool
airlift_nir_drain_barriers(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   if (!has_uneven_barrier(impl))
      return nir_no_progress(impl);

   nir_shader_intrinsics_pass(nir, double_barrier, nir_metadata_none, nullptr);

   unsigned count = align(nir->info.shared_size, sizeof(uint32_t));
   nir->info.shared_size = count + sizeof(uint32_t);

   nir_builder b = nir_builder_at(nir_before_impl(impl));
   nir_store_shared(&b, nir_imm_int(&b, 0), nir_imm_int(&b, (int)count));
   barrier(&b, nir_var_mem_shared);
   count_wave(&b, count, 1);

   /* The others may go on to read what this wave has stored. */
   b.cursor = nir_after_impl(impl);
   count_wave(&b, count, -1);
   nir_push_loop(&b);
   barrier(&b, nir_var_mem_shared | nir_var_mem_ssbo | nir_var_image);
   nir_def *working =
      nir_load_shared(&b, 1, 32, nir_imm_int(&b, (int)count), .access = ACCESS_VOLATILE);
   barrier(&b, 0);
   nir_break_if(&b, nir_ieq_imm(&b, working, 0));
   nir_pop_loop(&b, nullptr);

   return nir_progress(true, impl, nir_metadata_none);
}
