/* Notes which descriptors the code uses, and tells ir3 what it may assume of each. */
#include "compiler/nir/nir_builder.h"

#include "shader.h"

/* ir3 keeps a stage's inputs and system values in one array of this size, less one. */
#define MAX_IR3_INPUTS 33

struct placing {
   struct descriptor_use use;
   unsigned uniform_set;
};

/* Returns whether the slot may differ between lanes. */
static bool
note_descriptor(struct descriptor_use *use, nir_builder *b, nir_src *descriptor)
{
   nir_intrinsic_instr *resource = nir_src_as_intrinsic(*descriptor);
   unsigned set = nir_intrinsic_desc_set(resource);

   if (nir_src_is_const(resource->src[0])) {
      uint64_t slot = nir_src_as_uint(resource->src[0]) /
                      (set == AIRLIFT_SET_LEVELS ? AIRLIFT_LEVEL_SLOTS : 1);
      if (slot < AIRLIFT_FIRST_FREE_TEXTURE_SLOT) {
         BITSET_SET(use->slots[set], slot);
         nir_intrinsic_set_access(resource, ACCESS_CAN_SPECULATE);
         return false;
      }
   }

   use->indirect_sets |= BITFIELD_BIT(set);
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
   struct placing *placing = data;

   if (instr->type == nir_instr_type_tex) {
      nir_tex_instr *tex = nir_instr_as_tex(instr);
      tex->can_speculate = true;
      for (nir_tex_src *s = tex->src; s < tex->src + tex->num_srcs; s++) {
         if (s->src_type == nir_tex_src_texture_handle)
            tex->texture_non_uniform = note_descriptor(&placing->use, b, &s->src);
         else if (s->src_type == nir_tex_src_sampler_handle)
            tex->sampler_non_uniform = note_descriptor(&placing->use, b, &s->src);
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
       note_descriptor(&placing->use, b, &intr->src[0])) {
      nir_intrinsic_set_access(intr, nir_intrinsic_access(intr) | ACCESS_NON_UNIFORM);
      return true;
   }
   if (intr->intrinsic == nir_intrinsic_bindless_resource_ir3 &&
       nir_intrinsic_desc_set(intr) == AIRLIFT_SET_UNIFORM) {
      nir_intrinsic_set_desc_set(intr, placing->uniform_set);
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

struct descriptor_use
shader_place_descriptors(struct job *job, const struct shader *shader)
{
   struct placing placing = {.uniform_set = shader->stage->uniform_set};
   NIR_PASS(_, shader->nir, nir_shader_instructions_pass, lower_descriptors,
            nir_metadata_control_flow, &placing);

   if (!shader->stage->has_threadgroups) {
      nir_shader_gather_info(shader->nir, nir_shader_get_entrypoint(shader->nir));
      placing.use.writes_memory = shader->nir->info.writes_memory;
   }
   if (shader->stage->has_quads)
      check_input_count(job, shader);
   return placing.use;
}
