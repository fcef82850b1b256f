/* A store of compressed entries by key, which any number of processes may share.
 * Whatever goes wrong with it is a miss.
 */
#pragma once

#include "digest.h"
#include "pack.h"

#define CACHE_DEFAULT_LIMIT (2ull << 30)

struct cache {
   const char *folder;
   uint64_t limit; /* bytes */
};

struct cache_statistics {
   uint64_t entries, bytes, hits, misses;
};

/* No data on a miss. */
struct bytes cache_load(struct job *job, const struct cache *cache, struct digest key);

void cache_store(struct job *job, const struct cache *cache, struct digest key,
                 struct bytes contents);

struct cache_statistics cache_statistics(struct job *job, const struct cache *cache);
void cache_clear(struct job *job, const struct cache *cache);

/* The bytes of an entry's file. Decoding gives no data unless all of them are right. */
struct bytes cache_encode(void *context, struct digest key, struct bytes contents);
struct bytes cache_decode(void *context, struct digest key, struct bytes entry);
