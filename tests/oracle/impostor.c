/* Qualifies the binary of one module against the AIR of another, and prints the result.
 *
 *    impostor ORIGINAL OTHER REPLAY-FOLDER [--native-math]
 *
 * With the option, only the compiler is told: it is then a compiler that cheats.
 */
#include <stdio.h>

#include "compile.h"
#include "file.h"
#include "qualify.h"

static void
work(struct job *job, void *data)
{
   char **argv = data;
   struct compile_options options = {.emit = EMIT_BIN | EMIT_JSON,
                                     .code.unfused_fma = argv[4],
                                     .code.flush_half_denormals = argv[4]};
   chip_find(CHIP_DEFAULT, &options.chip);

   struct bytes original = file_read(job, argv[1]);
   const char *name = air_load(job, original)->entries->name;
   struct compiled compiled =
      compile_function(job, file_read(job, argv[2]), name, &options);

   compiled.program->options = (struct airlift_options){};
   json_dumpf(qualify_function(job, original, compiled.program,
                               &(struct qualify_options){.replay_folder = argv[3]}),
              stdout, 0);
}

int
main(int argc, char **argv)
{
   compile_init();
   struct job *job = job_create(nullptr);
   bool ok = argc >= 4 && job_try(job, work, argv);
   if (!ok)
      fprintf(stderr, "%s\n",
              job->message ?: "usage: impostor ORIGINAL OTHER REPLAY-FOLDER");
   ralloc_free(job);
   return !ok;
}
