#pragma once

#include <string.h>

#include "container.h"

#define has_magic(contents, magic)          \
   ((contents).size >= sizeof(magic) - 1 && \
    memcmp((contents).data, magic, sizeof(magic) - 1) == 0)

#define MAGIC_LIBRARY "MTLB"
#define MAGIC_WRAPPER "\xde\xc0\x17\x0b"
#define MAGIC_BITCODE "BC\xc0\xde"

struct container metallib_read(struct job *job, struct bytes library);

/* The first Metal library among a fat file's slices. No data if there is none. */
struct bytes metallib_in_fat_file(struct job *job, struct bytes contents);
