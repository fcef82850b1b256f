/* Lets tests bring their own machine code.
 *
 *    handwritten assemble IN.asm OUT.bin
 *    handwritten check IN.json IN.bin       the static check of --verify
 */
#include "file.h"
#include "sim.h"
#include "stored.h"

#include "assembler.h"

static void
work(struct job *job, void *data)
{
   char **argv = data;

   if (strcmp(argv[1], "check") == 0) {
      sim_check_binary(job,
                       program_from_json(job, file_read_json(job, argv[2], FAIL_CORRUPT),
                                         file_read(job, argv[3])));
      return;
   }

   struct bytes code = assemble(job, (const char *)file_read(job, argv[2]).data);
   fail_if(!code.data, job, FAIL_USAGE, "%s does not assemble", argv[2]);
   file_save(job, argv[3], code);
}

int
main(int argc, char **argv)
{
   if (argc != 4)
      return EXIT_USAGE;

   struct job *job = job_create(nullptr);
   enum exit_code exit_code = EXIT_OK;
   if (!job_try(job, work, argv)) {
      fprintf(stderr, "%s\n", job->message);
      exit_code = failure_info[job->failure].exit_code;
   }
   ralloc_free(job);
   return (int)exit_code;
}
