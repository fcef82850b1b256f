#include "reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

struct reader
reader_open(struct job *job, enum failure failure, const char *document,
            const json_t *json)
{
   return (struct reader){job, failure, document, "", json};
}

void
reader_fail(struct reader reader, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   char *complaint = ralloc_vasprintf(reader.job, format, arguments);
   va_end(arguments);

   fail(reader.job, reader.failure, "%s%s%s %s", reader.document,
        *reader.path ? ": " : "", reader.path, reader.json ? complaint : "is missing");
}

struct reader
reader_key(struct reader object, const char *key)
{
   if (!json_is_object(object.json))
      reader_fail(object, "is not an object");

   object.path =
      ralloc_asprintf(object.job, "%s%s%s", object.path, *object.path ? "." : "", key);
   object.json = json_object_get(object.json, key);
   return object;
}

struct reader
reader_item(struct reader list, size_t index)
{
   if (!json_is_array(list.json))
      reader_fail(list, "is not a list");

   list.path = ralloc_asprintf(list.job, "%s[%zu]", list.path, index);
   list.json = json_array_get(list.json, index);
   return list;
}

static int
find_name(const char *const *names, const char *name)
{
   for (int i = 0; names[i]; i++) {
      if (strcmp(names[i], name) == 0)
         return i;
   }
   return -1;
}

static const char *
list_names(void *context, const char *const *names)
{
   char *list = ralloc_strdup(context, *names);
   while (*++names)
      ralloc_asprintf_append(&list, ", %s", *names);
   return list;
}

void
reader_allow_keys(struct reader object, const char *const *keys)
{
   const char *key;
   json_t *value;

   if (!json_is_object(object.json))
      reader_fail(object, "is not an object");

   json_object_foreach ((json_t *)object.json, key, value) {
      if (find_name(keys, key) < 0)
         reader_fail(object, "has '%s', which is not one of: %s", key,
                     list_names(object.job, keys));
   }
}

size_t
reader_length(struct reader list, size_t most)
{
   if (list.json && !json_is_array(list.json))
      reader_fail(list, "is not a list");
   if (json_array_size(list.json) > most)
      reader_fail(list, "has more than %zu items", most);
   return json_array_size(list.json);
}

bool
reader_flag(struct reader flag)
{
   if (flag.json && !json_is_boolean(flag.json))
      reader_fail(flag, "is neither true nor false");
   return json_is_true(flag.json);
}

int64_t
reader_integer(struct reader integer, int64_t least, int64_t most)
{
   int64_t value = json_integer_value(integer.json);

   if (!json_is_integer(integer.json) || value < least || value > most)
      reader_fail(integer, "is not an integer from %" PRId64 " to %" PRId64, least, most);
   return value;
}

double
reader_real(struct reader number)
{
   if (!json_is_number(number.json))
      reader_fail(number, "is not a number");
   return json_number_value(number.json);
}

const char *
reader_text(struct reader text)
{
   if (!json_is_string(text.json))
      reader_fail(text, "is not a string");
   return json_string_value(text.json);
}

unsigned
reader_choice(struct reader text, const char *const *names)
{
   int choice = find_name(names, reader_text(text));

   if (choice < 0)
      reader_fail(text, "is '%s', not one of: %s", reader_text(text),
                  list_names(text.job, names));
   return choice;
}
