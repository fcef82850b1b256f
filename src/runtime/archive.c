/* Opens an archive, and finds the program for a function and its constants. */
#include <stdlib.h>
#include <string.h>

#include "airlift/runtime.h"
#include "call.h"
#include "stored.h"
#include "values.h"

struct airlift_archive {
   struct airlift_entry *entries; /* by name */
   size_t count;
};

static int
by_name(const void *a, const void *b)
{
   const struct airlift_entry *x = a, *y = b;
   return strcmp(x->program->name, y->program->name) ?: strcmp(x->input, y->input)
                                                     ?: strcmp(x->variant, y->variant);
}

static void *
open_archive(struct job *job, const void *bytes)
{
   struct airlift_archive *archive = ralloc(job, struct airlift_archive);
   const struct archived *stored =
      archive_unpack(job, *(const struct bytes *)bytes, &archive->count);

   archive->entries = ralloc_array(archive, struct airlift_entry, archive->count);
   for (size_t i = 0; i < archive->count; i++) {
      struct airlift_program *program = program_unpack(job, stored[i].packed);
      ralloc_steal(archive, program);
      archive->entries[i] = (struct airlift_entry){
         ralloc_strdup(archive, stored[i].input),
         ralloc_strdup(archive, stored[i].variant),
         program,
      };
   }

   qsort(archive->entries, archive->count, sizeof(*archive->entries), by_name);
   return call_keep(archive);
}

struct airlift_archive *
airlift_archive_open(const void *data, size_t size, struct airlift_error *error)
{
   return call_with_job(open_archive, &(struct bytes){data, size}, error);
}

void
airlift_archive_close(struct airlift_archive *archive)
{
   ralloc_free(archive);
}

const struct airlift_entry *
airlift_archive_entry(const struct airlift_archive *archive, size_t index)
{
   return index < archive->count ? &archive->entries[index] : nullptr;
}

constexpr int UNSUITED = -1;

/* A fixed size is best if it was asked for, and serves if none was. */
static int
threadgroup_fit(const struct airlift_program *program, const uint32_t wanted[3])
{
   if (program->stage != AIRLIFT_KERNEL)
      return 0;

   const struct airlift_kernel *kernel = &program->kernel;
   if (!wanted[0])
      return !kernel->threadgroup[0];
   if (!kernel->threadgroup[0])
      return (double)wanted[0] * wanted[1] * wanted[2] <= kernel->max_threads ? 0
                                                                              : UNSUITED;
   return memcmp(kernel->threadgroup, wanted, sizeof(kernel->threadgroup)) ? UNSUITED : 1;
}

/* Higher for more that is built in. */
static int
fit(struct job *job, const struct airlift_entry *entry, const struct airlift_query *query)
{
   const struct airlift_program *program = entry->program;
   int score = threadgroup_fit(program, query->threadgroup);
   if (score == UNSUITED || (query->input && strcmp(query->input, entry->input) != 0) ||
       (query->variant && strcmp(query->variant, entry->variant) != 0))
      return UNSUITED;

   for (uint32_t i = 0; i < program->function_constants.count; i++) {
      const struct airlift_constant *constant = &program->function_constants.items[i];
      if (constant->state != AIRLIFT_CONSTANT_SET)
         continue;

      const void *value =
         value_of_constant(job, constant, query->constants, query->constant_count);
      if (value ? memcmp(value, constant->value, constant->size_bytes) != 0
                : !query->variant)
         return UNSUITED;
      score += 2;
   }
   return score;
}

static size_t
first_named(const struct airlift_archive *archive, const char *name)
{
   size_t low = 0;
   for (size_t high = archive->count; low < high;) {
      size_t middle = low + (high - low) / 2;
      if (strcmp(archive->entries[middle].program->name, name) < 0)
         low = middle + 1;
      else
         high = middle;
   }
   return low;
}

struct search {
   const struct airlift_archive *archive;
   const struct airlift_query *query;
};

static void *
find_program(struct job *job, const void *data)
{
   const struct airlift_archive *archive = ((const struct search *)data)->archive;
   const struct airlift_query *query = ((const struct search *)data)->query;
   fail_if(!query->function, job, FAIL_USAGE, "the query names no function");

   const struct airlift_entry *best = nullptr, *entry;
   int best_fit = UNSUITED;
   size_t first = first_named(archive, query->function), end = first;

   for (; (entry = airlift_archive_entry(archive, end)) &&
          strcmp(entry->program->name, query->function) == 0;
        end++) {
      int score = fit(job, entry, query);
      fail_if(best && score != UNSUITED && strcmp(entry->input, best->input) != 0, job,
              FAIL_USAGE, "both %s and %s have a function `%s`; name the input",
              best->input, entry->input, query->function);
      if (score > best_fit) {
         best = entry;
         best_fit = score;
      }
   }

   fail_if(first == end, job, FAIL_NOT_AN_ENTRY, "the archive has no function `%s`",
           query->function);
   fail_if(!best, job, FAIL_CONSTANT_NEEDED,
           "none of the archive's %zu variants of `%s` suits the query", end - first,
           query->function);
   return (void *)best->program;
}

const struct airlift_program *
airlift_archive_find(const struct airlift_archive *archive,
                     const struct airlift_query *query, struct airlift_error *error)
{
   return call_with_job(find_program, &(struct search){archive, query}, error);
}
