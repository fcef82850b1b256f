/* The chips of Mesa's catalogue that we compile for. */
#pragma once

#include <stdint.h>

#include "common/freedreno_dev_info.h"

#include "target.h"

struct chip {
   unsigned index;        /* for chip_at() */
   char name[32];         /* "a740" */
   const char *mesa_name; /* "FD740" */
   struct fd_dev_id id;
   const struct fd_dev_info *info;
   const struct generation *generation;
};

#define CHIP_DEFAULT "a740"

/* Fills in the index-th chip, and returns false past the last. One name may have
 * several ids.
 */
bool chip_at(unsigned index, struct chip *chip);

/* By name, in any case, or by id. Returns false if there is none. */
bool chip_find(const char *name_or_id, struct chip *chip);

/* What VPC_PS_CNTL's NUMNONPOSVAR must be, for a function that reads these components. */
unsigned chip_padded_varyings(const struct chip *chip, unsigned components);
