/* Checked access to JSON that a user gave: a description, or a draw. Whatever is missing
 * or does not fit fails, with a message that gives the way to it.
 */
#pragma once

#include <jansson.h>

#include "job.h"

struct reader {
   struct job *job;
   enum failure failure;
   const char *document; /* "the description" */
   const char *path;     /* "program.inputs[2]" */
   const json_t *json;   /* nullptr if the key is missing */
};

struct reader reader_open(struct job *job, enum failure failure, const char *document,
                          const json_t *json);

/* The message goes on from the path: "is not a list". */
[[noreturn]] void reader_fail(struct reader reader, const char *format, ...)
   PRINTFLIKE(2, 3);

struct reader reader_key(struct reader object, const char *key);
struct reader reader_item(struct reader list, size_t index);

/* Fails on a key that is not among `keys`, which nullptr ends. */
void reader_allow_keys(struct reader object, const char *const *keys);

/* A missing list is empty, and a missing flag false. */
size_t reader_length(struct reader list, size_t most);
bool reader_flag(struct reader flag);

int64_t reader_integer(struct reader integer, int64_t least, int64_t most);
double reader_real(struct reader number);
const char *reader_text(struct reader text);

/* The place of the text among `names`, which nullptr ends. */
unsigned reader_choice(struct reader text, const char *const *names);

static inline unsigned
reader_unsigned(struct reader object, const char *key, unsigned most)
{
   return reader_integer(reader_key(object, key), 0, most);
}

static inline int64_t
reader_integer_or(struct reader integer, int64_t least, int64_t most, int64_t missing)
{
   return integer.json ? reader_integer(integer, least, most) : missing;
}

static inline unsigned
reader_choice_or(struct reader text, const char *const *names, unsigned missing)
{
   return text.json ? reader_choice(text, names) : missing;
}

/* Declares `item` as each item of the list at a key. */
#define reader_foreach(item, object, key)                                           \
   for (struct reader item##_list = reader_key(object, key), item; item##_list.job; \
        item##_list.job = nullptr)                                                  \
      for (size_t item##_index = 0;                                                 \
           item##_index < reader_length(item##_list, UINT16_MAX) &&                 \
           (item = reader_item(item##_list, item##_index)).json;                    \
           item##_index++)

#define READER_NAMES(...) ((const char *const[]){__VA_ARGS__, nullptr})
