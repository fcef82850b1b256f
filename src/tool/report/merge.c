/* Shards join into the report that one run would have written. Whole runs then follow
 * each other.
 */
#include <stdlib.h>

#include "private.h"

static const json_t *
shard_option(const json_t *report)
{
   return json_object_get(json_object_get(report, "options"), "shard");
}

static json_int_t
shard_number(const json_t *report, unsigned which)
{
   return json_integer_value(json_array_get(shard_option(report), which));
}

static json_t *
options_without_shard(void *context, const json_t *report)
{
   json_t *options = json_owned(context, json_copy(json_object_get(report, "options")));
   json_object_del(options, "shard");
   return options;
}

/* What the shards of one run have in common. Their machines' paths may differ. */
static const char *
run_signature(void *context, const json_t *report)
{
   json_t *options = options_without_shard(context, report);
   json_object_del(options, "variants");
   json_object_del(options, "folders");

   json_t *signature =
      json_owned(context, json_pack("[I O* O* s]", shard_number(report, 1), options,
                                    json_object_get(report, "chip"),
                                    text_at(json_object_get(report, "tool"), "version")));
   foreach_element (input, json_object_get(report, "inputs")) {
      json_array_append(signature, json_object_get(input, "relative_input"));
      json_array_append(signature, json_object_get(input, "input_sha256"));
   }
   return (const char *)text_of_json(context, signature, JSON_SORT_KEYS).data;
}

static int
by_position(const void *a, const void *b)
{
   json_int_t x = integer_at(*(json_t *const *)a, "position");
   json_int_t y = integer_at(*(json_t *const *)b, "position");
   return (x > y) - (x < y);
}

static void
check_shards(struct job *job, const json_t *shards)
{
   const json_t *first = json_array_get(shards, 0);
   json_int_t count = shard_number(first, 1);
   size_t given = json_array_size(shards);

   /* If any is missing, one of the first given + 1 is. */
   bool *present = rzalloc_array(job, bool, given + 2);
   foreach_element (shard, shards) {
      json_int_t number = shard_number(shard, 0);
      fail_if(number < 1 || number > count, job, FAIL_CORRUPT,
              "a report claims to be shard %lld/%lld", number, count);
      if (number > given + 1)
         continue;
      fail_if(present[number], job, FAIL_USAGE, "shard %lld/%lld for %s is given twice",
              number, count, chip_of(first, nullptr));
      present[number] = true;
   }

   for (json_int_t number = 1; number <= count; number++) {
      fail_if(
         !present[number], job, FAIL_USAGE,
         "shard %lld/%lld for %s is missing, or was run with other options or inputs",
         number, count, chip_of(first, nullptr));
   }
}

static json_t *
join_shards(struct job *job, const json_t *shards)
{
   check_shards(job, shards);

   size_t count = 0;
   foreach_element (shard, shards)
      count += json_array_size(rows_of(shard));
   json_t **sorted = ralloc_array(job, json_t *, count);

   count = 0;
   foreach_element (shard, shards) {
      foreach_element (row, rows_of(shard))
         sorted[count++] = row;
   }
   qsort((void *)sorted, count, sizeof(*sorted), by_position);

   /* Every shard has the row of an input that could not be read. */
   json_t *rows = json_array();
   for (size_t i = 0; i < count; i++) {
      if (i > 0 && !json_object_get(sorted[i], "name") &&
          by_position((void *)&sorted[i - 1], (void *)&sorted[i]) == 0)
         continue;
      json_t *row = json_copy(sorted[i]);
      json_object_del(row, "position");
      json_array_append_new(rows, row);
   }

   json_t *report = json_owned(job, json_copy(json_array_get(shards, 0)));
   json_object_set(report, "options", options_without_shard(job, report));
   json_object_set_new(report, "functions", rows);
   return report;
}

static json_t *
whole_reports(struct job *job, const json_t *reports)
{
   /* Each is a report, or the array of one run's shards. */
   json_t *wholes = json_owned(job, json_array());
   json_t *runs = json_owned(job, json_object());

   foreach_element (report, reports) {
      if (!shard_option(report)) {
         json_array_append(wholes, report);
         continue;
      }

      const char *signature = run_signature(job, report);
      if (!json_object_get(runs, signature)) {
         json_object_set_new(runs, signature, json_array());
         json_array_append(wholes, json_object_get(runs, signature));
      }
      json_array_append(json_object_get(runs, signature), report);
   }

   foreach_element (whole, wholes) {
      if (json_is_array(whole))
         json_array_set(wholes, whole_index, join_shards(job, whole));
   }
   return wholes;
}

json_t *
report_merge(struct job *job, const json_t *reports)
{
   const json_t *wholes = whole_reports(job, reports);
   json_t *first = json_array_get(wholes, 0);
   if (json_array_size(wholes) == 1)
      return first;

   json_t *runs = json_owned(job, json_array());
   json_t *rows = json_owned(job, json_array());
   struct set *keys = string_set(job);

   foreach_element (report, wholes) {
      json_array_extend(runs, runs_of(job, report));
      foreach_element (row, rows_of(report)) {
         bool repeated;
         _mesa_set_search_or_add(keys, row_key(job, report, row, "input"), &repeated);
         fail_if(repeated, job, FAIL_USAGE, "%s: %s for %s is in two of the reports",
                 text_at(row, "input"), row_title(job, row), chip_of(report, row));

         json_object_set_new(row, "chip", json_string(chip_of(report, row)));
         json_array_append(rows, row);
      }
   }

   json_t *merged = json_owned(job, json_copy(first));
   json_object_del(merged, "inputs");
   json_object_del(merged, "functions");
   json_object_set(merged, "runs", runs);
   json_object_set(merged, "functions", rows);
   return merged;
}
