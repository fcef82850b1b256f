/* Dependencies in the syntax that Make and Ninja share.
 *
 * Ninja wants the first target to be the rule's output, which is OUT.bin, or else the
 * report or the archive. Each input's files get a rule of their own, so that the size
 * stays linear.
 */
#include "private.h"

struct depfile {
   struct job *job;
   const struct batch *batch;
   FILE *file;
};

/* Neither tool can escape a line break, and Make cannot escape the others. A file that
 * never exists stands for such a path, so that what depends on it is always made again.
 */
static const char *
expressible(const char *path)
{
   return strpbrk(path, "\n\r\t;=|\\") ? ".airlift-unspellable-path" : path;
}

static void
put_path(const struct depfile *depfile, const char *path, bool is_target)
{
   for (const char *c = expressible(path); *c; c++) {
      if (*c == '$')
         fputc('$', depfile->file);
      else if (strchr(" #:", *c) || (is_target && *c == '%'))
         fputc('\\', depfile->file);
      fputc(*c, depfile->file);
   }
}

static void
put_dependency(const struct depfile *depfile, const char *path)
{
   fputs(" \\\n  ", depfile->file);
   put_path(depfile, path, false);
}

static void
put_empty_rule(const struct depfile *depfile, const char *path)
{
   put_path(depfile, path, true);
   fputs(":\n", depfile->file);
}

static void
put_everything(const struct depfile *depfile,
               void (*put)(const struct depfile *depfile, const char *path))
{
   const struct batch *batch = depfile->batch;

   util_dynarray_foreach (&batch->inputs, struct input, input)
      put(depfile, input->path);
   util_dynarray_foreach (&batch->folders, const char *, path)
      put(depfile, *path);
   util_dynarray_foreach (&batch->options->other_inputs, const char *, path)
      put(depfile, *path);
}

static void
put_input_rule(const struct depfile *depfile, const struct input *input)
{
   const struct batch *batch = depfile->batch;
   const char *separator = "";
   if (!input->folder || expressible(input->folder) != input->folder)
      return;

   for (unsigned i = 0; i < input->row_count; i++) {
      if (input->rows[i].problem.message)
         continue;

      u_foreach_bit (kind, batch->options->compile.emit) {
         fputs(separator, depfile->file);
         put_path(depfile, row_path(depfile->job, batch, &input->rows[i], kind), true);
         separator = " \\\n ";
      }
   }

   if (*separator) {
      fputc(':', depfile->file);
      put_dependency(depfile, input->path);
      util_dynarray_foreach (&batch->options->other_inputs, const char *, path)
         put_dependency(depfile, *path);
      fputc('\n', depfile->file);
   }
}

struct bytes
depfile_text(struct batch *batch)
{
   const struct batch_options *options = batch->options;
   struct text_stream text;
   struct depfile depfile = {batch->job, batch, text_open(&text)};

   const char *target = options->depfile_target;
   if (!target && names_one_file(options) && !options->variants)
      target = options->output;
   if (!target && !options->output)
      target = options->archive;
   bool is_only_target = target != nullptr;
   if (!target && options->report && strcmp(options->report, "-") != 0)
      target = options->report;
   if (!target)
      target = options->archive;

   if (target) {
      put_path(&depfile, target, true);
      fputc(':', text.file);
      put_everything(&depfile, put_dependency);
      fputc('\n', text.file);
   }
   if (!is_only_target) {
      util_dynarray_foreach (&batch->inputs, struct input, input)
         put_input_rule(&depfile, input);
   }

   /* Without these, Make stops when an input has been deleted. */
   put_everything(&depfile, put_empty_rule);
   return text_close(batch->job, &text);
}
