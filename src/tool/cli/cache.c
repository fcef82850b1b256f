/* airlift cache. */
#include "cli.h"

void
command_cache(struct job *job, struct arguments *arguments)
{
   struct cache cache = arguments->batch.cache;
   const struct util_dynarray *operands = &arguments->batch.inputs;
   if (operands->size > 0)
      cache.folder = util_dynarray_top(operands, const char *);
   fail_if(!cache.folder || operands->size > sizeof(const char *), job, FAIL_USAGE,
           "name one cache folder, or set AIRLIFT_CACHE");

   if (arguments->clear) {
      cache_clear(job, &cache);
      return;
   }

   struct cache_statistics statistics = cache_statistics(job, &cache);
   json_t *json = json_owned(
      job, json_pack("{sI sI sI sI}", "entries", (json_int_t)statistics.entries, "bytes",
                     (json_int_t)statistics.bytes, "hits", (json_int_t)statistics.hits,
                     "misses", (json_int_t)statistics.misses));

   if (arguments->json) {
      save_json(job, "-", json);
      return;
   }

   const char *name;
   json_t *value;
   json_object_foreach (json, name, value)
      printf("%-8s %lld\n", name, json_integer_value(value));
}
