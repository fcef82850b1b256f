/* The run report, and the listing that is made of the same rows. */
#include <inttypes.h>
#include <llvm/Config/llvm-config.h>

#include "private.h"
#include "report.h"

#define set(object, key, value) json_object_set_new(object, key, value)

json_t *
batch_tool(void)
{
   char *id = compile_build_id(nullptr);
   json_t *tool = json_pack("{ss ss ss ss}", "version", AIRLIFT_VERSION, "build_id", id,
                            "llvm", LLVM_VERSION_STRING, "mesa", AIRLIFT_MESA_VERSION);
   ralloc_free(id);
   return tool;
}

/* nullptr for none, so that the key is left out. */
static json_t *
text_array(const struct util_dynarray *texts)
{
   json_t *array = texts->size ? json_array() : nullptr;
   util_dynarray_foreach (texts, const char *, text)
      json_array_append_new(array, text_json(*text));
   return array;
}

static json_t *
report_options(const struct batch *batch)
{
   const struct batch_options *options = batch->options;
   const struct compile_options *compile = &options->compile;
   const struct airlift_options *code = &compile->code;
   json_t *json =
      json_pack("{ss sb s[] s{}}", "command", options->qualify ? "qualify" : "compile",
                "verify", compile->verify, "emit", "constants");
   set(json, "native_math",
       json_boolean(code->unfused_fma && code->flush_half_denormals));
   set(json, "unfused_fma", json_boolean(code->unfused_fma));
   set(json, "flush_half_denormals", json_boolean(code->flush_half_denormals));
   set(json, "large_buffers", json_boolean(code->large_buffers));

   u_foreach_bit (kind, compile->emit)
      json_array_append_new(json_object_get(json, "emit"), json_string(kind_names[kind]));
   util_dynarray_foreach (&options->constants, struct air_setting, setting)
      set(json_object_get(json, "constants"), setting->key, text_json(setting->value));

   set(json, "variants", text_json(options->variants));
   if (batch->has_patterns)
      set(json, "variants_by_function", json_true());
   set(json, "functions", text_array(&options->patterns));
   set(json, "stages", text_array(&options->stages));
   set(json, "folders", text_array(&batch->roots));
   if (code->threadgroup[0])
      set(json, "threadgroup",
          json_pack("[iii]", code->threadgroup[0], code->threadgroup[1],
                    code->threadgroup[2]));
   if (options->shard)
      set(json, "shard", json_pack("[ii]", options->shard, options->shard_count));
   if (options->qualify) {
      set(json, "cases",
          options->qualify->cases ? json_integer(options->qualify->cases) : nullptr);
      set(json, "seed", json_integer((json_int_t)options->qualify->seed));
      set(json, "require_pass", json_boolean(options->require_pass));
      set(json, "min_coverage", json_real(options->min_coverage));
   }
   return json;
}

static json_t *
input_keys(const struct batch *batch, const struct input *input)
{
   json_t *json = json_pack("{so so}", "input", text_json(input->path), "relative_input",
                            text_json(input->relative));
   if (batch->options->hash_inputs && input->contents.data)
      set(json, "input_sha256",
          json_string(digest_hex(batch->job, digest_of(input->contents))));
   return json;
}

static json_t *
artifacts(const struct batch *batch, const struct row *row)
{
   json_t *json = json_object();
   u_foreach_bit (kind, batch->options->compile.emit) {
      char *path = row_path(nullptr, batch, row, kind);
      set(json, kind_names[kind], text_json(path));
      ralloc_free(path);
   }
   return json;
}

static json_t *
listed_interface(const struct row *row)
{
   const struct module *module = row->module;
   if (module == row->input->bare_module)
      return json_array_get(module->interfaces, row->function - row->input->functions);

   for (unsigned i = 0; i < module->entry_count; i++) {
      if (strcmp(module->entries[i].name, row->function->stored.name) == 0)
         return json_array_get(module->interfaces, i);
   }
   return nullptr;
}

static json_t *
row_keys(const struct batch *batch, const struct row *row, json_t *input)
{
   json_t *json = json_copy(input);
   if (row->function) {
      set(json, "name", text_json(row->function->stored.name));
      set(json, "variant", text_json(row->variant->name));
      set(json, "stage", json_string(row->function->stored.stage));
   }

   if (row->problem.message) {
      const struct failure_info *info = &failure_info[row->problem.failure];
      set(json, "status",
          json_string(is_refusal(info->exit_code) ? "refused" : "failed"));
      set(json, "exit_code", json_integer(info->exit_code));
      set(json, "refusal",
          json_pack("{ss so so*}", "code", info->code, "message",
                    text_json(row->problem.message), "log", text_json(row->problem.log)));
   } else {
      if (!batch->listing) {
         set(json, "status", json_string("compiled"));
         set(json, "exit_code", json_integer(EXIT_OK));
      }
      if (batch->options->output)
         set(json, "artifacts", artifacts(batch, row));
      if (batch->listing)
         json_object_update(json, listed_interface(row));
   }

   json_object_update(json, row->facts);
   if (batch->options->shard && !batch->listing)
      set(json, "position", json_integer(row->position));
   return json;
}

static json_t *
with_rows(struct batch *batch, json_t *json)
{
   json_t *inputs = json_array();
   json_t *rows = json_array();

   util_dynarray_foreach (&batch->inputs, struct input, input) {
      json_t *keys = input_keys(batch, input);
      json_array_append_new(inputs, keys);
      for (unsigned i = 0; i < input->row_count; i++)
         json_array_append_new(rows, row_keys(batch, &input->rows[i], keys));
   }
   set(json, "inputs", inputs);
   set(json, "functions", rows);
   return json_owned(batch->job, json);
}

json_t *
run_report(struct batch *batch)
{
   const struct chip *chip = &batch->options->compile.chip;

   return with_rows(batch, json_pack("{si so so s{ss so} sb}", "schema", REPORT_SCHEMA,
                                     "tool", batch_tool(), "options",
                                     report_options(batch), "chip", "name", chip->name,
                                     "id", json_sprintf("0x%08" PRIx64, chip->id.chip_id),
                                     "gpu_executed", false));
}

json_t *
run_listing(struct batch *batch)
{
   return with_rows(batch, json_pack("{si}", "schema", REPORT_SCHEMA));
}
