/* From arguments to files, and from files to their functions. */
#include <dirent.h>
#include <errno.h>

#include "private.h"

/* Leaves room in a file's name for a variant and a kind. */
#define LONGEST_STEM 180

struct search {
   struct batch *batch;
   struct hash_table *paths; /* of the inputs so far, by relative path */
   struct set *open_folders; /* OUT, and those that we are in: a link may lead back */
};

static void
add_input(struct search *search, const char *path, const char *relative,
          struct problem problem)
{
   struct batch *batch = search->batch;
   const struct batch_options *options = batch->options;
   struct input input = {.path = path, .relative = relative, .problem = problem};

   if (names_one_file(options))
      input.folder = path_folder(batch->job, options->output);
   else if (options->output)
      input.folder = path_join(batch->job, options->output, relative);

   struct hash_entry *other = _mesa_hash_table_search(search->paths, relative);
   if (other && is_same_file(other->data, path))
      return;
   fail_if(other && options->output && !names_one_file(options), batch->job, FAIL_USAGE,
           "%s and %s would share the folder %s; name a folder that holds both instead",
           (const char *)other->data, path, input.folder);

   _mesa_hash_table_insert(search->paths, relative, (void *)path);
   util_dynarray_append(&batch->inputs, input);
   guard_input(batch->guard, path);
}

/* macOS leaves `._NAME` beside each file that it copies to another file system. */
static bool
has_input_name(const char *name)
{
   static const char *const extensions[] = {".metallib", ".air", ".bc", ".ll"};
   const char *extension = strrchr(name, '.');

   for (unsigned i = 0; extension && i < ARRAY_SIZE(extensions); i++) {
      if (strcasecmp(extension, extensions[i]) == 0)
         return !text_starts_with(name, "._");
   }
   return false;
}

static int
by_name(const struct dirent **a, const struct dirent **b)
{
   return strcmp((*a)->d_name, (*b)->d_name);
}

static void
search_folder(struct search *search, const char *folder, const char *relative_folder)
{
   struct job *job = search->batch->job;
   struct dirent **entries;
   int count = scandir(folder, &entries, nullptr, by_name);
   if (count < 0) {
      const char *message =
         ralloc_asprintf(job, "cannot read %s: %s", folder, strerror(errno));
      add_input(search, folder, relative_folder ? relative_folder : path_name(folder),
                (struct problem){FAIL_IO, message});
      return;
   }
   util_dynarray_append(&search->batch->folders, folder);

   const char **names = ralloc_array(job, const char *, count);
   for (int i = 0; i < count; i++) {
      names[i] = ralloc_strdup(job, entries[i]->d_name);
      free(entries[i]);
   }
   free((void *)entries);

   for (int i = 0; i < count; i++) {
      if (strcmp(names[i], ".") == 0 || strcmp(names[i], "..") == 0)
         continue;

      const char *path = path_join(job, folder, names[i]);
      const char *relative =
         relative_folder ? path_join(job, relative_folder, names[i]) : names[i];
      struct stat status;
      bool exists = stat(path, &status) == 0;

      if (exists && S_ISDIR(status.st_mode)) {
         const char *identity = file_identity(job, path);
         bool is_open;
         _mesa_set_search_or_add(search->open_folders, identity, &is_open);
         if (!is_open) {
            search_folder(search, path, relative);
            _mesa_set_remove_key(search->open_folders, identity);
         }
      } else if ((!exists || S_ISREG(status.st_mode)) && has_input_name(names[i])) {
         add_input(search, path, relative, (struct problem){0});
      }
   }
}

void
find_inputs(struct batch *batch)
{
   const struct batch_options *options = batch->options;
   struct job *job = batch->job;
   struct search search = {batch, _mesa_string_hash_table_create(job)};
   const char *output = file_identity(job, options->output);

   batch->guard = guard_create(job);
   util_dynarray_foreach (&options->other_inputs, const char *, path)
      guard_input(batch->guard, *path);

   util_dynarray_foreach (&options->inputs, const char *, path) {
      struct stat status;
      if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode)) {
         add_input(&search, *path, path_name(*path), (struct problem){0});
         continue;
      }

      util_dynarray_append(&batch->roots, *path);
      search.open_folders = string_set(job);
      _mesa_set_add(search.open_folders, file_identity(job, *path));
      if (output)
         _mesa_set_add(search.open_folders, output);
      search_folder(&search, *path, nullptr);
   }

   fail_if(batch->inputs.size == 0, job, FAIL_USAGE,
           "no input: name a .metallib, .air, .bc or .ll file, or a folder that has one");
}

struct module *
find_module(struct batch *batch, struct bytes contents)
{
   struct digest digest = digest_of(contents);
   char *key = digest_hex(batch->job, digest);
   struct hash_entry *known = _mesa_hash_table_search(batch->modules, key);
   if (known)
      return known->data;

   struct module *module = ralloc(batch->job, struct module);
   *module = (struct module){.contents = contents, .digest = digest};
   _mesa_hash_table_insert(batch->modules, key, module);
   return module;
}

static void
set_functions(void *context, struct input *input, const struct container_function *stored,
              unsigned count)
{
   const char **names = ralloc_array(context, const char *, count);
   for (unsigned i = 0; i < count; i++)
      names[i] = stored[i].name;
   const char **stems = file_stems(context, names, count, LONGEST_STEM);

   input->functions = ralloc_array(context, struct listed_function, count);
   input->function_count = count;
   for (unsigned i = 0; i < count; i++)
      input->functions[i] = (struct listed_function){stored[i], stems[i]};
}

struct reading {
   struct batch *batch;
   struct input *input;
};

static void
read_input(struct job *job, void *data)
{
   struct reading *reading = data;
   struct input *input = reading->input;

   input->contents = file_read(job, input->path);
   struct container container = container_read(job, input->contents);
   if (container.bare_module.data)
      input->bare_module = find_module(reading->batch, container.bare_module);
   else
      set_functions(job, input, container.functions, container.function_count);
}

void
read_inputs(struct batch *batch)
{
   struct util_dynarray bare_modules;
   util_dynarray_init(&bare_modules, batch->job);
   batch->modules = _mesa_string_hash_table_create(batch->job);

   util_dynarray_foreach (&batch->inputs, struct input, input) {
      if (input->problem.message)
         continue;
      if (!job_try(batch->job, read_input, &(struct reading){batch, input}))
         input->problem = problem_of(batch->job);
      else if (input->bare_module)
         util_dynarray_append(&bare_modules, input->bare_module);
   }

   survey_modules(batch, &bare_modules);
   util_dynarray_foreach (&batch->inputs, struct input, input) {
      const struct module *module = input->bare_module;
      if (module) {
         input->problem = module->problem;
         set_functions(batch->job, input, module->entries, module->entry_count);
      }
   }
}
