/* airlift list. */
#include "cli.h"

static void
print_variables(struct job *job, const json_t *variables, const char *direction)
{
   foreach_element (variable, variables) {
      char *binding = ralloc_strdup(job, text_at(variable, "kind"));
      if (json_object_get(variable, "index"))
         ralloc_asprintf_append(&binding, "(%lld)", integer_at(variable, "index"));

      const char *space = text_at(variable, "address_space");
      text_print_line(stdout, "    %-3s %-32s %s%s%s %s%s%s", direction, binding, space,
                      *space ? " " : "", text_at(variable, "type"),
                      text_at(variable, "name"),
                      json_object_get(variable, "optional") ? " (optional)" : "",
                      json_object_get(variable, "unused") ? " (unused)" : "");
   }
}

static void
print_function(struct job *job, const json_t *row)
{
   char *notes = ralloc_strdup(job, "");
   if (json_object_get(row, "unsupported"))
      ralloc_asprintf_append(&notes, " (not supported: %s)", text_at(row, "unsupported"));
   text_print_line(stdout, "  %s %s%s", text_at(row, "stage"), row_title(job, row),
                   notes);

   print_variables(job, json_object_get(row, "arguments"), "in");
   print_variables(job, json_object_get(row, "outputs"), "out");
   foreach_element (constant, json_object_get(row, "function_constants")) {
      text_print_line(
         stdout, "    %-36s %s %s",
         ralloc_asprintf(job, "function_constant(%lld)", integer_at(constant, "index")),
         text_at(constant, "type"), text_at(constant, "name"));
   }
}

static void
print_functions(struct job *job, const json_t *rows)
{
   const char *input = "";
   foreach_element (row, rows) {
      if (!json_object_get(row, "name"))
         continue;
      if (!has_text(row, "input", input)) {
         input = text_at(row, "input");
         text_print_line(stdout, "%s", input);
      }
      print_function(job, row);
   }
}

static void
print_paths(const json_t *rows)
{
   foreach_element (row, rows) {
      const char *kind;
      json_t *path;
      json_object_foreach (json_object_get(row, "artifacts"), kind, path)
         text_print_line(stdout, "%s", json_string_value(path));
   }
}

void
command_list(struct job *job, struct arguments *arguments)
{
   arguments->batch.hash_inputs = arguments->json;
   json_t *listing = batch_list(job, &arguments->batch);

   if (arguments->json)
      save_json(job, "-", listing);
   else if (arguments->batch.output)
      print_paths(rows_of(listing));
   else
      print_functions(job, rows_of(listing));

   fflush(stdout);
   arguments->exit_code = report_diagnose(stderr, listing);
}
