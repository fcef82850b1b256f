/* What a driver binds: the root buffer, buffers, textures and samplers. */
#include "util/hex.h"

#include "private.h"

static const unsigned texture_sets = BITFIELD_BIT(AIRLIFT_SET_TEXTURE) |
                                     BITFIELD_BIT(AIRLIFT_SET_STORAGE) |
                                     BITFIELD_BIT(AIRLIFT_SET_LEVELS);

/* The preamble copies whole ranges of 64 bytes, which may end past the data. */
static json_t *
uniform_view(const struct shader *shader, const struct ir3_shader_variant *v,
             unsigned slot, unsigned size)
{
   const struct ir3_ubo_analysis_state *copies = &ir3_const_state(v)->ubo_state;
   unsigned read = align(size, 16);

   for (unsigned i = 0; i < copies->num_enabled; i++) {
      const struct ir3_ubo_range *range = &copies->range[i];
      if (range->ubo.bindless && range->ubo.block == slot)
         read = MAX2(read, range->end);
   }
   return json_pack("{si si si}", "set", graphics_uniform_set(shader), "slot", slot,
                    "read_bytes", read);
}

static void
set_buffer_use(json_t *object, const struct shader *shader,
               const struct ir3_shader_variant *v, struct buffer_use use, unsigned slot,
               unsigned size)
{
   set_boolean(object, "address", use.address);
   if (use.uniform)
      set_child(object, "uniform", uniform_view(shader, v, slot, size));
}

static json_t *
list_sets(unsigned mask)
{
   json_t *sets = json_array();
   u_foreach_bit (set, mask)
      append(sets, json_integer(set));
   return sets;
}

static void set_declaration(json_t *object, const struct air_variable *v);

static json_t *
describe_members(const struct air_member *members, unsigned count, bool has_ids)
{
   static const char *const kinds[AIR_UNSUPPORTED + 1] = {
      [AIR_BUFFER] = "buffer",
      [AIR_TEXTURE] = "texture",
      [AIR_SAMPLER] = "sampler",
      [AIR_INDIRECT_CONSTANT] = "constant",
   };
   json_t *list = json_array();

   for (const struct air_member *m = members; m < members + count; m++) {
      json_t *member = append(list, json_object());
      set_string(member, "name", m->name);
      set_string(member, "type", m->type_name);
      set_integer(member, "offset_bytes", m->offset);
      set_integer(member, "element_bytes", m->element_size);
      if (m->array_length)
         set_integer(member, "array_length", m->array_length);
      if (m->member_count)
         set_child(member, "members",
                   describe_members(m->members, m->member_count, has_ids));

      if (m->resource) {
         const char *kind = kinds[m->resource->kind];
         json_t *resource = set_child(member, "resource", json_object());
         set_string(resource, "kind", kind ? kind : m->resource->kind_name);
         set_integer(resource, "id", m->resource->index);
         set_integer(resource, "count", m->resource->count);
         set_declaration(resource, m->resource);
      } else if (has_ids && m->member_count) {
         set_integer(member, "first_id", m->first_id);
      }
   }
   return list;
}

/* What a buffer or texture has alike as an argument and in an argument buffer. */
static void
set_declaration(json_t *object, const struct air_variable *v)
{
   if (v->kind == AIR_TEXTURE) {
      set_string(object, "access", air_access_name(v->access));
      set_child(object, "shape",
                json_pack("{ss sb sb sb}", "dimension",
                          air_dimension_name(v->shape.dimension), "array", v->shape.array,
                          "multisample", v->shape.multisample, "depth", v->shape.depth));
      set_string(object, "texel", air_scalar_name(v->numeric.scalar));
   } else if (v->kind == AIR_BUFFER) {
      set_string(object, "space",
                 v->space == AIR_SPACE_THREADGROUP ? "threadgroup"
                 : v->space == AIR_SPACE_CONSTANT  ? "constant"
                                                   : "device");
      set_string(object, "access", air_access_name(v->access));
      if (v->buffer_size)
         set_integer(object, "size_bytes", v->buffer_size);
      if (v->element_size) {
         set_integer(object, "element_bytes", v->element_size);
         set_integer(object, "align_bytes", v->element_align);
      }
      set_boolean(object, "argument_buffer", v->is_argument_buffer);
      if (v->member_count) {
         set_child(object, "members",
                   describe_members(v->members, v->member_count, v->is_argument_buffer));
      }
   }
}

/* The sets, of those in `candidates`, in which the code may reach a texture or sampler.
 */
static unsigned
sets_used(const struct shader *shader, const struct binding *binding, unsigned candidates)
{
   const struct graphics *graphics = shader->graphics;
   if (!binding->used || binding->presence == ABSENT)
      return 0;

   unsigned first = graphics_slot(shader, binding->variable->kind, binding->index);
   unsigned sets = graphics->indirect_sets;
   u_foreach_bit (set, candidates) {
      for (unsigned i = 0; i < binding->count; i++)
         sets |= BITSET_TEST(graphics->slots[set], first + i) << set;
   }
   return sets & candidates;
}

static void
add_argument(json_t *description, const struct shader *shader,
             const struct ir3_shader_variant *variant, const struct binding *binding)
{
   const struct air_variable *v = binding->variable;
   const char *list = v->kind == AIR_TEXTURE              ? "textures"
                      : v->kind == AIR_SAMPLER            ? "samplers"
                      : v->space == AIR_SPACE_THREADGROUP ? "threadgroup_buffers"
                                                          : "buffers";
   json_t *object = append(json_object_get(description, list), describe_binding(binding));
   set_integer(object, "index", binding->index);

   if (v->kind == AIR_BUFFER) {
      set_boolean(object, "used", binding->buffer.address || binding->buffer.uniform);
      set_buffer_use(object, shader, variant, binding->buffer,
                     AIRLIFT_SLOT_BUFFER(binding->index), v->buffer_size);
   } else {
      bool texture = v->kind == AIR_TEXTURE;
      unsigned sets = sets_used(
         shader, binding, texture ? texture_sets : BITFIELD_BIT(AIRLIFT_SET_SAMPLER));
      set_boolean(object, "used", sets);
      set_integer(object, "count", binding->count);
      set_integer(object, "slot", graphics_slot(shader, v->kind, binding->index));
      if (texture)
         set_child(object, "sets", list_sets(sets));
   }
   set_declaration(object, v);
}

static json_t *
describe_constexpr_samplers(const struct shader *shader)
{
   const struct graphics *graphics = shader->graphics;
   json_t *list = json_array();

   for (unsigned i = 0; i < graphics->constexpr_sampler_count; i++) {
      append(list,
             json_pack("{si so}", "slot",
                       graphics_slot(shader, AIR_SAMPLER, AIRLIFT_MAX_SAMPLERS + i),
                       "words", describe_words(graphics->constexpr_samplers[i], 4)));
   }
   return list;
}

static void
add_constant(struct job *job, json_t *list, const struct shader *shader, unsigned i)
{
   const struct air_constant *constant = &shader->module->constants[i];
   const struct constant_use *use = &shader->constants[i];
   unsigned size = constant->numeric.lanes * constant->numeric.scalar_bytes;

   json_t *object = append(list, json_object());
   set_string(object, "name", constant->name);
   set_integer(object, "index", constant->index);
   set_string(object, "type", constant->type_name);
   set_integer(object, "size_bytes", size);
   set_boolean(object, "required", constant->required);
   set_string(object, "state", use->set ? "set" : use->dynamic ? "dynamic" : "unused");

   uint8_t value[AIR_MAX_CONSTANT_BYTES];
   if (use->set && air_constant_value(job, constant, shader->options->constants,
                                      shader->options->constant_count, value)) {
      char hex[2 * sizeof(value) + 1];
      set_string(object, "value", mesa_bytes_to_hex(hex, value, size));
   } else if (use->dynamic) {
      set_integer(object, "value_offset_bytes", use->value_offset);
      set_integer(object, "defined_offset_bytes", use->defined_offset);
   }
}

void
describe_resources(struct job *job, json_t *description, const struct shader *shader,
                   const struct binary *binary)
{
   const struct ir3_shader_variant *v = binary->variant;

   set_child(description, "root",
             json_pack("{si so}", "size_bytes", shader->root_size, "uniform",
                       uniform_view(shader, v, AIRLIFT_SLOT_ROOT, shader->root_size)));

   if (binary->tables.size) {
      json_t *tables = set_child(description, "tables", json_object());
      set_integer(tables, "offset_bytes", binary->tables.offset);
      set_integer(tables, "size_bytes", binary->tables.size);
      set_buffer_use(tables, shader, v, shader->tables_use, AIRLIFT_SLOT_TABLES,
                     binary->tables.size);
   }

   json_t *constants = set_child(description, "function_constants", json_array());
   for (unsigned i = 0; i < shader->module->constant_count; i++)
      add_constant(job, constants, shader, i);

   set_child(description, "buffers", json_array());
   set_child(description, "threadgroup_buffers", json_array());
   set_child(description, "textures", json_array());
   set_child(description, "samplers", json_array());
   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      if (shader->entry->arguments[i].kind <= AIR_SAMPLER)
         add_argument(description, shader, v, &shader->arguments[i]);
   }

   set_child(description, "constexpr_samplers", describe_constexpr_samplers(shader));
   set_child(description, "indirect_sets", list_sets(shader->graphics->indirect_sets));
}
