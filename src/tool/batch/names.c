/* File names for names that may hold anything.
 *
 * Letters, digits, `_` and an inner `-` stay, and any other byte becomes +XX: `+` means
 * nothing to a shell, Make or Ninja. A name that is too long, is empty, or differs from
 * another only in case ends in `+`, `+` and 16 digits of its hash.
 */
#include <ctype.h>

#include "private.h"

#define HASH_DIGITS 16

static char *
escape(void *context, const char *name)
{
   char *stem = ralloc_size(context, (3 * strlen(name)) + HASH_DIGITS + 3);
   char *end = stem;

   for (const uint8_t *c = (const uint8_t *)name; *c; c++) {
      if (isalnum(*c) || *c == '_' || (*c == '-' && end > stem))
         *end++ = (char)*c;
      else
         end += sprintf(end, "+%02X", *c);
   }
   *end = '\0';
   return stem;
}

static char *
fold_case(void *context, const char *text)
{
   char *folded = ralloc_strdup(context, text);
   for (char *c = folded; *c; c++)
      *c = (char)tolower((uint8_t)*c);
   return folded;
}

const char **
file_stems(void *context, const char *const *names, unsigned count, unsigned longest)
{
   struct set *seen = string_set(nullptr);
   struct set *repeated = string_set(seen);
   for (unsigned i = 0; i < count; i++) {
      const char *folded = fold_case(seen, names[i]);
      bool found;
      _mesa_set_search_or_add(seen, folded, &found);
      if (found)
         _mesa_set_add(repeated, folded);
   }

   const char **stems = ralloc_array(context, const char *, count);
   for (unsigned i = 0; i < count; i++) {
      char *stem = escape(context, names[i]);
      size_t length = strlen(stem);

      if (length == 0 || length > longest ||
          _mesa_set_search(repeated, fold_case(seen, names[i]))) {
         sprintf(stem + MIN2(length, longest - HASH_DIGITS - 2), "++%.*s", HASH_DIGITS,
                 digest_hex(seen, digest_of(text_bytes(names[i]))));
      }
      stems[i] = stem;
   }
   ralloc_free(seen);
   return stems;
}

char *
row_stem(void *context, const struct batch *batch, const struct row *row)
{
   const char *output = batch->options->output;
   char *stem = names_one_file(batch->options)
                   ? ralloc_strndup(context, output, strlen(output) - strlen(".bin"))
                   : path_join(context, row->input->folder, row->function->stem);

   if (row->variant->stem)
      ralloc_asprintf_append(&stem, ".%s", row->variant->stem);
   return stem;
}

char *
row_path(void *context, const struct batch *batch, const struct row *row, enum kind kind)
{
   char *path = row_stem(context, batch, row);
   ralloc_asprintf_append(&path, ".%s", kind_names[kind]);
   return path;
}
