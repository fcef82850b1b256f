/* Lays a program out as the simulator wants it, and checks it against its chip. */
#include "function.h"

#include "stored.h"

struct loader {
   struct job *job;
   void *context;
   const struct airlift_program *program;
   struct sim_function *function;
};

#define foreach_item(item, list) \
   for (auto item = (list).items; item && item < (list).items + (list).count; item++)

static void
require(const struct loader *loader, bool condition, const char *complaint)
{
   fail_if(!condition, loader->job, FAIL_CORRUPT, "the description: %s", complaint);
}

/* Adds the registers to `list` too. */
static void
place_registers(const struct loader *loader, struct airlift_registers registers,
                const struct code *code, struct port *port, struct util_dynarray *list)
{
   u_foreach_bit (c, registers.mask & ~port->aliased_mask) {
      if (registers.first == AIRLIFT_NO_REGISTER && port->aliased_mask)
         return;
      require(loader, registers.first < END_SHARED, "an input or output has no register");

      struct operand operand = register_operand(registers.first + c, registers.half);
      require(loader, operand_is_shared(operand) || code_has_register(code, operand),
              "an input or output has a register beyond the declared footprint");
      port->components[c] = operand;
      util_dynarray_append(list, operand);
   }
}

static struct port
load_port(const struct loader *loader, const struct airlift_port *given,
          const struct code *code, struct util_dynarray *registers)
{
   struct port port = {given->kind, given->index, given->identity,
                       .aliased_mask = given->aliased_mask};
   place_registers(loader, given->registers, code, &port, registers);
   return port;
}

static void
load_code(const struct loader *loader, const struct airlift_code *given,
          struct sim_program *program)
{
   struct code *code = &program->code;
   require(loader, given->merged_registers,
           "merged_registers is false, which A7xx code never is");

   *code = (struct code){
      .bytes = {loader->program->binary.data + given->offset_bytes, given->code_bytes},
      .registers = 4 * given->full_registers_vec4,
      .constants = 4 * given->constants_vec4,
      .wave_size = given->wave_lanes,
      .branch_stack = given->branch_stack,
      .private_bytes = given->private_bytes,
      .early_preamble = given->early_preamble,
      .first_immediate = 4 * given->immediates.offset_vec4,
   };

   struct util_dynarray *lists[] = {&code->inputs,     &code->prefetched,
                                    &code->outputs,    &program->inputs,
                                    &program->outputs, &code->immediates};
   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++)
      util_dynarray_init(lists[i], loader->context);

   foreach_item (input, given->inputs)
      util_dynarray_append(&program->inputs,
                           load_port(loader, input, code, &code->inputs));
   foreach_item (output, given->outputs)
      util_dynarray_append(&program->outputs,
                           load_port(loader, output, code, &code->outputs));
   foreach_item (word, given->immediates.words)
      util_dynarray_append(&code->immediates, *word);

   program->bindless = given->bindless.uniform << AIRLIFT_SET_UNIFORM |
                       given->bindless.texture << AIRLIFT_SET_TEXTURE |
                       given->bindless.sampler << AIRLIFT_SET_SAMPLER |
                       given->bindless.storage << AIRLIFT_SET_STORAGE;
}

static struct argument
argument_of(struct airlift_declaration declaration, unsigned index, unsigned count,
            unsigned slot)
{
   return (struct argument){declaration.name, index, count, slot,
                            declaration.presence != AIRLIFT_PRESENT};
}

static void
load_buffer(const struct airlift_buffer *buffer, struct util_dynarray *list)
{
   struct argument argument = argument_of(buffer->declaration, buffer->index, 1, 0);
   argument.address = buffer->address;
   argument.uniform = buffer->uniform;
   if (buffer->used)
      util_dynarray_append(list, argument);
}

static void
load_texture(const struct airlift_texture *texture, struct util_dynarray *list)
{
   static_assert((int)TEXTURE_BUFFER == AIRLIFT_TEXEL_BUFFER &&
                 (int)TEXTURE_3D == AIRLIFT_3D);
   struct argument argument =
      argument_of(texture->declaration, texture->index, texture->count, texture->slot);
   argument.sets = texture->sets;
   argument.dimension = (enum texture_dimension)texture->type.dimension;
   argument.array = texture->type.array;
   argument.multisample = texture->type.multisample;
   argument.integer = texture->type.texel < AIRLIFT_HALF;
   if (texture->used)
      util_dynarray_append(list, argument);
}

static void
load_resources(const struct loader *loader)
{
   const struct airlift_program *program = loader->program;
   struct sim_function *function = loader->function;

   function->tables = (struct bytes){program->binary.data + program->tables.offset_bytes,
                                     program->tables.size_bytes};
   function->tables_use.address = program->tables.address;
   function->tables_use.uniform = program->tables.uniform;

   foreach_item (buffer, program->buffers)
      load_buffer(buffer, &function->buffers);
   foreach_item (buffer, program->threadgroup_buffers)
      load_buffer(buffer, &function->threadgroup_buffers);
   foreach_item (texture, program->textures)
      load_texture(texture, &function->textures);
   foreach_item (sampler, program->samplers) {
      if (sampler->used)
         util_dynarray_append(&function->samplers,
                              argument_of(sampler->declaration, sampler->index,
                                          sampler->count, sampler->slot));
   }

   foreach_item (given, program->constexpr_samplers) {
      struct constexpr_sampler sampler = {given->slot};
      require(loader, sampler_from_descriptor(given->words, &sampler.state),
              "a constexpr sampler has a state that the simulator does not model");
      util_dynarray_append(&function->constexpr_samplers, sampler);
   }
}

static void
load_kernel(const struct loader *loader, const struct airlift_kernel *kernel)
{
   struct sim_function *function = loader->function;
   require(loader, kernel->threadgroup_bytes <= function->chip.info->cs_shared_mem_size,
           "kernel.threadgroup_bytes is more than the chip has");

   function->max_threads = kernel->max_threads;
   function->threadgroup_bytes = kernel->threadgroup_bytes;
   function->round_robin = kernel->round_robin;
}

static void
load_fragment(const struct loader *loader, const struct airlift_fragment *fragment)
{
   struct sim_function *function = loader->function;
   struct code *code = &function->main.code;

   foreach_item (given, fragment->varyings) {
      struct varying varying = {
         given->kind,
         given->identity,
         given->location,
         given->components,
         given->kind != AIRLIFT_PORT_VARYING || given->interpolation == AIRLIFT_FLAT,
         given->declaration.presence != AIRLIFT_PRESENT,
      };
      if (given->used)
         util_dynarray_append(&function->varyings, varying);
   }

   foreach_item (target, fragment->fetched_targets) {
      util_dynarray_append(
         &function->fetched_targets,
         ((struct argument){.index = target->index, .slot = target->slot}));
   }

   foreach_item (given, fragment->prefetches) {
      struct prefetch prefetch = {
         {}, given->texture_slot, given->sampler_slot, given->location};
      place_registers(loader, given->registers, code, &prefetch.result,
                      &code->prefetched);
      util_dynarray_append(&function->prefetches, prefetch);
   }

   function->prefetch_weights = fragment->prefetch_barycentric;
   function->sample_shading = fragment->sample_shading;
   function->needs_helpers = fragment->needs_helpers || fragment->needs_full_quads;
   function->prefetch_ends_quad = fragment->prefetch_ends_quad;
   function->dual_source = fragment->dual_source;
   function->discards = fragment->discards;
}

void
function_load(struct job *job, void *context, const struct airlift_program *program,
              struct sim_function *function)
{
   const struct loader loader = {job, context, program, function};
   struct util_dynarray *lists[] = {
      &function->buffers,    &function->threadgroup_buffers, &function->textures,
      &function->samplers,   &function->constexpr_samplers,  &function->varyings,
      &function->prefetches, &function->fetched_targets,
   };
   for (unsigned i = 0; i < ARRAY_SIZE(lists); i++)
      util_dynarray_init(lists[i], context);

   require(&loader, chip_find(program->chip.name, &function->chip),
           "chip.name is not one that `airlift chips` lists");
   function->program = program;
   function->name = program->name;
   function->stage = program->stage;
   function->indirect_sets = program->indirect_sets;
   load_code(&loader, &program->code, &function->main);
   load_resources(&loader);

   switch (program->stage) {
   case AIRLIFT_VERTEX:
      load_code(&loader, &program->binning_code, &function->binning);
      break;
   case AIRLIFT_FRAGMENT:
      load_fragment(&loader, &program->fragment);
      break;
   case AIRLIFT_KERNEL:
      load_kernel(&loader, &program->kernel);
      break;
   }
}
