/* A program as bytes, and many programs as an archive. docs/library.md has the format. */
#include <string.h>

#include "util/u_dynarray.h"

#define XXH_INLINE_ALL
#include "util/xxhash.h"

#include "codec.h"

#define ARCHIVE_MAGIC "airlift archive\n"
constexpr uint32_t ARCHIVE_VERSION = 1;

struct archive_header {
   char magic[sizeof(ARCHIVE_MAGIC) - 1];
   uint32_t version, count;
   uint64_t checksum; /* of all that follows, with the count as its seed */
};

/* Writing */

struct packer {
   struct codec codec;
   struct util_dynarray bytes;
};

static void
put_bytes(struct packer *packer, const void *data, size_t size)
{
   void *end = util_dynarray_grow_bytes(&packer->bytes, size, 1);
   fail_if(!end, packer->codec.job, FAIL_TOO_LARGE, "an archive holds 4 GiB at most");
   memcpy(end, data, size);
}

/* Seven bits to a byte, the lowest first. */
static void
put_number(struct packer *packer, uint32_t number)
{
   for (; number >= 0x80; number >>= 7)
      put_bytes(packer, &(uint8_t){number | 0x80}, 1);
   put_bytes(packer, &(uint8_t){number}, 1);
}

static void
put_string(struct packer *packer, struct bytes string)
{
   put_number(packer, string.size);
   put_bytes(packer, string.data, string.size);
}

static bool
pack_has(struct codec *codec, const char *key, bool present)
{
   put_number((struct packer *)codec, present);
   return present;
}

static void
pack_number(struct codec *codec, const char *key, uint32_t *value, uint32_t most)
{
   put_number((struct packer *)codec, *value);
}

static void
pack_flag(struct codec *codec, const char *key, bool *value)
{
   put_number((struct packer *)codec, *value);
}

static void
pack_text(struct codec *codec, const char *key, const char **value)
{
   put_string((struct packer *)codec,
              (struct bytes){(const uint8_t *)*value, strlen(*value) + 1});
}

static void
pack_object(struct codec *codec, const char *key)
{
}

static uint32_t
pack_list(struct codec *codec, const char *key, uint32_t count)
{
   put_number((struct packer *)codec, count);
   return count;
}

static void
pack_leave(struct codec *codec)
{
}

static struct packer
begin_packing(struct job *job)
{
   struct packer packer = {{job, nullptr, pack_has, pack_number, pack_flag, pack_text,
                            pack_object, pack_list, pack_leave}};
   util_dynarray_init(&packer.bytes, job);
   return packer;
}

struct bytes
program_pack(struct job *job, const struct airlift_program *program)
{
   struct packer packer = begin_packing(job);
   put_string(&packer, program_binary(program));
   codec_program(&packer.codec, (struct airlift_program *)program);
   return (struct bytes){packer.bytes.data, packer.bytes.size};
}

struct bytes
archive_pack(struct job *job, const struct archived *entries, size_t count)
{
   struct packer packer = begin_packing(job);
   struct archive_header header = {.version = ARCHIVE_VERSION, .count = count};
   memcpy(header.magic, ARCHIVE_MAGIC, sizeof(header.magic));
   put_bytes(&packer, &header, sizeof(header));

   for (size_t i = 0; i < count; i++) {
      struct archived entry = entries[i];
      pack_text(&packer.codec, "input", &entry.input);
      pack_text(&packer.codec, "variant", &entry.variant);
      put_string(&packer, entry.packed);
   }

   struct archive_header *start = packer.bytes.data;
   start->checksum = XXH64(start + 1, packer.bytes.size - sizeof(header), count);
   return (struct bytes){packer.bytes.data, packer.bytes.size};
}

/* Reading */

struct unpacker {
   struct codec codec;
   struct bytes left;
   unsigned depth;
};

[[noreturn]] static void
unpack_reject(struct codec *codec, const char *key, const char *complaint)
{
   fail(codec->job, FAIL_CORRUPT, "the archive is damaged: %s %s", key ?: "an item",
        complaint);
}

static uint32_t
take_number(struct codec *codec, const char *key, uint64_t most)
{
   struct bytes *left = &((struct unpacker *)codec)->left;
   uint64_t number = 0;

   for (unsigned shift = 0, byte = 0x80; byte & 0x80; shift += 7, left->size--) {
      if (left->size == 0 || shift > 32)
         unpack_reject(codec, key, "is cut short");
      byte = *left->data++;
      number |= (uint64_t)(byte & 0x7f) << shift;
   }
   if (number > most)
      unpack_reject(codec, key, "is too large");
   return number;
}

/* Whatever is counted takes a byte at least, which bounds what we allocate. */
static uint32_t
take_count(struct codec *codec, const char *key)
{
   uint32_t count = take_number(codec, key, UINT32_MAX);
   if (count > ((struct unpacker *)codec)->left.size)
      unpack_reject(codec, key, "is cut short");
   return count;
}

static struct bytes
take_string(struct codec *codec, const char *key)
{
   struct bytes *left = &((struct unpacker *)codec)->left;
   size_t size = take_count(codec, key);
   *left = (struct bytes){left->data + size, left->size - size};
   return (struct bytes){left->data - size, size};
}

static const char *
take_text(struct codec *codec, const char *key)
{
   struct bytes text = take_string(codec, key);
   if (text.size == 0 || text.data[text.size - 1] != '\0')
      unpack_reject(codec, key, "is not a string");
   return (const char *)text.data;
}

static bool
unpack_has(struct codec *codec, const char *key, bool)
{
   return take_number(codec, key, 1);
}

static void
unpack_number(struct codec *codec, const char *key, uint32_t *value, uint32_t most)
{
   *value = take_number(codec, key, most);
}

static void
unpack_flag(struct codec *codec, const char *key, bool *value)
{
   *value = take_number(codec, key, 1);
}

static void
unpack_text(struct codec *codec, const char *key, const char **value)
{
   *value = ralloc_strdup(codec->owner, take_text(codec, key));
}

static void
unpack_object(struct codec *codec, const char *key)
{
   if (++((struct unpacker *)codec)->depth == CODEC_MAX_DEPTH)
      unpack_reject(codec, key, "is nested too deeply");
}

static uint32_t
unpack_list(struct codec *codec, const char *key, uint32_t)
{
   unpack_object(codec, key);
   return take_count(codec, key);
}

static void
unpack_leave(struct codec *codec)
{
   ((struct unpacker *)codec)->depth--;
}

struct airlift_program *
program_unpack(struct job *job, struct bytes packed)
{
   struct airlift_program *program = rzalloc(job, struct airlift_program);
   struct unpacker unpacker = {
      {job, program, unpack_has, unpack_number, unpack_flag, unpack_text, unpack_object,
       unpack_list, unpack_leave, unpack_reject},
      packed,
   };

   struct bytes binary = take_string(&unpacker.codec, "the binary");
   program->binary.data = ralloc_memdup(program, binary.data, binary.size);
   program->binary.size_bytes = binary.size;

   codec_program(&unpacker.codec, program);
   if (unpacker.left.size)
      unpack_reject(&unpacker.codec, "a program", "is too long");
   return program;
}

struct archived *
archive_unpack(struct job *job, struct bytes archive, size_t *count)
{
   struct archive_header header = {};
   if (archive.size >= sizeof(header))
      memcpy(&header, archive.data, sizeof(header));
   fail_if(memcmp(header.magic, ARCHIVE_MAGIC, sizeof(header.magic)) != 0, job,
           FAIL_CORRUPT, "this is not an archive that `airlift compile --archive` wrote");
   fail_if(header.version != ARCHIVE_VERSION, job, FAIL_CORRUPT,
           "the archive is of version %u, and this library reads version %u",
           header.version, ARCHIVE_VERSION);

   struct unpacker unpacker = {
      {job}, {archive.data + sizeof(header), archive.size - sizeof(header)}};
   struct codec *codec = &unpacker.codec;
   if (header.checksum != XXH64(unpacker.left.data, unpacker.left.size, header.count) ||
       header.count > unpacker.left.size)
      unpack_reject(codec, "its checksum", "is wrong");

   struct archived *entries = ralloc_array(job, struct archived, header.count);
   for (size_t i = 0; i < header.count; i++) {
      entries[i].input = take_text(codec, "an input's name");
      entries[i].variant = take_text(codec, "a variant's name");
      entries[i].packed = take_string(codec, "a program");
   }
   *count = header.count;
   return entries;
}
