/* Runs the oracle alone, on one-dimensional threadgroups of a module's first kernel.
 *
 *    interpret MODULE DATA GROUPS THREADS
 *
 * Argument n, if it is a buffer, holds the n-th 4 KiB of DATA. Prints the fault, or "ran"
 * and then "ARGUMENT OFFSET BYTES BITS UNKNOWN ERROR" for each scalar that was written.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "file.h"
#include "oracle.h"

#define BUFFER_BYTES 4096

struct host {
   struct bytes data;
   unsigned group, threads;
};

static uint64_t
address_of(unsigned argument)
{
   return ((uint64_t)argument + 1) << ORACLE_ADDRESS_SHIFT | ORACLE_BASE;
}

static struct oracle_fill
fill(void *data, const struct oracle_read *read)
{
   const struct host *host = data;
   size_t at = (size_t)read->buffer * BUFFER_BYTES + read->type.offset;
   return (struct oracle_fill){read->type.offset, 1,
                               host->data.data[at % host->data.size]};
}

static struct cell
argument(void *data, const struct oracle_argument *argument, sources_t *sources)
{
   const struct host *host = data;
   switch (argument->variable->kind) {
   case AIR_BUFFER:
      return (struct cell){address_of(argument->variable->position)};
   case AIR_THREAD_POSITION_IN_GRID:
      return (struct cell){host->group * host->threads + argument->thread};
   case AIR_THREADS_PER_THREADGROUP:
      return (struct cell){host->threads};
   default:
      return (struct cell){argument->thread};
   }
}

static void
work(struct job *job, void *data)
{
   char **argv = data;
   const struct air_module *module = air_load(job, file_read(job, argv[1]));
   const struct air_entry *entry = module->entries;
   struct oracle *oracle = oracle_load(job, module, entry, &(struct airlift_options){});
   struct host host = {file_read(job, argv[2]), 0, strtoul(argv[4], nullptr, 0)};

   oracle_reset(oracle, &(struct oracle_host){&host, fill, argument}, 10000000);
   for (unsigned i = 0; i < entry->argument_count; i++) {
      const struct air_variable *buffer = &entry->arguments[i];
      oracle_add_buffer(oracle, address_of(i), buffer->space,
                        buffer->access != AIRLIFT_ACCESS_READ, BUFFER_BYTES);
   }

   bool ran = oracle_initialise(oracle);
   for (; ran && host.group < strtoul(argv[3], nullptr, 0); host.group++)
      ran = oracle_run_group(oracle, host.threads, 0);
   puts(oracle_fault_text(oracle_status(oracle)->fault));

   for (unsigned i = 0; ran && i < entry->argument_count; i++) {
      struct leaf type = {0};
      struct cell cell;
      for (; region_next_written(oracle_buffer(oracle, i), &type, &cell);
           type.offset += leaf_bytes(type)) {
         printf("%u %u %u %" PRIu64 " %" PRIu64 " %.9g\n", i, type.offset,
                leaf_bytes(type), cell.bits, cell.unknown, MAX2(cell.error, 0));
      }
   }
}

int
main(int argc, char **argv)
{
   struct job *job = job_create(nullptr);
   bool ok = argc == 5 && job_try(job, work, argv);
   if (!ok)
      fprintf(stderr, "%s\n",
              job->message ?: "usage: interpret MODULE DATA GROUPS THREADS");
   ralloc_free(job);
   return !ok;
}
