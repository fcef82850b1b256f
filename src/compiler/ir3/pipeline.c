/* The NIR passes, in order.
 *
 * This takes the place of ir3's own lowering, which is made for variables, vectors and
 * unoptimised code. What the front end makes is scalar SSA that LLVM has been over, so
 * a few passes, mostly run once, do the same work.
 */

#include "ir3/ir3_nir.h"

#include "backend.h"
#include "passes.h"

#define PASS(pass, ...)                                  \
   ({                                                    \
      bool changed = false;                              \
      NIR_PASS(changed, nir, pass, ##__VA_ARGS__);       \
      if (changed)                                       \
         backend_validate(backend, nir, "after " #pass); \
      changed;                                           \
   })

static void
clean_up(const struct backend *backend, nir_shader *nir)
{
   PASS(nir_opt_copy_prop);
   PASS(nir_opt_dce);
   PASS(nir_opt_cse);
}

/* Runs to the end, since some of nir_opt_algebraic's rules lower what ir3 lacks. */
static void
simplify_arithmetic(const struct backend *backend, nir_shader *nir)
{
   bool progress;
   do {
      progress = PASS(nir_opt_algebraic);
      progress |= PASS(nir_opt_constant_folding);
      if (progress)
         clean_up(backend, nir);
   } while (progress);
}

static bool
simplify_control_flow(const struct backend *backend, nir_shader *nir)
{
   const nir_opt_peephole_select_options flatten = {
      .limit = 16,
      .indirect_load_ok = true,
      .expensive_alu_ok = true,
      .discard_ok = true,
   };
   if (exec_list_is_singular(&nir_shader_get_entrypoint(nir)->body))
      return false;

   bool progress = PASS(nir_opt_dead_cf);
   progress |= PASS(nir_opt_remove_phis);
   progress |=
      PASS(nir_opt_if, nir_opt_if_optimize_phi_true_false | nir_opt_if_avoid_64bit_phis);
   progress |= PASS(nir_opt_peephole_select, &flatten);
   return progress;
}

static void
optimise(const struct backend *backend, nir_shader *nir)
{
   clean_up(backend, nir);
   simplify_control_flow(backend, nir);
   PASS(nir_opt_undef);
   for (;;) {
      simplify_arithmetic(backend, nir);
      if (!simplify_control_flow(backend, nir))
         break;
      clean_up(backend, nir);
   }
}

static void
lower_simd_groups(const struct backend *backend, nir_shader *nir)
{
   /* They see helper lanes, which must so live to the end. */
   if (backend->shader->stage->has_quads)
      nir->info.fs.require_full_quads = true;

   PASS(airlift_nir_lower_broadcasts);
   PASS(ir3_nir_lower_shuffle, backend->ir3);

   /* The pass only wants the wave's size from the variant. */
   struct ir3_shader_variant variant = {
      .compiler = backend->compiler,
      .shader_options = backend->ir3->options,
      .type = nir->info.stage,
   };
   PASS(ir3_nir_opt_subgroups, &variant);
}

static void
lower_textures(const struct backend *backend, nir_shader *nir)
{
   PASS(nir_lower_tex, &(nir_lower_tex_options){
                          .lower_txp = ~0u,
                          .lower_tg4_offsets = true,
                          .lower_invalid_implicit_lod = true,
                          .lower_index_to_offset = true,
                       });
   PASS(ir3_nir_min_lod_workaround);
   PASS(ir3_nir_lower_array_sampler);
   PASS(nir_lower_image, &(nir_lower_image_options){
                            .lower_cube_size = true,
                            .lower_image_samples_to_one = true,
                         });
}

static void
lower_stage(const struct backend *backend, nir_shader *nir)
{
   if (!backend->shader->stage->has_threadgroups)
      PASS(nir_opt_move_to_top, nir_move_to_top_input_loads_simple |
                                   nir_move_to_top_input_loads_complex_baryc);

   if (backend->shader->stage->has_quads) {
      PASS(nir_lower_is_helper_invocation);
      PASS(nir_lower_system_values);
      PASS(nir_opt_barycentric, true);
      PASS(ir3_nir_lower_load_sample_pos);
      PASS(ir3_nir_lower_load_barycentric_at_offset);
      PASS(nir_lower_fb_read);
      PASS(ir3_nir_lower_layer_id);
   }
}

static void
lower_integers(const struct backend *backend, nir_shader *nir)
{
   PASS(nir_opt_idiv_const, 8);
   PASS(nir_lower_idiv, &(nir_lower_idiv_options){.allow_fp16 = true});
   PASS(ir3_nir_lower_64b_undef);
   PASS(nir_lower_int64);
   PASS(nir_lower_64bit_phis);
   PASS(nir_lower_alu);
   PASS(nir_lower_pack);
   PASS(nir_lower_alu_to_scalar, nullptr, nullptr);
   PASS(nir_lower_load_const_to_scalar);
}

/* A SIMD group runs in lockstep, so a load of threadgroup memory sees what other lanes
 * have stored. NIR only asks whether one thread's own addresses overlap.
 */
static bool
crosses_other_lanes(nir_intrinsic_instr *low, nir_intrinsic_instr *high)
{
   bool is_load = low->intrinsic == nir_intrinsic_load_shared;
   if (!is_load && low->intrinsic != nir_intrinsic_store_shared)
      return false;

   nir_instr *first = &low->instr, *last = &high->instr;
   if (first->index > last->index)
      SWAP(first, last);

   for (nir_instr *instr = first; instr && instr != last; instr = nir_instr_next(instr)) {
      if (instr->type == nir_instr_type_intrinsic &&
          nir_instr_as_intrinsic(instr)->intrinsic ==
             (is_load ? nir_intrinsic_store_shared : nir_intrinsic_load_shared))
         return true;
   }
   return false;
}

static bool
can_merge_accesses(unsigned align_mul, unsigned align_offset, unsigned bit_size,
                   unsigned components, int64_t hole, nir_intrinsic_instr *low,
                   nir_intrinsic_instr *high, void *data)
{
   bool is_load = nir_intrinsic_infos[low->intrinsic].has_dest;
   const nir_def *first = is_load ? &low->def : low->src[0].ssa;
   const nir_def *second = is_load ? &high->def : high->src[0].ssa;

   if (hole > 0 || components > 4 || bit_size != first->bit_size ||
       bit_size != second->bit_size)
      return false;

   if (crosses_other_lanes(low, high))
      return false;

   /* ldc reads within one vec4. */
   unsigned known = MIN2(align_mul, 16);
   return low->intrinsic != nir_intrinsic_load_ubo ||
          16 - known + align_offset % known + 4 * components <= 16;
}

/* For what the waves of a threadgroup need of each other. */
static void
lower_cooperation(const struct backend *backend, nir_shader *nir)
{
   unsigned threads = backend->compiler->max_variable_workgroup_size;
   bool is_limit = backend->shader->options->code.threadgroup[0] ||
                   backend->shader->entry->max_threadgroup_size;
   enum airlift_wait wait = airlift_nir_find_waits(nir);

   fail_if(wait == WAITS_FOR_OWN_WAVE && !(is_limit && threads <= AIRLIFT_SIMD_WIDTH),
           backend->job, FAIL_SPIN_WAIT,
           "a loop may wait for another SIMD group of its own wave, which cannot run "
           "meanwhile; let one thread of a threadgroup wait, or use --threadgroup %u",
           AIRLIFT_SIMD_WIDTH);
   nir->info.occupancy_bounded_workgroup_fairness = wait != WAITS_NEVER;

   if (!(is_limit && threads <= backend->compiler->info->threadsize_base))
      PASS(airlift_nir_drain_barriers);
}

void
backend_lower_shader(struct backend *backend)
{
   nir_shader *nir = backend->shader->nir;
   backend_validate(backend, nir, "after the front end");

   PASS(nir_opt_dce);
   if (backend->shader->uses_simd_groups)
      lower_simd_groups(backend, nir);

   nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
   lower_textures(backend, nir);
   lower_stage(backend, nir);
   PASS(nir_lower_vars_to_ssa);
   lower_integers(backend, nir);
   PASS(nir_opt_combine_barriers, nullptr, nullptr);
   optimise(backend, nir);
   bool progress = PASS(airlift_nir_choose_branches);

   /* Groups uniform terms for the preamble. Kernels gain too little for the time. */
   if (!backend->shader->stage->has_threadgroups)
      progress |= PASS(nir_opt_reassociate, nir_reassociate_scalar_math);
   if (progress)
      optimise(backend, nir);

   if (!backend->shader->options->code.flush_half_denormals &&
       PASS(airlift_nir_keep_half_denormals, &backend->exact_sequences))
      optimise(backend, nir);
}

void
backend_finish_lowering(struct backend *backend)
{
   nir_shader *nir = backend->shader->nir;

   if (PASS(nir_opt_load_store_vectorize,
            &(nir_load_store_vectorize_options){
               .modes = nir_var_mem_ubo | nir_var_mem_ssbo | nir_var_mem_shared |
                        nir_var_function_temp,
               .callback = can_merge_accesses,
            }))
      clean_up(backend, nir);

   if (backend->shader->stage->has_threadgroups)
      lower_cooperation(backend, nir);

   nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
   PASS(airlift_nir_lower_global_access);
}

/* Moves uniform work to the preamble, and uniform buffers to the constant file. */
static void
lower_constants(const struct backend *backend, struct ir3_shader_variant *variant,
                nir_shader *nir)
{
   if (!variant->binning_pass)
      ir3_setup_const_state(nir, variant, ir3_const_state_mut(variant));

   PASS(ir3_nir_opt_preamble, variant);
   if (!variant->binning_pass)
      ir3_nir_analyze_ubo_ranges(nir, variant);

   PASS(ir3_nir_lower_ubo_loads, variant);
   PASS(ir3_nir_opt_prefetch_descriptors, variant);
   PASS(ir3_nir_lower_preamble, variant);
   PASS(nir_lower_ubo_vec4);

   if (!variant->binning_pass)
      ir3_const_alloc_all_reserved_space(&ir3_const_state_mut(variant)->allocs);
}

/* ir3's pass is left with the 24-bit products that it joins to sums. */
static void
lower_multiplies(const struct backend *backend, nir_shader *nir)
{
   bool progress = PASS(airlift_nir_lower_multiplies);
   progress |= PASS(ir3_nir_lower_imul);
   if (progress) {
      PASS(nir_opt_constant_folding);
      clean_up(backend, nir);
   }
}

/* From here on the general rules of nir_opt_algebraic would undo what is done. */
static void
select_instructions(const struct backend *backend, struct ir3_shader_variant *variant,
                    nir_shader *nir)
{
   PASS(airlift_nir_share_offsets);
   PASS(ir3_nir_fixup_load_const_ir3);
   lower_multiplies(backend, nir);

   while (PASS(nir_opt_algebraic_late)) {
      PASS(nir_opt_constant_folding);
      clean_up(backend, nir);
   }

   PASS(ir3_nir_opt_branch_and_or_not);
   PASS(ir3_nir_opt_triops_bitwise);
   PASS(nir_opt_dce);

   if (backend->shader->stage->has_quads &&
       backend->compiler->info->props.has_fs_tex_prefetch)
      PASS(ir3_nir_lower_tex_prefetch, &variant->prefetch_bary_type);

   /* ir3 only expects an if's else to be empty. */
   PASS(nir_opt_if, nir_opt_if_avoid_64bit_phis);

   /* Else a register is left unwritten on the paths where its value does not matter,
    * and no check of the binary could tell that from a fault.
    */
   PASS(nir_lower_undef_to_zero, nullptr);
   PASS(nir_opt_sink, nir_move_const_undef);

   PASS(airlift_nir_lower_saturation);

   /* ir3 schedules by the order that it is given, and this one needs fewer registers. */
   PASS(nir_opt_move, nir_move_alu | nir_move_comparisons | nir_move_copies);
}

nir_shader *
backend_lower_variant(struct ir3_shader_variant *variant, void *data)
{
   struct backend *backend = data;
   nir_shader *nir = backend->shader->nir;

   /* A vertex function is lowered twice: the binning variant follows. */
   if (variant->binning)
      nir = nir_shader_clone(backend->job, nir);

   if (!variant->binning_pass) {
      backend->final_nir = nir;
   } else if (PASS(ir3_nir_lower_binning)) {
      PASS(nir_opt_dce);
      optimise(backend, nir);
      nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
   }

   /* A branch that this decides must go before the preamble gets a copy of it. */
   if (PASS(nir_opt_uub, &(nir_opt_uub_options){.opt_imul = true}) &&
       PASS(nir_opt_constant_folding))
      optimise(backend, nir);
   lower_constants(backend, variant, nir);
   PASS(nir_lower_pack);
   PASS(nir_lower_alu_to_scalar, nullptr, nullptr);
   optimise(backend, nir);
   select_instructions(backend, variant, nir);
   backend_check_lowered(backend, nir);
   return nir;
}
