/* FOLDER/3f/3fa1...e9.entry for each key, and FOLDER/airlift-counters.
 *
 * The counters spare a run from measuring the whole cache. They only decide when to
 * look: eviction measures, and sets them right.
 */
#include "cache.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "util/u_dynarray.h"

#include "file.h"
#include "text.h"

#define MAGIC "airlift cache 1"
#define COUNTERS "airlift-counters"

/* zlib cannot do better, so a greater size is a lie. */
#define BEST_RATIO 1032

/* Older than this, a partial file has no writer. */
#define ABANDONED_SECONDS 3600

struct header {
   struct digest checksum; /* of all that follows */
   char magic[sizeof(MAGIC)];
   struct digest key;
   uint64_t size; /* of the contents, which follow compressed */
};

static struct digest
checksum_of(struct bytes entry)
{
   size_t skipped = sizeof(struct digest);
   return digest_of((struct bytes){entry.data + skipped, entry.size - skipped});
}

struct bytes
cache_encode(void *context, struct digest key, struct bytes contents)
{
   uLongf size = compressBound(contents.size);
   struct header *header = ralloc_size(context, sizeof(*header) + size);

   *header = (struct header){.magic = MAGIC, .key = key, .size = contents.size};
   compress2((Bytef *)(header + 1), &size, contents.data, contents.size, Z_BEST_SPEED);

   struct bytes entry = {(uint8_t *)header, sizeof(*header) + size};
   header->checksum = checksum_of(entry);
   return entry;
}

struct bytes
cache_decode(void *context, struct digest key, struct bytes entry)
{
   struct header header;
   if (entry.size < sizeof(header))
      return (struct bytes){0};

   memcpy(&header, entry.data, sizeof(header));
   struct header expected = {checksum_of(entry), MAGIC, key, header.size};
   if (memcmp(&header, &expected, sizeof(header)) != 0 ||
       header.size > entry.size * BEST_RATIO)
      return (struct bytes){0};

   uLongf size = header.size;
   uint8_t *contents = ralloc_size(context, size);
   if (!contents ||
       uncompress(contents, &size, entry.data + sizeof(header),
                  entry.size - sizeof(header)) != Z_OK ||
       size != header.size)
      return (struct bytes){0};
   return (struct bytes){contents, size};
}

struct entry {
   const char *path;
   uint64_t size;
   struct timespec used;
};

static int
oldest_first(const void *a, const void *b)
{
   struct timespec x = ((const struct entry *)a)->used;
   struct timespec y = ((const struct entry *)b)->used;
   if (x.tv_sec != y.tv_sec)
      return x.tv_sec < y.tv_sec ? -1 : 1;
   return (int)(x.tv_nsec - y.tv_nsec);
}

/* The files in the cache's subfolders whose names fit a pattern. */
static struct util_dynarray
find_files(void *context, const struct cache *cache, const char *name)
{
   char *pattern = ralloc_strdup(context, "");
   for (const char *c = cache->folder; *c; c++)
      ralloc_asprintf_append(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
   ralloc_asprintf_append(&pattern, "/[0-9a-f][0-9a-f]/%s", name);

   struct util_dynarray entries;
   util_dynarray_init(&entries, context);
   glob_t found = {0};
   glob(pattern, GLOB_NOSORT, nullptr, &found);
   for (size_t i = 0; i < found.gl_pathc; i++) {
      struct stat status;
      if (lstat(found.gl_pathv[i], &status) == 0) {
         struct entry entry = {ralloc_strdup(context, found.gl_pathv[i]), status.st_size,
                               status.st_mtim};
         util_dynarray_append(&entries, entry);
      }
   }
   globfree(&found);
   return entries;
}

static struct util_dynarray
find_entries(void *context, const struct cache *cache)
{
   char *name = ralloc_strdup(context, "");
   for (unsigned i = 0; i < 2 * sizeof(struct digest); i++)
      ralloc_strcat(&name, "[0-9a-f]");
   ralloc_strcat(&name, ".entry");
   return find_files(context, cache, name);
}

static uint64_t
total_size(const struct util_dynarray *entries)
{
   uint64_t size = 0;
   util_dynarray_foreach (entries, struct entry, entry)
      size += entry->size;
   return size;
}

/* Removes the entries that were used longest ago. Returns the size that is left. */
static uint64_t
evict(void *context, const struct cache *cache, uint64_t goal)
{
   struct util_dynarray partial = find_files(context, cache, FILE_PARTIAL_PREFIX "*");
   util_dynarray_foreach (&partial, struct entry, file) {
      if (goal == 0 || time(nullptr) - file->used.tv_sec > ABANDONED_SECONDS)
         unlink(file->path);
   }

   struct util_dynarray entries = find_entries(context, cache);
   uint64_t size = total_size(&entries);
   if (entries.size > 0)
      qsort(entries.data, util_dynarray_num_elements(&entries, struct entry),
            sizeof(struct entry), oldest_first);

   util_dynarray_foreach (&entries, struct entry, entry) {
      if ((size > goal || goal == 0) && (unlink(entry->path) == 0 || errno == ENOENT))
         size -= entry->size;
   }
   return size;
}

static struct cache_statistics
read_counters(int fd)
{
   struct cache_statistics counters;
   return read_fully(fd, &counters, sizeof(counters)) ? counters
                                                      : (struct cache_statistics){0};
}

static void
count(void *context, const struct cache *cache, struct cache_statistics more)
{
   int fd = open(path_join(context, cache->folder, COUNTERS),
                 O_RDWR | O_CREAT | O_CLOEXEC, 0666);
   if (fd < 0)
      return;

   flock(fd, LOCK_EX);
   struct cache_statistics counters = read_counters(fd);
   bool is_new = counters.hits == 0 && counters.misses == 0;
   counters.hits += more.hits;
   counters.misses += more.misses;
   counters.bytes += more.bytes;

   if (is_new)
      counters.bytes = evict(context, cache, cache->limit);
   else if (counters.bytes > cache->limit)
      counters.bytes = evict(context, cache, cache->limit - (cache->limit / 5));

   lseek(fd, 0, SEEK_SET);
   write_fully(fd, &counters, sizeof(counters));
   close(fd);
}

struct access {
   const struct cache *cache;
   struct digest key;
   struct bytes contents;
};

static const char *
entry_path(void *context, const struct access *access)
{
   const char *hex = digest_hex(context, access->key);
   return ralloc_asprintf(context, "%s/%.2s/%s.entry", access->cache->folder, hex, hex);
}

static void
load(struct job *job, void *data)
{
   struct access *access = data;
   const char *path = entry_path(job, access);

   folder_make(job, access->cache->folder);
   access->contents = cache_decode(job, access->key, file_read(job, path));
   if (access->contents.data)
      utimensat(AT_FDCWD, path, nullptr, 0);
}

struct bytes
cache_load(struct job *job, const struct cache *cache, struct digest key)
{
   struct access access = {cache, key};
   job_try(job, load, &access);

   bool hit = access.contents.data != nullptr;
   count(job, cache, (struct cache_statistics){.hits = hit, .misses = !hit});
   return access.contents;
}

static void
store(struct job *job, void *data)
{
   const struct access *access = data;
   const char *path = entry_path(job, access);
   struct bytes entry = cache_encode(job, access->key, access->contents);

   folder_make(job, path_folder(job, path));
   file_replace(job, path, entry);
   count(job, access->cache, (struct cache_statistics){.bytes = entry.size});
}

void
cache_store(struct job *job, const struct cache *cache, struct digest key,
            struct bytes contents)
{
   job_try(job, store, &(struct access){cache, key, contents});
}

struct cache_statistics
cache_statistics(struct job *job, const struct cache *cache)
{
   struct cache_statistics statistics = {0};
   int fd = open(path_join(job, cache->folder, COUNTERS), O_RDONLY | O_CLOEXEC);
   if (fd >= 0) {
      statistics = read_counters(fd);
      close(fd);
   }

   struct util_dynarray entries = find_entries(job, cache);
   statistics.entries = util_dynarray_num_elements(&entries, struct entry);
   statistics.bytes = total_size(&entries);
   return statistics;
}

void
cache_clear(struct job *job, const struct cache *cache)
{
   fail_if(evict(job, cache, 0) > 0, job, FAIL_IO, "cannot remove every entry of %s",
           cache->folder);
   unlink(path_join(job, cache->folder, COUNTERS));
}
