/* Cuts, extends and changes a cache entry at every length and offset. */
#include <stdlib.h>

#include "cache.h"
#include "text.h"

static void
expect_hit(bool hit, struct digest key, struct bytes entry, const char *change, size_t at)
{
   /* An exact copy, so that ASan sees a read past its end. */
   uint8_t *copy = ralloc_memdup(nullptr, entry.data, entry.size);
   if ((cache_decode(copy, key, (struct bytes){copy, entry.size}).data != nullptr) !=
       hit) {
      fprintf(stderr, "%s at %zu: wrongly a %s\n", change, at, hit ? "miss" : "hit");
      exit(1);
   }
   ralloc_free(copy);
}

int
main(void)
{
   void *context = ralloc_context(nullptr);
   char *text = ralloc_strdup(context, "");
   for (unsigned i = 0; i < 100; i++)
      ralloc_asprintf_append(&text, "add.u r%u.x, r0.y, %u\n", i % 48, i * i);

   struct digest key = digest_of(text_bytes("key"));
   struct bytes entry = cache_encode(context, key, text_bytes(text));
   uint8_t *copy = rzalloc_size(context, 2 * entry.size);
   memcpy(copy, entry.data, entry.size);

   for (size_t size = 0; size <= 2 * entry.size; size++)
      expect_hit(size == entry.size, key, (struct bytes){copy, size}, "ended", size);

   for (size_t bit = 0; bit < 8 * entry.size; bit++) {
      copy[bit / 8] ^= 1 << (bit % 8);
      expect_hit(false, key, (struct bytes){copy, entry.size}, "changed", bit / 8);

      /* With its checksum mended, a changed header is of another version, key or size. */
      size_t checksum = sizeof(struct digest);
      if (bit / 8 >= checksum && bit / 8 < checksum + 56) {
         struct digest mended =
            digest_of((struct bytes){copy + checksum, entry.size - checksum});
         memcpy(copy, &mended, checksum);
         expect_hit(false, key, (struct bytes){copy, entry.size}, "mended", bit / 8);
      }
      memcpy(copy, entry.data, entry.size);
   }

   struct bytes contents = cache_decode(context, key, entry);
   bool same =
      contents.size == strlen(text) && memcmp(contents.data, text, contents.size) == 0;
   ralloc_free(context);
   return same ? 0 : 1;
}
