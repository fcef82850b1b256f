/* --variants: {"fog": {"useFog": true, "3": [0.5, 1]}, "plain": {}} */
#include "private.h"

#define LONGEST_STEM 64

/* The value as --constant would spell it, or NULL if it is not one. */
static const char *
value_text(void *context, const json_t *value)
{
   if (json_is_string(value))
      return json_string_value(value);
   if (json_is_boolean(value))
      return json_is_true(value) ? "true" : "false";
   if (json_is_integer(value))
      return ralloc_asprintf(context, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
   if (json_is_real(value))
      return ralloc_asprintf(context, "%.17g", json_real_value(value));
   if (json_array_size(value) == 0 || json_array_size(value) > AIR_MAX_CONSTANT_BYTES)
      return NULL;

   char *lanes = ralloc_strdup(context, "");
   for (size_t i = 0; i < json_array_size(value); i++) {
      const json_t *lane = json_array_get(value, i);
      const char *text = json_is_array(lane) ? NULL : value_text(context, lane);
      if (!text)
         return NULL;
      ralloc_asprintf_append(&lanes, "%s%s", i ? "," : "", text);
   }
   return lanes;
}

static void
add_variant(struct batch *batch, const char *name, const char *stem, json_t *constants)
{
   struct variant variant = {name, stem};
   util_dynarray_init(&variant.constants, batch->job);
   util_dynarray_foreach (&batch->options->constants, struct air_setting, setting)
      util_dynarray_append(&variant.constants, *setting);

   const char *key;
   json_t *value;
   json_object_foreach (constants, key, value) {
      struct air_setting setting = {key, value_text(batch->job, value)};
      fail_if(!setting.value, batch->job, FAIL_USAGE,
              "%s: %s in variant %s is not a boolean, number, string or list of lanes",
              batch->options->variants, key, name);
      util_dynarray_append(&variant.constants, setting);
   }
   util_dynarray_append(&batch->variants, variant);
}

void
read_variants(struct batch *batch)
{
   struct job *job = batch->job;
   const char *path = batch->options->variants;
   if (!path) {
      add_variant(batch, NULL, NULL, NULL);
      return;
   }

   json_t *variants = file_read_json(job, path, FAIL_USAGE);
   const char **names = ralloc_array(job, const char *, json_object_size(variants));
   unsigned count = 0;
   const char *name;
   json_t *constants;
   json_object_foreach (variants, name, constants) {
      if (json_is_object(constants))
         names[count++] = name;
   }
   fail_if(count == 0 || count < json_object_size(variants), job, FAIL_USAGE,
           "%s must give each variant its constants, as in {\"fog\": {\"useFog\": true}}",
           path);

   const char **stems = file_stems(job, names, count, LONGEST_STEM);
   for (unsigned i = 0; i < count; i++)
      add_variant(batch, names[i], stems[i], json_object_get(variants, names[i]));
}
