/* Buffers, textures, samplers and constants: from the options to the simulator, and back
 * to files.
 */
#include <math.h>

#include "air.h"
#include "run.h"

const char *const compare_names[] = {
   "never",     "less",          "equal",  "less_equal", "greater",
   "not_equal", "greater_equal", "always", nullptr,
};

static const char *const kind_names[] = {"buffer", "texture", "sampler",
                                         "threadgroup-memory", nullptr};

/* Ends `text` at the separator, and returns what follows it. */
static char *
split(const struct run *run, const char *option, char *text, char separator,
      const char *form)
{
   char *at = strchr(text, separator);

   fail_if(!at, run->job, FAIL_USAGE, "%s is not of the form %s", option, form);
   *at = '\0';
   return at + 1;
}

/* Takes any `STAGE:` off the front. */
static unsigned
take_stages(const struct run *run, const char *option, char **text)
{
   for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
      size_t length = strlen(stage_names[stage]);
      if (text_starts_with(*text, stage_names[stage]) && (*text)[length] == ':') {
         fail_if(!run->functions[stage].sim, run->job, FAIL_USAGE,
                 "%s: there is no %s function", option, stage_names[stage]);
         *text += length + 1;
         return BITFIELD_BIT(stage);
      }
   }
   return ALL_STAGES;
}

static unsigned
read_index(const struct run *run, const char *option, const char *text)
{
   return reader_integer(read_word(run->job, option, text), 0, UINT16_MAX);
}

struct resource *
find_resource(struct run *run, enum resource_kind kind, unsigned stages, unsigned index)
{
   util_dynarray_foreach (&run->resources, struct resource, resource) {
      if (resource->kind == kind && resource->index == index &&
          (resource->stages & stages))
         return resource;
   }
   return nullptr;
}

static void
load_buffer(struct job *job, const char *option, char *file, struct resource *buffer)
{
   struct reader size =
      reader_key(read_settings(job, option, file, READER_NAMES("size")), "size");
   struct bytes contents = {0};

   if (strcmp(file, "zeros") != 0 || !size.json)
      contents = file_read(job, file);

   buffer->size = reader_integer_or(size, (int64_t)contents.size, MAX_FILE_BYTES,
                                    (int64_t)contents.size);
   buffer->data = (uint8_t *)contents.data;
   if (buffer->size > contents.size) {
      buffer->data = rzalloc_size(job, buffer->size);
      fail_if(!buffer->data, job, FAIL_TOO_LARGE, "%s: there is not enough memory",
              option);
      if (contents.size)
         memcpy(buffer->data, contents.data, contents.size);
   }
}

static float
real_or(struct reader number, float missing)
{
   return number.json ? (float)fmin(fmax(reader_real(number), -16), 16) : missing;
}

static struct sampler
read_sampler(struct job *job, const char *option, char *text)
{
   const char *const *filters = READER_NAMES("nearest", "linear");
   const char *const *wraps = READER_NAMES("clamp_to_edge", "repeat", "mirrored_repeat",
                                           "clamp_to_border", "mirror_clamp_to_edge");
   struct reader settings = read_settings(
      job, option, text,
      READER_NAMES("min", "mip", "address", "s_address", "t_address", "r_address",
                   "border", "compare", "coord", "min_lod", "max_lod"));
   unsigned filter = reader_choice(read_word(job, option, text), filters);
   unsigned wrap =
      reader_choice_or(reader_key(settings, "address"), wraps, WRAP_CLAMP_TO_EDGE);

   return (struct sampler){
      .wrap = {reader_choice_or(reader_key(settings, "s_address"), wraps, wrap),
               reader_choice_or(reader_key(settings, "t_address"), wraps, wrap),
               reader_choice_or(reader_key(settings, "r_address"), wraps, wrap)},
      .mag = filter,
      .min = reader_choice_or(reader_key(settings, "min"), filters, filter),
      .mip = reader_choice_or(reader_key(settings, "mip"),
                              READER_NAMES("none", "nearest", "linear"), MIP_NONE),
      .compare =
         reader_choice_or(reader_key(settings, "compare"), compare_names, SAMPLER_NEVER),
      .border = reader_choice_or(
         reader_key(settings, "border"),
         READER_NAMES("transparent_black", "opaque_black", "opaque_white"),
         BORDER_TRANSPARENT_BLACK),
      .pixel_coordinates = reader_choice_or(reader_key(settings, "coord"),
                                            READER_NAMES("normalized", "pixel"), 0),
      .min_lod = real_or(reader_key(settings, "min_lod"), 0),
      .max_lod = real_or(reader_key(settings, "max_lod"), TEXTURE_MAX_LEVELS),
   };
}

void
add_resource(struct run *run, enum resource_kind kind, const char *text)
{
   struct job *job = run->job;
   const char *option = ralloc_asprintf(job, "--%s %s", kind_names[kind], text);
   char *key = ralloc_strdup(job, text), *value = split(run, option, key, '=', "N=VALUE");
   struct resource resource = {kind, .stages = take_stages(run, option, &key)};

   resource.index = read_index(run, option, key);
   resource.name = ralloc_asprintf(job, "%s%u", kind_names[kind], resource.index);
   fail_if(find_resource(run, kind, resource.stages, resource.index), job, FAIL_USAGE,
           "%s: %s %u is given twice", option, kind_names[kind], resource.index);
   if (resource.stages != ALL_STAGES) {
      resource.name = ralloc_asprintf(
         job, "%s-%s", stage_names[util_logbase2(resource.stages)], resource.name);
   }

   if (kind == RESOURCE_BUFFER) {
      load_buffer(job, option, value, &resource);
   } else if (kind == RESOURCE_TEXTURE) {
      struct reader settings = read_settings(
         job, option, value,
         READER_NAMES("format", "size", "dimension", "layers", "levels", "samples"));
      resource.texture = load_texture(job, value, settings);
   } else if (kind == RESOURCE_SAMPLER) {
      resource.sampler = read_sampler(job, option, value);
   } else {
      resource.size = reader_integer(read_word(job, option, value), 0, INT32_MAX);
   }
   util_dynarray_append(&run->resources, resource);
}

/* Both stages add everything, so that an address means the same to each. */
static void
bind_resource(struct sim *sim, struct resource *resource)
{
   void (*bind)(struct sim *, unsigned, uint64_t);

   switch (resource->kind) {
   case RESOURCE_BUFFER:
      resource->handle = sim_add_buffer(sim, resource->data, resource->size);
      bind = sim_bind_buffer;
      break;
   case RESOURCE_TEXTURE:
      resource->handle = sim_add_texture(sim, &resource->texture);
      bind = sim_bind_texture;
      break;
   case RESOURCE_SAMPLER:
      resource->handle = sim_add_sampler(sim, &resource->sampler);
      bind = sim_bind_sampler;
      break;
   default:
      sim_bind_threadgroup_memory(sim, resource->index, resource->size);
      return;
   }

   if (resource->stages & BITFIELD_BIT(sim_stage(sim)))
      bind(sim, resource->index, resource->handle);
}

void
bind_resources(struct run *run)
{
   for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
      if (!run->functions[stage].sim)
         continue;
      util_dynarray_foreach (&run->resources, struct resource, resource)
         bind_resource(run->functions[stage].sim, resource);
   }
}

void
set_reference(struct run *run, const char *text)
{
   const char *option = ralloc_asprintf(run->job, "--reference %s", text);
   const char *form = "BUFFER+OFFSET=KIND:N";
   char *place = ralloc_strdup(run->job, text),
        *kind = split(run, option, place, '=', form);
   char *index = split(run, option, kind, ':', form);
   unsigned stages = take_stages(run, option, &place);
   char *offset = split(run, option, place, '+', form);

   struct resource *holder =
      find_resource(run, RESOURCE_BUFFER, stages, read_index(run, option, place));
   struct resource *named =
      find_resource(run,
                    reader_choice(read_word(run->job, option, kind),
                                  READER_NAMES("buffer", "texture", "sampler")),
                    stages, read_index(run, option, index));
   fail_if(!holder || !named, run->job, FAIL_USAGE,
           "%s names something that no option gives", option);

   int64_t last = (int64_t)holder->size - (int64_t)sizeof(named->handle);
   memcpy(holder->data + reader_integer(read_word(run->job, option, offset), 0, last),
          &named->handle, sizeof(named->handle));
}

static void
give_constant(struct job *job, struct sim *sim, const struct airlift_constant *constant,
              const struct air_setting *setting)
{
   uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES];
   fail_if(!air_parse_value(air_parse_numeric(constant->type), setting->value, value),
           job, FAIL_USAGE, "--constant %s: '%s' is not a %s", setting->key,
           setting->value, constant->type);
   fail_if(constant->state == AIRLIFT_CONSTANT_SET &&
              memcmp(value, constant->value, constant->size_bytes) != 0,
           job, FAIL_USAGE, "--constant %s: the function was compiled with another value",
           setting->key);
   sim_set_constant(sim, constant->index, value, constant->size_bytes);
}

void
set_constant(struct run *run, const char *text)
{
   char *key = ralloc_strdup(run->job, text);
   const char *option = ralloc_asprintf(run->job, "--constant %s", text);
   struct air_setting setting = {
      key, split(run, option, key, '=', "NAME=VALUE or INDEX=VALUE")};
   bool declared = false;

   for (struct loaded *function = run->functions; function < run->functions + STAGE_COUNT;
        function++) {
      if (!function->sim)
         continue;

      for (unsigned i = 0; i < function->program->function_constants.count; i++) {
         const struct airlift_constant *constant =
            &function->program->function_constants.items[i];
         if (air_setting_names(&setting, &(struct air_constant){
                                            constant->name, .index = constant->index})) {
            give_constant(run->job, function->sim, constant, &setting);
            declared = true;
         }
      }
   }
   fail_if(!declared, run->job, FAIL_USAGE, "%s: there is no such function constant",
           option);
}

void
save_resources(struct run *run)
{
   util_dynarray_foreach (&run->resources, struct resource, resource) {
      if (resource->kind == RESOURCE_TEXTURE)
         save_texture(run, resource->name, &resource->texture);
      if (resource->kind == RESOURCE_BUFFER)
         save_output(run, resource->name, "bin",
                     (struct bytes){resource->data, resource->size});
   }
}
