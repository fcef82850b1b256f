/* Which sorts of operand each integer operation has had. `seen` has a word for each site.
 */
#pragma once

#include "trace.h"

/* How much the trace's present values would add. */
unsigned marks_novelty(struct trace trace, const uint64_t *seen);

void marks_note(struct trace trace, uint64_t *seen);
