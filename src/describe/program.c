/* The state that goes with one piece of machine code, as Turnip would program it. */
#include "private.h"

#define INSTRUCTION_GROUP_BYTES 128

const char *
describe_barycentric(enum ir3_bary barycentric)
{
   static const char *const names[IJ_COUNT] = {
      [IJ_PERSP_PIXEL] = "perspective_center",
      [IJ_PERSP_SAMPLE] = "perspective_sample",
      [IJ_PERSP_CENTROID] = "perspective_centroid",
      [IJ_PERSP_CENTER_RHW] = "center_w",
      [IJ_LINEAR_PIXEL] = "linear_center",
      [IJ_LINEAR_CENTROID] = "linear_centroid",
      [IJ_LINEAR_SAMPLE] = "linear_sample",
   };
   return names[barycentric];
}

static const char *
system_value_name(gl_system_value value)
{
   static const char *const names[SYSTEM_VALUE_MAX] = {
      [SYSTEM_VALUE_LOCAL_INVOCATION_ID] = "local_id",
      [SYSTEM_VALUE_WORKGROUP_ID] = "group_id",
      [SYSTEM_VALUE_VERTEX_ID] = "vertex_id",
      [SYSTEM_VALUE_INSTANCE_ID] = "instance_id",
      [SYSTEM_VALUE_FRAG_COORD] = "position",
      [SYSTEM_VALUE_FRONT_FACE] = "front_facing",
      [SYSTEM_VALUE_SAMPLE_ID] = "sample_id",
      [SYSTEM_VALUE_SAMPLE_MASK_IN] = "sample_mask",
   };
   if (names[value])
      return names[value];

   unsigned barycentric = value - SYSTEM_VALUE_BARYCENTRIC_PERSP_PIXEL;
   assert(barycentric < IJ_COUNT);
   return describe_barycentric(barycentric);
}

static void
set_registers(json_t *object, unsigned number, bool half, unsigned mask)
{
   if (VALIDREG(number))
      set_integer(object, "register", number);
   set_boolean(object, "half", half);
   set_integer(object, "mask", mask);
}

/* A fragment function's varyings are not in registers, so they are left out. */
static json_t *
describe_inputs(const struct ir3_shader_variant *v)
{
   json_t *inputs = json_array();

   for (unsigned i = 0; i < v->inputs_count; i++) {
      if (!VALIDREG(v->inputs[i].regid))
         continue;

      json_t *input = append(inputs, json_object());
      if (v->inputs[i].sysval) {
         set_string(input, "kind", system_value_name(v->inputs[i].slot));
      } else {
         set_string(input, "kind", "attribute");
         set_integer(input, "index", v->inputs[i].slot - VERT_ATTRIB_GENERIC0);
      }
      set_registers(input, v->inputs[i].regid, v->inputs[i].half, v->inputs[i].compmask);
   }
   return inputs;
}

static json_t *
name_vertex_output(const struct shader *shader, unsigned slot)
{
   static const char *const names[VARYING_SLOT_VAR0] = {
      [VARYING_SLOT_POS] = "position",
      [VARYING_SLOT_PSIZ] = "point_size",
      [VARYING_SLOT_LAYER] = "layer",
      [VARYING_SLOT_VIEWPORT] = "viewport",
   };

   if (slot >= VARYING_SLOT_VAR0) {
      return json_pack("{ss ss}", "kind", "varying", "identity",
                       shader->graphics->identities[slot - VARYING_SLOT_VAR0]);
   }
   if (names[slot])
      return json_pack("{ss}", "kind", names[slot]);
   return json_pack("{ss si}", "kind", "clip_distance", "index",
                    4 * (slot - VARYING_SLOT_CLIP_DIST0));
}

static json_t *
name_fragment_output(const struct ir3_shader_output *output)
{
   static const char *const names[FRAG_RESULT_DATA0] = {
      [FRAG_RESULT_DEPTH] = "depth",
      [FRAG_RESULT_STENCIL] = "stencil",
      [FRAG_RESULT_SAMPLE_MASK] = "sample_mask",
   };

   if (output->slot < FRAG_RESULT_DATA0)
      return json_pack("{ss}", "kind", names[output->slot]);
   return json_pack("{ss si si}", "kind", "color", "index",
                    output->slot - FRAG_RESULT_DATA0, "aliased_mask",
                    output->aliased_components);
}

static json_t *
describe_outputs(const struct shader *shader, const struct ir3_shader_variant *v)
{
   json_t *outputs = json_array();

   for (unsigned i = 0; i < v->outputs_count; i++) {
      const struct ir3_shader_output *output = &v->outputs[i];
      if (!VALIDREG(output->regid) && !output->aliased_components)
         continue;

      json_t *object = append(outputs, v->type == MESA_SHADER_VERTEX
                                          ? name_vertex_output(shader, output->slot)
                                          : name_fragment_output(output));
      set_registers(object, output->regid, output->half,
                    BITFIELD_MASK(shader->graphics->output_components[i]));
   }
   return outputs;
}

/* On later chips the preamble loads them, and there are none here. */
static json_t *
describe_immediates(const struct ir3_shader_variant *v)
{
   bool uploaded = !v->compiler->info->props.load_shader_consts_via_preamble;
   json_t *words = describe_words(v->imm_state.values, uploaded ? v->imm_state.count : 0);
   while (json_array_size(words) % 4)
      append(words, json_integer(0));

   return json_pack("{si so}", "offset_vec4",
                    ir3_const_state(v)->allocs.max_const_offset_vec4, "words", words);
}

/* The figures that the program and the statistics both have. */
static void
set_sizes(json_t *object, const struct ir3_shader_variant *v, struct extent code)
{
   set_integer(object, "code_bytes", code.size);
   set_integer(object, "full_registers_vec4", v->info.max_reg + 1);
   set_integer(object, "half_registers_vec4", v->info.max_half_reg + 1);
   set_integer(object, "constants_vec4", v->constlen);
   set_boolean(object, "early_preamble", v->early_preamble);
}

json_t *
describe_program(const struct shader *shader, const struct ir3_shader_variant *v,
                 struct extent code)
{
   json_t *program = json_object();
   set_integer(program, "offset_bytes", code.offset);
   set_integer(program, "padded_bytes", (uint64_t)v->instrlen * INSTRUCTION_GROUP_BYTES);
   set_sizes(program, v, code);
   set_boolean(program, "merged_registers", v->mergedregs);
   set_integer(program, "branch_stack", ir3_shader_branchstack_hw(v));
   set_integer(program, "wave_lanes", v->info.subgroup_size);
   set_integer(program, "private_bytes", v->pvtmem_size);
   set_boolean(program, "private_per_wave", v->pvtmem_per_wave);
   set_child(program, "immediates", describe_immediates(v));
   set_child(program, "bindless",
             json_pack("{sb sb sb sb}", "texture", v->bindless_tex, "sampler",
                       v->bindless_samp, "storage", v->bindless_ibo, "uniform",
                       v->bindless_ubo));
   set_child(program, "inputs", describe_inputs(v));
   set_child(program, "outputs", describe_outputs(shader, v));
   return program;
}

json_t *
describe_statistics(const struct ir3_shader_variant *v, struct extent code)
{
   const struct ir3_info *info = &v->info;
   json_t *stats = json_object();

   set_integer(stats, "instructions", info->instrs_count);
   set_integer(stats, "nops", info->nops_count);
   set_integer(stats, "waves", info->max_waves);
   set_integer(stats, "spills", info->stp_count);
   set_integer(stats, "fills", info->ldp_count);
   set_integer(stats, "movs", info->mov_count);
   set_integer(stats, "covs", info->cov_count);
   set_integer(stats, "preamble_instructions", info->preamble_instrs_count);
   set_child(stats, "categories",
             describe_words(info->instrs_per_cat, ARRAY_SIZE(info->instrs_per_cat)));
   set_sizes(stats, v, code);
   set_integer(stats, "ss_syncs", info->ss);
   set_integer(stats, "sy_syncs", info->sy);
   set_integer(stats, "ss_stall_cycles", info->sstall);
   set_integer(stats, "sy_stall_cycles", info->systall);
   set_integer(stats, "loops", info->loops);
   set_integer(stats, "last_varying_instruction", info->last_baryf);
   set_integer(stats, "last_helper_instruction", info->last_helper);
   return stats;
}
