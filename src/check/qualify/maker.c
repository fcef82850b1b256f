#include "maker.h"

#include "util/u_math.h"

bool
is_present(const struct maker *m, const struct air_variable *variable)
{
   return !variable->predicate || oracle_global(m->subject->oracle, variable->predicate);
}

unsigned
index_of(const struct maker *m, const struct air_variable *variable)
{
   return variable->index_global
             ? oracle_global(m->subject->oracle, variable->index_global)
             : variable->index;
}

void
expect(struct maker *m, struct expectation expectation)
{
   util_dynarray_append(&m->trial->expectations, expectation);
   m->outputs++;
   m->sharp_outputs += cell_is_sharp(expectation.cell, expectation.type.bits);
   m->steps += 4;
}

bool
refuse_constants(struct maker *m)
{
   m->fault = ORACLE_ASSUMPTION;
   m->fault_sources = m->constant_sources;
   return false;
}

/* Returns false if the case leaves the constant unset. */
static bool
make_constant(struct maker *m, const struct air_constant *constant, uint8_t *value,
              sources_t *sources)
{
   struct air_numeric type = constant->numeric;
   enum float_format format = format_of(type.scalar);
   uint64_t key = mix(KEY_CONSTANTS, constant->index);

   for (unsigned lane = 0; lane < type.lanes; lane++) {
      uint64_t bits;
      if (type.scalar == AIRLIFT_BOOL)
         bits = choose(m, mix(key, lane), 2, sources);
      else if (format)
         bits = float_encode(
            recipe_knob(m->recipe, mix(key, lane), KNOB_FLOAT, 0, -1, sources), format);
      else
         bits = (int64_t)recipe_knob(
            m->recipe, mix(key, lane), KNOB_INTEGER, 32,
            m->recipe->usual ? -1 : (int)(mix(m->recipe->seed, key) % 4), sources);
      memcpy(value + (size_t)lane * type.scalar_bytes, &bits, type.scalar_bytes);
   }
   return constant->required || choose(m, key, 3, sources);
}

static void
set_constants(struct maker *m)
{
   const struct subject *s = m->subject;
   for (unsigned i = 0; i < s->module->constant_count; i++) {
      const struct air_constant *constant = &s->module->constants[i];
      struct trial_constant made = {constant->index, constant->numeric.lanes *
                                                        constant->numeric.scalar_bytes};
      const struct airlift_constant *compiled = &s->program->function_constants.items[i];
      sources_t sources = 0;

      bool is_set = compiled->state == AIRLIFT_CONSTANT_SET;
      memcpy(made.value, compiled->value, sizeof(made.value));
      bool is_made = !is_set && make_constant(m, constant, made.value, &sources);
      if (is_made)
         util_dynarray_append(&m->trial->constants, made);
      oracle_set_constant(s->oracle, constant, is_set || is_made ? made.value : nullptr,
                          sources);
      m->constant_sources |= sources;
   }
}

/* Returns false if the index is taken: constants that make two arguments share one are
 * not a valid choice.
 */
static bool
add_binding(struct maker *m, struct trial_binding new)
{
   util_dynarray_foreach (&m->trial->bindings, struct trial_binding, binding) {
      if (binding->kind == new.kind && binding->index == new.index)
         return false;
   }
   util_dynarray_append(&m->trial->bindings, new);
   return true;
}

static bool
bind_argument(struct maker *m, const struct air_variable *variable,
              struct made_argument *made)
{
   made->present = is_present(m, variable);
   made->index = index_of(m, variable);
   if (made->present && variable->kind == AIR_VERTEX_INPUT)
      return add_binding(m, (struct trial_binding){BIND_ATTRIBUTE, made->index});
   if (!made->present || variable->kind > AIR_SAMPLER)
      return true;

   enum binding_kind kind = variable->kind == AIR_TEXTURE              ? BIND_TEXTURE
                            : variable->kind == AIR_SAMPLER            ? BIND_SAMPLER
                            : variable->space == AIR_SPACE_THREADGROUP ? BIND_THREADGROUP
                                                                       : BIND_BUFFER;
   made->handle_count = variable->count_global
                           ? oracle_global(m->subject->oracle, variable->count_global)
                           : MAX2(variable->count, 1);
   made->handles = ralloc_array(m, uint64_t, made->handle_count);

   for (unsigned i = 0; i < made->handle_count; i++) {
      uint64_t handle =
         make_resource(m, variable, mix(argument_key(variable), i), &made->sources);
      made->handles[i] = handle;
      if (!add_binding(
             m, (struct trial_binding){kind, made->index + i, handle ?: SIM_NULL_HANDLE}))
         return false;
   }
   return true;
}

static struct cell
argument_value(void *maker, const struct oracle_argument *argument, sources_t *sources)
{
   struct maker *m = maker;
   const struct air_variable *variable = argument->variable;
   const struct made_argument *made = &m->arguments[variable->position];

   if (!made->present) {
      *sources |= m->constant_sources;
      return (struct cell){.unknown = BITFIELD64_MASK(argument->type.bits)};
   }
   *sources |= made->sources;
   if (made->handle_count)
      return (struct cell){made->handles[argument->component % made->handle_count]};
   return variable->kind < AIR_VERTEX_INPUT ? kernel_argument(m, argument, sources)
                                            : draw_argument(m, argument, sources);
}

/* As long as the original needs, in whole elements. */
static unsigned
buffer_bytes(const struct maker *m, unsigned number)
{
   const struct air_variable *variable = m->buffers[number].variable;
   unsigned element =
      variable ? MAX3(variable->buffer_size, variable->element_size, 1) : 1;
   unsigned extent = region_extent(oracle_buffer(m->subject->oracle, number));
   return align(DIV_ROUND_UP(MAX2(extent, 1), element) * element, 4);
}

static bool
size_threadgroup_memory(struct maker *m)
{
   unsigned total = 0;
   util_dynarray_foreach (&m->trial->bindings, struct trial_binding, binding) {
      for (unsigned i = 0; binding->kind == BIND_THREADGROUP && i < m->buffer_count;
           i++) {
         if (binding->value == SIM_BUFFER_ADDRESS(i)) {
            binding->value = align(buffer_bytes(m, i), 16);
            total += binding->value;
         }
      }
   }
   return total <= m->subject->free_threadgroup_bytes;
}

static void
expect_writes(struct maker *m, unsigned first_area, const struct region *region)
{
   struct expectation written = {.area = first_area};
   struct leaf next = {0};

   for (; region_next_written(region, &next, &written.cell);
        next.offset += leaf_bytes(next)) {
      const struct area *area = trial_area(m->trial, written.area);
      for (; next.offset >= area->start + area->size; area++)
         written.area++;
      written.type = next;
      written.type.offset -= area->start;
      expect(m, written);
   }
}

/* Only the pieces near what the original touched exist, so that offsets can be huge.
 * What it did not read is noise, so that a stray read or write shows.
 */
static void
add_pieces(struct maker *m, unsigned number, const struct region *region)
{
   const struct made_buffer *buffer = &m->buffers[number];
   enum air_space space = buffer->variable ? buffer->variable->space : AIR_SPACE_DEVICE;
   unsigned size = space == AIR_SPACE_THREADGROUP ? 0 : buffer_bytes(m, number);
   unsigned start = 0, end = space == AIR_SPACE_CONSTANT ? size
                             : buffer->variable
                                ? align(buffer->variable->buffer_size, ORACLE_PAGE_BYTES)
                                : 0;

   do {
      unsigned next;
      while (end < size &&
             (next = region_next_touched(region, end)) <= end + 4 * ORACLE_PAGE_BYTES)
         end = next < region_extent(region) ? next + ORACLE_PAGE_BYTES : size;
      end = MIN2(end + ORACLE_PAGE_BYTES, size);

      struct area area = {buffer->name, .kind = AIR_BUFFER, .number = number,
                          .start = start};
      uint32_t *words = area_allocate(m->trial, &area, end - start);
      for (size_t i = 0; i < area.size / sizeof(*words); i++)
         words[i] = (start + i + number) * 0x9e3779b1u;
      region_initial(region, start, area.size, area.before);
      util_dynarray_append(&m->trial->areas, area);
      m->steps += 32 + area.size / 4;

      start = end = region_next_touched(region, end);
   } while (size && start < region_extent(region));
}

static void
finish_memory(struct maker *m)
{
   const struct oracle *oracle = m->subject->oracle;
   for (unsigned i = 0; i < m->texture_count; i++)
      expect_writes(m, AREA_RESOURCES + i, oracle_texture(oracle, i));

   for (unsigned i = 0; i < m->buffer_count; i++) {
      unsigned first = trial_area_count(m->trial);
      add_pieces(m, i, oracle_buffer(oracle, i));
      if (trial_area(m->trial, first)->size)
         expect_writes(m, first, oracle_buffer(oracle, i));
   }
}

static bool
run_original(struct maker *m)
{
   const struct air_entry *entry = m->subject->entry;
   set_constants(m);
   if (!oracle_initialise(m->subject->oracle))
      return false;

   for (unsigned i = 0; i < entry->argument_count; i++) {
      if (!bind_argument(m, &entry->arguments[i], &m->arguments[i]))
         return refuse_constants(m);
   }
   if (!(entry->stage == AIR_KERNEL ? run_kernel(m) : run_draw(m)))
      return false;
   if (!size_threadgroup_memory(m)) {
      m->fault = ORACLE_OUT_OF_BOUNDS;
      m->fault_sources = ~0ull;
      return false;
   }
   finish_memory(m);
   return true;
}

struct maker *
make_trial(const struct subject *subject, struct recipe *recipe, uint64_t step_limit)
{
   struct trial *trial = trial_create(subject->job, subject->entry->stage);
   struct maker *m = rzalloc(trial, struct maker);
   m->subject = subject;
   m->recipe = recipe;
   m->trial = trial;
   m->groups = 1;
   m->arguments = rzalloc_array(m, struct made_argument, subject->entry->argument_count);

   if (trial->stage == AIR_FRAGMENT)
      trial->draw.samples = 1 << choose(m, KEY_DRAW, 3, &m->grid_sources);
   struct oracle_host host = {m, fill_buffer, argument_value, trial->draw.samples};
   oracle_reset(subject->oracle, &host, step_limit);

   const struct oracle_status *status = oracle_status(subject->oracle);
   if (!run_original(m) && !m->fault) {
      m->fault = status->fault;
      m->fault_sources = status->fault_sources;
   }
   m->steps += status->steps;

   /* The machine code may be many times as long as the original, but not endless. */
   trial->options.step_limit = 1000000 + 64 * status->steps;
   trial->options.error_seed = recipe->seed | 1;
   return m;
}
