/* What a driver binds: the root buffer, buffers, textures and samplers. */
#include "describe.h"

static const unsigned texture_sets = BITFIELD_BIT(AIRLIFT_SET_TEXTURE) |
                                     BITFIELD_BIT(AIRLIFT_SET_STORAGE) |
                                     BITFIELD_BIT(AIRLIFT_SET_LEVELS);

/* The preamble copies whole ranges of 64 bytes, which may end past the data. */
static struct airlift_uniform
uniform_view(const struct describing *d, bool used, unsigned slot, unsigned size)
{
   const struct ir3_ubo_analysis_state *copies =
      &ir3_const_state(d->binary->variant)->ubo_state;
   unsigned read = align(size, 16);
   if (!used)
      return (struct airlift_uniform){};

   for (unsigned i = 0; i < copies->num_enabled; i++) {
      const struct ir3_ubo_range *range = &copies->range[i];
      if (range->ubo.bindless && range->ubo.block == slot)
         read = MAX2(read, range->end);
   }
   return (struct airlift_uniform){true, d->shader->stage->uniform_set, slot, read};
}

static struct airlift_texture_type
texture_type(const struct air_variable *v)
{
   return (struct airlift_texture_type){v->access,      v->shape.dimension,
                                        v->shape.array, v->shape.multisample,
                                        v->shape.depth, v->numeric.scalar};
}

static airlift_members describe_members(const struct describing *d,
                                        const struct air_member *members, unsigned count);

static struct airlift_buffer_type
buffer_type(const struct describing *d, const struct air_variable *v)
{
   return (struct airlift_buffer_type){
      .space = v->space == AIR_SPACE_THREADGROUP ? AIRLIFT_THREADGROUP
               : v->space == AIR_SPACE_CONSTANT  ? AIRLIFT_CONSTANT
                                                 : AIRLIFT_DEVICE,
      .access = v->access,
      .size_bytes = v->buffer_size,
      .element_bytes = v->element_size,
      .align_bytes = v->element_align,
      .argument_buffer = v->is_argument_buffer,
      .members = describe_members(d, v->members, v->member_count),
   };
}

static airlift_members
describe_members(const struct describing *d, const struct air_member *members,
                 unsigned count)
{
   static const char *const kinds[AIR_UNSUPPORTED + 1] = {
      [AIR_BUFFER] = "buffer",
      [AIR_TEXTURE] = "texture",
      [AIR_SAMPLER] = "sampler",
      [AIR_INDIRECT_CONSTANT] = "constant",
   };
   airlift_members list = {ralloc_array(d->program, struct airlift_member, count), count};

   for (unsigned i = 0; i < count; i++) {
      const struct air_member *m = &members[i];
      list.items[i] = (struct airlift_member){
         m->name,         m->type_name,
         m->offset,       m->element_size,
         m->array_length, describe_members(d, m->members, m->member_count),
         m->first_id,
      };
      if (!m->resource)
         continue;

      auto resource = &list.items[i].resource;
      resource->kind = kinds[m->resource->kind] ?: m->resource->kind_name;
      resource->id = m->resource->index;
      resource->count = m->resource->count;
      if (m->resource->kind == AIR_BUFFER)
         resource->buffer = buffer_type(d, m->resource);
      if (m->resource->kind == AIR_TEXTURE)
         resource->texture = texture_type(m->resource);
   }
   return list;
}

static unsigned
slot_of(const struct describing *d, const struct binding *binding)
{
   return graphics_slot(d->shader, binding->variable->kind, binding->index);
}

/* The sets, of those in `candidates`, in which the code may reach a texture or sampler.
 */
static unsigned
sets_used(const struct describing *d, const struct binding *binding, unsigned candidates)
{
   if (!binding->used || binding->presence == AIRLIFT_ABSENT)
      return 0;

   unsigned sets = d->descriptors->indirect_sets;
   u_foreach_bit (set, candidates) {
      for (unsigned i = 0; i < binding->count; i++)
         sets |= BITSET_TEST(d->descriptors->slots[set], slot_of(d, binding) + i) << set;
   }
   return sets & candidates;
}

static void
add_argument(const struct describing *d, const struct binding *binding)
{
   const struct air_variable *v = binding->variable;
   struct airlift_program *program = d->program;

   if (v->kind == AIR_BUFFER) {
      struct airlift_buffer *buffer = v->space == AIR_SPACE_THREADGROUP
                                         ? APPEND(d, program->threadgroup_buffers)
                                         : APPEND(d, program->buffers);
      *buffer = (struct airlift_buffer){
         describe_binding(binding),
         binding->index,
         binding->buffer.address || binding->buffer.uniform,
         binding->buffer.address,
         uniform_view(d, binding->buffer.uniform, AIRLIFT_SLOT_BUFFER(binding->index),
                      v->buffer_size),
         buffer_type(d, v),
      };
   } else if (v->kind == AIR_TEXTURE) {
      unsigned sets = sets_used(d, binding, texture_sets);
      *APPEND(d, program->textures) = (struct airlift_texture){describe_binding(binding),
                                                               binding->index,
                                                               binding->count,
                                                               slot_of(d, binding),
                                                               sets != 0,
                                                               sets,
                                                               texture_type(v)};
   } else if (v->kind == AIR_SAMPLER) {
      *APPEND(d, program->samplers) = (struct airlift_sampler){
         describe_binding(binding), binding->index, binding->count, slot_of(d, binding),
         sets_used(d, binding, BITFIELD_BIT(AIRLIFT_SET_SAMPLER)) != 0};
   }
}

static void
add_constant(const struct describing *d, const struct air_constant *declared,
             const struct constant_use *use)
{
   const struct compile_options *options = d->shader->options;
   struct airlift_constant *constant = APPEND(d, d->program->function_constants);

   *constant = (struct airlift_constant){
      declared->name,
      declared->type_name,
      declared->index,
      air_numeric_bytes(declared->numeric),
      declared->required,
      use->set       ? AIRLIFT_CONSTANT_SET
      : use->dynamic ? AIRLIFT_CONSTANT_DYNAMIC
                     : AIRLIFT_CONSTANT_UNUSED,
      .value_offset_bytes = use->value_offset,
      .defined_offset_bytes = use->defined_offset,
   };
   air_constant_value(d->job, declared, options->constants, options->constant_count,
                      constant->value);
}

void
describe_resources(const struct describing *d)
{
   const struct shader *shader = d->shader;
   struct airlift_program *program = d->program;
   struct extent tables = d->binary->tables;

   program->root.size_bytes = shader->root_size;
   program->root.uniform = uniform_view(d, true, AIRLIFT_SLOT_ROOT, shader->root_size);
   program->tables = (typeof(program->tables)){
      tables.offset, tables.size, shader->tables_use.address,
      uniform_view(d, shader->tables_use.uniform, AIRLIFT_SLOT_TABLES, tables.size)};
   program->indirect_sets = d->descriptors->indirect_sets;

   for (unsigned i = 0; i < shader->module->constant_count; i++)
      add_constant(d, &shader->module->constants[i], &shader->constants[i]);
   for (unsigned i = 0; i < shader->entry->argument_count; i++)
      add_argument(d, &shader->arguments[i]);

   for (unsigned i = 0; i < shader->graphics->constexpr_sampler_count; i++) {
      struct airlift_constexpr_sampler *sampler = APPEND(d, program->constexpr_samplers);
      sampler->slot = graphics_slot(shader, AIR_SAMPLER, AIRLIFT_MAX_SAMPLERS + i);
      memcpy(sampler->words, shader->graphics->constexpr_samplers[i],
             sizeof(sampler->words));
   }
}
