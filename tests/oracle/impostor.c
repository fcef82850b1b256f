/* Qualifies the binary of one module against the AIR of another, and prints the result.
 *
 *    impostor ORIGINAL OTHER REPLAY-FOLDER [--native-math]
 *
 * With the option, only the compiler is told: it is then a compiler that cheats.
 */
#include <stdio.h>

#include "airlift/file.h"
#include "airlift/qualify.h"

static void
work(struct job *job, void *data)
{
   char **argv = data;
   struct compile_options options = {.emit = EMIT_BIN | EMIT_JSON,
                                     .unfused_fma = argv[4],
                                     .flush_half_denormals = argv[4]};
   chip_find(CHIP_DEFAULT, &options.chip);

   struct bytes original = file_read(job, argv[1]);
   const char *name = air_load(job, original)->entries->name;
   struct compiled compiled =
      compile_function(job, file_read(job, argv[2]), name, &options);

   options.unfused_fma = options.flush_half_denormals = false;
   json_dumpf(qualify_function(job, original, name, &options, &compiled,
                               &(struct qualify_options){.replay_folder = argv[3]}),
              stdout, 0);
}

int
main(int argc, char **argv)
{
   compile_init();
   struct job *job = job_create(NULL);
   bool ok = argc >= 4 && job_try(job, work, argv);
   if (!ok)
      fprintf(stderr, "%s\n",
              job->message ?: "usage: impostor ORIGINAL OTHER REPLAY-FOLDER");
   ralloc_free(job);
   return !ok;
}
