#include <errno.h>
#include <signal.h>

#include "cli.h"

#define INPUT_DETAILS                                                                   \
   "An INPUT is a .metallib, bitcode (.air, .bc), textual IR (.ll), or a folder that\n" \
   "is searched for them. @FILE reads more arguments from a file.\n"

#define RUN_DETAILS                                                                  \
   "It takes a kernel, or a vertex and a fragment function. Afterwards DIR holds\n"  \
   "bufferN.bin, and textureN and targetN as .bin and .png.\n\n"                     \
   "In a draw, N binds to both stages, and vertex:N or fragment:N to one.\n"         \
   "A texture or sampler takes settings, each as ,KEY=VALUE:\n"                      \
   "  texture   format, size (WxHxD), dimension, layers, levels, samples\n"          \
   "  sampler   min, mip, address, border, compare, coord, min_lod, max_lod\n\n"     \
   "  airlift run k.json --groups 2 --threadgroup 64 --buffer 0=in.bin -o out\n"     \
   "  airlift run v.json f.json --draw draw.json --texture 0=wood.png,levels=4 \\\n" \
   "      --sampler 0=linear,mip=linear,address=repeat -o out\n"

/* The first is the default. */
static const struct command commands[] = {
   {"compile", COMPILE, "INPUT... -o OUT", "Compile AIR to Adreno machine code",
    INPUT_DETAILS "Each function gives NAME.bin, .asm, .nir and .json in OUT/<input>/.\n",
    command_compile},
   {"list", LIST, "INPUT...", "Show functions, their arguments and function constants",
    INPUT_DETAILS, command_list},
   {"run", RUN, "FUNCTION.json... -o DIR", "Execute compiled code in the simulator",
    RUN_DETAILS, command_run},
   {"qualify", QUALIFY, "INPUT...",
    "Compile, then check the machine code against the AIR",
    INPUT_DETAILS "The machine code runs in a simulator, never on a GPU.\n",
    command_qualify},
   {"report", REPORT, "REPORT.json...",
    "Merge run reports, convert them, or compare them",
    "Reports may be shards of one run, or runs for several chips or inputs.\n",
    command_report},
   {"chips", CHIPS, "", "Show the chips that --chip takes", "", command_chips},
   {"cache", CACHE, "[DIR]", "Show a compile cache's statistics, or clear it",
    "DIR defaults to $AIRLIFT_CACHE.\n", command_cache},
};

static void
print_overview(FILE *file)
{
   fputs("Usage: airlift [COMMAND] [OPTION]... [INPUT]...\n"
         "Compile Metal shaders (AIR) to machine code for Adreno A7xx GPUs.\n\n"
         "Commands:\n",
         file);
   for (unsigned i = 0; i < ARRAY_SIZE(commands); i++)
      fprintf(file, "  %-9s %s%s\n", commands[i].name, commands[i].summary,
              i == 0 ? " (the default)" : "");
   fputs("\n`airlift COMMAND --help` shows a command's options, and `airlift --version`\n"
         "the versions of airlift, LLVM and Mesa.\n\n"
         "Exit codes:\n"
         "  0   Success\n"
         "  1   A file could not be read or written\n"
         "  2   The command line is wrong\n"
         "  3   An input is malformed\n"
         "  4   A function uses something that airlift does not compile\n"
         "  5   A function does not fit the chip\n"
         "  6   A check failed\n"
         "  70  Internal error\n",
         file);
}

static void
print_version(struct job *job)
{
   const char *version, *build, *llvm, *mesa;
   json_unpack(json_owned(job, batch_tool()), "{ss ss ss ss}", "version", &version,
               "build_id", &build, "llvm", &llvm, "mesa", &mesa);
   printf("airlift %s (LLVM %s, Mesa %s, build %.12s)\n", version, llvm, mesa, build);
}

static const struct command *
find_command(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(commands); i++) {
      if (strcmp(name, commands[i].name) == 0)
         return &commands[i];
   }
   return nullptr;
}

static void
run_command(struct job *job, const struct command *command, int argc, char **argv,
            struct arguments *arguments)
{
   arguments->command = command->bit;
   parse_options(job, command, argc, argv, arguments);
   if (arguments->help) {
      printf("Usage: airlift %s [OPTION]... %s\n%s.\n%s\nOptions:\n", command->name,
             command->operands, command->summary, command->details);
      print_options(command);
   } else {
      command->run(job, arguments);
   }
}

struct invocation {
   int argc;
   char **argv;
   struct arguments arguments;
};

static void
invoke(struct job *job, void *data)
{
   struct invocation *invocation = data;
   struct arguments *arguments = &invocation->arguments;
   struct util_dynarray words;
   util_dynarray_init(&words, job);
   util_dynarray_init(&arguments->batch.other_inputs, job);
   expand_arguments(job, invocation->argc, invocation->argv, &words,
                    &arguments->batch.other_inputs);

   int argc = util_dynarray_num_elements(&words, char *);
   util_dynarray_append(&words, (char *)nullptr);
   char **argv = words.data;

   if (argc < 2) {
      print_overview(stderr);
      arguments->exit_code = EXIT_USAGE;
   } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
              strcmp(argv[1], "help") == 0) {
      print_overview(stdout);
   } else if (strcmp(argv[1], "--version") == 0) {
      print_version(job);
   } else if (find_command(argv[1])) {
      run_command(job, find_command(argv[1]), argc - 1, argv + 1, arguments);
   } else {
      run_command(job, &commands[0], argc, argv, arguments);
   }

   fail_if(fflush(stdout) != 0 || ferror(stdout), job, FAIL_IO,
           "cannot write to standard output: %s", strerror(errno));
}

int
main(int argc, char **argv)
{
   /* Past `ulimit -f`, a write should fail as it does on a full disk. */
   signal(SIGXFSZ, SIG_IGN);

   struct job *job = job_create(nullptr);
   struct invocation invocation = {argc, argv};
   enum exit_code failed = EXIT_OK;
   if (!job_try(job, invoke, &invocation)) {
      /* Only `run` has no report to give the code in. */
      if (invocation.arguments.command == RUN)
         text_print_line(stderr, "airlift: error: %s [%s]", job->message,
                         failure_info[job->failure].code);
      else
         text_print_line(stderr, "airlift: error: %s", job->message);
      failed = failure_info[job->failure].exit_code;
   }
   ralloc_free(job);
   return (int)worse_exit_code(invocation.arguments.exit_code, failed);
}
