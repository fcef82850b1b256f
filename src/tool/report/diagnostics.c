/* A report as lines for the terminal. */
#include "private.h"

/* Worst first. */
static const struct {
   enum exit_code code;
   const char *prefix;
} severities[] = {
   {EXIT_INTERNAL, "internal error: "},
   {EXIT_CHECK, "check failed: "},
   {EXIT_IO, ""},
   {EXIT_USAGE, ""},
   {EXIT_MALFORMED, "malformed input: "},
   {EXIT_DOES_NOT_FIT, "does not fit the chip: "},
   {EXIT_REFUSED, "AIR refused: "},
   {EXIT_OK, ""},
};

static unsigned
rank_of(enum exit_code code)
{
   for (unsigned i = 0; i < ARRAY_SIZE(severities); i++) {
      if (severities[i].code == code)
         return i;
   }
   return 0;
}

enum exit_code
worse_exit_code(enum exit_code a, enum exit_code b)
{
   return severities[MIN2(rank_of(a), rank_of(b))].code;
}

static void
print_log(void *context, FILE *file, const char *log)
{
   char *rest = ralloc_strdup(context, log);
   for (const char *line; (line = strsep(&rest, "\n"));) {
      if (*line)
         text_print_line(file, "   %s", line);
   }
}

static enum exit_code
diagnose_row(void *context, FILE *file, const json_t *row)
{
   const json_t *refusal = json_object_get(row, "refusal");
   const json_t *change = json_object_get(row, "change");
   const char *title = row_title(context, row);
   char *place = ralloc_asprintf(context, "%s%s%s", text_at(row, "input"),
                                 *title ? ": " : "", title);
   if (json_object_get(row, "chip"))
      ralloc_asprintf_append(&place, " for %s", text_at(row, "chip"));

   enum exit_code code = EXIT_OK;
   if (refusal && !json_object_get(row, "known")) {
      code = integer_at(row, "exit_code");
      text_print_line(file, "%s: error: %s%s [%s]", place,
                      severities[rank_of(code)].prefix, text_at(refusal, "message"),
                      text_at(refusal, "code"));
      print_log(context, file, text_at(refusal, "log"));
   } else if (has_verdict(row, "inconclusive")) {
      text_print_line(file, "%s: warning: the check is inconclusive: %s", place,
                      text_at(json_object_get(row, "qualification"), "reason"));
   }

   if (change) {
      text_print_line(file, "%s: %s: %s [%s]", place,
                      is_regression(row) ? "error: regression" : "note",
                      text_at(change, "message"), text_at(change, "kind"));
   }
   return worse_exit_code(code, is_regression(row) ? EXIT_CHECK : EXIT_OK);
}

enum exit_code
report_diagnose(FILE *file, const json_t *report)
{
   void *context = ralloc_context(nullptr);
   const json_t *rows = rows_with_disappeared(context, report);
   enum exit_code worst = EXIT_OK;

   foreach_element (row, rows)
      worst = worse_exit_code(worst, diagnose_row(context, file, row));
   ralloc_free(context);
   return worst;
}

void
report_summarise(FILE *file, const json_t *report)
{
   static const struct {
      const char *object, *key, *value, *label;
   } totals[] = {
      {nullptr, "status", "compiled", "compiled"},
      {nullptr, "cache", "hit", "from the cache"},
      {"qualification", "verdict", "pass", "passed"},
      {"qualification", "verdict", "inconclusive", "inconclusive"},
      {nullptr, "status", "refused", "refused"},
      {nullptr, "status", "failed", "failed"},
   };

   fputs("airlift:", file);
   for (unsigned i = 0; i < ARRAY_SIZE(totals); i++) {
      unsigned count = 0;
      foreach_element (row, rows_of(report)) {
         count +=
            has_text(totals[i].object ? json_object_get(row, totals[i].object) : row,
                     totals[i].key, totals[i].value);
      }
      if (count > 0 || i == 0)
         fprintf(file, "%s %u %s", i ? "," : "", count, totals[i].label);
   }

   if (json_object_get(report, "disappeared")) {
      size_t regressions = json_array_size(json_object_get(report, "disappeared"));
      foreach_element (row, rows_of(report))
         regressions += is_regression(row);
      fprintf(file, "; %zu regression%s", regressions, regressions == 1 ? "" : "s");
   }
   fputc('\n', file);
}
