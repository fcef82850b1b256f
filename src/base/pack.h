#pragma once

#include "job.h"

/* Several strings of bytes as one. Those that come out point into `packed`, and a zero
 * byte follows each.
 */
struct bytes bytes_pack(void *context, const struct bytes *parts, unsigned count);
bool bytes_unpack(struct bytes packed, struct bytes *parts, unsigned count);
