/* What only kernels, vertex functions or fragment functions have. */
#include "private.h"

static void
describe_kernel(json_t *kernel, const struct shader *shader,
                const struct ir3_shader_variant *v)
{
   set_integer(kernel, "max_threads", shader->max_threadgroup_size);
   if (shader->options->threadgroup[0])
      set_child(kernel, "threadgroup", describe_words(shader->options->threadgroup, 3));
   set_integer(kernel, "threadgroup_bytes", v->shared_size);
   set_boolean(kernel, "linear_dispatch",
               v->cs.force_linear_dispatch || shader->uses_simd_groups);
   set_boolean(kernel, "splittable", true);
   set_boolean(kernel, "round_robin", v->cs.round_robin_mode);
}

static void
describe_vertex(json_t *vertex, const struct shader *shader,
                const struct ir3_shader_variant *v)
{
   json_t *attributes = set_child(vertex, "attributes", json_array());
   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *argument = &shader->arguments[i];
      if (argument->variable->kind != AIR_VERTEX_INPUT)
         continue;

      json_t *attribute = append(attributes, describe_binding(argument));
      set_integer(attribute, "index", argument->index);
      set_boolean(attribute, "used", argument->used && argument->presence != ABSENT);
   }

   bool invariant = false;
   json_t *varyings = set_child(vertex, "varyings", json_array());
   for (unsigned i = 0; i < shader->entry->output_count; i++) {
      const struct air_variable *output = &shader->entry->outputs[i];
      invariant |= output->invariant;
      if (output->kind == AIR_VERTEX_OUTPUT) {
         set_string(append(varyings, describe_binding(&shader->outputs[i])), "identity",
                    output->identity);
      }
   }

   set_boolean(vertex, "invariant", invariant);
   set_boolean(vertex, "writes_memory", shader->graphics->writes_memory);
}

/* Optimisation may have removed the reads of the last components. */
static void
set_location(json_t *object, const struct varying *varying, unsigned total)
{
   bool used = varying && varying->location < total;
   set_boolean(object, "used", used);
   if (used) {
      set_integer(object, "location", varying->location);
      set_integer(object, "components",
                  MIN2(varying->components, total - varying->location));
   }
}

static const struct varying *
find_varying(const struct graphics *graphics, const struct binding *binding)
{
   for (unsigned i = 0; i < graphics->varying_count; i++) {
      if (graphics->varyings[i].binding == binding)
         return &graphics->varyings[i];
   }
   return NULL;
}

static json_t *
describe_varyings(const struct shader *shader, unsigned total)
{
   static const char *const interpolations[] = {
      [AIR_PERSPECTIVE] = "perspective",
      [AIR_NO_PERSPECTIVE] = "linear",
      [AIR_FLAT] = "flat",
   };
   static const char *const builtins[] = {
      [AIR_RENDER_TARGET_ARRAY_INDEX] = "layer",
      [AIR_VIEWPORT_ARRAY_INDEX] = "viewport",
      [AIR_PRIMITIVE_ID] = "primitive_id",
      [AIR_POINT_COORD] = "point_coord",
   };
   const struct graphics *graphics = shader->graphics;
   json_t *list = json_array();

   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct binding *argument = &shader->arguments[i];
      if (argument->variable->kind != AIR_FRAGMENT_INPUT)
         continue;

      json_t *object = append(list, describe_binding(argument));
      set_string(object, "kind", "varying");
      set_string(object, "identity", argument->variable->identity);
      set_string(object, "interpolation",
                 interpolations[argument->variable->interpolation]);
      set_location(object, find_varying(graphics, argument), total);
   }

   for (unsigned i = 0; i < graphics->varying_count; i++) {
      const struct varying *varying = &graphics->varyings[i];
      if (!varying->binding)
         set_location(append(list, json_pack("{ss}", "kind", builtins[varying->kind])),
                      varying, total);
   }
   return list;
}

static void
describe_targets(json_t *fragment, const struct shader *shader)
{
   json_t *targets = set_child(fragment, "targets", json_array());
   for (unsigned i = 0; i < shader->entry->output_count; i++) {
      const struct binding *output = &shader->outputs[i];
      if (output->variable->kind == AIR_DEPTH && output->presence != ABSENT)
         set_string(fragment, "depth_qualifier", output->variable->depth_qualifier);
      if (output->variable->kind != AIR_RENDER_TARGET)
         continue;

      json_t *target = append(targets, describe_binding(output));
      set_integer(target, "index", output->index);
      set_integer(target, "blend_source", output->variable->blend_source);
   }

   json_t *fetched = set_child(fragment, "fetched_targets", json_array());
   for (unsigned i = 0; i < AIRLIFT_MAX_COLOR_TARGETS; i++) {
      if (BITSET_TEST(shader->graphics->slots[AIRLIFT_SET_TEXTURE],
                      AIRLIFT_SLOT_TARGET(i)))
         append(fetched,
                json_pack("{si si}", "index", i, "slot", AIRLIFT_SLOT_TARGET(i)));
   }
}

static void
describe_prefetches(json_t *fragment, const struct ir3_shader_variant *v)
{
   json_t *list = set_child(fragment, "prefetches", json_array());
   for (unsigned i = 0; i < v->num_sampler_prefetch; i++) {
      const struct ir3_sampler_prefetch *prefetch = &v->sampler_prefetch[i];
      append(list,
             json_pack("{si si si si sb si}", "texture_slot", prefetch->tex_bindless_id,
                       "sampler_slot", prefetch->samp_bindless_id, "location",
                       prefetch->src, "register", prefetch->dst, "half",
                       prefetch->half_precision, "mask", prefetch->wrmask));
   }

   if (v->num_sampler_prefetch)
      set_string(fragment, "prefetch_barycentric",
                 describe_barycentric(v->prefetch_bary_type));
   set_boolean(fragment, "prefetch_ends_quad", v->prefetch_end_of_quad);
}

static void
describe_fragment(json_t *fragment, const struct shader *shader,
                  const struct ir3_shader_variant *v)
{
   set_child(fragment, "varyings", describe_varyings(shader, v->total_in));
   set_integer(fragment, "varying_components", v->total_in);
   set_integer(fragment, "padded_varying_components",
               chip_padded_varyings(&shader->options->chip, v->total_in));
   describe_targets(fragment, shader);
   describe_prefetches(fragment, v);

   set_integer(fragment, "position_mask", v->fragcoord_compmask);
   set_boolean(fragment, "sample_shading", v->sample_shading);
   set_boolean(fragment, "needs_helpers", v->need_pixlod);
   set_boolean(fragment, "needs_full_quads", v->need_full_quad);
   set_boolean(fragment, "discards", v->has_kill);
   set_boolean(fragment, "writes_memory", shader->graphics->writes_memory);
   set_boolean(fragment, "early_tests", v->fs.early_fragment_tests);
   set_boolean(fragment, "post_depth_coverage", v->post_depth_coverage);
   set_boolean(fragment, "dual_source", v->dual_src_blend);
}

void
describe_stage(json_t *description, const struct shader *shader,
               const struct ir3_shader_variant *v)
{
   enum air_stage stage = shader->entry->stage;
   json_t *object = set_child(description, air_stage_name(stage), json_object());

   if (stage == AIR_KERNEL)
      describe_kernel(object, shader, v);
   else if (stage == AIR_VERTEX)
      describe_vertex(object, shader, v);
   else
      describe_fragment(object, shader, v);
}
