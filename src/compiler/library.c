/* The public functions of libairlift. */
#include "util/log.h"

#include "airlift/compiler.h"
#include "cache.h"
#include "call.h"
#include "compile.h"
#include "container.h"
#include "file.h"
#include "stored.h"
#include "text.h"

/* The linker sends Mesa's messages here. What matters of them is in the error. */
void drop_message(void) __asm__("__wrap_mesa_log");
void drop_formatted_message(void) __asm__("__wrap_mesa_log_v");

void
drop_message(void)
{
}

void
drop_formatted_message(void)
{
}

const char *
airlift_version(void)
{
   return AIRLIFT_VERSION;
}

struct airlift_compiler {
   struct chip chip;
   struct cache cache;
};

static void *
create_compiler(struct job *job, const void *data)
{
   const struct airlift_setup *setup = data;
   struct airlift_compiler *compiler = ralloc(job, struct airlift_compiler);

   fail_if(!chip_find(setup->chip ?: CHIP_DEFAULT, &compiler->chip), job, FAIL_USAGE,
           "`%s` is not a chip that `airlift chips` shows", setup->chip);
   compiler->cache = (struct cache){
      setup->cache && *setup->cache ? ralloc_strdup(compiler, setup->cache) : nullptr,
      setup->cache_bytes ?: CACHE_DEFAULT_LIMIT,
   };
   compile_init();
   return call_keep(compiler);
}

struct airlift_compiler *
airlift_compiler_create(const struct airlift_setup *setup, struct airlift_error *error)
{
   return call_with_job(create_compiler, setup ?: &(struct airlift_setup){}, error);
}

void
airlift_compiler_destroy(struct airlift_compiler *compiler)
{
   ralloc_free(compiler);
}

struct library_function {
   struct airlift_function public;
   struct bytes module;
   const uint8_t *hash;
};

struct airlift_library {
   struct library_function *functions;
   size_t count;
   struct hash_table *by_name;
};

static struct bytes
copy_of(void *context, struct bytes bytes)
{
   uint8_t *copy = ralloc_size(context, bytes.size + 1);
   if (bytes.size)
      memcpy(copy, bytes.data, bytes.size);
   copy[bytes.size] = 0;
   return (struct bytes){copy, bytes.size};
}

/* Only LLVM can tell what is in a bare module. */
static struct container
list_module(struct job *job, void *owner, struct bytes contents)
{
   const struct air_module *module = air_load(job, contents);
   const struct bytes *cuts = air_cut_entries(job, module);
   struct container container = {
      .functions = rzalloc_array(job, struct container_function, module->entry_count),
      .function_count = module->entry_count,
   };

   contents = copy_of(owner, contents);
   for (unsigned i = 0; i < module->entry_count; i++) {
      container.functions[i] = (struct container_function){
         module->entries[i].name,
         air_stage_name(module->entries[i].stage),
         cuts[i].size ? copy_of(owner, cuts[i]) : contents,
      };
   }
   return container;
}

static void *
open_library(struct job *job, const void *data)
{
   const struct bytes *given = data;
   fail_if(given->size > MAX_FILE_BYTES, job, FAIL_TOO_LARGE,
           "the library is larger than the limit of %u MiB", MAX_FILE_BYTES >> 20);

   struct airlift_library *library = ralloc(job, struct airlift_library);
   struct bytes contents = copy_of(library, *given);
   struct container container = container_read(job, contents);
   if (container.bare_module.data) {
      container = list_module(job, library, container.bare_module);
      ralloc_free((void *)contents.data);
   }

   library->count = container.function_count;
   library->functions = ralloc_array(library, struct library_function, library->count);
   library->by_name = _mesa_string_hash_table_create(library);

   /* Backwards, so that the first of a name is the one that is found. */
   for (size_t i = library->count; i-- > 0;) {
      const struct container_function *stored = &container.functions[i];
      struct library_function *function = &library->functions[i];
      *function =
         (struct library_function){{ralloc_strdup(library, stored->name), stored->stage},
                                   stored->module,
                                   stored->hash};
      _mesa_hash_table_insert(library->by_name, function->public.name, function);
   }
   return call_keep(library);
}

struct airlift_library *
airlift_library_open(const void *data, size_t size, struct airlift_error *error)
{
   return call_with_job(open_library, &(struct bytes){data, size}, error);
}

void
airlift_library_close(struct airlift_library *library)
{
   ralloc_free(library);
}

const struct airlift_function *
airlift_library_function(const struct airlift_library *library, size_t index)
{
   return index < library->count ? &library->functions[index].public : nullptr;
}

struct compilation {
   const struct airlift_compiler *compiler;
   const struct airlift_library *library;
   const struct airlift_request *request;
};

static struct compile_options
options_for(struct job *job, const struct compilation *compilation, const char *stage)
{
   const struct airlift_request *request = compilation->request;
   struct compile_options options = {compilation->compiler->chip, request->constants,
                                     request->constant_count, request->options};
   uint32_t *size = options.code.threadgroup;

   if (strcmp(stage, "kernel") != 0)
      memset(size, 0, sizeof(options.code.threadgroup));
   fail_if((size[0] || size[1] || size[2]) && !(size[0] && size[1] && size[2]), job,
           FAIL_USAGE, "a threadgroup of %u,%u,%u is empty", size[0], size[1], size[2]);
   return options;
}

static void *
compile(struct job *job, const void *data)
{
   const struct compilation *compilation = data;
   const struct cache *cache = &compilation->compiler->cache;
   const char *name = compilation->request->function;
   fail_if(!name, job, FAIL_USAGE, "the request names no function");

   struct hash_entry *found =
      _mesa_hash_table_search(compilation->library->by_name, name);
   fail_if(!found, job, FAIL_USAGE, "no function matches %s", name);

   const struct library_function *function = found->data;
   struct digest digest = digest_of(function->module);
   fail_if(!container_hash_fits(function->hash, digest), job, FAIL_CORRUPT,
           CONTAINER_WRONG_HASH);

   struct compile_options options = options_for(job, compilation, function->public.stage);
   struct digest key = compile_key(digest, name, &options);
   struct compiled compiled =
      cache->folder ? compile_load(job, cache, key) : (struct compiled){};
   if (compiled.program)
      return call_keep(compiled.program);

   compiled = compile_function(job, function->module, name, &options);
   if (cache->folder)
      compile_store(job, cache, key, &compiled);

   /* A copy that shares nothing with the module or the job. */
   return call_keep(program_unpack(job, program_pack(job, compiled.program)));
}

const struct airlift_program *
airlift_compile(const struct airlift_compiler *compiler,
                const struct airlift_library *library,
                const struct airlift_request *request, struct airlift_error *error)
{
   return call_with_job(compile, &(struct compilation){compiler, library, request},
                        error);
}

void
airlift_program_free(const struct airlift_program *program)
{
   ralloc_free((void *)program);
}
