/* The driver's part, as docs/abi.md has it: the root buffer and the descriptors.
 *
 * Only what the description asks for is written, so code that uses more is caught.
 */
#include "call.h"
#include "machine.h"

static_assert(SIM_TEXTURE_HANDLE(0) >= AIRLIFT_FIRST_FREE_TEXTURE_SLOT, "");
static_assert(SIM_SAMPLER_HANDLE(0) >= AIRLIFT_FIRST_FREE_SAMPLER_SLOT, "");

#define TABLES_ADDRESS SIM_BUFFER_ADDRESS(-1)

void
sim_reset(struct sim *sim, struct sim_options options)
{
   struct bindings *bound = &sim->bound;

   ralloc_free(sim->run);
   sim->run = ralloc_context(sim);
   sim->options = options;
   sim->steps = 0;

   *bound = (struct bindings){0};
   util_dynarray_init(&bound->regions, sim->run);
   util_dynarray_init(&bound->textures, sim->run);
   util_dynarray_init(&bound->samplers, sim->run);
   util_dynarray_init(&bound->constants, sim->run);

   struct memory tables = {(uint8_t *)sim->function.tables.data,
                           sim->function.tables.size, .read_only = true};
   util_dynarray_append(&bound->regions, ((struct region){TABLES_ADDRESS, tables}));
}

uint64_t
sim_add_buffer(struct sim *sim, void *data, size_t size)
{
   uint64_t address = SIM_BUFFER_ADDRESS(sim->bound.buffer_count++);
   sim_add_buffer_part(sim, address, data, size);
   return address;
}

void
sim_add_buffer_part(struct sim *sim, uint64_t address, void *data, size_t size)
{
   util_dynarray_append(&sim->bound.regions, ((struct region){address, {data, size}}));
}

uint64_t
sim_add_texture(struct sim *sim, const struct texture *texture)
{
   util_dynarray_append(&sim->bound.textures, *texture);
   return SIM_TEXTURE_HANDLE(
      util_dynarray_num_elements(&sim->bound.textures, struct texture) - 1);
}

uint64_t
sim_add_sampler(struct sim *sim, const struct sampler *sampler)
{
   util_dynarray_append(&sim->bound.samplers, *sampler);
   return SIM_SAMPLER_HANDLE(
      util_dynarray_num_elements(&sim->bound.samplers, struct sampler) - 1);
}

static unsigned
checked_index(const struct sim *sim, const char *kind, unsigned index, unsigned count)
{
   fail_if(index >= count, sim->job, FAIL_USAGE, "there is no %s %u; the last is %u",
           kind, index, count - 1);
   return index;
}

void
sim_bind_buffer(struct sim *sim, unsigned index, uint64_t address)
{
   sim->bound.buffer_addresses[checked_index(sim, "buffer", index, AIRLIFT_MAX_BUFFERS)] =
      address;
}

void
sim_bind_texture(struct sim *sim, unsigned index, uint64_t handle)
{
   sim->bound
      .texture_handles[checked_index(sim, "texture", index, AIRLIFT_MAX_TEXTURES)] =
      handle;
}

void
sim_bind_sampler(struct sim *sim, unsigned index, uint64_t handle)
{
   sim->bound
      .sampler_handles[checked_index(sim, "sampler", index, AIRLIFT_MAX_SAMPLERS)] =
      handle;
}

void
sim_bind_threadgroup_memory(struct sim *sim, unsigned index, unsigned bytes)
{
   checked_index(sim, "threadgroup buffer", index,
                 ARRAY_SIZE(sim->bound.threadgroup_bytes));
   sim->bound.threadgroup_bytes[index] = bytes;
   sim->bound.threadgroup_bound |= BITFIELD64_BIT(index);
}

void
sim_set_constant(struct sim *sim, unsigned index, const void *value, size_t size)
{
   struct airlift_value constant = {nullptr, index, ralloc_memdup(sim->run, value, size),
                                    size};
   util_dynarray_append(&sim->bound.constants, constant);
}

/* The n-th of a list of added resources, or nullptr. */
#define ADDED(list, type, n)                                                            \
   ((n) < util_dynarray_num_elements(list, type) ? util_dynarray_element(list, type, n) \
                                                 : nullptr)

struct region
machine_region(const struct sim *sim, uint64_t address)
{
   const struct region *regions = sim->bound.regions.data;
   size_t low = 0, high = util_dynarray_num_elements(&sim->bound.regions, struct region);

   while (high - low > 1) {
      size_t middle = (low + high) / 2;
      if (regions[middle].address <= address)
         low = middle;
      else
         high = middle;
   }
   return regions[low];
}

static void
require(const struct sim *sim, bool bound, const char *kind,
        const struct argument *argument, unsigned element)
{
   fail_if(!bound && !argument->optional, sim->job, FAIL_USAGE,
           "%s uses %s %u (%s), which is not bound", sim->function.name, kind,
           argument->index + element, argument->name);
}

static void
write_uniform(struct sim *sim, struct airlift_uniform view, const void *data, size_t size,
              bool null)
{
   if (view.used) {
      sim->uniforms[view.slot] = (struct uniform_descriptor){
         .valid = true,
         .null = null,
         .set = view.set,
         .contents = {data, MIN2(size, view.read_bytes)},
      };
   }
}

static void
write_buffer(struct sim *sim, const struct argument *buffer, uint64_t address,
             uint64_t *field)
{
   struct memory memory = region_from(machine_region(sim, address), address);

   write_uniform(sim, buffer->uniform, memory.data, memory.size, address == 0);
   if (buffer->address)
      *field = address;
}

static void
write_constants(struct sim *sim)
{
   const struct util_dynarray *given = &sim->bound.constants;
   struct airlift_error error;
   if (!airlift_root_set_constants(
          sim->root, sim->function.program, given->data,
          util_dynarray_num_elements(given, struct airlift_value), &error))
      fail_with(sim->job, &error);
}

static void
write_root(struct sim *sim)
{
   const struct sim_function *function = &sim->function;
   size_t size = function->program->root.size_bytes;

   sim->root = sim->root ? sim->root : ralloc_size(sim, size);
   memset(sim->root, (uint8_t)JUNK, size);
   memset(sim->uniforms, 0, sizeof(sim->uniforms));

   write_uniform(sim, function->program->root.uniform, sim->root, size, false);
   write_buffer(sim, &function->tables_use, TABLES_ADDRESS, &sim->root->tables);
   write_constants(sim);

   util_dynarray_foreach (&function->buffers, struct argument, buffer) {
      uint64_t address = sim->bound.buffer_addresses[buffer->index];
      require(sim, address, "buffer", buffer, 0);
      write_buffer(sim, buffer, address, &sim->root->buffers[buffer->index]);
   }
}

static void
place_threadgroup_buffers(struct sim *sim)
{
   const struct sim_function *function = &sim->function;
   uint64_t total = function->threadgroup_bytes,
            most = function->chip.info->cs_shared_mem_size;

   util_dynarray_foreach (&function->threadgroup_buffers, struct argument, buffer) {
      require(sim, sim->bound.threadgroup_bound & BITFIELD64_BIT(buffer->index),
              "threadgroup memory", buffer, 0);
      total = align64(total, 16);
      sim->root->threadgroup_offsets[buffer->index] = total;
      total += sim->bound.threadgroup_bytes[buffer->index];
   }

   fail_if(total > most, sim->job, FAIL_USAGE,
           "%" PRIu64 " bytes of threadgroup memory are more than the %" PRIu64 " of %s",
           total, most, function->chip.name);
   if (!sim->threadgroup_memory.data)
      sim->threadgroup_memory.data = ralloc_size(sim, most);
   sim->threadgroup_memory.size = total;
}

/* Optional arguments may share an index, and only one of them is meant. */
static void
check_shape(const struct sim *sim, const struct argument *argument,
            const struct texture *texture)
{
   if (argument->optional)
      return;

   fail_if(
      texture->dimension != argument->dimension || texture->array != argument->array ||
         (texture->samples > 1 && !argument->multisample),
      sim->job, FAIL_USAGE, "texture %u (%s) must be %s%s, %s multisampling",
      argument->index, argument->name, texture_dimension_names[argument->dimension],
      argument->array ? " with layers" : "", argument->multisample ? "with" : "without");
   fail_if(texture_format_is_integer(texture->format) != argument->integer, sim->job,
           FAIL_USAGE, "texture %u (%s) must hold %s, which %s does not", argument->index,
           argument->name, argument->integer ? "integers" : "real numbers",
           texture->format->name);
}

static void
write_textures(struct sim *sim)
{
   memset(sim->textures, 0, sizeof(sim->textures));
   sim->textures[AIRLIFT_SLOT_NULL].sets = ~0u;

   util_dynarray_foreach (&sim->function.textures, struct argument, argument) {
      for (unsigned i = 0; i < argument->count; i++) {
         struct texture_descriptor *descriptor = &sim->textures[argument->slot + i];
         uint64_t handle = sim->bound.texture_handles[argument->index + i];

         require(sim, handle, "texture", argument, i);
         descriptor->sets |= argument->sets;
         descriptor->texture =
            ADDED(&sim->bound.textures, struct texture, handle - SIM_TEXTURE_HANDLE(0));
         if (descriptor->texture)
            check_shape(sim, argument, descriptor->texture);
      }
   }

   util_dynarray_foreach (&sim->function.fetched_targets, struct argument, target) {
      sim->textures[target->slot] =
         (struct texture_descriptor){BITFIELD_BIT(AIRLIFT_SET_TEXTURE), .target = target};
   }
}

static void
write_samplers(struct sim *sim)
{
   static const struct sampler null = {{WRAP_REPEAT, WRAP_REPEAT, WRAP_REPEAT}};

   memset(sim->samplers, 0, sizeof(sim->samplers));
   sim->samplers[AIRLIFT_SLOT_NULL] = &null;

   util_dynarray_foreach (&sim->function.samplers, struct argument, argument) {
      for (unsigned i = 0; i < argument->count; i++) {
         uint64_t handle = sim->bound.sampler_handles[argument->index + i];
         const struct sampler *sampler =
            ADDED(&sim->bound.samplers, struct sampler, handle - SIM_SAMPLER_HANDLE(0));

         require(sim, handle, "sampler", argument, i);
         sim->samplers[argument->slot + i] = sampler ? sampler : &null;
      }
   }

   util_dynarray_foreach (&sim->function.constexpr_samplers, struct constexpr_sampler,
                          sampler)
      sim->samplers[sampler->slot] = &sampler->state;
}

static void
upload_immediates(struct sim *sim)
{
   struct constant_file *file = &sim->constants;
   unsigned at = sim->program->code.first_immediate;

   memset(file, 0, sizeof(*file));
   util_dynarray_foreach (&sim->program->code.immediates, uint32_t, word) {
      if (at < sim->program->code.constants) {
         file->words[at] = *word;
         file->defined[at++] = true;
      }
   }
}

void
machine_prepare(struct sim *sim, enum airlift_stage stage,
                const struct sim_program *program)
{
   fail_if(sim->function.stage != stage, sim->job, FAIL_USAGE, "%s is not a %s function",
           sim->function.name, stage_names[stage]);

   sim->program = program;
   write_root(sim);
   place_threadgroup_buffers(sim);
   write_textures(sim);
   write_samplers(sim);
   upload_immediates(sim);
}

static void
check_descriptor(const struct wave *wave, bool written, enum airlift_set kind,
                 unsigned set, uint32_t slot)
{
   if (!written) {
      wave_fault(wave, "uses slot %u of set %u, which holds no descriptor of its kind",
                 slot, set);
   }
   if (!(wave->sim->program->bindless & BITFIELD_BIT(kind)))
      wave_fault(wave, "uses a kind of descriptor that `bindless` does not declare");
}

const struct uniform_descriptor *
wave_uniform(const struct wave *wave, unsigned set, uint32_t slot)
{
   const struct uniform_descriptor *uniforms = wave->sim->uniforms;

   check_descriptor(wave,
                    slot <= AIRLIFT_SLOT_TABLES && uniforms[slot].valid &&
                       uniforms[slot].set == set,
                    AIRLIFT_SET_UNIFORM, set, slot);
   return &uniforms[slot];
}

struct texture_descriptor
wave_texture(const struct wave *wave, unsigned set, uint32_t slot)
{
   const struct sim *sim = wave->sim;
   uint32_t handle = set == AIRLIFT_SET_LEVELS ? slot / AIRLIFT_LEVEL_SLOTS : slot;
   struct texture_descriptor descriptor = {
      .texture =
         ADDED(&sim->bound.textures, struct texture, handle - SIM_TEXTURE_HANDLE(0)),
   };

   if (handle < ARRAY_SIZE(sim->textures))
      descriptor = sim->textures[handle];
   else if (descriptor.texture)
      descriptor.sets = sim->function.indirect_sets & ~BITFIELD_BIT(AIRLIFT_SET_SAMPLER);

   bool storage_access = wave->pc > 0 && opc_cat(wave->op->instr->opc) == 6;
   check_descriptor(wave, descriptor.sets & BITFIELD_BIT(set),
                    storage_access ? AIRLIFT_SET_STORAGE : AIRLIFT_SET_TEXTURE, set,
                    slot);

   descriptor.storage = set != AIRLIFT_SET_TEXTURE;
   descriptor.level = set == AIRLIFT_SET_LEVELS ? slot % AIRLIFT_LEVEL_SLOTS : 0;
   return descriptor;
}

const struct sampler *
wave_sampler(const struct wave *wave, unsigned set, uint32_t slot)
{
   const struct sim *sim = wave->sim;
   const struct sampler *sampler = nullptr;

   if (slot < ARRAY_SIZE(sim->samplers))
      sampler = sim->samplers[slot];
   else if (sim->function.indirect_sets & BITFIELD_BIT(AIRLIFT_SET_SAMPLER))
      sampler = ADDED(&sim->bound.samplers, struct sampler, slot - SIM_SAMPLER_HANDLE(0));

   check_descriptor(wave, sampler && set == AIRLIFT_SET_SAMPLER, AIRLIFT_SET_SAMPLER, set,
                    slot);
   return sampler;
}

const uint32_t *
wave_slots(const struct wave *wave, struct operand operand, uint32_t scratch[MAX_LANES])
{
   if (operand.file == FILE_REGISTER && !(wave->op->instr->flags & IR3_INSTR_NONUNIF))
      wave_require_uniform(wave, operand);
   return wave_require(wave, operand, wave->span->lanes, scratch);
}
