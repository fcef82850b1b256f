/* From NIR to machine code, and whether that fits the chip. */

#include "backend.h"

/* What a kernel that declares no maximum can count on. With a barrier all of a group's
 * threads hold their registers at once, and this many leave each all that it can name.
 */
#define DEFAULT_THREADGROUP_SIZE 256

/* One for each chip_at(). Making one writes to Mesa's globals, so all are made at once.
 */
static const struct ir3_compiler **compilers;

static struct ir3_compiler *
make_compiler(const struct chip *chip)
{
   struct ir3_compiler *compiler =
      ir3_compiler_create(nullptr, &chip->id, chip->info,
                          &(struct ir3_compiler_options){
                             .push_ubo_with_preamble = true,
                             .disable_cache = true,
                             .bindless_fb_read_descriptor = -1,
                             .bindless_fb_read_slot = -1,
                             .storage_16bit = chip->info->props.storage_16bit,
                             .storage_8bit = chip->info->props.storage_8bit,
                          });

   /* Half each, so that any vertex function fits with any fragment function. */
   compiler->max_const_geom = compiler->max_const_frag = compiler->max_const_pipeline / 2;

   /* NIR narrows arithmetic on group ids. ABI 1 once let a dispatch be this long. */
   for (unsigned axis = 0; axis < 3; axis++)
      compiler->nir_options.max_workgroup_count[axis] = 1u << 23;
   return compiler;
}

void
backend_init(void)
{
   struct chip chip;
   for (unsigned i = 0; chip_at(i, &chip); i++) {
      compilers = reralloc(nullptr, compilers, const struct ir3_compiler *, i + 1);
      compilers[i] = make_compiler(&chip);
   }
}

/* A copy, since the limit on threads is part of it. */
struct ir3_compiler *
backend_create_compiler(struct job *job, const struct compile_options *options)
{
   struct ir3_compiler *compiler =
      ralloc_memdup(job, compilers[options->chip.index], sizeof(*compiler));
   compiler->dev_id = &options->chip.id;
   compiler->options.validate = options->verify;
   return compiler;
}

static unsigned
required_threadgroup_size(struct job *job, const struct air_entry *entry,
                          const struct compile_options *options)
{
   const unsigned *fixed = options->code.threadgroup;
   double size = (double)fixed[0] * fixed[1] * fixed[2];
   unsigned declared = entry->max_threadgroup_size;
   unsigned limit = options->chip.generation->max_threadgroup_size;

   fail_if(size > limit, job, FAIL_THREADGROUP_SIZE,
           "a threadgroup of %.0f threads exceeds the %u that %s allows", size, limit,
           options->chip.name);
   fail_if(declared && size > declared, job, FAIL_THREADGROUP_SIZE,
           "a threadgroup of %.0f threads exceeds the %u that the kernel declares", size,
           declared);

   return size != 0  ? (unsigned)size
          : declared ? MIN2(declared, limit)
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
   unsigned limit = backend->shader->options->chip.generation->max_private_bytes;
   fail_if(needed > limit, backend->job, FAIL_RESOURCES,
           "a thread needs %u bytes of private memory, and may have %u", needed, limit);
}

static unsigned
max_threadgroup_size(struct backend *backend, const struct ir3_shader_variant *variant,
                     unsigned required)
{
   const struct shader *shader = backend->shader;
   unsigned pair = shader->options->chip.info->wave_granularity;
   unsigned resident =
      ROUND_DOWN_TO(variant->info.max_waves, pair) * variant->info.subgroup_size;
   unsigned limit = shader->options->chip.generation->max_threadgroup_size;
   unsigned most = variant->has_barrier ? MIN2(resident, limit) : limit;

   fail_if(
      most < required, backend->job, FAIL_THREADGROUP_SIZE,
      "the kernel has a barrier, and only %u of a threadgroup's %u threads can run at "
      "once; use --threadgroup to compile it for fewer",
      most, required);

   return shader->options->code.threadgroup[0] || shader->entry->max_threadgroup_size
             ? required
             : most;
}

/* ir3 has met what it cannot compile. It hands over its memory, and expects no return. */
static void
give_up(void *backend, void *memory, const char *message)
{
   struct job *job = ((struct backend *)backend)->job;
   ralloc_steal(job, memory);
   fail(job, FAIL_INTERNAL, "ir3: %.*s", (int)strcspn(message, "\n"), message);
}

void
backend_optimise(struct backend *backend, const struct shader *shader)
{
   backend->shader = shader;
   enum ir3_wavesize_option wave =
      shader->uses_simd_groups ? IR3_SINGLE_ONLY : IR3_SINGLE_OR_DOUBLE;
   bool is_kernel = shader->stage->has_threadgroups;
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
                                         .give_up = give_up,
                                      });
   ralloc_steal(backend->job, backend->ir3);
   backend->ir3->nir_finalized = true;

   check_private_memory(backend, shader->nir->scratch_size);
   backend_lower_shader(backend);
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
append(const struct backend *backend, struct util_dynarray *file, const void *data,
       unsigned size, unsigned padded_size)
{
   struct extent extent = {file->size, size};
   unsigned room = align(
      padded_size, backend->shader->options->chip.generation->instruction_group_bytes);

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

   binary.code = append(backend, &file, variant->bin, backend_code_size(variant),
                        variant->info.size);
   if (binning)
      binary.binning_code = append(backend, &file, binning->bin,
                                   backend_code_size(binning), binning->info.size);
   if (tables.size)
      binary.tables = append(backend, &file, tables.data, tables.size, tables.size);

   binary.contents = (struct bytes){file.data, file.size};
   return binary;
}

struct binary
backend_generate(struct backend *backend)
{
   backend_finish_lowering(backend);
   if (backend->shader->stage->has_threadgroups)
      reserve_threadgroup_memory(backend);

   struct ir3_shader_variant *variant =
      ir3_shader_create_variant(backend->ir3, &(struct ir3_shader_key){}, false);
   fail_if(!variant, backend->job, FAIL_REGISTERS,
           "ir3 cannot schedule the function or allocate its registers");
   ralloc_steal(backend->job, variant);
   check_private_memory(backend, variant->pvtmem_size);

   struct binary binary = lay_out(backend, variant);
   binary.exact_sequences = backend->exact_sequences;
   if (backend->shader->stage->has_threadgroups)
      binary.max_threads = max_threadgroup_size(
         backend, variant, backend->compiler->max_variable_workgroup_size);
   return binary;
}
