/* Where descriptors lie, which of them the code uses, and what all topics share. */
#include "airlift/arithmetic.h"

#include "private.h"

/* ir3 keeps a stage's inputs and system values in one array of this size, less one. */
#define MAX_IR3_INPUTS 33

const struct intrinsic *const graphics_intrinsics[] = {
   graphics_fragment_intrinsics,
   graphics_sampling_intrinsics,
   graphics_texel_intrinsics,
   graphics_query_intrinsics,
   NULL,
};

unsigned
graphics_slot(const struct shader *shader, enum air_kind kind, unsigned index)
{
   bool vertex = shader->entry->stage == AIR_VERTEX;
   if (kind == AIR_TEXTURE)
      return vertex ? AIRLIFT_SLOT_VERTEX_TEXTURE(index) : AIRLIFT_SLOT_TEXTURE(index);
   return vertex ? AIRLIFT_SLOT_VERTEX_SAMPLER(index) : AIRLIFT_SLOT_SAMPLER(index);
}

unsigned
graphics_uniform_set(const struct shader *shader)
{
   return shader->entry->stage == AIR_VERTEX ? AIRLIFT_SET_VERTEX_UNIFORM
                                             : AIRLIFT_SET_UNIFORM;
}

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
   if (info->stage == MESA_SHADER_FRAGMENT)
      info->fs.early_fragment_tests = fe->shader->entry->early_fragment_tests;
}

/* Returns whether the slot may differ between lanes. */
static bool
note_descriptor(struct graphics *graphics, nir_builder *b, nir_src *descriptor)
{
   nir_intrinsic_instr *resource = nir_src_as_intrinsic(*descriptor);
   unsigned set = nir_intrinsic_desc_set(resource);

   if (nir_src_is_const(resource->src[0])) {
      uint64_t slot = nir_src_as_uint(resource->src[0]) /
                      (set == AIRLIFT_SET_LEVELS ? AIRLIFT_LEVEL_SLOTS : 1);
      if (slot < AIRLIFT_FIRST_FREE_TEXTURE_SLOT) {
         BITSET_SET(graphics->slots[set], slot);
         nir_intrinsic_set_access(resource, ACCESS_CAN_SPECULATE);
         return false;
      }
   }

   graphics->indirect_sets |= BITFIELD_BIT(set);
   nir_metadata_require(b->impl, nir_metadata_divergence);
   return nir_src_is_divergent(descriptor);
}

static bool
is_always_valid(nir_src descriptor)
{
   return nir_intrinsic_access(nir_src_as_intrinsic(descriptor)) & ACCESS_CAN_SPECULATE;
}

static bool
lower_descriptors(nir_builder *b, nir_instr *instr, void *data)
{
   struct shader *shader = data;

   if (instr->type == nir_instr_type_tex) {
      nir_tex_instr *tex = nir_instr_as_tex(instr);
      tex->can_speculate = true;
      for (nir_tex_src *s = tex->src; s < tex->src + tex->num_srcs; s++) {
         if (s->src_type == nir_tex_src_texture_handle)
            tex->texture_non_uniform = note_descriptor(shader->graphics, b, &s->src);
         else if (s->src_type == nir_tex_src_sampler_handle)
            tex->sampler_non_uniform = note_descriptor(shader->graphics, b, &s->src);
         else
            continue;
         tex->can_speculate &= is_always_valid(s->src);
      }
      return true;
   }
   if (instr->type != nir_instr_type_intrinsic)
      return false;

   nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);
   if (nir_intrinsic_has_image_dim(intr) &&
       note_descriptor(shader->graphics, b, &intr->src[0])) {
      nir_intrinsic_set_access(intr, nir_intrinsic_access(intr) | ACCESS_NON_UNIFORM);
      return true;
   }
   if (intr->intrinsic == nir_intrinsic_bindless_resource_ir3 &&
       nir_intrinsic_desc_set(intr) == AIRLIFT_SET_UNIFORM) {
      nir_intrinsic_set_desc_set(intr, graphics_uniform_set(shader));
      return true;
   }
   return false;
}

static void
check_input_count(struct job *job, const struct shader *shader)
{
   nir_shader *nir = shader->nir;

   /* ir3 always takes the first, and adds the other two to interpolate at an offset. */
   BITSET_WORD *read = nir->info.system_values_read;
   BITSET_SET(read, SYSTEM_VALUE_BARYCENTRIC_PERSP_PIXEL);
   unsigned count = nir->num_inputs + BITSET_COUNT(nir->info.system_values_read);
   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      if (shader->entry->arguments[i].is_interpolant) {
         count += 2;
         break;
      }
   }

   fail_if(count > MAX_IR3_INPUTS, job, FAIL_RESOURCES,
           "the varyings and built-in inputs take %u entries, and ir3 has %u", count,
           MAX_IR3_INPUTS);
}

void
graphics_lower(struct job *job, struct shader *shader)
{
   NIR_PASS(_, shader->nir, nir_shader_instructions_pass, lower_descriptors,
            nir_metadata_control_flow, shader);

   if (shader->entry->stage == AIR_KERNEL)
      return;

   nir_shader_gather_info(shader->nir, nir_shader_get_entrypoint(shader->nir));
   shader->graphics->writes_memory = shader->nir->info.writes_memory;
   if (shader->entry->stage == AIR_FRAGMENT)
      check_input_count(job, shader);
}
