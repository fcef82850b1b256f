/* A compile's result as an entry of the cache. */
#include "util/blob.h"
#include "util/build_id.h"
#include "util/hex.h"

#include "cache.h"
#include "compile.h"
#include "stored.h"

enum {
   PART_PROGRAM,
   PART_ASSEMBLY,
   PART_NIR,
   PART_COUNT
};

char *
compile_build_id(void *context)
{
   const struct build_id_note *note = build_id_find_nhdr_for_addr(compile_build_id);
   return mesa_bytes_to_hex(ralloc_size(context, 2 * build_id_length(note) + 1),
                            build_id_data(note), build_id_length(note));
}

struct digest
compile_key(struct digest module, const char *name, const struct compile_options *options)
{
   const struct build_id_note *note = build_id_find_nhdr_for_addr(compile_key);
   struct blob blob;

   blob_init(&blob);
   blob_write_bytes(&blob, build_id_data(note), build_id_length(note));
   blob_write_bytes(&blob, &module, sizeof(module));
   blob_write_string(&blob, name);
   blob_write_string(&blob, options->chip.name);
   blob_write_uint64(&blob, options->chip.id.chip_id);
   blob_write_bytes(&blob, options->code.threadgroup, sizeof(options->code.threadgroup));
   blob_write_uint8(&blob, options->code.unfused_fma);
   blob_write_uint8(&blob, options->code.flush_half_denormals);
   blob_write_uint8(&blob, options->code.large_buffers);
   blob_write_uint8(&blob, options->verify);
   blob_write_uint8(&blob, options->emit);
   for (size_t i = 0; i < options->constant_count; i++) {
      const struct airlift_value *value = &options->constants[i];
      blob_write_string(&blob, value->name ?: "");
      blob_write_uint64(&blob, value->name ? UINT64_MAX : value->index);
      blob_write_uint64(&blob, value->data ? value->size : 0);
      if (value->data)
         blob_write_bytes(&blob, value->data, value->size);
   }

   struct digest key = digest_of((struct bytes){blob.data, blob.size});
   blob_finish(&blob);
   return key;
}

struct compiled
compile_load(struct job *job, const struct cache *cache, struct digest key)
{
   struct bytes parts[PART_COUNT];
   if (!bytes_unpack(cache_load(job, cache, key), parts, PART_COUNT))
      return (struct compiled){};
   return (struct compiled){program_unpack(job, parts[PART_PROGRAM]),
                            parts[PART_ASSEMBLY], parts[PART_NIR]};
}

void
compile_store(struct job *job, const struct cache *cache, struct digest key,
              const struct compiled *compiled)
{
   struct bytes parts[PART_COUNT] = {program_pack(job, compiled->program),
                                     compiled->assembly, compiled->nir};
   cache_store(job, cache, key, bytes_pack(job, parts, PART_COUNT));
}
