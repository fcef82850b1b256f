#pragma once

#include "airlift/json.h"
#include "airlift/report.h"
#include "airlift/text.h"

static inline bool
is_compiled(const json_t *row)
{
   return has_text(row, "status", "compiled");
}

static inline bool
has_verdict(const json_t *row, const char *verdict)
{
   return has_text(json_object_get(row, "qualification"), "verdict", verdict);
}
