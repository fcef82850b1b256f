#include "private.h"

const char *const kind_names[KIND_COUNT] = {"bin", "asm", "nir", "json"};

/* Everything that can be a usage error. */
static void
plan(struct batch *batch)
{
   util_dynarray_init(&batch->inputs, batch->job);
   util_dynarray_init(&batch->roots, batch->job);
   util_dynarray_init(&batch->folders, batch->job);
   util_dynarray_init(&batch->variants, batch->job);
   util_dynarray_init(&batch->rows, batch->job);

   compile_init();
   read_variants(batch);
   find_inputs(batch);
   read_inputs(batch);
   select_rows(batch);
}

static struct bytes
archive_of(const struct batch *batch)
{
   struct util_dynarray entries;
   util_dynarray_init(&entries, batch->job);
   util_dynarray_foreach (&batch->rows, struct row, row) {
      if (!row->problem.message) {
         struct archived entry = {row->input->relative, row->variant->name ?: "",
                                  row->packed};
         util_dynarray_append(&entries, entry);
      }
   }
   return archive_pack(batch->job, entries.data,
                       util_dynarray_num_elements(&entries, struct archived));
}

struct batch_result
batch_compile(struct job *job, const struct batch_options *options)
{
   struct batch batch = {.job = job, .options = options};

   plan(&batch);
   check_outputs(&batch);
   prepare_outputs(&batch);
   compile_rows(&batch);
   remove_failed_outputs(&batch);

   struct batch_result result = {run_report(&batch)};
   if (options->archive)
      result.archive = archive_of(&batch);
   if (options->depfile)
      result.depfile = depfile_text(&batch);
   return result;
}

json_t *
batch_list(struct job *job, const struct batch_options *options)
{
   struct batch batch = {.job = job, .options = options, .listing = true};

   plan(&batch);
   return run_listing(&batch);
}
