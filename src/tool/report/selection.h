/* Which functions a run takes. Baselines are judged by the same rules. */
#pragma once

#include <fnmatch.h>

#include "digest.h"
#include "text.h"

/* A name may hold `[` or `*` itself. */
static inline bool
name_matches(const char *pattern, const char *name)
{
   return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

/* From 1. It depends on these names alone, so other functions may come and go. */
static inline unsigned
shard_of(const char *relative_input, const char *name, unsigned shard_count)
{
   char *both = ralloc_asprintf(nullptr, "%s\n%s", relative_input, name);
   struct digest digest = digest_of(text_bytes(both));
   ralloc_free(both);

   uint32_t hash;
   memcpy(&hash, digest.bytes, sizeof(hash));
   return 1 + (hash % shard_count);
}
