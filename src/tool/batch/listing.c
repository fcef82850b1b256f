/* An entry point's interface, as `airlift list` shows it. */
#include "private.h"

static json_t *
list_variable(const struct air_variable *variable)
{
   static const char *const spaces[] = {
      [AIR_SPACE_THREAD] = "thread",
      [AIR_SPACE_DEVICE] = "device",
      [AIR_SPACE_CONSTANT] = "constant",
      [AIR_SPACE_THREADGROUP] = "threadgroup",
   };

   enum air_kind kind = variable->kind;
   bool has_access = kind == AIR_BUFFER || kind == AIR_TEXTURE;
   bool has_space = kind == AIR_BUFFER && variable->space < ARRAY_SIZE(spaces);
   bool has_index = (has_access || kind == AIR_SAMPLER || kind == AIR_VERTEX_INPUT ||
                     kind == AIR_RENDER_TARGET) &&
                    !variable->index_global;

   return json_pack("{so so so so* ss* ss* so* so*}", "name", text_json(variable->name),
                    "kind", text_json(variable->kind_name), "type",
                    text_json(variable->type_name), "index",
                    has_index ? json_integer(variable->index) : nullptr, "address_space",
                    has_space ? spaces[variable->space] : nullptr, "access",
                    has_access ? access_names[variable->access] : nullptr, "optional",
                    variable->predicate ? json_true() : nullptr, "unused",
                    variable->unused ? json_true() : nullptr);
}

static json_t *
list_variables(const struct air_variable *variables, unsigned count)
{
   json_t *list = json_array();
   for (unsigned i = 0; i < count; i++)
      json_array_append_new(list, list_variable(&variables[i]));
   return list;
}

static json_t *
list_constants(const struct air_module *module)
{
   json_t *list = json_array();
   for (unsigned i = 0; i < module->constant_count; i++) {
      const struct air_constant *constant = &module->constants[i];
      json_array_append_new(list,
                            json_pack("{so sI so}", "name", text_json(constant->name),
                                      "index", (json_int_t)constant->index, "type",
                                      text_json(constant->type_name)));
   }
   return list;
}

struct check {
   const struct air_module *module;
   const struct air_entry *entry;
};

static void
check_entry(struct job *job, void *data)
{
   const struct check *check = data;
   air_check_entry(job, check->module, check->entry);
}

json_t *
list_interface(struct job *job, const struct air_module *module,
               const struct air_entry *entry)
{
   bool refused = !job_try(job, check_entry, &(struct check){module, entry});

   return json_owned(
      job, json_pack("{so so so so ss*}", "air_version",
                     json_sprintf("%u.%u", module->version_major, module->version_minor),
                     "arguments", list_variables(entry->arguments, entry->argument_count),
                     "outputs", list_variables(entry->outputs, entry->output_count),
                     "function_constants", list_constants(module), "unsupported",
                     refused ? failure_info[job->failure].code : nullptr));
}
