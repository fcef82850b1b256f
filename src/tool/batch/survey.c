/* Asks workers what is in modules: their entry points and function constants. */
#include "util/blob.h"

#include "private.h"

struct survey {
   struct batch *batch;
   struct module **modules;
};

static void
write_entries(struct job *job, struct blob *blob, const struct air_module *module,
              bool cut)
{
   const struct bytes *cuts = cut ? air_cut_entries(job, module) : nullptr;

   blob_write_uint32(blob, module->entry_count);
   for (unsigned i = 0; i < module->entry_count; i++) {
      blob_write_string(blob, module->entries[i].name);
      blob_write_uint32(blob, module->entries[i].stage);
      blob_write_uint64(blob, cut ? cuts[i].size : 0);
      if (cut)
         blob_write_bytes(blob, cuts[i].data, cuts[i].size);
   }
}

static struct bytes
survey_module(struct job *job, unsigned index, void *data)
{
   const struct survey *survey = data;
   const struct air_module *module = air_load(job, survey->modules[index]->contents);

   json_t *interfaces = json_owned(job, json_array());
   for (unsigned i = 0; survey->batch->listing && i < module->entry_count; i++)
      json_array_append(interfaces, list_interface(job, module, &module->entries[i]));

   struct blob blob;
   blob_init(&blob);
   blob_write_string(&blob, (const char *)text_of_json(job, interfaces, 0).data);

   write_entries(job, &blob, module, !survey->batch->listing);

   blob_write_uint32(&blob, module->constant_count);
   for (unsigned i = 0; i < module->constant_count; i++) {
      blob_write_string(&blob, module->constants[i].name);
      blob_write_string(&blob, module->constants[i].type_name);
      blob_write_uint32(&blob, module->constants[i].index);
      blob_write_bytes(&blob, &module->constants[i].numeric, sizeof(struct air_numeric));
   }

   struct bytes reply = {ralloc_memdup(job, blob.data, blob.size), blob.size};
   blob_finish(&blob);
   return reply;
}

static void
read_survey(struct module *module, struct bytes reply)
{
   struct blob_reader blob;
   blob_reader_init(&blob, ralloc_memdup(module, reply.data, reply.size), reply.size);
   module->interfaces =
      json_owned(module, json_loads(blob_read_string(&blob), 0, nullptr));

   module->entry_count = blob_read_uint32(&blob);
   module->entries =
      rzalloc_array(module, struct container_function, module->entry_count);
   for (unsigned i = 0; i < module->entry_count; i++) {
      module->entries[i].name = blob_read_string(&blob);
      module->entries[i].stage = air_stage_name(blob_read_uint32(&blob));
      size_t size = blob_read_uint64(&blob);
      module->entries[i].module = (struct bytes){blob_read_bytes(&blob, size), size};
   }

   module->constant_count = blob_read_uint32(&blob);
   module->constants = rzalloc_array(module, struct air_constant, module->constant_count);
   for (unsigned i = 0; i < module->constant_count; i++) {
      module->constants[i].name = blob_read_string(&blob);
      module->constants[i].type_name = blob_read_string(&blob);
      module->constants[i].index = blob_read_uint32(&blob);
      blob_copy_bytes(&blob, &module->constants[i].numeric, sizeof(struct air_numeric));
   }
}

static void
finish_survey(struct job *job, unsigned index, struct bytes reply, struct problem problem,
              void *data)
{
   struct module *module = ((struct survey *)data)->modules[index];

   if (problem.message)
      module->problem = problem_copy(module, problem);
   else
      read_survey(module, reply);
}

void
survey_modules(struct batch *batch, const struct util_dynarray *modules)
{
   struct survey survey = {batch, ralloc_size(batch->job, modules->size)};
   struct tasks tasks = {0, survey_module, finish_survey, &survey};

   util_dynarray_foreach (modules, struct module *, module) {
      if (!(*module)->surveyed)
         survey.modules[tasks.count++] = *module;
      (*module)->surveyed = true;
      tasks.largest_module = MAX2(tasks.largest_module, (*module)->contents.size);
   }
   pool_run(batch->job, &batch->options->pool, &tasks);
}
