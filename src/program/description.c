/* A program as its .json. */
#include "codec.h"
#include "json.h"
#include "reader.h"
#include "text.h"

/* Writing */

struct writer {
   struct codec codec;
   json_t *open[CODEC_MAX_DEPTH];
   unsigned depth;
};

static void
put(struct codec *codec, const char *key, json_t *value)
{
   const struct writer *writer = (struct writer *)codec;
   if (key)
      json_object_set_new_nocheck(writer->open[writer->depth], key, value);
   else
      json_array_append_new(writer->open[writer->depth], value);
}

static bool
write_has(struct codec *codec, const char *key, bool present)
{
   return present;
}

static void
write_number(struct codec *codec, const char *key, uint32_t *value, uint32_t most)
{
   put(codec, key, json_integer(*value));
}

static void
write_flag(struct codec *codec, const char *key, bool *value)
{
   put(codec, key, json_boolean(*value));
}

static void
write_text(struct codec *codec, const char *key, const char **value)
{
   put(codec, key, text_json(*value));
}

static void
write_holder(struct codec *codec, const char *key, json_t *holder)
{
   struct writer *writer = (struct writer *)codec;
   assert(writer->depth + 1 < CODEC_MAX_DEPTH);
   put(codec, key, holder);
   writer->open[++writer->depth] = holder;
}

static void
write_object(struct codec *codec, const char *key)
{
   write_holder(codec, key, json_object());
}

static uint32_t
write_list(struct codec *codec, const char *key, uint32_t count)
{
   write_holder(codec, key, json_array());
   return count;
}

static void
write_leave(struct codec *codec)
{
   ((struct writer *)codec)->depth--;
}

json_t *
program_to_json(struct job *job, const struct airlift_program *program)
{
   struct writer writer = {
      {job, nullptr, write_has, write_number, write_flag, write_text, write_object,
       write_list, write_leave},
      {json_owned(job, json_object())},
   };
   codec_program(&writer.codec, (struct airlift_program *)program);
   return writer.open[0];
}

/* Reading. A missing flag is false, and a missing list is empty. */

struct parser {
   struct codec codec;
   struct {
      struct reader holder;
      size_t items_taken;
   } open[CODEC_MAX_DEPTH];
   unsigned depth;
};

static struct reader
take(struct codec *codec, const char *key)
{
   struct parser *parser = (struct parser *)codec;
   auto top = &parser->open[parser->depth];
   return key ? reader_key(top->holder, key)
              : reader_item(top->holder, top->items_taken++);
}

static bool
read_has(struct codec *codec, const char *key, bool)
{
   return take(codec, key).json;
}

static void
read_number(struct codec *codec, const char *key, uint32_t *value, uint32_t most)
{
   *value = reader_integer(take(codec, key), 0, most);
}

static void
read_flag(struct codec *codec, const char *key, bool *value)
{
   *value = reader_flag(take(codec, key));
}

static void
read_text(struct codec *codec, const char *key, const char **value)
{
   *value = ralloc_strdup(codec->owner, reader_text(take(codec, key)));
}

static void
read_object(struct codec *codec, const char *key)
{
   struct parser *parser = (struct parser *)codec;
   struct reader holder = take(codec, key);
   if (++parser->depth == CODEC_MAX_DEPTH)
      reader_fail(holder, "is nested too deeply");

   parser->open[parser->depth].holder = holder;
   parser->open[parser->depth].items_taken = 0;
}

static uint32_t
read_list(struct codec *codec, const char *key, uint32_t)
{
   const struct parser *parser = (struct parser *)codec;
   read_object(codec, key);
   return reader_length(parser->open[parser->depth].holder, UINT32_MAX);
}

static void
read_leave(struct codec *codec)
{
   ((struct parser *)codec)->depth--;
}

static void
read_reject(struct codec *codec, const char *key, const char *complaint)
{
   reader_fail(take(codec, key), "%s", complaint);
}

struct airlift_program *
program_from_json(struct job *job, const json_t *description, struct bytes binary)
{
   struct airlift_program *program = rzalloc(job, struct airlift_program);
   program->binary.data = ralloc_memdup(program, binary.data, binary.size);
   program->binary.size_bytes = binary.size;

   struct parser parser = {
      {job, program, read_has, read_number, read_flag, read_text, read_object, read_list,
       read_leave, read_reject},
      {{reader_open(job, FAIL_CORRUPT, "the description", description)}},
   };
   codec_program(&parser.codec, program);
   return program;
}
