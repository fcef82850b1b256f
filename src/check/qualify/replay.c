/* A trial as files: case.json, and each area's bytes beside it. */
#include "file.h"
#include "json.h"
#include "qualify.h"
#include "text.h"

#include "trial.h"

#define MAX_INVOCATIONS 32

/* A run of 32-bit words in a struct, saved as an array, and the most that each may hold.
 */
struct field {
   const char *name;
   size_t offset;
   unsigned count;
   uint32_t most;
};

#define FIELD(type, member, most) \
   {#member, offsetof(struct type, member), sizeof(((struct type *)0)->member) / 4, most}

static const struct field trial_fields[] = {
   FIELD(trial, stage, AIR_KERNEL),
   FIELD(trial, threads, UINT32_MAX),
   FIELD(trial, options.first_group, UINT32_MAX),
   FIELD(trial, threadgroup, UINT16_MAX),
   FIELD(trial, invocations, MAX_INVOCATIONS),
   FIELD(trial, options.step_limit, UINT32_MAX),
   FIELD(trial, options.error_seed, UINT32_MAX),
   FIELD(trial, draw.base_vertex, UINT32_MAX),
   FIELD(trial, draw.base_instance, UINT32_MAX),
   FIELD(trial, draw.amplification_id, UINT32_MAX),
   FIELD(trial, draw.amplification_count, UINT32_MAX),
   FIELD(trial, draw.samples, SIM_MAX_SAMPLES),
   {0},
};

static const struct field texture_fields[] = {
   FIELD(texture, dimension, TEXTURE_BUFFER),
   FIELD(texture, width, 1024),
   FIELD(texture, height, 1024),
   FIELD(texture, depth, 1024),
   FIELD(texture, layers, 1024),
   FIELD(texture, levels, TEXTURE_MAX_LEVELS),
   FIELD(texture, samples, SIM_MAX_SAMPLES),
   {0},
};

static const struct field sampler_fields[] = {
   FIELD(sampler, wrap, WRAP_MIRROR_CLAMP_TO_EDGE),
   FIELD(sampler, mag, FILTER_LINEAR),
   FIELD(sampler, min, FILTER_LINEAR),
   FIELD(sampler, mip, MIP_LINEAR),
   FIELD(sampler, compare, SAMPLER_ALWAYS),
   FIELD(sampler, border, BORDER_OPAQUE_WHITE),
   FIELD(sampler, max_lod, 0x47000000),
   {0},
};

static const struct field binding_fields[] = {
   FIELD(trial_binding, kind, BIND_ATTRIBUTE),
   FIELD(trial_binding, index, UINT8_MAX),
   FIELD(trial_binding, value, UINT32_MAX),
   {0},
};

static const struct field constant_fields[] = {
   FIELD(trial_constant, index, UINT32_MAX),
   FIELD(trial_constant, size, AIRLIFT_MAX_CONSTANT_BYTES),
   FIELD(trial_constant, value, UINT32_MAX),
   {0},
};

static const struct field expectation_fields[] = {
   FIELD(expectation, lane, ORACLE_LANES),
   FIELD(expectation, component, SIM_MAX_CLIP_DISTANCES),
   FIELD(expectation, area, UINT32_MAX),
   FIELD(expectation, type.offset, INT32_MAX),
   FIELD(expectation, cell.bits, UINT32_MAX),
   FIELD(expectation, cell.unknown, UINT32_MAX),
   FIELD(expectation, cell.error, UINT32_MAX),
   {0},
};

/* The trial's arrays of plain structs. */
static const struct list {
   const char *name;
   size_t offset, element_size;
   const struct field *fields;
} lists[] = {
   {"samplers", offsetof(struct trial, samplers), sizeof(struct sampler), sampler_fields},
   {"bindings", offsetof(struct trial, bindings), sizeof(struct trial_binding),
    binding_fields},
   {"constants", offsetof(struct trial, constants), sizeof(struct trial_constant),
    constant_fields},
};

/* A bound resource is named by its index, as `airlift run` names it. */
static char *
area_file(struct job *job, const struct trial *trial, const struct area *area)
{
   if (area->kind == AIR_UNSUPPORTED)
      return ralloc_asprintf(job, "%s.bin", area->name);

   bool is_buffer = area->kind == AIR_BUFFER;
   const char *noun = is_buffer ? "buffer" : "texture";
   const char *piece = area->start ? ralloc_asprintf(job, "+%u", area->start) : "";
   uint64_t handle =
      is_buffer ? SIM_BUFFER_ADDRESS(area->number) : SIM_TEXTURE_HANDLE(area->number);
   util_dynarray_foreach (&trial->bindings, struct trial_binding, binding) {
      if (binding->kind == (is_buffer ? BIND_BUFFER : BIND_TEXTURE) &&
          binding->value == handle)
         return ralloc_asprintf(job, "%s%u%s.bin", noun, binding->index, piece);
   }
   return ralloc_asprintf(job, "indirect-%s%u%s.bin", noun, area->number, piece);
}

static void
save_areas(struct job *job, const struct trial *trial, const char *folder, bool after)
{
   folder_make(job, folder);
   util_dynarray_foreach (&trial->areas, struct area, area) {
      if (area->size) {
         file_replace(job, path_join(job, folder, area_file(job, trial, area)),
                      (struct bytes){after ? area->after : area->before, area->size});
      }
   }
}

static json_t *
save_fields(const void *object, const struct field *fields)
{
   json_t *json = json_object();
   for (const struct field *field = fields; field->name; field++) {
      json_t *words = json_array();
      for (size_t i = 0; i < field->count; i++) {
         uint32_t word;
         memcpy(&word, (const char *)object + field->offset + 4 * i, sizeof(word));
         json_array_append_new(words, json_integer(word));
      }
      json_object_set_new(json, field->name, words);
   }
   return json;
}

static json_t *
new_array(json_t *object, const char *key)
{
   json_object_set_new(object, key, json_array());
   return json_object_get(object, key);
}

char *
trial_save(struct job *job, const struct trial *trial, const struct expectation *wrong,
           const char *folder)
{
   json_t *json = json_owned(job, save_fields(trial, trial_fields));

   for (const struct list *list = lists; list < lists + ARRAY_SIZE(lists); list++) {
      const struct util_dynarray *elements =
         (const void *)((const char *)trial + list->offset);
      json_t *array = new_array(json, list->name);
      for (size_t at = 0; at < elements->size; at += list->element_size)
         json_array_append_new(array,
                               save_fields((char *)elements->data + at, list->fields));
   }

   json_t *identities = new_array(json, "identities"), *areas = new_array(json, "areas");
   for (unsigned i = 0; i < trial->draw.identity_count; i++)
      json_array_append_new(identities, text_json(trial->draw.identities[i]));
   util_dynarray_foreach (&trial->areas, struct area, area) {
      json_t *texture = area->kind == AIR_TEXTURE
                           ? save_fields(&area->texture, texture_fields)
                           : nullptr;
      json_array_append_new(
         areas,
         json_pack("{so si sI so* ss* sb}", "name", text_json(area->name), "start",
                   area->start, "bytes", (json_int_t)area->size, "texture", texture,
                   "format", texture ? area->texture.format->name : nullptr, "array",
                   area->texture.array));
   }

   if (wrong) {
      json_object_set_new(json, "expected",
                          json_pack("{so so* si si}", "place",
                                    save_fields(wrong, expectation_fields), "name",
                                    text_json(wrong->name), "bits", wrong->type.bits,
                                    "format", wrong->cell.format));
   }

   char *path = path_join(job, folder, "case.json");
   save_areas(job, trial, folder, false);
   file_replace(job, path, text_of_json(job, json, JSON_INDENT(1)));
   return path;
}

struct loader {
   struct job *job;
   const char *path;
   struct trial *trial;
};

static void
require(const struct loader *l, bool condition, const char *what)
{
   fail_if(!condition, l->job, FAIL_CORRUPT,
           "%s is not a saved case: `%s` is missing or wrong", l->path, what);
}

static void
load_fields(const struct loader *l, const json_t *json, void *object,
            const struct field *fields)
{
   for (const struct field *field = fields; field->name; field++) {
      for (size_t i = 0; i < field->count; i++) {
         const json_t *value = json_array_get(json_object_get(json, field->name), i);
         uint32_t word = json_integer_value(value);
         require(l, json_is_integer(value) && word <= field->most, field->name);
         memcpy((char *)object + field->offset + 4 * i, &word, sizeof(word));
      }
   }
}

static void
load_areas(const struct loader *l, json_t *areas)
{
   struct trial *trial = l->trial;
   unsigned counts[AIR_TEXTURE + 1] = {0};
   size_t index;
   json_t *json;

   json_array_foreach (areas, index, json) {
      struct area new = {0};
      json_t *texture = nullptr;
      const char *format = "";
      json_int_t size;
      int is_array;
      require(l,
              !json_unpack(json, "{ss si sI s?o s?s sb}", "name", &new.name, "start",
                           &new.start, "bytes", &size, "texture", &texture, "format",
                           &format, "array", &is_array),
              "areas");

      if (texture) {
         new.texture = (struct texture){texture_format_find(format), .array = is_array};
         load_fields(l, texture, &new.texture, texture_fields);
         require(l, new.texture.format && size > 0 && texture_bytes(&new.texture) == size,
                 "texture");
      }
      if (index >= AREA_RESOURCES) {
         new.kind = texture ? AIR_TEXTURE : AIR_BUFFER;
         new.number = new.start ? counts[new.kind] - 1 : counts[new.kind]++;
         const struct area *last = util_dynarray_top_ptr(&trial->areas, struct area);
         require(l,
                 !new.start || (!texture && last->kind == AIR_BUFFER &&
                                new.start >= last->start + last->size),
                 "start");
         util_dynarray_append(&trial->areas, new);
      }

      struct area *area = trial_area(trial, index);
      struct bytes contents = text_bytes("");
      if (size) {
         contents = file_read(l->job, path_join(l->job, path_folder(l->job, l->path),
                                                area_file(l->job, trial, area)));
      }
      require(l, contents.size == size, "bytes");
      memcpy(area_allocate(trial, area, size), contents.data, size);
   }
}

static void
check_invocations(const struct loader *l)
{
   const struct trial *trial = l->trial;
   bool is_vertex = trial->stage == AIR_VERTEX;
   size_t count = trial->stage == AIR_KERNEL ? 0 : trial->invocations;
   size_t bytes =
      count * (is_vertex ? sizeof(struct sim_vertex) : sizeof(struct sim_quad));
   const size_t sizes[] = {
      [AREA_INVOCATIONS] = bytes,
      [AREA_BINNING] = is_vertex ? bytes : 0,
      [AREA_VARYINGS] =
         count * (is_vertex ? 1 : 3) * trial->draw.identity_count * sizeof(union texel),
   };
   for (unsigned i = 0; i < AREA_RESOURCES; i++)
      require(l, trial_area(trial, i)->size == sizes[i], "invocations");
}

static void
load_trial(const struct loader *l, const json_t *json)
{
   struct trial *trial = l->trial;
   size_t index;
   json_t *element;

   load_fields(l, json, trial, trial_fields);
   for (const struct list *list = lists; list < lists + ARRAY_SIZE(lists); list++) {
      struct util_dynarray *elements = (void *)((char *)trial + list->offset);
      json_array_foreach (json_object_get(json, list->name), index, element) {
         void *object = util_dynarray_grow_bytes(elements, 1, list->element_size);
         load_fields(l, element, memset(object, 0, list->element_size), list->fields);
      }
   }

   const json_t *names = json_object_get(json, "identities");
   const char **identities = ralloc_array(trial, const char *, json_array_size(names));
   json_array_foreach (names, index, element) {
      identities[index] = json_string_value(element);
      require(l, identities[index], "identities");
   }
   trial->draw.identities = identities;
   trial->draw.identity_count = json_array_size(names);

   load_areas(l, json_object_get(json, "areas"));
   check_invocations(l);
}

static struct expectation
load_expectation(const struct loader *l, json_t *json)
{
   struct expectation expected = {0};
   json_t *place;
   unsigned bits, format;
   require(l,
           !json_unpack(json, "{so s?s si si}", "place", &place, "name", &expected.name,
                        "bits", &bits, "format", &format),
           "expected");
   load_fields(l, place, &expected, expectation_fields);
   require(l,
           bits <= 32 && format <= FORMAT_FLOAT &&
              expected.area < trial_area_count(l->trial) &&
              expected.type.offset + DIV_ROUND_UP(bits, 8) <=
                 trial_area(l->trial, expected.area)->size,
           "expected");
   expected.type.bits = bits;
   expected.cell.format = format;
   return expected;
}

void
qualify_replay(struct job *job, struct sim *sim, const char *path, const char *folder)
{
   const json_t *json = file_read_json(job, path, FAIL_CORRUPT);
   struct loader loader = {job, path, trial_create(job, AIR_KERNEL)};

   load_trial(&loader, json);
   trial_run(loader.trial, sim);
   save_areas(job, loader.trial, folder, true);

   if (json_object_get(json, "expected")) {
      struct expectation expected =
         load_expectation(&loader, json_object_get(json, "expected"));
      const char *wrong = trial_check(loader.trial, &expected);
      fail_if(wrong, job, FAIL_MISMATCH, "%s", wrong);
   }
}
