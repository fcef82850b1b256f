/* Text from users' files, on its way in and on its way out. */
#pragma once

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "util/hash_table.h"
#include "util/set.h"

#include "job.h"

static inline struct bytes
text_bytes(const char *text)
{
   return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool
text_starts_with(const char *text, const char *prefix)
{
   return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool
text_ends_with(const char *text, const char *suffix)
{
   size_t length = strlen(text);
   return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static inline struct set *
string_set(void *context)
{
   return _mesa_set_create(context, _mesa_hash_string, _mesa_key_string_equal);
}

/* A file's contents as UTF-8 without a byte-order mark. They stay zero-terminated. */
struct bytes text_decode(struct job *job, struct bytes contents);

/* Spells as \xNN the bytes that are not UTF-8, or that a terminal would act on. */
char *text_printable(void *context, const char *text);

/* A JSON string: the text itself if it is UTF-8, else its printable form. nullptr for
 * nullptr.
 */
json_t *text_json(const char *text);

/* json_dumps() with a closing newline, in memory that belongs to `context`. */
struct bytes text_of_json(void *context, const json_t *json, size_t flags);

/* A stream that writes to memory. text_close() hands the text to `context`. */
struct text_stream {
   FILE *file;
   char *data;
   size_t size;
};

FILE *text_open(struct text_stream *stream);
struct bytes text_close(void *context, struct text_stream *stream);

/* Prints one line of printable text. */
void text_print_line(FILE *file, const char *format, ...) PRINTFLIKE(2, 3);
