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
compile_switches(const struct compile_options *options)
{
   return json_pack("{sb sb sb sb}", "native_math",
                    options->unfused_fma && options->flush_half_denormals, "unfused_fma",
                    options->unfused_fma, "flush_half_denormals",
                    options->flush_half_denormals, "large_buffers",
                    options->large_buffers);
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
   json_t *switches = compile_switches(options);
   if (fixed)
      set_child(switches, "threadgroup", describe_words(options->threadgroup, 3));
   set_child(description, "options", switches);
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
