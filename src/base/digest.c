#include "digest.h"

#include <nettle/sha2.h>

#include "util/hex.h"

struct digest
digest_of(struct bytes contents)
{
   struct sha256_ctx state;
   struct digest digest;

   sha256_init(&state);
   sha256_update(&state, contents.size, contents.data);
   sha256_digest(&state, sizeof(digest.bytes), digest.bytes);
   return digest;
}

char *
digest_hex(void *context, struct digest digest)
{
   char *hex = ralloc_size(context, (2 * sizeof(digest.bytes)) + 1);
   return mesa_bytes_to_hex(hex, digest.bytes, sizeof(digest.bytes));
}
