/* One task for each distinct compile: the worker's half, and the parent's. */
#include "private.h"
#include "sim.h"

/* A reply is the function's files, then these. */
#define PART_FACTS KIND_COUNT /* its keys of the report */
#define PART_PACKED (KIND_COUNT + 1)
#define PART_COUNT (KIND_COUNT + 2)

struct unit {
   struct row *row; /* the first of its twins */
   struct digest key;
};

struct compiling {
   struct batch *batch;
   struct unit *units;
   struct progress progress;
};

static json_t *
parse(void *context, struct bytes text)
{
   return json_owned(context, json_loadb((const char *)text.data, text.size, 0, nullptr));
}

/* Sets the files, and returns the keys for the report. */
static json_t *
present(struct job *job, const struct row *row, const struct compiled *compiled,
        struct bytes parts[PART_COUNT])
{
   const struct airlift_program *program = compiled->program;
   json_t *description = program_to_json(job, program);

   parts[KIND_BIN] = program_binary(program);
   parts[KIND_ASM] = compiled->assembly;
   parts[KIND_NIR] = compiled->nir;
   parts[KIND_JSON] = text_of_json(job, description, JSON_INDENT(2));

   return json_owned(
      job, json_pack(
              "{ss sO sI so* sO}", "stage", stage_names[program->stage], "binary_sha256",
              json_object_get(json_object_get(description, "binary"), "sha256"),
              "binary_bytes", (json_int_t)program->binary.size_bytes, "asm_roundtrip",
              row->options.emit & EMIT_ASM ? json_true() : nullptr, "stats",
              json_object_get(description, "stats")));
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

   json_object_set(
      facts, "qualification",
      qualify_function(job, row->module->contents, compiled->program, &options));
}

static struct bytes
compile_unit(struct job *job, unsigned index, void *data)
{
   const struct compiling *compiling = data;
   const struct batch *batch = compiling->batch;
   const struct unit *unit = &compiling->units[index];
   const struct cache *cache =
      batch->options->cache.folder ? &batch->options->cache : nullptr;

   const struct row *row = unit->row;
   struct compiled compiled =
      cache ? compile_load(job, cache, unit->key) : (struct compiled){};
   bool hit = compiled.program;
   if (!hit)
      compiled = compile_function(job, row->module->contents, row->function->stored.name,
                                  &row->options);
   if (!hit && row->options.verify)
      sim_check_binary(job, compiled.program);

   struct bytes parts[PART_COUNT] = {};
   json_t *facts = present(job, row, &compiled, parts);
   json_object_set_new(facts, "cache", json_string(hit ? "hit" : cache ? "miss" : "off"));

   if (batch->options->qualify)
      qualify_row(job, batch, row, &compiled, facts);
   if (cache && !hit && !is_mismatch(facts))
      compile_store(job, cache, unit->key, &compiled);
   if (batch->options->archive)
      parts[PART_PACKED] = program_pack(job, compiled.program);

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
                      : nullptr;

   struct bytes packed = facts ? parts[PART_PACKED] : (struct bytes){};
   if (packed.size)
      packed.data = ralloc_memdup(batch->job, packed.data, packed.size);

   for (struct row *row = first; row; row = row->twin) {
      row->facts = facts;
      row->packed = packed;
      if (!facts)
         row->problem = problem_copy(batch->job, problem);
      else if (!job_try(job, deliver, &(struct delivery){batch, row, parts}))
         row->problem = problem_copy(batch->job, problem_of(job));

      compiling->progress.done++;
      compiling->progress.failed += row->problem.message != nullptr;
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
   struct hash_table *last_twins = _mesa_string_hash_table_create(nullptr);
   unsigned count = 0;

   compiling->units = ralloc_array(batch->job, struct unit,
                                   util_dynarray_num_elements(&batch->rows, struct row));
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (row->problem.message)
         continue;

      struct digest key =
         compile_key(row->module->digest, row->function->stored.name, &row->options);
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
