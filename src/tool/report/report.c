/* Reading a report, and the views of it that the other files share. */
#include "file.h"
#include "private.h"

static bool
is_row(const json_t *row)
{
   bool failed = has_text(row, "status", "refused") || has_text(row, "status", "failed");

   return json_is_string(json_object_get(row, "input")) &&
          (failed ? json_is_object(json_object_get(row, "refusal")) &&
                       integer_at(row, "exit_code") > 0
                  : is_compiled(row) && json_is_string(json_object_get(row, "name")));
}

static void
check_report(struct job *job, const json_t *json, const char *path)
{
   fail_if(!json_is_array(rows_of(json)) || !*chip_of(json, nullptr), job, FAIL_CORRUPT,
           "%s is not a run report; `airlift compile --report FILE` writes one", path);
   fail_if(integer_at(json, "schema") != REPORT_SCHEMA, job, FAIL_CORRUPT,
           "%s does not have \"schema\": %d, which is the one that this airlift reads",
           path, REPORT_SCHEMA);

   foreach_element (row, rows_of(json)) {
      fail_if(!is_row(row), job, FAIL_CORRUPT,
              "%s: row %zu lacks its input, name, status or refusal", path,
              row_index + 1);
   }
}

json_t *
report_adopt(struct job *job, json_t *report, const char *path)
{
   check_report(job, report, path);

   json_object_del(report, "disappeared");
   foreach_element (row, rows_of(report)) {
      json_object_del(row, "change");
      json_object_del(row, "known");
      if (!json_object_get(row, "relative_input"))
         json_object_set_new(row, "relative_input",
                             json_string(path_name(text_at(row, "input"))));
   }
   return report;
}

json_t *
runs_of(void *context, const json_t *report)
{
   json_t *runs = json_object_get(report, "runs");
   if (json_is_array(runs))
      return runs;

   return json_owned(context, json_pack("[{sO* sO* sO* sO*}]", "tool",
                                        json_object_get(report, "tool"), "options",
                                        json_object_get(report, "options"), "chip",
                                        json_object_get(report, "chip"), "inputs",
                                        json_object_get(report, "inputs")));
}

json_t *
rows_with_disappeared(void *context, const json_t *report)
{
   json_t *rows = json_owned(context, json_copy(rows_of(report)));
   json_array_extend(rows, json_object_get(report, "disappeared"));
   return rows;
}

char *
row_title(void *context, const json_t *row)
{
   return json_object_get(row, "variant")
             ? ralloc_asprintf(context, "%s (%s)", text_at(row, "name"),
                               text_at(row, "variant"))
             : ralloc_strdup(context, text_at(row, "name"));
}

char *
row_key(void *context, const json_t *report, const json_t *row, const char *input_key)
{
   const char *input = text_at(row, input_key);
   const char *name = text_at(row, "name");
   const char *variant = text_at(row, "variant");

   return ralloc_asprintf(context, "%zu %zu %zu %s%s%s%s", strlen(input), strlen(name),
                          strlen(variant), input, name, variant, chip_of(report, row));
}
