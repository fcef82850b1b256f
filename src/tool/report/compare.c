/* Judges a report against a baseline. */
#include "file.h"
#include "private.h"
#include "selection.h"

/* The figures whose changes are listed. */
static const char *const watched_stats[] = {
   "instructions", "full_registers_vec4", "half_registers_vec4", "waves", "spills",
};

static void
set_change(json_t *row, const char *kind, bool regression, const char *message)
{
   json_object_set_new(row, "change",
                       json_pack("{ss ss sb}", "kind", kind, "message", message,
                                 "regression", regression));
}

static const char *
refusal_code(const json_t *row)
{
   return text_at(json_object_get(row, "refusal"), "code");
}

static const char *
describe_new_binary(void *context, const json_t *row, const json_t *old)
{
   char *message = ralloc_strdup(context, "the binary has changed");
   const char *separator = ":";

   for (unsigned i = 0; i < ARRAY_SIZE(watched_stats); i++) {
      json_int_t before = integer_at(json_object_get(old, "stats"), watched_stats[i]);
      json_int_t after = integer_at(json_object_get(row, "stats"), watched_stats[i]);
      if (before != after) {
         ralloc_asprintf_append(&message, "%s %s %lld -> %lld", separator,
                                watched_stats[i], before, after);
         separator = ",";
      }
   }
   return message;
}

/* `old` is nullptr for a function that the baseline lacks. */
static void
compare_row(void *context, json_t *row, const json_t *old, bool frozen)
{
   bool passes = has_verdict(row, "pass");

   if (!is_compiled(row)) {
      if (is_compiled(old)) {
         bool was_checked = json_object_get(row, "qualification");
         set_change(row, was_checked ? "stopped-passing" : "stopped-compiling", true,
                    was_checked ? "it did not fail its check in the baseline"
                                : "it compiled in the baseline");
      } else if (has_text(row, "status", "refused") &&
                 has_text(old, "status", "refused")) {
         json_object_set_new(row, "known", json_true());
         if (strcmp(refusal_code(row), refusal_code(old)) != 0)
            set_change(row, "other-refusal", false,
                       ralloc_asprintf(context, "it is refused for %s, no longer for %s",
                                       refusal_code(row), refusal_code(old)));
      }
   } else if (!is_compiled(old)) {
      set_change(row, "new-success", frozen && !passes,
                 passes ? "it compiles and passes, and did not in the baseline"
                        : "it compiles, and did not in the baseline; it has not passed "
                          "`qualify`");
   } else if (has_verdict(old, "pass") && has_verdict(row, "inconclusive")) {
      set_change(row, "stopped-passing", true, "it passed in the baseline");
   } else if (!has_text(row, "binary_sha256", text_at(old, "binary_sha256"))) {
      set_change(row, "changed-binary", frozen, describe_new_binary(context, row, old));
   } else if (passes && has_verdict(old, "inconclusive")) {
      set_change(row, "now-passing", false, "it passes, and did not in the baseline");
   }
}

/* The argument that the row's input was found by, or the folder of a file argument. */
static char *
root_of(void *context, const json_t *row)
{
   const char *input = text_at(row, "input");
   const char *relative = text_at(row, "relative_input");
   return ralloc_strndup(
      context, input,
      text_ends_with(input, relative) ? strlen(input) - strlen(relative) : 0);
}

/* What one run would have had a row for. */
struct selection {
   const json_t *run, *options;
   struct set *inputs; /* relative */
   struct set *roots;  /* the baseline's folders that the run searched again */
};

/* A checkout may have moved, so a folder is known by the inputs in it too. */
static struct selection
selection_of(void *context, const json_t *run, const json_t *baseline)
{
   struct selection selection = {run, json_object_get(run, "options"),
                                 string_set(context), string_set(context)};
   const json_t *folders = json_object_get(selection.options, "folders");

   foreach_element (input, json_object_get(run, "inputs"))
      _mesa_set_add(selection.inputs, text_at(input, "relative_input"));
   foreach_element (folder, folders) {
      if (json_is_string(folder))
         _mesa_set_add(selection.roots,
                       path_join(context, json_string_value(folder), ""));
   }
   foreach_element (old, folders ? rows_of(baseline) : nullptr) {
      if (_mesa_set_search(selection.inputs, text_at(old, "relative_input")))
         _mesa_set_add(selection.roots, root_of(context, old));
   }
   return selection;
}

/* An option that was not given matches everything. */
static bool
any_matches(const json_t *patterns, const char *text)
{
   foreach_element (pattern, patterns) {
      if (json_is_string(pattern) && name_matches(json_string_value(pattern), text))
         return true;
   }
   return !patterns;
}

static bool
selects(void *context, const struct selection *selection, const json_t *baseline,
        const json_t *old)
{
   const json_t *options = selection->options;
   const json_t *shard = json_object_get(options, "shard");
   unsigned shard_count = json_integer_value(json_array_get(shard, 1));
   const char *input = text_at(old, "relative_input");

   return strcmp(chip_of(selection->run, nullptr), chip_of(baseline, old)) == 0 &&
          (_mesa_set_search(selection->inputs, input) ||
           _mesa_set_search(selection->roots, root_of(context, old))) &&
          any_matches(json_object_get(options, "functions"), text_at(old, "name")) &&
          any_matches(json_object_get(options, "stages"), text_at(old, "stage")) &&
          (json_object_get(options, "variants_by_function") ||
           !json_object_get(options, "variants") == !json_object_get(old, "variant")) &&
          (shard_count == 0 || shard_of(input, text_at(old, "name"), shard_count) ==
                                  json_integer_value(json_array_get(shard, 0)));
}

/* Two inputs may have one relative name. Their rows then match in order. */
static const char *
unique_key(struct hash_table *counts, const json_t *report, const json_t *row)
{
   const char *key = row_key(counts, report, row, "relative_input");
   struct hash_entry *entry = _mesa_hash_table_search(counts, key);
   if (!entry)
      entry = _mesa_hash_table_insert(counts, key, rzalloc(counts, unsigned));
   return ralloc_asprintf(counts, "%u %s", (*(unsigned *)entry->data)++, key);
}

void
report_compare(struct job *job, json_t *report, const json_t *baseline, bool frozen)
{
   json_t *unmatched = json_owned(job, json_object());
   struct hash_table *counts = _mesa_string_hash_table_create(job);
   foreach_element (old, rows_of(baseline))
      json_object_set(unmatched, unique_key(counts, baseline, old), old);

   _mesa_hash_table_clear(counts, nullptr);
   foreach_element (row, rows_of(report)) {
      const char *key = unique_key(counts, report, row);
      compare_row(job, row, json_object_get(unmatched, key), frozen);
      json_object_del(unmatched, key);
   }

   json_t *disappeared = json_array();
   json_object_set_new(report, "disappeared", disappeared);

   const json_t *runs = runs_of(job, report);
   foreach_element (run, json_object_size(unmatched) ? runs : nullptr) {
      void *context = ralloc_context(job);
      struct selection selection = selection_of(context, run, baseline);
      const char *key;
      json_t *old;
      void *next;

      json_object_foreach_safe (unmatched, next, key, old) {
         if (!json_object_get(old, "name") ||
             !selects(context, &selection, baseline, old))
            continue;

         json_t *row = json_pack(
            "{ss ss ss sO* ss ss*}", "input", text_at(old, "input"), "relative_input",
            text_at(old, "relative_input"), "name", text_at(old, "name"), "variant",
            json_object_get(old, "variant"), "stage", text_at(old, "stage"), "chip",
            json_object_get(report, "runs") ? chip_of(baseline, old) : nullptr);
         set_change(row, "disappeared", true,
                    "it is in the baseline, but not in this run");
         json_array_append_new(disappeared, row);
         json_object_del(unmatched, key);
      }
      ralloc_free(context);
   }
}
