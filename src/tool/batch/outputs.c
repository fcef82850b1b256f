/* Writes and removes functions' files, and no others.
 *
 * Each input's folder has a ledger of the files that airlift put there. A name enters it
 * before its file exists, so no kill can leave a file that a later run would not know.
 * Processes that share a folder take turns, by a lock on the folder itself.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "private.h"

#define LEDGER ".airlift-files"

static bool
emits(const struct batch *batch, enum kind kind)
{
   return batch->options->compile.emit & BITFIELD_BIT(kind);
}

void
check_outputs(struct batch *batch)
{
   const struct batch_options *options = batch->options;
   struct job *job = batch->job;

   util_dynarray_foreach (&options->other_outputs, const char *, path)
      guard_output(job, batch->guard, *path);

   util_dynarray_foreach (&batch->inputs, struct input, input) {
      if (!input->folder)
         continue;
      fail_if(guard_has_input(batch->guard, input->folder), job, FAIL_USAGE,
              "the folder %s would take the place of an input; choose another -o",
              input->folder);

      for (unsigned i = 0; i < input->row_count; i++) {
         u_foreach_bit (kind, input->rows[i].function ? options->compile.emit : 0)
            guard_output(job, batch->guard, row_path(job, batch, &input->rows[i], kind));
      }
   }
}

static void
unlock(void *holder)
{
   close(*(int *)holder);
}

/* Holds the lock until the job ends. Returns false if there is no such folder. The
 * folder of `-o NAME.bin` is the user's, who may hold a lock on it, so we take none.
 */
static bool
enter_folder(struct job *job, const struct batch *batch, const char *folder, bool make)
{
   /* Another process removes the folder when it has emptied it. */
   for (unsigned attempt = 0; attempt < 8; attempt++) {
      if (make)
         folder_make(job, folder);
      int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
      if (fd < 0 && !make)
         return false;
      if (fd < 0)
         continue;

      ralloc_set_destructor(ralloc_memdup(job, &fd, sizeof(fd)), unlock);
      if (!names_one_file(batch->options))
         flock(fd, LOCK_EX);

      struct stat status;
      if (fstat(fd, &status) != 0 || status.st_nlink > 0)
         return true;
   }
   return false;
}

/* For a name that this run was not asked to write, which a user may have taken. */
static bool
looks_like_ours(const char *path)
{
   static const char *const signatures[KIND_COUNT] = {
      [KIND_BIN] = "",
      [KIND_ASM] = "; airlift",
      [KIND_NIR] = "shader: MESA_SHADER_",
      [KIND_JSON] = "{\n  \"abi",
   };

   char start[32] = "";
   int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
   if (fd < 0)
      return false;
   read_fully(fd, start, sizeof(start) - 1);
   close(fd);

   for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
      if (text_ends_with(path, kind_names[kind]))
         return text_starts_with(start, signatures[kind]);
   }
   return false;
}

static void
remove_file(struct job *job, const struct batch *batch, const char *path)
{
   if (!guard_has_input(batch->guard, path))
      fail_if(unlink(path) != 0 && errno != ENOENT && errno != ENOTDIR && errno != EISDIR,
              job, FAIL_IO, "cannot remove %s: %s", path, strerror(errno));
}

/* The .bin goes first, so that it is never without the rest. */
static void
remove_row(struct job *job, const struct batch *batch, const struct row *row)
{
   for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
      const char *path = row_path(job, batch, row, kind);
      if (emits(batch, kind) || looks_like_ours(path))
         remove_file(job, batch, path);
   }
}

static void
add_names(struct set *names, const struct batch *batch, const struct row *row,
          unsigned kinds)
{
   u_foreach_bit (kind, kinds)
      _mesa_set_add(names, path_name(row_path(names, batch, row, kind)));
}

static struct set *
read_ledger(struct job *job, const char *folder)
{
   struct set *names = string_set(job);
   const char *path = path_join(job, folder, LEDGER);
   if (access(path, F_OK) != 0)
      return names;

   char *rest = (char *)file_read(job, path).data;
   for (const char *name; (name = strsep(&rest, "\n"));) {
      if (*name && *name != '.' && !strchr(name, '/'))
         _mesa_set_add(names, name);
   }
   return names;
}

static int
by_text(const void *a, const void *b)
{
   return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void
write_ledger(struct job *job, const char *folder, const struct set *names)
{
   const char *path = path_join(job, folder, LEDGER);
   if (names->entries == 0) {
      unlink(path);
      rmdir(folder);
      return;
   }

   const char **sorted = ralloc_array(job, const char *, names->entries);
   unsigned count = 0;
   set_foreach (names, entry)
      sorted[count++] = entry->key;
   qsort((void *)sorted, count, sizeof(*sorted), by_text);

   struct text_stream text;
   text_open(&text);
   for (unsigned i = 0; i < count; i++)
      fprintf(text.file, "%s\n", sorted[i]);
   file_replace(job, path, text_close(job, &text));
}

/* What a killed process was writing. Any live one would hold the lock. */
static void
remove_partial_files(const char *folder)
{
   DIR *listing = opendir(folder);
   if (!listing)
      return;

   for (const struct dirent *entry; (entry = readdir(listing));) {
      if (text_starts_with(entry->d_name, FILE_PARTIAL_PREFIX))
         unlinkat(dirfd(listing), entry->d_name, 0);
   }
   closedir(listing);
}

/* Removes from the ledger and the folder each NAME.KIND or NAME.VARIANT.KIND whose
 * function, variant or kind is no more. Runs with and without --variants leave each
 * other's files be, as long as the function exists.
 */
static void
remove_gone(struct job *job, const struct batch *batch, const struct input *input,
            struct set *ledger, const struct set *planned)
{
   struct set *stems = string_set(job);
   for (unsigned i = 0; i < input->function_count; i++)
      _mesa_set_add(stems, input->functions[i].stem);

   set_foreach (ledger, entry) {
      const char *name = entry->key;
      bool has_variant = strchr(name, '.') != strrchr(name, '.');
      if (_mesa_set_search(planned, name) ||
          (!batch->has_patterns && has_variant != (batch->options->variants != nullptr) &&
           _mesa_set_search(stems, ralloc_strndup(job, name, strcspn(name, ".")))))
         continue;

      const char *path = path_join(job, input->folder, name);
      if (looks_like_ours(path))
         remove_file(job, batch, path);
      _mesa_set_remove(ledger, entry);
   }
}

struct visit {
   const struct batch *batch;
   const struct input *input;
};

static void
prepare_folder(struct job *job, void *data)
{
   const struct batch *batch = ((struct visit *)data)->batch;
   const struct input *input = ((struct visit *)data)->input;
   const struct batch_options *options = batch->options;

   struct set *planned = string_set(job);
   for (unsigned i = 0; i < input->row_count; i++) {
      if (!input->rows[i].problem.message)
         add_names(planned, batch, &input->rows[i], options->compile.emit);
   }
   if (names_one_file(options) ||
       !enter_folder(job, batch, input->folder, planned->entries > 0))
      return;

   struct set *ledger = read_ledger(job, input->folder);
   unsigned before = ledger->entries;
   if (before > 0)
      remove_partial_files(input->folder);
   if (input->problem.message ||
       (options->patterns.size == 0 && options->stages.size == 0 && !options->shard))
      remove_gone(job, batch, input, ledger, planned);

   unsigned kept = ledger->entries;
   set_foreach (planned, entry)
      _mesa_set_add(ledger, entry->key);
   if (kept < before || kept < ledger->entries)
      write_ledger(job, input->folder, ledger);
}

static void
remove_failed(struct job *job, void *data)
{
   const struct batch *batch = ((struct visit *)data)->batch;
   const struct input *input = ((struct visit *)data)->input;
   struct set *failed = string_set(job);

   /* OUT.bin was to come from an unreadable input, unless another had the function. */
   bool owns_named_file = names_one_file(batch->options) && batch->selected_count == 0;

   for (unsigned i = 0; i < input->row_count; i++) {
      struct row row = input->rows[i];
      if (!row.problem.message || !(row.function || owns_named_file))
         continue;
      if (failed->entries == 0 && !enter_folder(job, batch, input->folder, false))
         return;

      /* An unreadable input's one row stands for every variant. */
      util_dynarray_foreach (&batch->variants, struct variant, variant) {
         row.variant = row.function ? row.variant : variant;
         remove_row(job, batch, &row);
         add_names(failed, batch, &row, BITFIELD_MASK(KIND_COUNT));
         if (row.function)
            break;
      }
   }
   if (failed->entries == 0 || names_one_file(batch->options))
      return;

   struct set *ledger = read_ledger(job, input->folder);
   set_foreach (failed, entry)
      _mesa_set_remove_key(ledger, entry->key);
   write_ledger(job, input->folder, ledger);
}

/* What goes wrong in a folder is a failure of the rows for which `affects` holds. */
static void
visit_folders(struct batch *batch, void (*work)(struct job *job, void *data),
              bool affects_failed_rows)
{
   util_dynarray_foreach (&batch->inputs, struct input, input) {
      struct job *job = job_create(batch->job);

      if (input->folder && !job_try(job, work, &(struct visit){batch, input})) {
         struct problem problem = problem_copy(batch->job, problem_of(job));
         for (unsigned i = 0; i < input->row_count; i++) {
            if ((input->rows[i].problem.message != nullptr) == affects_failed_rows)
               input->rows[i].problem = problem;
         }
      }
      ralloc_free(job);
   }
}

void
prepare_outputs(struct batch *batch)
{
   visit_folders(batch, prepare_folder, false);
}

void
remove_failed_outputs(struct batch *batch)
{
   visit_folders(batch, remove_failed, true);
}

struct writing {
   const struct batch *batch;
   const struct row *row;
   const struct bytes *files;
};

static bool
has_contents(struct job *job, const char *path, struct bytes contents)
{
   struct stat status;
   return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
          status.st_size == contents.size && access(path, R_OK) == 0 &&
          memcmp(file_read(job, path).data, contents.data, contents.size) == 0;
}

/* A rebuild mostly gives the same files, and removing one can cost more than a compile.
 */
static bool
refresh_files(struct job *job, const struct writing *writing)
{
   for (unsigned kind = KIND_COUNT; kind-- > 0;) {
      const char *path = row_path(job, writing->batch, writing->row, kind);
      if (emits(writing->batch, kind) ? !has_contents(job, path, writing->files[kind])
                                      : looks_like_ours(path))
         return false;
   }

   for (unsigned kind = KIND_COUNT; kind-- > 0;) {
      const char *path = row_path(job, writing->batch, writing->row, kind);
      if (emits(writing->batch, kind) && utimensat(AT_FDCWD, path, nullptr, 0) != 0)
         return false;
   }
   return true;
}

/* The old files all go before a new one comes, and the .bin comes last. */
static void
replace_files(struct job *job, void *data)
{
   const struct writing *writing = data;

   enter_folder(job, writing->batch, writing->row->input->folder, true);
   if (refresh_files(job, writing))
      return;

   remove_row(job, writing->batch, writing->row);
   for (unsigned kind = KIND_COUNT; kind-- > 0;) {
      if (emits(writing->batch, kind))
         file_replace(job, row_path(job, writing->batch, writing->row, kind),
                      writing->files[kind]);
   }
}

void
write_outputs(struct job *job, const struct batch *batch, const struct row *row,
              const struct bytes files[KIND_COUNT])
{
   /* A job of its own, so that the lock goes on a failure too. */
   struct job *locked = job_create(job);
   bool written = job_try(locked, replace_files, &(struct writing){batch, row, files});
   struct problem problem = problem_copy(job, problem_of(locked));

   ralloc_free(locked);
   fail_if(!written, job, problem.failure, "%s", problem.message);
}
