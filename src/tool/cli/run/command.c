/* `airlift run`: the order in which it works. */
#include <inttypes.h>

#include "util/os_time.h"

#include "../cli.h"
#include "digest.h"
#include "run.h"

#define DEFAULT_SEED 1
#define DEFAULT_STEP_LIMIT 100000000

static uint64_t
number_of(struct job *job, const char *option, const char *text, uint64_t missing)
{
   return text ? reader_integer(read_word(job, option, text), 0, INT64_MAX) : missing;
}

static void
load_function(struct run *run, const char *path, struct sim_options sim_options)
{
   struct job *job = run->job;

   fail_if(!text_ends_with(path, ".json"), job, FAIL_USAGE,
           "%s is not a function's .json", path);
   const json_t *description = file_read_json(job, path, FAIL_CORRUPT);
   const char *bin_path =
      ralloc_asprintf(job, "%.*s.bin", (int)(strlen(path) - strlen(".json")), path);
   struct bytes bin = file_read(job, bin_path);

   /* First, since another binary would also explain any misfit of its sizes. */
   const char *hash = reader_text(reader_key(
      reader_key(reader_open(job, FAIL_CORRUPT, path, description), "binary"), "sha256"));
   fail_if(strcmp(hash, digest_hex(job, digest_of(bin))) != 0, job, FAIL_CORRUPT,
           "%s is not the binary that %s describes; compile the function again", bin_path,
           path);

   const struct airlift_program *program = program_from_json(job, description, bin);
   struct sim *sim = sim_load(job, program);
   struct loaded *function = &run->functions[sim_stage(sim)];

   fail_if(function->sim, job, FAIL_USAGE, "%s is a second %s function", path,
           stage_names[sim_stage(sim)]);
   *function = (struct loaded){sim, program};
   sim_reset(sim, sim_options);
}

static void
dispatch(struct run *run, const struct run_options *options)
{
   struct job *job = run->job;
   const struct loaded *kernel = &run->functions[AIRLIFT_KERNEL];
   unsigned grid[3], threadgroup[3];
   memcpy(threadgroup, kernel->program->kernel.threadgroup, sizeof(threadgroup));

   fail_if(run->functions[AIRLIFT_VERTEX].sim || run->functions[AIRLIFT_FRAGMENT].sim ||
              options->draw,
           job, FAIL_USAGE, "a kernel cannot be part of a draw");
   fail_if(!options->groups == !options->threads, job, FAIL_USAGE,
           "a kernel needs either --groups or --threads");
   fail_if(!options->threadgroup && !threadgroup[0], job, FAIL_USAGE,
           "the kernel needs --threadgroup");

   read_extent(job, options->groups ? "--groups" : "--threads",
               options->groups ?: options->threads, ',', UINT32_MAX, grid);
   if (options->threadgroup)
      read_extent(job, "--threadgroup", options->threadgroup, ',', UINT32_MAX,
                  threadgroup);

   (options->groups ? sim_dispatch_groups : sim_dispatch_threads)(kernel->sim, grid,
                                                                  threadgroup);
}

/* The first option that says how to dispatch, or nullptr. */
static const char *
grid_option(const struct run_options *options)
{
   return options->groups        ? "groups"
          : options->threads     ? "threads"
          : options->threadgroup ? "threadgroup"
                                 : nullptr;
}

static void
draw(struct run *run, const struct run_options *options)
{
   fail_if(!run->functions[AIRLIFT_VERTEX].sim, run->job, FAIL_USAGE,
           "a fragment function needs a vertex function");
   fail_if(!options->draw, run->job, FAIL_USAGE, "a vertex function needs --draw");
   fail_if(grid_option(options), run->job, FAIL_USAGE, "--%s is for kernels",
           grid_option(options));

   draw_file(run, options->draw);
}

static void
replay(struct run *run, const struct run_options *options)
{
   for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
      if (run->functions[stage].sim)
         qualify_replay(run->job, run->functions[stage].sim, options->replay,
                        run->output);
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
      printf("%s: %u of %u instructions executed\n", stage_names[stage],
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

void
command_run(struct job *job, struct arguments *arguments)
{
   const struct run_options *options = &arguments->run;
   const struct util_dynarray *functions = &arguments->batch.inputs;
   struct run run = {job, arguments->batch.output};
   struct sim_options sim_options = {
      number_of(job, "--step-limit", options->step_limit, DEFAULT_STEP_LIMIT),
      number_of(job, "--seed", options->seed, DEFAULT_SEED),
      options->vulkan_errors,
   };

   fail_if(functions->size == 0, job, FAIL_USAGE,
           "no function to run; see `airlift run --help`");
   fail_if(!run.output, job, FAIL_USAGE, "run needs -o DIR");
   fail_if(options->replay && functions->size > sizeof(char *), job, FAIL_USAGE,
           "--replay takes one function");
   fail_if(options->replay && arguments->case_option, job, FAIL_USAGE,
           "--%s cannot go with --replay, whose case says it all",
           arguments->case_option);

   util_dynarray_init(&run.resources, job);
   util_dynarray_foreach (functions, const char *, path)
      load_function(&run, *path, sim_options);
   for (enum resource_kind kind = 0; kind <= RESOURCE_THREADGROUP_MEMORY; kind++) {
      util_dynarray_foreach (&options->resources[kind], const char *, text)
         add_resource(&run, kind, *text);
   }

   bind_resources(&run);
   util_dynarray_foreach (&options->references, const char *, text)
      set_reference(&run, *text);
   util_dynarray_foreach (&options->constants, const char *, text)
      set_constant(&run, *text);

   int64_t start = os_time_get_nano();
   (options->replay                     ? replay
    : run.functions[AIRLIFT_KERNEL].sim ? dispatch
                                        : draw)(&run, options);
   if (arguments->summary)
      print_summary(&run, (double)(os_time_get_nano() - start) * 1e-9);

   folder_make(job, run.output);
   save_resources(&run);
}
