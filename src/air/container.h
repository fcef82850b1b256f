/* What a file holds, as far as that can be told without LLVM. */
#pragma once

#include <string.h>

#include "digest.h"

#define MAX_LIBRARY_FUNCTIONS 1000000

struct container_function {
   const char *name;
   const char *stage;   /* "vertex", "kernel", "mesh" and so on */
   struct bytes module; /* within the file */
   const uint8_t *hash; /* the module's stored SHA-256, or nullptr */
};

/* A library names its functions. A bare module does not. */
struct container {
   struct bytes bare_module; /* bitcode or text; no data for a library */
   struct container_function *functions;
   unsigned function_count;
};

/* `contents` must be followed by a zero byte, and outlive the result. */
struct container container_read(struct job *job, struct bytes contents);

/* Whether a library can give a function this stage. */
bool container_has_stage(const char *stage);

#define CONTAINER_WRONG_HASH \
   "the module does not have the SHA-256 that the library gives it"

static inline bool
container_hash_fits(const uint8_t *stored, struct digest digest)
{
   return !stored || memcmp(stored, &digest, sizeof(digest)) == 0;
}
