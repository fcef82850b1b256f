/* SHA-256, the one hash of libraries, descriptions, reports and the cache. */
#pragma once

#include "job.h"

struct digest {
   uint8_t bytes[32];
};

struct digest digest_of(struct bytes contents);

char *digest_hex(void *context, struct digest digest);
