/* The state that goes with one piece of machine code, as Turnip would program it. */
#include "describe.h"

enum airlift_port_kind
describe_barycentric(enum ir3_bary barycentric)
{
   static const enum airlift_port_kind kinds[IJ_COUNT] = {
      [IJ_PERSP_PIXEL] = AIRLIFT_PORT_PERSPECTIVE_CENTER,
      [IJ_PERSP_SAMPLE] = AIRLIFT_PORT_PERSPECTIVE_SAMPLE,
      [IJ_PERSP_CENTROID] = AIRLIFT_PORT_PERSPECTIVE_CENTROID,
      [IJ_PERSP_CENTER_RHW] = AIRLIFT_PORT_CENTER_W,
      [IJ_LINEAR_PIXEL] = AIRLIFT_PORT_LINEAR_CENTER,
      [IJ_LINEAR_CENTROID] = AIRLIFT_PORT_LINEAR_CENTROID,
      [IJ_LINEAR_SAMPLE] = AIRLIFT_PORT_LINEAR_SAMPLE,
   };
   assert(barycentric < IJ_COUNT);
   return kinds[barycentric];
}

static enum airlift_port_kind
system_value_kind(gl_system_value value)
{
   static const struct {
      gl_system_value value;
      enum airlift_port_kind kind;
   } rows[] = {
      {SYSTEM_VALUE_LOCAL_INVOCATION_ID, AIRLIFT_PORT_LOCAL_ID},
      {SYSTEM_VALUE_WORKGROUP_ID, AIRLIFT_PORT_GROUP_ID},
      {SYSTEM_VALUE_VERTEX_ID, AIRLIFT_PORT_VERTEX_ID},
      {SYSTEM_VALUE_INSTANCE_ID, AIRLIFT_PORT_INSTANCE_ID},
      {SYSTEM_VALUE_FRAG_COORD, AIRLIFT_PORT_POSITION},
      {SYSTEM_VALUE_FRONT_FACE, AIRLIFT_PORT_FRONT_FACING},
      {SYSTEM_VALUE_SAMPLE_ID, AIRLIFT_PORT_SAMPLE_ID},
      {SYSTEM_VALUE_SAMPLE_MASK_IN, AIRLIFT_PORT_SAMPLE_MASK},
   };
   for (unsigned i = 0; i < ARRAY_SIZE(rows); i++) {
      if (rows[i].value == value)
         return rows[i].kind;
   }
   return describe_barycentric(value - SYSTEM_VALUE_BARYCENTRIC_PERSP_PIXEL);
}

/* A fragment function's varyings are not in registers, so they are left out. */
static void
describe_inputs(const struct describing *d, const struct ir3_shader_variant *v,
                struct airlift_code *code)
{
   for (unsigned i = 0; i < v->inputs_count; i++) {
      auto input = &v->inputs[i];
      if (VALIDREG(input->regid)) {
         *APPEND(d, code->inputs) = (struct airlift_port){
            .kind =
               input->sysval ? system_value_kind(input->slot) : AIRLIFT_PORT_ATTRIBUTE,
            .index = input->sysval ? 0 : input->slot - VERT_ATTRIB_GENERIC0,
            .registers = {input->regid, input->half, input->compmask},
         };
      }
   }
}

static struct airlift_port
vertex_output(const struct shader *shader, unsigned slot)
{
   static const enum airlift_port_kind kinds[VARYING_SLOT_VAR0] = {
      [VARYING_SLOT_POS] = AIRLIFT_PORT_POSITION,
      [VARYING_SLOT_PSIZ] = AIRLIFT_PORT_POINT_SIZE,
      [VARYING_SLOT_LAYER] = AIRLIFT_PORT_LAYER,
      [VARYING_SLOT_VIEWPORT] = AIRLIFT_PORT_VIEWPORT,
      [VARYING_SLOT_CLIP_DIST0] = AIRLIFT_PORT_CLIP_DISTANCE,
      [VARYING_SLOT_CLIP_DIST1] = AIRLIFT_PORT_CLIP_DISTANCE,
   };

   if (slot >= VARYING_SLOT_VAR0) {
      return (struct airlift_port){
         AIRLIFT_PORT_VARYING, shader->graphics->identities[slot - VARYING_SLOT_VAR0]};
   }
   assert(kinds[slot]);
   return (struct airlift_port){kinds[slot],
                                .index = 4 * (slot == VARYING_SLOT_CLIP_DIST1)};
}

static struct airlift_port
fragment_output(const struct ir3_shader_output *output)
{
   static const enum airlift_port_kind kinds[FRAG_RESULT_DATA0] = {
      [FRAG_RESULT_DEPTH] = AIRLIFT_PORT_DEPTH,
      [FRAG_RESULT_STENCIL] = AIRLIFT_PORT_STENCIL,
      [FRAG_RESULT_SAMPLE_MASK] = AIRLIFT_PORT_SAMPLE_MASK,
   };

   if (output->slot >= FRAG_RESULT_DATA0) {
      return (struct airlift_port){AIRLIFT_PORT_COLOR,
                                   .index = output->slot - FRAG_RESULT_DATA0,
                                   .aliased_mask = output->aliased_components};
   }
   assert(kinds[output->slot]);
   return (struct airlift_port){kinds[output->slot]};
}

static void
describe_outputs(const struct describing *d, const struct ir3_shader_variant *v,
                 struct airlift_code *code)
{
   for (unsigned i = 0; i < v->outputs_count; i++) {
      const struct ir3_shader_output *output = &v->outputs[i];
      if (!VALIDREG(output->regid) && !output->aliased_components)
         continue;

      struct airlift_port *port = APPEND(d, code->outputs);
      *port = d->shader->stage->has_quads ? fragment_output(output)
                                          : vertex_output(d->shader, output->slot);
      port->registers = (struct airlift_registers){
         VALIDREG(output->regid) ? output->regid : AIRLIFT_NO_REGISTER,
         output->half,
         BITFIELD_MASK(d->shader->graphics->output_components[i]),
      };
   }
}

struct airlift_code
describe_code(const struct describing *d, const struct ir3_shader_variant *v,
              struct extent extent)
{
   struct airlift_code code = {
      .offset_bytes = extent.offset,
      .padded_bytes =
         v->instrlen * d->shader->options->chip.generation->instruction_group_bytes,
      .code_bytes = extent.size,
      .full_registers_vec4 = v->info.max_reg + 1,
      .half_registers_vec4 = v->info.max_half_reg + 1,
      .constants_vec4 = v->constlen,
      .early_preamble = v->early_preamble,
      .merged_registers = v->mergedregs,
      .branch_stack = ir3_shader_branchstack_hw(v),
      .wave_lanes = v->info.subgroup_size,
      .private_bytes = v->pvtmem_size,
      .private_per_wave = v->pvtmem_per_wave,
      .immediates.offset_vec4 = ir3_const_state(v)->allocs.max_const_offset_vec4,
      .bindless = {v->bindless_tex, v->bindless_samp, v->bindless_ibo, v->bindless_ubo},
   };

   /* On later chips the preamble loads them, and there are none here. */
   unsigned count =
      v->compiler->info->props.load_shader_consts_via_preamble ? 0 : v->imm_state.count;
   for (unsigned i = 0; i < align(count, 4); i++)
      *APPEND(d, code.immediates.words) = i < count ? v->imm_state.values[i] : 0;

   describe_inputs(d, v, &code);
   describe_outputs(d, v, &code);
   return code;
}

struct airlift_stats
describe_statistics(const struct ir3_info *info)
{
   struct airlift_stats stats = {
      .instructions = info->instrs_count,
      .nops = info->nops_count,
      .waves = info->max_waves,
      .spills = info->stp_count,
      .fills = info->ldp_count,
      .movs = info->mov_count,
      .covs = info->cov_count,
      .preamble_instructions = info->preamble_instrs_count,
      .ss_syncs = info->ss,
      .sy_syncs = info->sy,
      .ss_stall_cycles = info->sstall,
      .sy_stall_cycles = info->systall,
      .loops = info->loops,
      .last_varying_instruction = info->last_baryf,
      .last_helper_instruction = info->last_helper,
   };
   static_assert(sizeof(stats.categories) == sizeof(info->instrs_per_cat));
   memcpy(stats.categories, info->instrs_per_cat, sizeof(stats.categories));
   return stats;
}
