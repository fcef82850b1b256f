#pragma once

#include "json.h"
#include "report.h"
#include "text.h"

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

static inline bool
is_regression(const json_t *row)
{
   return json_is_true(json_object_get(json_object_get(row, "change"), "regression"));
}

/* A row names its chip only in a report that has several. */
static inline const char *
chip_of(const json_t *report, const json_t *row)
{
   return json_object_get(row, "chip") ? text_at(row, "chip")
                                       : text_at(json_object_get(report, "chip"), "name");
}

/* What each run of a merged report was given: its "chip", "options" and "inputs". An
 * array that belongs to `context`.
 */
json_t *runs_of(void *context, const json_t *report);

/* The report's rows and then those that have disappeared. Likewise. */
json_t *rows_with_disappeared(void *context, const json_t *report);

/* Tells rows apart by `input_key`, name, variant and chip. */
char *row_key(void *context, const json_t *report, const json_t *row,
              const char *input_key);
