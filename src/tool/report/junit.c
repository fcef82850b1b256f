/* JUnit XML: a suite for each input and chip, and a case for each function. */
#include "private.h"

enum outcome {
   PASSED,
   FAILURE,
   ERROR,
   SKIPPED,
   OUTCOME_COUNT,
};

static const char *const elements[OUTCOME_COUNT] = {nullptr, "failure", "error",
                                                    "skipped"};

static enum outcome
outcome_of(const json_t *row)
{
   enum exit_code code = integer_at(row, "exit_code");

   if (is_regression(row))
      return FAILURE;
   if (is_compiled(row))
      return PASSED;
   if (json_object_get(row, "known"))
      return SKIPPED;
   return is_refusal(code) || code == EXIT_CHECK ? FAILURE : ERROR;
}

static void
put_text(FILE *file, const char *text)
{
   char *printable = text_printable(nullptr, text);
   for (const char *c = printable; *c; c++) {
      if (strchr("<>&\"", *c))
         fprintf(file, "&#%d;", *c);
      else
         fputc(*c, file);
   }
   ralloc_free(printable);
}

static void
put_attribute(FILE *file, const char *name, const char *value)
{
   fprintf(file, " %s=\"", name);
   put_text(file, value);
   fputc('"', file);
}

/* Ends the opening tag of a suite, or of all the suites. */
static void
put_totals(FILE *file, const json_t *rows)
{
   unsigned counts[OUTCOME_COUNT] = {0};
   foreach_element (row, rows)
      counts[outcome_of(row)]++;
   fprintf(file, " tests=\"%zu\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n",
           json_array_size(rows), counts[FAILURE], counts[ERROR], counts[SKIPPED]);
}

static void
put_case(void *context, FILE *file, const char *suite, const json_t *row)
{
   const char *element = elements[outcome_of(row)];
   const json_t *refusal = json_object_get(row, "refusal");
   const json_t *cause = refusal ? refusal : json_object_get(row, "change");

   fputs("  <testcase", file);
   put_attribute(file, "classname", suite);
   put_attribute(file, "name",
                 json_object_get(row, "name") ? row_title(context, row) : "(the file)");
   fputc('>', file);

   if (element) {
      fprintf(file, "<%s", element);
      put_attribute(file, "type", text_at(cause, refusal ? "code" : "kind"));
      put_attribute(file, "message", text_at(cause, "message"));
      fputs("/>", file);
   } else if (has_verdict(row, "inconclusive")) {
      fputs("<system-out>inconclusive: ", file);
      put_text(file, text_at(json_object_get(row, "qualification"), "reason"));
      fputs("</system-out>", file);
   }
   fputs("</testcase>\n", file);
}

struct bytes
report_junit(struct job *job, const json_t *report)
{
   const json_t *all_rows = rows_with_disappeared(job, report);
   json_t *suites = json_owned(job, json_object());

   foreach_element (row, all_rows) {
      const char *suite =
         ralloc_asprintf(job, "%s (%s)", text_at(row, "input"), chip_of(report, row));
      if (!json_object_get(suites, suite))
         json_object_set_new(suites, suite, json_array());
      json_array_append(json_object_get(suites, suite), row);
   }

   struct text_stream text;
   FILE *file = text_open(&text);
   fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"airlift\"",
         file);
   put_totals(file, all_rows);

   const char *suite;
   json_t *rows;
   json_object_foreach (suites, suite, rows) {
      fputs(" <testsuite", file);
      put_attribute(file, "name", suite);
      put_totals(file, rows);
      foreach_element (row, rows)
         put_case(job, file, suite, row);
      fputs(" </testsuite>\n", file);
   }
   fputs("</testsuites>\n", file);
   return text_close(job, &text);
}
