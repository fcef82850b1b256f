/* Qualifies altered binaries, for tools/mutate.
 *
 *    mutants FILE FUNCTION
 *
 * If the function passes as it is, prints "INDEX ASSEMBLY" for each instruction that its
 * cases executed, and an empty line. Then it answers each "INDEX ASSEMBLY" that it reads
 * with what becomes of the binary that has that instruction instead: "invalid",
 * "survived", or what caught it, "cases" or "static".
 */
#include "ir3-isa.h"

#include "compile.h"
#include "container.h"
#include "file.h"
#include "qualify.h"
#include "sim.h"

#include "assembler.h"

struct subject {
   const char *path, *name;
   struct bytes module;
   struct compile_options options;
   struct airlift_program program;
};

/* The linker sends qualify's call here, which is how we learn what it executed. */
static struct sim *last_loaded;
struct sim *real_sim_load(struct job *,
                          const struct airlift_program *) __asm__("__real_sim_load");
struct sim *watch_sim_load(struct job *,
                           const struct airlift_program *) __asm__("__wrap_sim_load");

struct sim *
watch_sim_load(struct job *job, const struct airlift_program *program)
{
   return last_loaded = real_sim_load(job, program);
}

static const char *
text_at(const json_t *object, const char *key)
{
   return json_string_value(json_object_get(object, key)) ?: "";
}

static json_t *
qualify(struct job *job, const struct subject *subject)
{
   return qualify_function(job, subject->module, &subject->program,
                           &(struct qualify_options){0});
}

static void
check_statically(struct job *job, void *data)
{
   const struct subject *subject = data;
   sim_check_binary(job, &subject->program);
}

/* `airlift qualify` implies --verify. The cases go first here, to show what they find. */
static void
print_verdict(struct job *job, void *subject)
{
   if (strcmp(text_at(qualify(job, subject), "verdict"), "mismatch") == 0)
      puts("cases");
   else
      puts(job_try(job, check_statically, subject) ? "survived" : "static");
}

static void
try_mutant(struct job *job, struct subject subject, size_t index, const char *text)
{
   struct bytes bin = program_binary(&subject.program), code = assemble(job, text);
   size_t offset = index * sizeof(uint64_t);

   if (code.size != sizeof(uint64_t) || offset >= bin.size ||
       memcmp(code.data, bin.data + offset, code.size) == 0) {
      puts("invalid");
      return;
   }

   uint8_t *mutant = ralloc_memdup(job, bin.data, bin.size);
   memcpy(mutant + offset, code.data, code.size);
   subject.program.binary.data = mutant;
   if (!job_try(job, print_verdict, &subject))
      puts("invalid");
}

static void
serve(struct job *job, void *data)
{
   struct subject *subject = data;
   struct container container = container_read(job, file_read(job, subject->path));

   subject->module = container.bare_module;
   for (unsigned i = 0; i < container.function_count; i++) {
      if (strcmp(container.functions[i].name, subject->name) == 0)
         subject->module = container.functions[i].module;
   }

   subject->program =
      *compile_function(job, subject->module, subject->name, &subject->options).program;
   if (strcmp(text_at(qualify(job, subject), "verdict"), "pass") != 0)
      return;

   struct bytes bin = program_binary(&subject->program);
   for (size_t index = 0; index < bin.size / sizeof(uint64_t); index++) {
      if (sim_executed(last_loaded, index)) {
         printf("%zu ", index);
         ir3_isa_disasm((uint64_t *)bin.data + index, sizeof(uint64_t), stdout,
                        &(struct isa_decode_options){.gpu_id = 700});
      }
   }
   puts("");

   for (char line[256], *text; fflush(stdout) == 0 && fgets(line, sizeof(line), stdin);) {
      struct job *attempt = job_create(job);
      size_t index = strtoul(line, &text, 10);
      try_mutant(attempt, *subject, index, text);
      ralloc_free(attempt);
   }
}

int
main(int argc, char **argv)
{
   if (argc != 3)
      return EXIT_USAGE;

   struct job *job = job_create(nullptr);
   struct subject subject = {argv[1], argv[2], .options.emit = EMIT_BIN | EMIT_JSON};

   compile_init();
   chip_find(CHIP_DEFAULT, &subject.options.chip);
   bool served = job_try(job, serve, &subject);
   ralloc_free(job);
   return !served;
}
