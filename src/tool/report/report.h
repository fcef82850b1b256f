/* What can be told from run reports alone. */
#pragma once

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "job.h"

#define REPORT_SCHEMA 1

static inline bool
is_refusal(enum exit_code code)
{
   return code == EXIT_REFUSED || code == EXIT_DOES_NOT_FIT;
}

/* Lookups that take a missing or mistyped key as empty, for reports come from files. */

static inline const char *
text_at(const json_t *object, const char *key)
{
   const char *text = json_string_value(json_object_get(object, key));
   return text ? text : "";
}

/* Some tools write 1 back as 1.0. */
static inline json_int_t
integer_at(const json_t *object, const char *key)
{
   return (json_int_t)CLAMP(json_number_value(json_object_get(object, key)), -1e18, 1e18);
}

static inline bool
has_text(const json_t *object, const char *key, const char *text)
{
   return strcmp(text_at(object, key), text) == 0;
}

static inline json_t *
rows_of(const json_t *report)
{
   return json_object_get(report, "functions");
}

#define foreach_element(element, array)                                       \
   for (size_t element##_index = 0; element##_index < json_array_size(array); \
        element##_index++)                                                    \
      for (json_t *element = json_array_get(array, element##_index); element; \
           element = nullptr)

/* "NAME" or "NAME (VARIANT)"; "" for an input that could not be read. */
char *row_title(void *context, const json_t *row);

/* Makes the JSON from a file fit for the calls below, or fails with FAIL_CORRUPT. Any
 * comparison that it holds is dropped.
 */
json_t *report_adopt(struct job *job, json_t *report, const char *path);

/* One report from an array of them. A shard that is missing, or a shard or function that
 * is there twice, is a usage error.
 */
json_t *report_merge(struct job *job, const json_t *reports);

/* Adds "change" to the rows that differ from the baseline's, "known" to the refusals
 * that it has too, and "disappeared" to the report.
 */
void report_compare(struct job *job, json_t *report, const json_t *baseline, bool frozen);

struct bytes report_html(struct job *job, const json_t *report);
struct bytes report_junit(struct job *job, const json_t *report);

/* The one that a script must not miss. */
enum exit_code worse_exit_code(enum exit_code a, enum exit_code b);

/* Prints a diagnostic for each failure and change, and returns the worst exit code. */
enum exit_code report_diagnose(FILE *file, const json_t *report);

/* One line of totals. */
void report_summarise(FILE *file, const json_t *report);
