#include <string.h>

#include "pack.h"

struct bytes
bytes_pack(void *context, const struct bytes *parts, unsigned count)
{
   size_t size = 0;
   for (unsigned i = 0; i < count; i++)
      size += sizeof(parts[i].size) + parts[i].size + 1;

   uint8_t *packed = ralloc_size(context, size);
   uint8_t *end = packed;
   for (unsigned i = 0; i < count; i++) {
      end = mempcpy(end, &parts[i].size, sizeof(parts[i].size));
      if (parts[i].size)
         end = mempcpy(end, parts[i].data, parts[i].size);
      *end++ = 0;
   }
   return (struct bytes){packed, size};
}

bool
bytes_unpack(struct bytes packed, struct bytes *parts, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      size_t size;
      if (packed.size < sizeof(size))
         return false;

      memcpy(&size, packed.data, sizeof(size));
      if (size >= packed.size - sizeof(size))
         return false;

      parts[i] = (struct bytes){packed.data + sizeof(size), size};
      packed.data += sizeof(size) + size + 1;
      packed.size -= sizeof(size) + size + 1;
   }
   return packed.size == 0;
}
