#include "trial.h"

#include <inttypes.h>

struct trial *
trial_create(void *context, enum air_stage stage)
{
   static const char *const names[] = {"invocations", "binning", "varyings"};
   struct trial *trial = rzalloc(context, struct trial);

   trial->stage = stage;
   trial->draw.samples = 1;
   util_dynarray_init(&trial->areas, trial);
   util_dynarray_init(&trial->samplers, trial);
   util_dynarray_init(&trial->bindings, trial);
   util_dynarray_init(&trial->constants, trial);
   util_dynarray_init(&trial->expectations, trial);
   for (unsigned i = 0; i < AREA_RESOURCES; i++)
      util_dynarray_append(&trial->areas,
                           ((struct area){names[i], .kind = AIR_UNSUPPORTED}));
   return trial;
}

void *
area_allocate(struct trial *trial, struct area *area, size_t size)
{
   area->size = size;
   return area->before = rzalloc_size(trial, size);
}

static void
bind(struct trial *trial, struct sim *sim)
{
   sim_reset(sim, trial->options);
   util_dynarray_foreach (&trial->areas, struct area, area) {
      if (area->kind == AIR_UNSUPPORTED)
         continue;
      area->after = area->after ?: ralloc_size(trial, area->size);
      memcpy(area->after, area->before, area->size);
      if (area->start) {
         sim_add_buffer_part(sim, SIM_BUFFER_ADDRESS(area->number) + area->start,
                             area->after, area->size);
      } else if (area->kind == AIR_BUFFER) {
         sim_add_buffer(sim, area->after, area->size);
      } else {
         struct texture texture = area->texture;
         texture.data = area->after;
         sim_add_texture(sim, &texture);
      }
   }
   util_dynarray_foreach (&trial->samplers, struct sampler, sampler)
      sim_add_sampler(sim, sampler);
   util_dynarray_foreach (&trial->constants, struct trial_constant, constant)
      sim_set_constant(sim, constant->index, constant->value, constant->size);

   util_dynarray_foreach (&trial->bindings, struct trial_binding, binding) {
      if (binding->kind == BIND_BUFFER)
         sim_bind_buffer(sim, binding->index, binding->value);
      else if (binding->kind == BIND_TEXTURE)
         sim_bind_texture(sim, binding->index, binding->value);
      else if (binding->kind == BIND_SAMPLER)
         sim_bind_sampler(sim, binding->index, binding->value);
      else if (binding->kind == BIND_THREADGROUP)
         sim_bind_threadgroup_memory(sim, binding->index, binding->value);
   }
}

static void *
fresh_copy(struct trial *trial, unsigned index)
{
   struct area *area = trial_area(trial, index);
   return area->after = ralloc_memdup(trial, area->before, area->size);
}

void
trial_run(struct trial *trial, struct sim *sim)
{
   if (trial->stage == AIR_KERNEL) {
      bind(trial, sim);
      sim_dispatch_threads(sim, trial->threads, trial->threadgroup);
      return;
   }

   union texel *varyings = fresh_copy(trial, AREA_VARYINGS);
   size_t stride = trial->draw.identity_count;
   if (trial->stage == AIR_FRAGMENT) {
      struct sim_quad *quads = fresh_copy(trial, AREA_INVOCATIONS);
      for (unsigned i = 0; i < 3 * trial->invocations; i++)
         quads[i / 3].corners[i % 3] = varyings + i * stride;
      bind(trial, sim);
      sim_run_quads(sim, &trial->draw, quads, trial->invocations);
      return;
   }

   /* Binning comes first, so that memory is left as the main program leaves it. */
   bind(trial, sim);
   sim_run_vertices(sim, &trial->draw, true, fresh_copy(trial, AREA_BINNING),
                    trial->invocations);

   struct sim_vertex *vertices = fresh_copy(trial, AREA_INVOCATIONS);
   for (unsigned i = 0; i < trial->invocations; i++)
      vertices[i].varyings = varyings + i * stride;
   bind(trial, sim);
   sim_run_vertices(sim, &trial->draw, false, vertices, trial->invocations);
}

static char *
value_text(void *context, struct cell cell, struct leaf type)
{
   char *text = ralloc_asprintf(context, "0x%0*" PRIx64, 2 * leaf_bytes(type), cell.bits);
   if (cell.format)
      ralloc_asprintf_append(&text, " (%.9g", float_decode(cell.bits, cell.format));
   if (cell.format && cell.error > 0)
      ralloc_asprintf_append(&text, " +/- %.3g", cell.error);
   if (cell.format)
      ralloc_strcat(&text, ")");
   else if (cell.unknown)
      ralloc_asprintf_append(&text, " (bits 0x%" PRIx64 " open)", cell.unknown);
   return text;
}

char *
trial_check(struct trial *trial, const struct expectation *expectation)
{
   const struct area *area = trial_area(trial, expectation->area);
   struct leaf type = expectation->type;
   struct cell actual = {.format = expectation->cell.format};

   memcpy(&actual.bits, area->after + type.offset, leaf_bytes(type));
   if (cell_allows(expectation->cell, actual.bits))
      return nullptr;

   char *place =
      expectation->name
         ? ralloc_asprintf(
              trial, "%s[%u] of %s %u%s", expectation->name, expectation->component,
              air_stage_name(trial->stage), expectation->lane,
              expectation->area == AREA_BINNING ? " in the binning pass" : "")
         : ralloc_asprintf(trial, "%s at byte %u", area->name, area->start + type.offset);
   return ralloc_asprintf(trial, "%s is %s, but the original gives %s", place,
                          value_text(trial, actual, type),
                          value_text(trial, expectation->cell, type));
}

const struct expectation *
trial_first_wrong(struct trial *trial)
{
   util_dynarray_foreach (&trial->expectations, struct expectation, expected) {
      if (trial_check(trial, expected))
         return expected;
   }

   util_dynarray_foreach (&trial->expectations, struct expectation, expected) {
      const struct area *area = trial_area(trial, expected->area);
      uint32_t offset = expected->type.offset;
      memcpy(area->after + offset, area->before + offset, leaf_bytes(expected->type));
   }
   for (unsigned i = AREA_RESOURCES; i < trial_area_count(trial); i++) {
      const struct area *area = trial_area(trial, i);
      if (memcmp(area->after, area->before, area->size) == 0)
         continue;

      uint32_t offset = 0;
      while (area->after[offset] == area->before[offset])
         offset++;
      struct expectation stray = {
         .area = i, .type = {offset, 8}, .cell = {area->before[offset]}};
      return ralloc_memdup(trial, &stray, sizeof(stray));
   }
   return nullptr;
}
