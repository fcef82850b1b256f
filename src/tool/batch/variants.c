/* --variants, for all functions:  {"fog": {"useFog": true, "3": [0.5, 1]}, "plain": {}}
 * or by function:  [{"function": "mul_*", "constants": {"n": 2}, "threadgroup": [32, 2]}]
 */
#include "private.h"
#include "reader.h"
#include "selection.h"

#define LONGEST_STEM 64

/* The value as --constant would spell it, or nullptr if it is not one. */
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
   if (json_array_size(value) == 0 || json_array_size(value) > AIRLIFT_MAX_CONSTANT_BYTES)
      return nullptr;

   char *lanes = ralloc_strdup(context, "");
   for (size_t i = 0; i < json_array_size(value); i++) {
      const json_t *lane = json_array_get(value, i);
      const char *text = json_is_array(lane) ? nullptr : value_text(context, lane);
      if (!text)
         return nullptr;
      ralloc_asprintf_append(&lanes, "%s%s", i ? "," : "", text);
   }
   return lanes;
}

static struct variant *
add_variant(struct batch *batch, const char *name, const char *stem, json_t *constants)
{
   struct variant variant = {name, stem};
   util_dynarray_init(&variant.constants, batch->job);
   if (!batch->has_patterns)
      util_dynarray_append_dynarray(&variant.constants, &batch->options->constants);

   const char *key;
   json_t *value;
   json_object_foreach (constants, key, value) {
      struct air_setting setting = {key, value_text(batch->job, value)};
      fail_if(!setting.value, batch->job, FAIL_USAGE,
              "%s: %s in variant %s is not a boolean, number, string or list of lanes",
              batch->options->variants, key, name ?: "(unnamed)");
      util_dynarray_append(&variant.constants, setting);
   }
   util_dynarray_append(&batch->variants, variant);
   return util_dynarray_top_ptr(&batch->variants, struct variant);
}

static void
add_rule(struct batch *batch, struct reader rule)
{
   reader_allow_keys(rule,
                     READER_NAMES("function", "variant", "constants", "threadgroup"));
   struct reader name = reader_key(rule, "variant"),
                 constants = reader_key(rule, "constants"),
                 size = reader_key(rule, "threadgroup");
   if (constants.json && !json_is_object(constants.json))
      reader_fail(constants, "is not an object");
   if (size.json && reader_length(size, 3) == 0)
      reader_fail(size, "is empty");

   struct variant *variant = add_variant(batch, name.json ? reader_text(name) : nullptr,
                                         nullptr, (json_t *)constants.json);
   variant->pattern = reader_text(reader_key(rule, "function"));
   for (unsigned axis = 0; size.json && axis < 3; axis++)
      variant->threadgroup[axis] =
         reader_integer_or(reader_item(size, axis), 1, INT32_MAX, 1);
}

/* Rules that share a name share its stem. The first variant is for what matches no rule.
 */
static void
read_rules(struct batch *batch, struct reader rules)
{
   add_variant(batch, nullptr, nullptr, nullptr);
   batch->has_patterns = true;
   size_t length = reader_length(rules, MAX_LIBRARY_FUNCTIONS);
   for (size_t i = 0; i < length; i++)
      add_rule(batch, reader_item(rules, i));

   struct hash_table *places = _mesa_string_hash_table_create(batch->job);
   const char **names = ralloc_array(batch->job, const char *, length);
   util_dynarray_foreach (&batch->variants, struct variant, variant) {
      if (variant->name && !_mesa_hash_table_search(places, variant->name)) {
         names[places->entries] = variant->name;
         _mesa_hash_table_insert(places, variant->name,
                                 (void *)(uintptr_t)places->entries);
      }
   }

   const char **stems = file_stems(batch->job, names, places->entries, LONGEST_STEM);
   util_dynarray_foreach (&batch->variants, struct variant, variant) {
      if (variant->name)
         variant->stem =
            stems[(uintptr_t)_mesa_hash_table_search(places, variant->name)->data];
   }
}

/* The one in `found` that has the rule's name, or else a new one. */
static struct variant *
variant_named(struct batch *batch, struct util_dynarray *found,
              const struct variant *rule)
{
   util_dynarray_foreach (found, struct variant *, variant) {
      if ((*variant)->stem == rule->stem)
         return *variant;
   }

   struct variant *variant = ralloc(batch->job, struct variant);
   *variant = (struct variant){rule->name, rule->stem};
   util_dynarray_init(&variant->constants, variant);
   util_dynarray_append_dynarray(&variant->constants, &batch->options->constants);
   util_dynarray_append(found, variant);
   return variant;
}

struct util_dynarray
variants_of(struct batch *batch, const char *function, struct set *used)
{
   struct util_dynarray found;
   util_dynarray_init(&found, batch->job);

   util_dynarray_foreach (&batch->variants, struct variant, rule) {
      if (!batch->has_patterns)
         util_dynarray_append(&found, rule);
      if (!rule->pattern || !name_matches(rule->pattern, function))
         continue;

      struct variant *variant = variant_named(batch, &found, rule);
      util_dynarray_append_dynarray(&variant->constants, &rule->constants);
      if (rule->threadgroup[0])
         memcpy(variant->threadgroup, rule->threadgroup, sizeof(rule->threadgroup));
      _mesa_set_add(used, rule->pattern);
   }

   if (found.size == 0)
      util_dynarray_append(&found, (struct variant *)batch->variants.data);
   return found;
}

void
read_variants(struct batch *batch)
{
   struct job *job = batch->job;
   const char *path = batch->options->variants;
   if (!path) {
      add_variant(batch, nullptr, nullptr, nullptr);
      return;
   }

   json_t *variants = file_read_json(job, path, FAIL_USAGE);
   if (json_is_array(variants)) {
      read_rules(batch, reader_open(job, FAIL_USAGE, path, variants));
      return;
   }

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
