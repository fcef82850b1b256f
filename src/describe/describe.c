/* The .json that goes with a .bin. */
#include "airlift/digest.h"
#include "airlift/json.h"

#include "private.h"

json_t *
describe_words(const uint32_t *words, unsigned count)
{
   json_t *array = json_array();
   for (unsigned i = 0; i < count; i++)
      append(array, json_integer(words[i]));
   return array;
}

json_t *
describe_binding(const struct binding *binding)
{
   static const char *const presences[] = {
      [PRESENT] = "always",
      [ABSENT] = "never",
      [PRESENT_AT_RUN_TIME] = "optional",
   };
   return json_pack("{ss ss ss}", "name", binding->variable->name, "type",
                    binding->variable->type_name, "presence",
                    presences[binding->presence]);
}

json_t *
describe(struct job *job, const struct shader *shader, const struct binary *binary)
{
   const struct compile_options *options = shader->options;
   const struct ir3_shader_variant *v = binary->variant;
   bool fixed = shader->entry->stage == AIR_KERNEL && options->threadgroup[0];

   json_t *description = json_owned(job, json_object());
   set_integer(description, "abi", AIRLIFT_ABI_VERSION);
   set_string(description, "name", shader->entry->name);
   set_string(description, "stage", air_stage_name(shader->entry->stage));
   set_child(description, "chip",
             json_pack("{ss so}", "name", options->chip.name, "id",
                       json_sprintf("0x%08" PRIx64, options->chip.id.chip_id)));
   set_child(description, "options",
             json_pack("{sb so*}", "native_math", options->native_math, "threadgroup",
                       fixed ? describe_words(options->threadgroup, 3) : NULL));
   set_child(description, "binary",
             json_pack("{ss sI}", "sha256", digest_hex(job, digest_of(binary->contents)),
                       "size_bytes", (json_int_t)binary->contents.size));

   set_child(description, "program", describe_program(shader, v, binary->code));
   if (v->binning) {
      set_child(description, "binning_program",
                describe_program(shader, v->binning, binary->binning_code));
   }

   describe_resources(job, description, shader, binary);
   describe_stage(description, shader, v);
   set_integer(description, "exact_sequences", shader->exact_sequences);
   set_child(description, "stats", describe_statistics(v, binary->code));
   return description;
}
