/* One task for each distinct compile: the worker's half, and the parent's. */
#include "util/blob.h"

#include "private.h"

/* A reply and a cache entry are the function's files, then its keys of the report. */
#define PART_FACTS KIND_COUNT
#define PART_COUNT (KIND_COUNT + 1)

struct unit {
   struct row *row; /* the first of its twins */
   struct digest key;
};

struct compiling {
   struct batch *batch;
   struct unit *units;
   struct progress progress;
};

/* All that can change a function's files, and nothing else. */
static struct digest
key_of(const struct row *row, const char *build_id)
{
   const struct compile_options *options = &row->options;
   struct blob blob;

   blob_init(&blob);
   blob_write_string(&blob, build_id);
   blob_write_bytes(&blob, &row->module->digest, sizeof(struct digest));
   blob_write_string(&blob, row->function->stored.name);
   blob_write_string(&blob, options->chip.name);
   blob_write_uint64(&blob, options->chip.id.chip_id);
   blob_write_bytes(&blob, options->threadgroup, sizeof(options->threadgroup));
   blob_write_uint8(&blob, options->unfused_fma);
   blob_write_uint8(&blob, options->flush_half_denormals);
   blob_write_uint8(&blob, options->large_buffers);
   blob_write_uint8(&blob, options->verify);
   blob_write_uint8(&blob, options->emit);
   for (unsigned i = 0; i < options->constant_count; i++) {
      blob_write_string(&blob, options->constants[i].key);
      blob_write_string(&blob, options->constants[i].value);
   }

   struct digest key = digest_of((struct bytes){blob.data, blob.size});
   blob_finish(&blob);
   return key;
}

static json_t *
parse(void *context, struct bytes text)
{
   return json_owned(context, json_loadb((const char *)text.data, text.size, 0, NULL));
}

static json_t *
compile_parts(struct job *job, const struct row *row, struct compiled *compiled,
              struct bytes parts[PART_COUNT])
{
   *compiled = compile_function(job, row->module->contents, row->function->stored.name,
                                &row->options);

   json_t *facts = json_owned(
      job, json_pack("{ss ss sI so* sO}", "stage", air_stage_name(compiled->stage),
                     "binary_sha256", digest_hex(job, digest_of(compiled->bin)),
                     "binary_bytes", (json_int_t)compiled->bin.size, "asm_roundtrip",
                     row->options.emit & EMIT_ASM ? json_true() : NULL, "stats",
                     json_object_get(compiled->description, "stats")));

   parts[KIND_BIN] = compiled->bin;
   parts[KIND_ASM] = compiled->assembly;
   parts[KIND_NIR] = compiled->nir;
   parts[KIND_JSON] = text_of_json(job, compiled->description, JSON_INDENT(2));
   parts[PART_FACTS] = text_of_json(job, facts, JSON_COMPACT);
   return facts;
}

static struct compiled
compiled_of_parts(struct job *job, const json_t *facts,
                  const struct bytes parts[PART_COUNT])
{
   struct compiled compiled = {
      .bin = parts[KIND_BIN],
      .assembly = parts[KIND_ASM],
      .nir = parts[KIND_NIR],
      .description = parse(job, parts[KIND_JSON]),
   };

   const char *stage = json_string_value(json_object_get(facts, "stage"));
   while (strcmp(air_stage_name(compiled.stage), stage) != 0)
      compiled.stage++;
   return compiled;
}

static const char *
qualification_text(const json_t *facts, const char *key)
{
   const json_t *qualification = json_object_get(facts, "qualification");
   const char *text = json_string_value(json_object_get(qualification, key));
   return text ? text : "";
}

static bool
is_mismatch(const json_t *facts)
{
   return strcmp(qualification_text(facts, "verdict"), "mismatch") == 0;
}

static void
qualify_row(struct job *job, const struct batch *batch, const struct row *row,
            const struct compiled *compiled, json_t *facts)
{
   struct qualify_options options = *batch->options->qualify;
   if (batch->options->output)
      options.replay_folder =
         ralloc_asprintf(job, "%s.replay", row_stem(job, batch, row));

   json_object_set(facts, "qualification",
                   qualify_function(job, row->module->contents,
                                    row->function->stored.name, &row->options, compiled,
                                    &options));
}

static struct bytes
compile_unit(struct job *job, unsigned index, void *data)
{
   const struct compiling *compiling = data;
   const struct batch *batch = compiling->batch;
   const struct unit *unit = &compiling->units[index];
   const struct cache *cache =
      batch->options->cache.folder ? &batch->options->cache : NULL;

   struct bytes parts[PART_COUNT];
   struct compiled compiled = {0};
   bool hit = cache && bytes_unpack(cache_load(job, cache, unit->key), parts, PART_COUNT);
   json_t *facts = hit ? parse(job, parts[PART_FACTS])
                       : compile_parts(job, unit->row, &compiled, parts);
   json_object_set_new(facts, "cache", json_string(hit ? "hit" : cache ? "miss" : "off"));

   if (batch->options->qualify) {
      if (hit)
         compiled = compiled_of_parts(job, facts, parts);
      qualify_row(job, batch, unit->row, &compiled, facts);
   }
   if (cache && !hit && !is_mismatch(facts))
      cache_store(job, cache, unit->key, bytes_pack(job, parts, PART_COUNT));

   parts[PART_FACTS] = text_of_json(job, facts, JSON_COMPACT);
   return bytes_pack(job, parts, PART_COUNT);
}

struct delivery {
   const struct batch *batch;
   const struct row *row;
   const struct bytes *parts;
};

static void
deliver(struct job *job, void *data)
{
   const struct delivery *delivery = data;
   const struct batch_options *options = delivery->batch->options;
   const json_t *facts = delivery->row->facts;

   if (options->qualify) {
      const char *reason = qualification_text(facts, "reason");
      bool passed = strcmp(qualification_text(facts, "verdict"), "pass") == 0;
      double coverage = json_number_value(
         json_object_get(json_object_get(facts, "qualification"), "coverage"));

      fail_if(is_mismatch(facts), job, FAIL_MISMATCH, "%s", reason);
      fail_if(options->require_pass && !passed, job, FAIL_UNPROVEN,
              "the check is inconclusive: %s", reason);
      fail_if(coverage < options->min_coverage, job, FAIL_UNPROVEN,
              "the cases ran %.4g of the code, which is less than --min-coverage %g",
              coverage, options->min_coverage);
   }
   if (options->output)
      write_outputs(job, delivery->batch, delivery->row, delivery->parts);
}

static void
finish_unit(struct job *job, unsigned index, struct bytes reply, struct problem problem,
            void *data)
{
   struct compiling *compiling = data;
   struct batch *batch = compiling->batch;
   struct row *first = compiling->units[index].row;

   struct bytes parts[PART_COUNT];
   json_t *facts = bytes_unpack(reply, parts, PART_COUNT)
                      ? parse(batch->job, parts[PART_FACTS])
                      : NULL;

   for (struct row *row = first; row; row = row->twin) {
      row->facts = facts;
      if (!facts)
         row->problem = problem_copy(batch->job, problem);
      else if (!job_try(job, deliver, &(struct delivery){batch, row, parts}))
         row->problem = problem_copy(batch->job, problem_of(job));

      compiling->progress.done++;
      compiling->progress.failed += row->problem.message != NULL;
   }
   compiling->progress.weight_done += first->module->contents.size;
   progress_draw(&compiling->progress);
}

/* A large module that started last would leave the other workers idle. */
static int
largest_first(const void *a, const void *b)
{
   const struct row *x = ((const struct unit *)a)->row;
   const struct row *y = ((const struct unit *)b)->row;
   if (x->module->contents.size != y->module->contents.size)
      return x->module->contents.size > y->module->contents.size ? -1 : 1;
   return x < y ? -1 : 1;
}

static unsigned
make_units(struct compiling *compiling)
{
   struct batch *batch = compiling->batch;
   struct hash_table *last_twins = _mesa_string_hash_table_create(NULL);
   const char *build_id = json_string_value(
      json_object_get(json_owned(last_twins, batch_tool()), "build_id"));
   unsigned count = 0;

   compiling->units = ralloc_array(batch->job, struct unit,
                                   util_dynarray_num_elements(&batch->rows, struct row));
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (row->problem.message)
         continue;

      struct digest key = key_of(row, build_id);
      const char *hex = digest_hex(last_twins, key);
      struct hash_entry *twin = _mesa_hash_table_search(last_twins, hex);
      if (twin) {
         ((struct row *)twin->data)->twin = row;
      } else {
         compiling->units[count++] = (struct unit){row, key};
         compiling->progress.weight += row->module->contents.size;
      }
      _mesa_hash_table_insert(last_twins, hex, row);
      compiling->progress.count++;
   }

   ralloc_free(last_twins);
   qsort(compiling->units, count, sizeof(struct unit), largest_first);
   return count;
}

void
compile_rows(struct batch *batch)
{
   struct compiling compiling = {batch, .progress.shown = batch->options->progress};
   struct tasks tasks = {make_units(&compiling), compile_unit, finish_unit, &compiling};

   if (tasks.count > 0)
      tasks.largest_module = compiling.units[0].row->module->contents.size;

   progress_start(&compiling.progress);
   pool_run(batch->job, &batch->options->pool, &tasks);
   progress_end(&compiling.progress);
}
