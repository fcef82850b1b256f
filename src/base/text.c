#include "text.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdlib.h>

#include "util/u_dynarray.h"

static struct bytes
from_utf16(struct job *job, struct bytes contents)
{
   size_t room = 2 * contents.size;
   char *text = rzalloc_size(job, room + 1);
   char *from = (char *)contents.data;
   char *to = text;

   iconv_t converter = iconv_open("UTF-8", "UTF-16");
   size_t result = iconv(converter, &from, &contents.size, &to, &room);
   iconv_close(converter);
   fail_if(result == SIZE_MAX, job, FAIL_CORRUPT, "the text is damaged UTF-16");
   return (struct bytes){(uint8_t *)text, to - text};
}

struct bytes
text_decode(struct job *job, struct bytes contents)
{
   const char *text = (const char *)contents.data;

   if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
      return from_utf16(job, contents);
   if (text_starts_with(text, "\xef\xbb\xbf"))
      return (struct bytes){contents.data + 3, contents.size - 3};
   return contents;
}

/* Code points that are no text: controls, line and direction marks, surrogates, and
 * the two that XML forbids.
 */
static bool
is_unprintable(uint32_t c)
{
   return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
          (c >= 0x2066 && c <= 0x2069) || (c >= 0xd800 && c <= 0xdfff) || c == 0xfffe ||
          c == 0xffff || c > 0x10ffff;
}

/* The length of the printable UTF-8 character that starts here, or 0. */
static unsigned
printable_length(const uint8_t *text)
{
   static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
   unsigned length = __builtin_clz(~((uint32_t)text[0] << 24));
   if (length == 0)
      return !is_unprintable(text[0]);
   if (length == 1 || length > 4)
      return 0;

   uint32_t c = text[0] & (0x7f >> length);
   for (unsigned i = 1; i < length; i++) {
      if ((text[i] & 0xc0) != 0x80)
         return 0;
      c = (c << 6) | (text[i] & 0x3f);
   }
   return c >= smallest[length] && !is_unprintable(c) ? length : 0;
}

char *
text_printable(void *context, const char *text)
{
   char *printable = ralloc_size(context, (4 * strlen(text)) + 1);
   char *end = printable;

   while (*text) {
      unsigned length = printable_length((const uint8_t *)text);
      end = length ? mempcpy(end, text, length)
                   : end + sprintf(end, "\\x%02x", (uint8_t)*text);
      text += MAX2(length, 1);
   }
   *end = '\0';
   return printable;
}

json_t *
text_json(const char *text)
{
   json_t *json = json_string(text);
   if (text && !json) {
      char *printable = text_printable(nullptr, text);
      json = json_string(printable);
      ralloc_free(printable);
   }
   return json;
}

static int
append_text(const char *text, size_t size, void *array)
{
   util_dynarray_append_array(array, char, text, size);
   return 0;
}

struct bytes
text_of_json(void *context, const json_t *json, size_t flags)
{
   struct util_dynarray text;
   util_dynarray_init(&text, context);
   json_dump_callback(json, append_text, &text, flags);
   append_text("\n", sizeof("\n"), &text);
   return (struct bytes){text.data, text.size - 1};
}

FILE *
text_open(struct text_stream *stream)
{
   stream->file = open_memstream(&stream->data, &stream->size);
   return stream->file;
}

struct bytes
text_close(void *context, struct text_stream *stream)
{
   fclose(stream->file);
   uint8_t *data = ralloc_memdup(context, stream->data, stream->size + 1);
   free(stream->data);
   return (struct bytes){data, stream->size};
}

void
text_print_line(FILE *file, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   char *line = ralloc_vasprintf(nullptr, format, arguments);
   va_end(arguments);

   fprintf(file, "%s\n", text_printable(line, line));
   ralloc_free(line);
}
