/* One function from AIR to its files, and whether it fits the chip. */

#include <unistd.h>

#include "airlift/abi.h"
#include "airlift/sim.h"
#include "backend.h"

#define MAX_THREADGROUP_SIZE 1024

/* What a kernel that declares no maximum can count on. With a barrier all of a group's
 * threads hold their registers at once, and this many leave each all that it can name.
 */
#define DEFAULT_THREADGROUP_SIZE 256

/* The most that SP_xS_PVT_MEM_PARAM can hold. */
#define MAX_PRIVATE_BYTES (255 * 512)

/* The instruction cache fetches 128 bytes at a time. */
#define CODE_ALIGNMENT 128

static bool
is_mesa_variable(const char *entry)
{
   static const char *const prefixes[] = {"IR3_", "NIR_",     "MESA_",
                                          "FD_",  "GALLIUM_", "GCM="};

   for (unsigned i = 0; i < ARRAY_SIZE(prefixes); i++) {
      if (strncmp(entry, prefixes[i], strlen(prefixes[i])) == 0)
         return true;
   }
   return false;
}

void
compile_init(void)
{
   char **kept = environ;
   for (char **entry = environ; *entry; entry++) {
      if (!is_mesa_variable(*entry))
         *kept++ = *entry;
   }
   *kept = NULL;

   glsl_type_singleton_init_or_ref();
   frontend_init();
}

struct ir3_compiler *
backend_create_compiler(struct job *job, const struct compile_options *options)
{
   const struct chip *chip = &options->chip;
   struct ir3_compiler *compiler =
      ir3_compiler_create(NULL, &chip->id, chip->info,
                          &(struct ir3_compiler_options){
                             .push_ubo_with_preamble = true,
                             .disable_cache = true,
                             .bindless_fb_read_descriptor = -1,
                             .bindless_fb_read_slot = -1,
                             .storage_16bit = chip->info->props.storage_16bit,
                             .storage_8bit = chip->info->props.storage_8bit,
                             .validate = options->verify,
                          });
   ralloc_steal(job, compiler);

   /* Half each, so that any vertex function fits with any fragment function. */
   compiler->max_const_geom = compiler->max_const_frag = compiler->max_const_pipeline / 2;

   /* NIR narrows arithmetic on group ids. ABI 1 once let a dispatch be this long. */
   for (unsigned axis = 0; axis < 3; axis++)
      compiler->nir_options.max_workgroup_count[axis] = 1u << 23;
   return compiler;
}

static unsigned
required_threadgroup_size(struct job *job, const struct air_entry *entry,
                          const struct compile_options *options)
{
   const unsigned *fixed = options->threadgroup;
   uint64_t size = (uint64_t)fixed[0] * fixed[1] * fixed[2];
   unsigned declared = entry->max_threadgroup_size;

   fail_if(size > MAX_THREADGROUP_SIZE, job, FAIL_THREADGROUP_SIZE,
           "a threadgroup of %" PRIu64 " threads exceeds the %u that %s allows", size,
           MAX_THREADGROUP_SIZE, options->chip.name);
   fail_if(declared && size > declared, job, FAIL_THREADGROUP_SIZE,
           "a threadgroup of %" PRIu64 " threads exceeds the %u that the kernel declares",
           size, declared);

   return size       ? size
          : declared ? MIN2(declared, MAX_THREADGROUP_SIZE)
                     : DEFAULT_THREADGROUP_SIZE;
}

static bool
has_threadgroup_arguments(const struct shader *shader)
{
   for (unsigned i = 0; i < shader->entry->argument_count; i++) {
      const struct air_variable *argument = &shader->entry->arguments[i];
      if (argument->kind == AIR_BUFFER && argument->space == AIR_SPACE_THREADGROUP)
         return true;
   }
   return false;
}

static void
reserve_threadgroup_memory(struct backend *backend)
{
   const struct chip *chip = &backend->shader->options->chip;
   unsigned needed = backend->shader->nir->info.shared_size;
   unsigned available = chip->info->cs_shared_mem_size;

   fail_if(needed > available, backend->job, FAIL_THREADGROUP_MEMORY,
           "the kernel needs %u bytes of threadgroup memory, and %s has %u", needed,
           chip->name, available);

   /* The constant file gets what threadgroup memory leaves. */
   backend->ir3->cs.req_local_mem =
      has_threadgroup_arguments(backend->shader) ? available : needed;

   /* Through that memory, code may count on its SIMD groups without naming them. */
   backend->ir3->cs.force_linear_dispatch =
      backend->shader->uses_simd_groups || backend->ir3->cs.req_local_mem;
}

static void
check_private_memory(struct backend *backend, unsigned needed)
{
   fail_if(needed > MAX_PRIVATE_BYTES, backend->job, FAIL_RESOURCES,
           "a thread needs %u bytes of private memory, and may have %u", needed,
           MAX_PRIVATE_BYTES);
}

static unsigned
max_threadgroup_size(struct backend *backend, const struct ir3_shader_variant *variant,
                     unsigned required)
{
   const struct shader *shader = backend->shader;
   unsigned pair = shader->options->chip.info->wave_granularity;
   unsigned resident =
      ROUND_DOWN_TO(variant->info.max_waves, pair) * variant->info.subgroup_size;
   unsigned most =
      variant->has_barrier ? MIN2(resident, MAX_THREADGROUP_SIZE) : MAX_THREADGROUP_SIZE;

   fail_if(
      most < required, backend->job, FAIL_THREADGROUP_SIZE,
      "the kernel has a barrier, and only %u of a threadgroup's %u threads can run at "
      "once; use --threadgroup to compile it for fewer",
      most, required);

   return shader->options->threadgroup[0] || shader->entry->max_threadgroup_size
             ? required
             : most;
}

static const struct ir3_shader_variant *
compile_variant(struct backend *backend)
{
   struct shader *shader = backend->shader;
   enum ir3_wavesize_option wave =
      shader->uses_simd_groups ? IR3_SINGLE_ONLY : IR3_SINGLE_OR_DOUBLE;
   bool is_kernel = shader->entry->stage == AIR_KERNEL;
   unsigned threads =
      is_kernel ? required_threadgroup_size(backend->job, shader->entry, shader->options)
                : 0;

   /* Twice the wave would be half empty. */
   if (is_kernel && threads <= shader->options->chip.info->threadsize_base)
      wave = IR3_SINGLE_ONLY;

   backend->compiler->max_variable_workgroup_size = threads;
   backend->ir3 = ir3_shader_from_nir(backend->compiler, shader->nir,
                                      &(struct ir3_shader_options){
                                         .api_wavesize = wave,
                                         .real_wavesize = wave,
                                         .lower_variant = backend_lower_variant,
                                         .lower_variant_data = backend,
                                      });
   ralloc_steal(backend->job, backend->ir3);
   backend->ir3->nir_finalized = true;

   check_private_memory(backend, shader->nir->scratch_size);
   backend_lower_shader(backend);
   if (is_kernel)
      reserve_threadgroup_memory(backend);

   struct ir3_shader_variant *variant =
      ir3_shader_create_variant(backend->ir3, &(struct ir3_shader_key){0}, false);
   fail_if(!variant, backend->job, FAIL_REGISTERS,
           "ir3 cannot schedule the function or allocate its registers");
   ralloc_steal(backend->job, variant);
   check_private_memory(backend, variant->pvtmem_size);

   if (is_kernel)
      shader->max_threadgroup_size = max_threadgroup_size(backend, variant, threads);
   return variant;
}

unsigned
backend_code_size(const struct ir3_shader_variant *variant)
{
   const uint32_t *words = variant->bin;
   unsigned count = variant->info.sizedwords;

   while (count > 0 && words[count - 1] == 0 && words[count - 2] == 0)
      count -= 2;
   return count * sizeof(uint32_t);
}

static struct extent
append(struct util_dynarray *file, const void *data, unsigned size, unsigned padded_size)
{
   struct extent extent = {file->size, size};
   unsigned room = align(padded_size, CODE_ALIGNMENT);

   if (room) {
      uint8_t *start = util_dynarray_grow_bytes(file, room, 1);
      memset(start, 0, room);
      memcpy(start, data, size);
   }
   return extent;
}

static struct binary
lay_out(struct backend *backend, const struct ir3_shader_variant *variant)
{
   const struct bytes tables = backend->shader->tables;
   const struct ir3_shader_variant *binning = variant->binning;
   struct binary binary = {.variant = variant};
   struct util_dynarray file;
   util_dynarray_init(&file, backend->job);

   binary.code =
      append(&file, variant->bin, backend_code_size(variant), variant->info.size);
   if (binning)
      binary.binning_code =
         append(&file, binning->bin, backend_code_size(binning), binning->info.size);
   if (tables.size)
      binary.tables = append(&file, tables.data, tables.size, tables.size);

   binary.contents = (struct bytes){file.data, file.size};
   return binary;
}

struct compiled
compile_function(struct job *job, struct bytes contents, const char *name,
                 const struct compile_options *options)
{
   struct air_module *module = air_load(job, contents);
   const struct air_entry *entry = air_find_entry(job, module, name);
   air_check_entry(job, module, entry);

   struct backend backend = {.job = job,
                             .compiler = backend_create_compiler(job, options)};
   backend.shader = shader_from_air(job, module, entry, options,
                                    ir3_get_compiler_options(backend.compiler));

   job_blame(job, options->verify ? FAIL_VALIDATOR : FAIL_INTERNAL);
   struct binary binary = lay_out(&backend, compile_variant(&backend));
   job_blame(job, FAIL_INTERNAL);

   struct compiled compiled = {
      .stage = entry->stage,
      .bin = binary.contents,
      .description = describe(job, backend.shader, &binary),
   };

   if (options->emit & EMIT_ASM)
      compiled.assembly = backend_assembly(&backend, &binary);
   if (options->emit & EMIT_NIR) {
      const char *text = nir_shader_as_str(backend.final_nir, job);
      compiled.nir = (struct bytes){(const uint8_t *)text, strlen(text)};
   }
   if (options->verify)
      sim_check_binary(job, compiled.description, compiled.bin);
   return compiled;
}
