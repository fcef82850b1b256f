/* The options of `airlift run`, and the order in which it works. */
#include <getopt.h>
#include <inttypes.h>

#include "util/os_time.h"

#include "../cli.h"
#include "airlift/digest.h"
#include "run.h"

#define DEFAULT_SEED 1
#define DEFAULT_STEP_LIMIT 100000000

/* The first four are those of enum resource_kind. */
enum run_option {
   OPTION_REFERENCE = RESOURCE_THREADGROUP_MEMORY + 1,
   OPTION_CONSTANT,
   OPTION_GROUPS,
   OPTION_THREADS,
   OPTION_THREADGROUP,
   OPTION_DRAW,
   OPTION_REPLAY,
   OPTION_SEED,
   OPTION_VULKAN_ERRORS,
   OPTION_STEP_LIMIT,
   OPTION_SUMMARY,
   OPTION_OUTPUT,
   OPTION_HELP,
   OPTION_COUNT,
};

/* clang-format off */
static const struct {
   const char *name, *value, *help;
   char letter;
} options[OPTION_COUNT] = {
   [RESOURCE_BUFFER] = {"buffer", "N=FILE", "Bind a buffer; zeros,size=BYTES needs no file"},
   [RESOURCE_TEXTURE] = {"texture", "N=FILE", "Bind a PNG, raw texels or zeros; see below"},
   [RESOURCE_SAMPLER] = {"sampler", "N=FILTER", "Bind a nearest or linear sampler; see below"},
   [RESOURCE_THREADGROUP_MEMORY] = {"threadgroup-memory", "N=BYTES", "The length of a threadgroup argument"},
   [OPTION_REFERENCE] = {"reference", "N+OFFSET=KIND:M", "Put buffer, texture or sampler M in buffer N"},
   [OPTION_CONSTANT] = {"constant", "KEY=VALUE", "Set a function constant by name or index"},
   [OPTION_GROUPS] = {"groups", "X,Y,Z", "Dispatch this many threadgroups"},
   [OPTION_THREADS] = {"threads", "X,Y,Z", "Dispatch this many threads"},
   [OPTION_THREADGROUP] = {"threadgroup", "X,Y,Z", "The size of a threadgroup"},
   [OPTION_DRAW] = {"draw", "FILE", "Draw: JSON with the vertex layout and targets"},
   [OPTION_REPLAY] = {"replay", "CASE.json", "Run a case that `qualify` saved, with its bindings"},
   [OPTION_SEED] = {"seed", "N", "Of approximate instructions' errors; 0 for none"},
   [OPTION_VULKAN_ERRORS] = {"vulkan-errors", NULL, "Make those errors as large as Vulkan allows"},
   [OPTION_STEP_LIMIT] = {"step-limit", "N", "Wave instructions before a fault; 0 for no limit"},
   [OPTION_SUMMARY] = {"summary", NULL, "Print the coverage and the simulator's speed"},
   [OPTION_OUTPUT] = {"output", "DIR", "Where buffers, textures and targets go", 'o'},
   [OPTION_HELP] = {"help", NULL, "Print this help", 'h'},
};
/* clang-format on */

/* getopt_long() returns a letter, or this plus an enum run_option. */
#define FIRST_LONG 256

struct command_line {
   int argc;
   char **argv;
   struct util_dynarray functions, values[OPTION_COUNT]; /* of const char * */
};

static void
print_help(void)
{
   puts("Usage: airlift run [OPTION]... FUNCTION.json... -o DIR\n"
        "Execute a kernel, or a vertex and a fragment function, in the simulator.\n"
        "Afterwards DIR holds bufferN.bin, and textureN and targetN as .bin and .png.\n\n"
        "Options:");
   for (unsigned i = 0; i < OPTION_COUNT; i++) {
      int width =
         options[i].letter ? printf("  -%c, ", options[i].letter) : printf("      ");
      width +=
         printf("--%s %s", options[i].name, options[i].value ? options[i].value : "");
      printf("%*s%s\n", MAX2(35 - width, 1), "", options[i].help);
   }
   puts("\nIn a draw, N binds to both stages, and vertex:N or fragment:N to one.\n"
        "A texture or sampler takes settings, each as ,KEY=VALUE:\n"
        "  texture   format, size (WxHxD), dimension, layers, levels, samples\n"
        "  sampler   min, mip, address, border, compare, coord, min_lod, max_lod\n\n"
        "  airlift run k.json --groups 2 --threadgroup 64 --buffer 0=in.bin -o out\n"
        "  airlift run v.json f.json --draw draw.json --texture 0=wood.png,levels=4 \\\n"
        "      --sampler 0=linear,mip=linear,address=repeat -o out");
}

static void
parse(struct job *job, struct command_line *line)
{
   struct option long_options[OPTION_COUNT + 1] = {0};

   util_dynarray_init(&line->functions, job);
   for (int i = 0; i < OPTION_COUNT; i++) {
      util_dynarray_init(&line->values[i], job);
      long_options[i] = (struct option){
         options[i].name, options[i].value ? required_argument : no_argument, NULL,
         FIRST_LONG + i};
   }

   for (;;) {
      const char *word = line->argv[optind];
      int code = getopt_long(line->argc, line->argv, "-:o:h", long_options, NULL);
      if (code == -1)
         break;

      fail_if(code == ':', job, FAIL_USAGE, "%s needs a value", word);
      fail_if(code == '?', job, FAIL_USAGE, "unknown option %s; see `airlift run --help`",
              word);
      int option = code == 'o'   ? OPTION_OUTPUT
                   : code == 'h' ? OPTION_HELP
                                 : code - FIRST_LONG;
      util_dynarray_append(option < 0 ? &line->functions : &line->values[option],
                           optarg ? (const char *)optarg : word);
   }
   while (optind < line->argc)
      util_dynarray_append(&line->functions, (const char *)line->argv[optind++]);
}

/* The last one given, or NULL. */
static const char *
value_of(const struct command_line *line, enum run_option option)
{
   return line->values[option].size
             ? util_dynarray_top(&line->values[option], const char *)
             : NULL;
}

static const char *
flag_of(struct job *job, enum run_option option)
{
   return ralloc_asprintf(job, "--%s", options[option].name);
}

static uint64_t
number_of(struct job *job, const struct command_line *line, enum run_option option,
          uint64_t missing)
{
   const char *text = value_of(line, option);
   return text ? reader_integer(read_word(job, flag_of(job, option), text), 0, INT64_MAX)
               : missing;
}

static void
load_function(struct run *run, const char *path, struct sim_options sim_options)
{
   struct job *job = run->job;

   fail_if(!text_ends_with(path, ".json"), job, FAIL_USAGE,
           "%s is not a function's .json", path);
   struct reader description =
      reader_open(job, FAIL_CORRUPT, path, file_read_json(job, path, FAIL_CORRUPT));
   const char *hash =
      reader_text(reader_key(reader_key(description, "binary"), "sha256"));
   const char *bin_path =
      ralloc_asprintf(job, "%.*s.bin", (int)(strlen(path) - strlen(".json")), path);
   struct bytes bin = file_read(job, bin_path);

   fail_if(strcmp(hash, digest_hex(job, digest_of(bin))) != 0, job, FAIL_CORRUPT,
           "%s is not the binary that %s describes; compile the function again", bin_path,
           path);

   struct sim *sim = sim_load(job, description.json, bin);
   struct loaded *function = &run->functions[sim_stage(sim)];

   fail_if(function->sim, job, FAIL_USAGE, "%s is a second %s function", path,
           sim_stage_names[sim_stage(sim)]);
   *function = (struct loaded){sim, description};
   sim_reset(sim, sim_options);
}

static void
dispatch(struct run *run, const struct command_line *line)
{
   struct job *job = run->job;
   const struct loaded *kernel = &run->functions[SIM_KERNEL];
   struct reader fixed =
      reader_key(reader_key(kernel->description, "kernel"), "threadgroup");
   enum run_option unit = value_of(line, OPTION_GROUPS) ? OPTION_GROUPS : OPTION_THREADS;
   unsigned grid[3], threadgroup[3];

   fail_if(run->functions[SIM_VERTEX].sim || run->functions[SIM_FRAGMENT].sim ||
              value_of(line, OPTION_DRAW),
           job, FAIL_USAGE, "a kernel cannot be part of a draw");
   fail_if(!value_of(line, OPTION_GROUPS) == !value_of(line, OPTION_THREADS), job,
           FAIL_USAGE, "a kernel needs either --groups or --threads");
   fail_if(!value_of(line, OPTION_THREADGROUP) && !fixed.json, job, FAIL_USAGE,
           "the kernel needs --threadgroup");

   read_extent(job, flag_of(job, unit), value_of(line, unit), ',', UINT32_MAX, grid);
   for (unsigned axis = 0; fixed.json && axis < 3; axis++)
      threadgroup[axis] = reader_integer(reader_item(fixed, axis), 1, UINT32_MAX);
   if (value_of(line, OPTION_THREADGROUP))
      read_extent(job, "--threadgroup", value_of(line, OPTION_THREADGROUP), ',',
                  UINT32_MAX, threadgroup);

   (unit == OPTION_GROUPS ? sim_dispatch_groups : sim_dispatch_threads)(kernel->sim, grid,
                                                                        threadgroup);
}

static void
draw(struct run *run, const struct command_line *line)
{
   fail_if(!run->functions[SIM_VERTEX].sim, run->job, FAIL_USAGE,
           "a fragment function needs a vertex function");
   fail_if(!value_of(line, OPTION_DRAW), run->job, FAIL_USAGE,
           "a vertex function needs --draw");
   for (enum run_option option = OPTION_GROUPS; option <= OPTION_THREADGROUP; option++)
      fail_if(value_of(line, option), run->job, FAIL_USAGE, "--%s is for kernels",
              options[option].name);

   draw_file(run, value_of(line, OPTION_DRAW));
}

static void
replay(struct run *run, const struct command_line *line)
{
   fail_if(line->functions.size > sizeof(char *), run->job, FAIL_USAGE,
           "--replay takes one function");
   for (unsigned option = 0; option <= OPTION_STEP_LIMIT; option++) {
      fail_if(option != OPTION_REPLAY && value_of(line, option), run->job, FAIL_USAGE,
              "--%s cannot go with --replay, whose case says it all",
              options[option].name);
   }

   for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
      if (run->functions[stage].sim)
         qualify_replay(run->job, run->functions[stage].sim,
                        value_of(line, OPTION_REPLAY), run->output);
   }
}

static void
print_summary(const struct run *run, double seconds)
{
   uint64_t steps = 0;

   for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
      if (!run->functions[stage].sim)
         continue;

      struct sim_statistics statistics = sim_statistics(run->functions[stage].sim);
      printf("%s: %u of %u instructions executed\n", sim_stage_names[stage],
             statistics.executed, statistics.instructions);
      steps += statistics.lane_steps;
   }
   printf("%" PRIu64 " lane-instructions in %.3f s\n", steps, seconds);
}

void
save_output(const struct run *run, const char *name, const char *extension,
            struct bytes contents)
{
   file_save(run->job,
             ralloc_asprintf(run->job, "%s/%s.%s", run->output, name, extension),
             contents);
}

static void
run_command(struct job *job, void *data)
{
   struct command_line *line = data;

   parse(job, line);
   if (value_of(line, OPTION_HELP)) {
      print_help();
      return;
   }

   struct run run = {job, value_of(line, OPTION_OUTPUT)};
   struct sim_options sim_options = {
      number_of(job, line, OPTION_STEP_LIMIT, DEFAULT_STEP_LIMIT),
      number_of(job, line, OPTION_SEED, DEFAULT_SEED),
      value_of(line, OPTION_VULKAN_ERRORS)};
   fail_if(line->functions.size == 0, job, FAIL_USAGE,
           "no function to run; see `airlift run --help`");
   fail_if(!run.output || !*run.output, job, FAIL_USAGE, "run needs -o DIR");

   util_dynarray_init(&run.resources, job);
   util_dynarray_foreach (&line->functions, const char *, path)
      load_function(&run, *path, sim_options);
   for (enum resource_kind kind = 0; kind <= RESOURCE_THREADGROUP_MEMORY; kind++) {
      util_dynarray_foreach (&line->values[kind], const char *, text)
         add_resource(&run, kind, *text);
   }

   bind_resources(&run);
   util_dynarray_foreach (&line->values[OPTION_REFERENCE], const char *, text)
      set_reference(&run, *text);
   util_dynarray_foreach (&line->values[OPTION_CONSTANT], const char *, text)
      set_constant(&run, *text);

   int64_t start = os_time_get_nano();
   (value_of(line, OPTION_REPLAY)   ? replay
    : run.functions[SIM_KERNEL].sim ? dispatch
                                    : draw)(&run, line);
   if (value_of(line, OPTION_SUMMARY))
      print_summary(&run, (double)(os_time_get_nano() - start) * 1e-9);

   folder_make(job, run.output);
   save_resources(&run);
}

int
command_run(int argc, char **argv)
{
   struct job *job = job_create(NULL);
   struct command_line line = {argc, argv};
   enum exit_code exit_code = EXIT_OK;

   if (!job_try(job, run_command, &line)) {
      const struct failure_info *failure = &failure_info[job->failure];
      text_print_line(stderr, "airlift: error: %s [%s]", job->message, failure->code);
      exit_code = failure->exit_code;
   }
   ralloc_free(job);
   return (int)exit_code;
}
