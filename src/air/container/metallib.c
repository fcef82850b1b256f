/* Apple's library format: a header, a list of tagged groups, and one module for each. */
#include <endian.h>

#include "util/u_math.h"

#include "file.h"
#include "private.h"
#include "text.h"

struct header {
   char magic[4];
   uint8_t versions[12];
   uint64_t file_size;
   struct {
      uint64_t offset, size;
   } functions, public_metadata, private_metadata, bitcode;
};

struct wrapper {
   uint32_t magic, version, offset, size, cpu_type;
};

/* Big-endian, as in Mach-O. */
struct fat_slice {
   uint32_t cpu_type, cpu_subtype, offset, size, alignment;
};

/* By the value of a function's TYPE tag. */
static const char *const stages[] = {
   "vertex", "fragment",     "kernel", "unqualified", "visible",
   "extern", "intersection", "mesh",   "object",
};

struct cursor {
   struct job *job;
   struct bytes rest;
   const char *part; /* for the message */
};

static struct bytes
take(struct cursor *cursor, uint64_t size)
{
   fail_if(size > cursor->rest.size, cursor->job, FAIL_CORRUPT,
           "%s is truncated or damaged", cursor->part);

   struct bytes taken = {cursor->rest.data, size};
   cursor->rest = (struct bytes){taken.data + size, cursor->rest.size - size};
   return taken;
}

#define take_value(cursor, type) \
   (*(type *)memcpy(&(type){0}, take(cursor, sizeof(type)).data, sizeof(type)))

static struct cursor
cursor_at(struct job *job, struct bytes whole, uint64_t offset, const char *part)
{
   struct cursor cursor = {job, whole, part};
   take(&cursor, offset);
   return cursor;
}

/* Libraries of AIR 1.8 and before give no size: it is the wrapper's, with padding. */
static uint64_t
wrapped_size(struct cursor module)
{
   struct wrapper wrapper = take_value(&module, struct wrapper);
   return align64((uint64_t)wrapper.offset + wrapper.size, 16);
}

static struct container_function
read_function(struct cursor *list, struct bytes bitcode)
{
   struct job *job = list->job;
   struct container_function function = {0};
   struct cursor module = {0};
   uint64_t size = 0;

   /* The group's size includes itself. One below 4 wraps round, and fails. */
   uint64_t group_size = take_value(list, uint32_t);
   struct cursor group = {job, take(list, group_size - sizeof(uint32_t)), list->part};

   for (struct bytes tag = take(&group, 4); !has_magic(tag, "ENDT");
        tag = take(&group, 4)) {
      uint16_t length = take_value(&group, uint16_t);
      struct cursor value = {job, take(&group, length), list->part};

      if (has_magic(tag, "NAME")) {
         function.name = ralloc_strndup(job, (const char *)value.rest.data, length);
      } else if (has_magic(tag, "TYPE")) {
         uint8_t type = take_value(&value, uint8_t);
         function.stage = type < ARRAY_SIZE(stages) ? stages[type] : "unknown";
      } else if (has_magic(tag, "HASH")) {
         function.hash = take(&value, sizeof(struct digest)).data;
      } else if (has_magic(tag, "MDSZ")) {
         size = take_value(&value, uint64_t);
      } else if (has_magic(tag, "OFFT")) {
         take(&value, 2 * sizeof(uint64_t)); /* the two kinds of metadata */
         module = cursor_at(job, bitcode, take_value(&value, uint64_t), "a module");
      }
   }

   fail_if(!function.name || !function.stage || !module.job, job, FAIL_CORRUPT,
           "a function of the library lacks its name, stage or module");
   function.module = take(&module, size ? size : wrapped_size(module));
   return function;
}

struct container
metallib_read(struct job *job, struct bytes library)
{
   struct cursor cursor = {job, library, "the library's header"};
   struct header header = take_value(&cursor, struct header);
   fail_if(header.file_size > library.size, job, FAIL_CORRUPT,
           "the library is truncated: it has %zu of its %llu bytes", library.size,
           (unsigned long long)header.file_size);

   cursor = cursor_at(job, library, header.bitcode.offset, "the library's bitcode");
   struct bytes bitcode = take(&cursor, header.bitcode.size);

   cursor = cursor_at(job, library, header.functions.offset, "the list of functions");
   uint32_t count = take_value(&cursor, uint32_t);
   cursor.rest = take(&cursor, MIN2(header.functions.size, cursor.rest.size));
   fail_if(count > cursor.rest.size, job, FAIL_CORRUPT,
           "the library counts more functions than it lists");
   fail_if(count > MAX_LIBRARY_FUNCTIONS, job, FAIL_TOO_LARGE,
           "the library has %u functions, and the limit is %u", count,
           MAX_LIBRARY_FUNCTIONS);

   struct container_function *functions =
      ralloc_array(job, struct container_function, count);
   struct set *names = string_set(job);
   uint64_t total_size = 0;

   for (unsigned i = 0; i < count; i++) {
      functions[i] = read_function(&cursor, bitcode);

      bool seen;
      _mesa_set_search_or_add(names, functions[i].name, &seen);
      fail_if(seen, job, FAIL_CORRUPT, "the library has two functions named %s",
              functions[i].name);

      /* Modules may overlap, so the file's size does not bound this. */
      total_size += functions[i].module.size;
      fail_if(total_size > MAX_FILE_BYTES, job, FAIL_TOO_LARGE,
              "the library's modules add up to more than the limit of %u MiB",
              MAX_FILE_BYTES >> 20);
   }
   ralloc_free(names);

   /* Less than a group may be left: a writer may count the count, or a closing tag. */
   fail_if(cursor.rest.size > 2 * sizeof(uint32_t), job, FAIL_CORRUPT,
           "the library lists more functions than it counts");
   return (struct container){.functions = functions, .function_count = count};
}

struct bytes
metallib_in_fat_file(struct job *job, struct bytes contents)
{
   struct cursor cursor = cursor_at(job, contents, 4, "the fat file");

   for (uint32_t count = be32toh(take_value(&cursor, uint32_t)); count > 0; count--) {
      struct fat_slice record = take_value(&cursor, struct fat_slice);
      struct cursor start = cursor_at(job, contents, be32toh(record.offset), cursor.part);
      struct bytes slice = take(&start, be32toh(record.size));
      if (has_magic(slice, MAGIC_LIBRARY))
         return slice;
   }
   return (struct bytes){0};
}

bool
container_has_stage(const char *stage)
{
   for (unsigned i = 0; i < ARRAY_SIZE(stages); i++) {
      if (strcmp(stages[i], stage) == 0)
         return true;
   }
   return false;
}
