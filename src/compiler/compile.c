/* The compiler's phases, in order. */
#include "c11/threads.h"

#include "backend.h"
#include "describe.h"

static void
initialise(void)
{
   glsl_type_singleton_init_or_ref();
   backend_init();
}

void
compile_init(void)
{
   static once_flag once = ONCE_FLAG_INIT;
   call_once(&once, initialise);
}

struct compiled
compile_function(struct job *job, struct bytes contents, const char *name,
                 const struct compile_options *options)
{
   compile_init();
   struct air_module *module = air_load(job, contents);
   const struct air_entry *entry = air_find_entry(job, module, name);
   air_check_entry(job, module, entry);

   struct backend backend = {.job = job,
                             .compiler = backend_create_compiler(job, options)};
   struct shader *shader = shader_from_air(job, module, entry, options,
                                           ir3_get_compiler_options(backend.compiler));

   job_blame(job, options->verify ? FAIL_VALIDATOR : FAIL_INTERNAL);
   backend_optimise(&backend, shader);
   struct descriptor_use descriptors = shader_place_descriptors(job, shader);
   struct binary binary = backend_generate(&backend);
   job_blame(job, FAIL_INTERNAL);

   struct compiled compiled = {describe(job, shader, &descriptors, &binary)};
   if (options->emit & EMIT_ASM)
      compiled.assembly = backend_assembly(&backend, &binary);
   if (options->emit & EMIT_NIR) {
      const char *text = nir_shader_as_str(backend.final_nir, job);
      compiled.nir = (struct bytes){(const uint8_t *)text, strlen(text)};
   }
   return compiled;
}
