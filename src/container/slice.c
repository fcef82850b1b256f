/* Cuts LLVM's own print of a module into one module for each entry point.
 *
 * Each compile reads its module afresh, so a module of N entry points would take time in
 * N squared. LLVM's C API cannot take an entry out of a named metadata list, but its
 * printer is regular: an item is one line, or a function that ends in a line "}". A slice
 * is the items that its entry reaches by name, or that an item without a name reaches.
 */
#include <stdlib.h>

#include "util/u_dynarray.h"

#include "airlift/text.h"
#include "private.h"

#define NAME_CHARACTERS \
   "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-$._"

struct item {
   const char *text;
   struct util_dynarray uses; /* struct item * */
   unsigned last_slice;       /* that it was put in */
};

struct slicer {
   struct util_dynarray items;  /* struct item, in the order of the text */
   struct util_dynarray common; /* struct item *: what every slice has */
   struct hash_table *by_name;
   unsigned slice_count;
};

/* The next @global, %type, !node or #attributes, or NULL. Moves `text` past it. */
static char *
next_name(void *context, const char **text)
{
   for (const char *c = *text; (c = strpbrk(c, "@%!#\";"));) {
      const char *start = c++;
      if (*start == ';') {
         c = strchrnul(c, '\n');
         continue;
      }

      /* A quote within a string is printed as \22. */
      bool is_string = *start == '"' || (*start == '!' && *c == '"');
      if (*start == '"' || *c == '"') {
         c = strchrnul(c + (*start != '"'), '"');
         c += *c != '\0';
      } else {
         c += strspn(c, NAME_CHARACTERS);
      }

      if (!is_string && c > start + 1) {
         *text = c;
         return ralloc_strndup(context, start, c - start);
      }
   }
   return NULL;
}

/* A function's name is the first global after its result type. */
static const char *
name_of(void *context, const char *text)
{
   bool is_function =
      text_starts_with(text, "define ") || text_starts_with(text, "declare ");
   const char *name;
   do {
      name = next_name(context, &text);
   } while (name && is_function && name[0] != '@');
   return name;
}

/* Named metadata and LLVM's own lists of globals count without being referred to. */
static bool
is_common(const char *text, const char *name)
{
   if (!name || text[0] == '$' || text_starts_with(text, "@llvm."))
      return true;
   if (text_starts_with(name, "!air."))
      return !container_has_stage(name + strlen("!air."));
   return name[0] == '!' && !strchr("0123456789", name[1]);
}

struct slicer *
slicer_create(void *context, char *text)
{
   struct slicer *slicer = rzalloc(context, struct slicer);
   util_dynarray_init(&slicer->items, slicer);
   util_dynarray_init(&slicer->common, slicer);
   slicer->by_name = _mesa_string_hash_table_create(slicer);

   for (char *line = text; *line;) {
      char *end = strchrnul(line, '\n');
      if (text_starts_with(line, "define ")) {
         while (*end && !text_starts_with(end - 2, "\n}"))
            end = strchrnul(end + 1, '\n');
      }

      if (end > line && line[0] != ';')
         util_dynarray_append(&slicer->items, (struct item){line});
      line = *end ? end + 1 : end;
      *end = '\0';
   }

   util_dynarray_foreach (&slicer->items, struct item, item) {
      const char *name = name_of(slicer, item->text);
      if (is_common(item->text, name))
         util_dynarray_append(&slicer->common, item);
      else
         _mesa_hash_table_insert(slicer->by_name, name, item);
   }

   util_dynarray_foreach (&slicer->items, struct item, item) {
      const char *rest = item->text;
      util_dynarray_init(&item->uses, slicer);
      for (char *name; (name = next_name(NULL, &rest)); ralloc_free(name)) {
         struct hash_entry *used = _mesa_hash_table_search(slicer->by_name, name);
         if (used && used->data != item)
            util_dynarray_append(&item->uses, (struct item *)used->data);
      }
   }
   return slicer;
}

static void
reach(const struct slicer *slicer, struct util_dynarray *reached, struct item *item)
{
   if (item->last_slice != slicer->slice_count)
      util_dynarray_append(reached, item);
   item->last_slice = slicer->slice_count;
}

static int
by_address(const void *a, const void *b)
{
   return *(struct item *const *)a < *(struct item *const *)b ? -1 : 1;
}

struct bytes
slicer_cut(struct slicer *slicer, const char *stage, unsigned index)
{
   const char *list_name = ralloc_asprintf(slicer, "!air.%s", stage);
   const struct item *list = _mesa_hash_table_search(slicer->by_name, list_name)->data;
   struct item *entry = *util_dynarray_element(&list->uses, struct item *, index);

   struct util_dynarray reached = UTIL_DYNARRAY_INIT;
   slicer->slice_count++;
   reach(slicer, &reached, entry);
   util_dynarray_foreach (&slicer->common, struct item *, item)
      reach(slicer, &reached, *item);

   size_t count = 0;
   for (; count < util_dynarray_num_elements(&reached, struct item *); count++) {
      const struct item *item = *util_dynarray_element(&reached, struct item *, count);
      util_dynarray_foreach (&item->uses, struct item *, used)
         reach(slicer, &reached, *used);
   }
   qsort(reached.data, count, sizeof(struct item *), by_address);

   struct text_stream text;
   text_open(&text);
   util_dynarray_foreach (&reached, struct item *, item)
      fprintf(text.file, "%s\n", (*item)->text);
   fprintf(text.file, "%s = !{%s}\n", list_name, name_of(slicer, entry->text));

   util_dynarray_fini(&reached);
   return text_close(slicer, &text);
}
