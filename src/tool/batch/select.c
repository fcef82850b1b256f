/* Makes a row for each selected function and variant, and gives it its options. */
#include "private.h"
#include "selection.h"

/* `used` collects the patterns that match. */
static bool
is_selected(const struct batch_options *options,
            const struct container_function *function, struct set *used)
{
   bool named = options->patterns.size == 0;
   util_dynarray_foreach (&options->patterns, const char *, pattern) {
      if (name_matches(*pattern, function->name)) {
         _mesa_set_add(used, *pattern);
         named = true;
      }
   }

   bool staged = options->stages.size == 0;
   util_dynarray_foreach (&options->stages, const char *, stage)
      staged |= strcmp(*stage, function->stage) == 0;
   return named && staged;
}

static void
add_rows(struct batch *batch, struct input *input, const struct listed_function *function,
         struct set *used)
{
   const struct container_function *stored = &function->stored;
   struct row row = {.input = input, .function = function};

   row.module = input->bare_module && stored->module.size == 0
                   ? input->bare_module
                   : find_module(batch, stored->module);
   if (!container_hash_fits(stored->hash, row.module->digest))
      row.problem = (struct problem){FAIL_CORRUPT, CONTAINER_WRONG_HASH};

   struct util_dynarray variants = variants_of(batch, stored->name, used);
   util_dynarray_foreach (&variants, struct variant *, variant) {
      row.variant = *variant;
      util_dynarray_append(&batch->rows, row);
   }
}

/* What we miss may be in what could not be read, and then that is the error. A refusal
 * excuses less, because scripts tolerate it.
 */
static bool
has_excuse(const struct batch *batch)
{
   bool all_failed = batch->rows.size > 0;
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (!row->problem.message)
         all_failed = false;
      else if (failure_info[row->problem.failure].exit_code != EXIT_REFUSED)
         return true;
   }
   return all_failed;
}

static void
select_functions(struct batch *batch)
{
   const struct batch_options *options = batch->options;
   struct set *used = string_set(batch->job);

   util_dynarray_foreach (&batch->inputs, struct input, input) {
      if (input->problem.message) {
         struct row row = {.input = input, .problem = input->problem};
         util_dynarray_append(&batch->rows, row);
      }
      for (unsigned i = 0; i < input->function_count; i++) {
         if (is_selected(options, &input->functions[i].stored, used)) {
            add_rows(batch, input, &input->functions[i], used);
            batch->selected_count++;
         }
      }
   }

   fail_if(
      names_one_file(options) && (batch->selected_count > 1 || batch->rows.size == 0),
      batch->job, FAIL_USAGE,
      "-o %s takes one function, but %u are selected; use --function, or name a folder",
      options->output, batch->selected_count);
   if (has_excuse(batch))
      return;

   util_dynarray_foreach (&options->patterns, const char *, pattern) {
      fail_if(!_mesa_set_search(used, *pattern), batch->job, FAIL_USAGE,
              "no function matches %s; `airlift list` shows their names", *pattern);
   }
   util_dynarray_foreach (&batch->variants, struct variant, variant) {
      fail_if(variant->pattern && !_mesa_set_search(used, variant->pattern) &&
                 options->patterns.size == 0 && options->stages.size == 0,
              batch->job, FAIL_USAGE, "%s: no function matches %s", options->variants,
              variant->pattern);
   }
   fail_if(batch->selected_count == 0 && options->stages.size > 0, batch->job, FAIL_USAGE,
           "no %sfunction has that --stage; `airlift list` shows their stages",
           options->patterns.size ? "matching " : "");
}

static void
survey_rows(struct batch *batch)
{
   struct util_dynarray modules;
   util_dynarray_init(&modules, batch->job);
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (!row->problem.message)
         util_dynarray_append(&modules, row->module);
   }

   survey_modules(batch, &modules);
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (!row->problem.message)
         row->problem = row->module->problem;
   }
}

/* A row gets only the settings that its module declares, by index and in that order, so
 * that the others and their spelling do not keep equal compiles apart.
 */
static void
set_constants(struct batch *batch, struct row *row, struct set *used)
{
   const struct module *module = row->module;
   struct airlift_value *values =
      ralloc_array(batch->job, struct airlift_value, module->constant_count);
   row->options.constants = values;

   for (unsigned i = 0; i < module->constant_count; i++) {
      const struct air_constant *constant = &module->constants[i];
      uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES];
      size_t size = 0;

      util_dynarray_foreach (&row->variant->constants, struct air_setting, setting) {
         if (!air_setting_names(setting, constant))
            continue;
         fail_if(!air_parse_value(constant->numeric, setting->value, value), batch->job,
                 FAIL_USAGE, "%s=%s does not fit the type %s that %s gives constant %s",
                 setting->key, setting->value, constant->type_name,
                 row->function->stored.name, constant->name);
         _mesa_set_add(used, setting->key);
         size = air_numeric_bytes(constant->numeric);
      }

      if (size) {
         values[row->options.constant_count++] = (struct airlift_value){
            nullptr, constant->index, ralloc_memdup(values, value, size), size};
      }
   }
}

static void
set_options(struct batch *batch)
{
   bool has_constants = false;
   util_dynarray_foreach (&batch->variants, struct variant, variant)
      has_constants |= variant->constants.size > 0;
   if (has_constants || batch->listing)
      survey_rows(batch);

   struct set *used = string_set(batch->job);
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (row->problem.message)
         continue;

      row->options = batch->options->compile;
      uint32_t *size = row->options.code.threadgroup;
      if (row->variant->threadgroup[0])
         memcpy(size, row->variant->threadgroup, sizeof(row->variant->threadgroup));
      if (strcmp(row->function->stored.stage, "kernel") != 0)
         memset(size, 0, sizeof(row->variant->threadgroup));
      if (has_constants)
         set_constants(batch, row, used);
   }
   if (has_excuse(batch))
      return;

   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (row->problem.message)
         continue;
      util_dynarray_foreach (&row->variant->constants, struct air_setting, setting) {
         fail_if(!_mesa_set_search(used, setting->key), batch->job, FAIL_USAGE,
                 "no selected function declares the constant %s; `airlift list` shows "
                 "those that they do",
                 setting->key);
      }
   }
}

/* This comes last, so that every shard finds the same usage errors. An input that cannot
 * be read is in every shard, because the other shards' machines may read it well.
 */
static void
keep_shard(struct batch *batch)
{
   const struct batch_options *options = batch->options;
   struct row *rows = batch->rows.data;
   unsigned count = util_dynarray_num_elements(&batch->rows, struct row);
   unsigned kept = 0;

   for (unsigned i = 0; i < count; i++) {
      struct input *input = rows[i].input;
      if (options->shard && rows[i].function &&
          shard_of(input->relative, rows[i].function->stored.name,
                   options->shard_count) != options->shard)
         continue;

      if (input->row_count++ == 0)
         input->rows = &rows[kept];
      rows[i].position = i;
      rows[kept++] = rows[i];
   }
   batch->rows.size = kept * sizeof(struct row);
}

void
select_rows(struct batch *batch)
{
   select_functions(batch);
   set_options(batch);
   keep_shard(batch);
}
