/* What only kernels, vertex functions or fragment functions have. */
#include "describe.h"

static void
describe_kernel(const struct describing *d, struct airlift_kernel *kernel)
{
   const struct ir3_shader_variant *v = d->binary->variant;

   *kernel = (struct airlift_kernel){
      .max_threads = d->binary->max_threads,
      .threadgroup_bytes = v->shared_size,
      .linear_dispatch = v->cs.force_linear_dispatch || d->shader->uses_simd_groups,
      .splittable = true,
      .round_robin = v->cs.round_robin_mode,
   };
   memcpy(kernel->threadgroup, d->program->options.threadgroup,
          sizeof(kernel->threadgroup));
}

static void
describe_vertex(const struct describing *d, struct airlift_vertex *vertex)
{
   const struct shader *shader = d->shader;
   *vertex = (struct airlift_vertex){.writes_memory = d->descriptors->writes_memory};

   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *argument = &shader->arguments[i];
      if (argument->variable->kind == AIR_VERTEX_INPUT) {
         *APPEND(d, vertex->attributes) = (struct airlift_attribute){
            describe_binding(argument), argument->index,
            argument->used && argument->presence != AIRLIFT_ABSENT};
      }
   }

   for (unsigned i = 0; i < shader->entry->output_count; i++) {
      const struct air_variable *output = &shader->entry->outputs[i];
      vertex->invariant |= output->invariant;
      if (output->kind == AIR_VERTEX_OUTPUT) {
         *APPEND(d, vertex->varyings) = (struct airlift_varying){
            AIRLIFT_PORT_VARYING, describe_binding(&shader->outputs[i]),
            output->identity};
      }
   }
}

/* Optimisation may have removed the reads of the last components. */
static void
set_location(struct airlift_varying *described, const struct varying *varying,
             unsigned total)
{
   described->used = varying->location < total;
   if (described->used) {
      described->location = varying->location;
      described->components = MIN2(varying->components, total - varying->location);
   }
}

static void
describe_varyings(const struct describing *d, struct airlift_fragment *fragment)
{
   static const enum airlift_port_kind builtins[] = {
      [AIR_RENDER_TARGET_ARRAY_INDEX] = AIRLIFT_PORT_LAYER,
      [AIR_VIEWPORT_ARRAY_INDEX] = AIRLIFT_PORT_VIEWPORT,
      [AIR_PRIMITIVE_ID] = AIRLIFT_PORT_PRIMITIVE_ID,
      [AIR_POINT_COORD] = AIRLIFT_PORT_POINT_COORD,
   };
   const struct shader *shader = d->shader;
   const struct varying *first = shader->graphics->varyings,
                        *end = first + shader->graphics->varying_count;

   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *argument = &shader->arguments[i];
      if (argument->variable->kind != AIR_FRAGMENT_INPUT)
         continue;

      struct airlift_varying *described = APPEND(d, fragment->varyings);
      *described = (struct airlift_varying){
         AIRLIFT_PORT_VARYING, describe_binding(argument), argument->variable->identity,
         argument->variable->interpolation};
      for (const struct varying *varying = first; varying < end; varying++) {
         if (varying->binding == argument)
            set_location(described, varying, fragment->varying_components);
      }
   }

   for (const struct varying *varying = first; varying < end; varying++) {
      if (!varying->binding) {
         struct airlift_varying *described = APPEND(d, fragment->varyings);
         described->kind = builtins[varying->kind];
         set_location(described, varying, fragment->varying_components);
      }
   }
}

static void
describe_targets(const struct describing *d, struct airlift_fragment *fragment)
{
   for (unsigned i = 0; i < d->shader->entry->output_count; i++) {
      const struct binding *output = &d->shader->outputs[i];
      if (output->variable->kind == AIR_DEPTH && output->presence != AIRLIFT_ABSENT)
         fragment->depth_qualifier = output->variable->depth_qualifier;
      if (output->variable->kind == AIR_RENDER_TARGET) {
         *APPEND(d, fragment->targets) = (struct airlift_target){
            describe_binding(output), output->index, output->variable->blend_source};
      }
   }

   for (unsigned i = 0; i < AIRLIFT_MAX_COLOR_TARGETS; i++) {
      if (BITSET_TEST(d->descriptors->slots[AIRLIFT_SET_TEXTURE], AIRLIFT_SLOT_TARGET(i)))
         *APPEND(d, fragment->fetched_targets) =
            (struct airlift_fetched_target){i, AIRLIFT_SLOT_TARGET(i)};
   }
}

static void
describe_fragment(const struct describing *d, struct airlift_fragment *fragment)
{
   const struct ir3_shader_variant *v = d->binary->variant;

   *fragment = (struct airlift_fragment){
      .varying_components = v->total_in,
      .padded_varying_components =
         chip_padded_varyings(&d->shader->options->chip, v->total_in),
      .position_mask = v->fragcoord_compmask,
      .prefetch_ends_quad = v->prefetch_end_of_quad,
      .sample_shading = v->sample_shading,
      .needs_helpers = v->need_pixlod,
      .needs_full_quads = v->need_full_quad,
      .discards = v->has_kill,
      .writes_memory = d->descriptors->writes_memory,
      .early_tests = v->fs.early_fragment_tests,
      .post_depth_coverage = v->post_depth_coverage,
      .dual_source = v->dual_src_blend,
   };
   describe_varyings(d, fragment);
   describe_targets(d, fragment);

   for (unsigned i = 0; i < v->num_sampler_prefetch; i++) {
      const struct ir3_sampler_prefetch *prefetch = &v->sampler_prefetch[i];
      *APPEND(d, fragment->prefetches) = (struct airlift_prefetch){
         prefetch->tex_bindless_id,
         prefetch->samp_bindless_id,
         prefetch->src,
         {prefetch->dst, prefetch->half_precision, prefetch->wrmask},
      };
      fragment->prefetch_barycentric = describe_barycentric(v->prefetch_bary_type);
   }
}

void
describe_stage(const struct describing *d)
{
   switch (d->program->stage) {
   case AIRLIFT_VERTEX:
      describe_vertex(d, &d->program->vertex);
      break;
   case AIRLIFT_FRAGMENT:
      describe_fragment(d, &d->program->fragment);
      break;
   case AIRLIFT_KERNEL:
      describe_kernel(d, &d->program->kernel);
      break;
   }
}
