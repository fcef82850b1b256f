/* Every option: its help, the commands that take it, and where its value goes. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>

#include "cli.h"
#include "container.h"

/* Each of these stores an option's value in its field, or returns what was expected. */

static const char *
parse_flag(void *field, char *text)
{
   *(bool *)field = true;
   return nullptr;
}

static const char *
parse_native_math(void *field, char *text)
{
   struct compile_options *compile = field;
   compile->code.unfused_fma = compile->code.flush_half_denormals = true;
   return nullptr;
}

static const char *
parse_text(void *field, char *text)
{
   *(const char **)field = text;
   return nullptr;
}

static const char *
parse_path(void *field, char *text)
{
   *(const char **)field = text;
   return *text ? nullptr : "a path";
}

static const char *
parse_repeated(void *field, char *text)
{
   util_dynarray_append((struct util_dynarray *)field, text);
   return nullptr;
}

static const char *
parse_stage(void *field, char *text)
{
   return container_has_stage(text)
             ? parse_repeated(field, text)
             : "vertex, fragment, kernel or another stage of Metal";
}

static const char *
parse_constant(void *field, char *text)
{
   char *equals = strchr(text, '=');
   if (!equals || equals == text)
      return "NAME=VALUE or INDEX=VALUE";

   struct util_dynarray *settings = field;
   struct air_setting setting = {ralloc_strndup(settings->mem_ctx, text, equals - text),
                                 equals + 1};
   util_dynarray_append(settings, setting);
   return nullptr;
}

/* Reads a decimal or hex number up to `most`, and moves past it. */
static bool
take_number(char **text, uint64_t most, uint64_t *number)
{
   if (!isdigit((uint8_t)**text))
      return false;

   errno = 0;
   *number = strtoull(*text, text, text_starts_with(*text, "0x") ? 16 : 10);
   return errno == 0 && *number <= most;
}

/* Reads up to `room` positive numbers. Returns how many, or 0 if there is anything else.
 */
static unsigned
take_counts(char *text, char separator, unsigned *counts, unsigned room)
{
   for (unsigned i = 0; i < room; i++, text++) {
      uint64_t number;
      if (!take_number(&text, INT32_MAX, &number) || number == 0)
         break;

      counts[i] = number;
      if (*text == '\0')
         return i + 1;
      if (*text != separator)
         break;
   }
   return 0;
}

static const char *
parse_count(void *field, char *text)
{
   return take_counts(text, ',', field, 1) ? nullptr : "a positive number";
}

static const char *
parse_seed(void *field, char *text)
{
   return take_number(&text, INT64_MAX, field) && !*text ? nullptr
                                                         : "a number below 2^63";
}

static const char *
parse_size(void *field, char *text)
{
   static const char units[] = "KMGT";
   const char *expected = "a size such as 500M or 4G";
   uint64_t size;
   if (!take_number(&text, INT64_MAX, &size) || size == 0)
      return expected;

   if (*text) {
      const char *unit = strchr(units, toupper((uint8_t)*text));
      unsigned shift = unit ? 10 * (unit - units + 1) : 0;
      if (!unit || text[1] || size > (uint64_t)INT64_MAX >> shift)
         return expected;
      size <<= shift;
   }
   *(uint64_t *)field = size;
   return nullptr;
}

static const char *
parse_share(void *field, char *text)
{
   char *end;
   double share = *(double *)field = strtod(text, &end);
   return end > text && !*end && share >= 0 && share <= 1 ? nullptr
                                                          : "a number from 0 to 1";
}

static const char *
parse_threadgroup(void *field, char *text)
{
   unsigned *size = field;
   size[1] = size[2] = 1;
   return take_counts(text, ',', size, 3) ? nullptr : "X,Y,Z, each from 1";
}

static const char *
parse_shard(void *field, char *text)
{
   struct batch_options *batch = field;
   unsigned numbers[2];
   if (take_counts(text, '/', numbers, 2) != 2 || numbers[0] > numbers[1])
      return "K/N, with K from 1 to N";

   batch->shard = numbers[0];
   batch->shard_count = numbers[1];
   return nullptr;
}

static const char *
parse_chip(void *field, char *text)
{
   return chip_find(text, field) ? nullptr : "a chip that `airlift chips` shows";
}

static const char *
parse_emit(void *field, char *text)
{
   unsigned *emit = field;
   *emit = 0;
   for (;; text++) {
      size_t length = strcspn(text, ",");
      unsigned kind = 0;
      while (kind < KIND_COUNT && (strlen(kind_names[kind]) != length ||
                                   !text_starts_with(text, kind_names[kind])))
         kind++;
      if (kind == KIND_COUNT)
         return "some of bin,asm,nir,json";

      *emit |= BITFIELD_BIT(kind);
      text += length;
      if (!*text)
         return nullptr;
   }
}

#define BUILD (COMPILE | QUALIFY)
#define AT(field) offsetof(struct arguments, field)

static const struct option_row {
   const char *name;
   char letter;
   const char *value; /* nullptr for a flag */
   unsigned commands;
   const char *(*parse)(void *field, char *text);
   size_t offset;
   const char *help;
} options[] = {
   /* clang-format off */
   {"output", 'o', "OUT", BUILD, parse_path, AT(batch.output),
    "A folder, or NAME.bin for a single function"},
   {"output", 'o', "OUT", LIST, parse_path, AT(batch.output),
    "Print the paths that `compile -o OUT` would write"},
   {"output", 'o', "FILE", REPORT, parse_path, AT(batch.report),
    "Write the merged report; - is standard output"},
   {"output", 'o', "DIR", RUN, parse_path, AT(batch.output),
    "Where buffers, textures and targets go"},
   {"archive", 0, "FILE", BUILD, parse_path, AT(batch.archive),
    "Also write all programs as one file, for the run time"},
   {"chip", 0, "NAME|ID", BUILD, parse_chip, AT(batch.compile.chip),
    "The target, as a740 (the default) or 0x43050a01"},
   {"function", 0, "GLOB", BUILD | LIST, parse_repeated, AT(batch.patterns),
    "Select functions by name; repeatable"},
   {"stage", 0, "STAGE", BUILD | LIST, parse_stage, AT(batch.stages),
    "Select vertex, fragment or kernel functions; repeatable"},
   {"shard", 0, "K/N", BUILD | LIST, parse_shard, AT(batch),
    "Take the K-th of N stable shares of the functions"},
   {"constant", 0, "KEY=VALUE", BUILD, parse_constant, AT(batch.constants),
    "Set a function constant by name or index; repeatable"},
   {"variants", 0, "FILE", BUILD | LIST, parse_path, AT(batch.variants),
    "JSON with constants for variants, or for each function"},
   {"threadgroup", 0, "X,Y,Z", BUILD, parse_threadgroup, AT(batch.compile.code.threadgroup),
    "Compile kernels for this threadgroup size only"},
   {"unfused-fma", 0, nullptr, BUILD, parse_flag, AT(batch.compile.code.unfused_fma),
    "Let fma round twice, for speed"},
   {"flush-half-denormals", 0, nullptr, BUILD, parse_flag, AT(batch.compile.code.flush_half_denormals),
    "Faster halves; can ruin quantised weights"},
   {"native-math", 0, nullptr, BUILD, parse_native_math, AT(batch.compile),
    "Both of those: the hardware's own arithmetic"},
   {"large-buffers", 0, nullptr, BUILD, parse_flag, AT(batch.compile.code.large_buffers),
    "Allow bindings of 2 GiB and more, at some cost"},
   {"emit", 0, "LIST", BUILD | LIST, parse_emit, AT(batch.compile.emit),
    "The files to write, of bin,asm,nir,json (the default)"},
   {"verify", 0, nullptr, BUILD, parse_flag, AT(batch.compile.verify),
    "Run the validators and the static check of the binary"},
   {"cases", 0, "N", QUALIFY, parse_count, AT(qualify.cases),
    "Sets of inputs to try on each function"},
   {"seed", 0, "N", QUALIFY, parse_seed, AT(qualify.seed),
    "The seed of those inputs"},
   {"require-pass", 0, nullptr, QUALIFY, parse_flag, AT(batch.require_pass),
    "Fail a function whose check is inconclusive"},
   {"min-coverage", 0, "SHARE", QUALIFY, parse_share, AT(batch.min_coverage),
    "Fail a function if less of its code ran (0 to 1)"},
   {"report", 0, "FILE", BUILD, parse_path, AT(batch.report),
    "Write the run report; - is standard output"},
   {"html", 0, "FILE", BUILD | REPORT, parse_path, AT(html),
    "Write the report as a self-contained page"},
   {"junit", 0, "FILE", BUILD | REPORT, parse_path, AT(junit),
    "Write the report as JUnit XML"},
   {"baseline", 0, "FILE", BUILD | REPORT, parse_path, AT(baseline),
    "Accept an earlier report's refusals; fail on regressions"},
   {"frozen", 0, nullptr, BUILD | REPORT, parse_flag, AT(frozen),
    "Also fail on changed binaries and unqualified new ones"},
   {"depfile", 0, "FILE", BUILD, parse_path, AT(batch.depfile),
    "Write the dependencies, for Make and Ninja"},
   {"depfile-target", 0, "NAME", BUILD, parse_path, AT(batch.depfile_target),
    "The one target that the depfile names"},
   {"cache", 0, "DIR", BUILD, parse_path, AT(batch.cache.folder),
    "Use a compile cache (or $AIRLIFT_CACHE)"},
   {"cache-size", 0, "SIZE", BUILD, parse_size, AT(batch.cache.limit),
    "Its limit (or $AIRLIFT_CACHE_SIZE); 2G by default"},
   {"jobs", 'j', "N", BUILD | LIST, parse_count, AT(batch.pool.workers),
    "Workers; by default the processors, or as Make allows"},
   {"time-limit", 0, "SECONDS", BUILD | LIST, parse_count, AT(batch.pool.time_limit),
    "For one function; 300 by default"},
   {"memory-limit", 0, "SIZE", BUILD | LIST, parse_size, AT(batch.pool.memory_limit),
    "For one worker; 4G by default"},
   {"no-fork", 0, nullptr, BUILD | LIST, parse_flag, AT(batch.pool.no_fork),
    "Work in this process, unguarded: for a debugger"},
   {"summary", 0, nullptr, BUILD, parse_flag, AT(summary),
    "Print the totals even when all went well"},
   {"buffer", 0, "N=FILE", RUN | RUN_CASE, parse_repeated, AT(run.resources[0]),
    "Bind a buffer; zeros,size=BYTES needs no file"},
   {"texture", 0, "N=FILE", RUN | RUN_CASE, parse_repeated, AT(run.resources[1]),
    "Bind a PNG, raw texels or zeros"},
   {"sampler", 0, "N=FILTER", RUN | RUN_CASE, parse_repeated, AT(run.resources[2]),
    "Bind a nearest or linear sampler"},
   {"threadgroup-memory", 0, "N=BYTES", RUN | RUN_CASE, parse_repeated, AT(run.resources[3]),
    "The length of a threadgroup argument"},
   {"reference", 0, "N+OFFSET=KIND:M", RUN | RUN_CASE, parse_repeated, AT(run.references),
    "Put buffer, texture or sampler M in buffer N"},
   {"constant", 0, "KEY=VALUE", RUN | RUN_CASE, parse_repeated, AT(run.constants),
    "Set a function constant by name or index"},
   {"groups", 0, "X,Y,Z", RUN | RUN_CASE, parse_text, AT(run.groups),
    "Dispatch this many threadgroups"},
   {"threads", 0, "X,Y,Z", RUN | RUN_CASE, parse_text, AT(run.threads),
    "Dispatch this many threads"},
   {"threadgroup", 0, "X,Y,Z", RUN | RUN_CASE, parse_text, AT(run.threadgroup),
    "The size of a threadgroup"},
   {"draw", 0, "FILE", RUN | RUN_CASE, parse_path, AT(run.draw),
    "Draw: JSON with the vertex layout and targets"},
   {"replay", 0, "CASE.json", RUN, parse_path, AT(run.replay),
    "Run a case that `qualify` saved, with its bindings"},
   {"seed", 0, "N", RUN | RUN_CASE, parse_text, AT(run.seed),
    "Of approximate instructions' errors; 0 for none"},
   {"vulkan-errors", 0, nullptr, RUN | RUN_CASE, parse_flag, AT(run.vulkan_errors),
    "Make those errors as large as Vulkan allows"},
   {"step-limit", 0, "N", RUN | RUN_CASE, parse_text, AT(run.step_limit),
    "Wave instructions before a fault; 0 for no limit"},
   {"summary", 0, nullptr, RUN, parse_flag, AT(summary),
    "Print the coverage and the simulator's speed"},
   {"json", 0, nullptr, LIST | CHIPS | CACHE, parse_flag, AT(json),
    "Print JSON"},
   {"clear", 0, nullptr, CACHE, parse_flag, AT(clear),
    "Remove every entry"},
   {"help", 'h', nullptr, ~0u, parse_flag, AT(help),
    "Print this help"},
   /* clang-format on */
};

#undef AT

/* getopt_long() returns a letter, or this plus the index of the row. */
#define FIRST_LONG 256

void
print_options(const struct command *command)
{
   for (const struct option_row *row = options; row < options + ARRAY_SIZE(options);
        row++) {
      if (!(row->commands & command->bit))
         continue;

      int width = row->letter ? printf("  -%c, ", row->letter) : printf("      ");
      width += printf("--%s %s", row->name, row->value ? row->value : "");
      printf("%*s%s\n", MAX2(29 - width, 2), "", row->help);
   }
}

static const struct option_row *
find_row(const struct command *command, int code)
{
   for (int i = 0; i < ARRAY_SIZE(options); i++) {
      if ((options[i].commands & command->bit) &&
          (code == FIRST_LONG + i || (code && code == options[i].letter)))
         return &options[i];
   }
   return nullptr;
}

static void
set_defaults(struct job *job, struct arguments *arguments)
{
   struct batch_options *batch = &arguments->batch;

   util_dynarray_init(&batch->inputs, job);
   util_dynarray_init(&batch->other_outputs, job);
   util_dynarray_init(&batch->patterns, job);
   util_dynarray_init(&batch->stages, job);
   util_dynarray_init(&batch->constants, job);
   util_dynarray_init(&arguments->run.references, job);
   util_dynarray_init(&arguments->run.constants, job);
   for (unsigned i = 0; i < ARRAY_SIZE(arguments->run.resources); i++)
      util_dynarray_init(&arguments->run.resources[i], job);
   chip_find(CHIP_DEFAULT, &batch->compile.chip);
   batch->compile.emit = BITFIELD_MASK(KIND_COUNT);
   batch->pool.time_limit = DEFAULT_TIME_LIMIT;
   batch->pool.memory_limit = DEFAULT_MEMORY_LIMIT;
   batch->cache.limit = CACHE_DEFAULT_LIMIT;

   const char *folder = getenv("AIRLIFT_CACHE");
   if (folder && *folder)
      batch->cache.folder = folder;

   char *size = getenv("AIRLIFT_CACHE_SIZE");
   const char *expected = size && *size ? parse_size(&batch->cache.limit, size) : nullptr;
   fail_if(expected, job, FAIL_USAGE, "AIRLIFT_CACHE_SIZE takes %s, not '%s'", expected,
           size);
}

static void
add_paths(struct util_dynarray *list, const char *const *paths, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      if (paths[i])
         util_dynarray_append(list, paths[i]);
   }
}

void
parse_options(struct job *job, const struct command *command, int argc, char **argv,
              struct arguments *arguments)
{
   struct option long_options[ARRAY_SIZE(options) + 1] = {0};
   char *letters = ralloc_strdup(job, "-:"); /* operands come in order, as code 1 */
   unsigned count = 0;

   for (int i = 0; i < ARRAY_SIZE(options); i++) {
      const struct option_row *row = &options[i];
      if (!(row->commands & command->bit))
         continue;

      long_options[count++] =
         (struct option){row->name, row->value ? required_argument : no_argument, nullptr,
                         FIRST_LONG + i};
      if (row->letter)
         ralloc_asprintf_append(&letters, "%c%s", row->letter, row->value ? ":" : "");
   }

   set_defaults(job, arguments);
   for (;;) {
      const char *word = argv[optind];
      int code = getopt_long(argc, argv, letters, long_options, nullptr);
      if (code == -1)
         break;
      if (code == 1) {
         parse_repeated(&arguments->batch.inputs, optarg);
         continue;
      }

      const struct option_row *row = find_row(command, code);
      fail_if(code == ':', job, FAIL_USAGE, "%s needs a value", word);
      fail_if(!row, job, FAIL_USAGE, "unknown option %s; see `airlift %s --help`", word,
              command->name);

      if (row->commands & RUN_CASE)
         arguments->case_option = row->name;

      const char *expected = row->parse((char *)arguments + row->offset, optarg);
      fail_if(expected, job, FAIL_USAGE, "--%s takes %s, not '%s'", row->name, expected,
              optarg);
   }
   while (optind < argc)
      parse_repeated(&arguments->batch.inputs, argv[optind++]);

   struct batch_options *batch = &arguments->batch;
   add_paths(&batch->other_inputs, (const char *[]){batch->variants, arguments->baseline},
             2);
   add_paths(&batch->other_outputs,
             (const char *[]){batch->report, batch->depfile, batch->archive,
                              arguments->html, arguments->junit},
             5);
}
