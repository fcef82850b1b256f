/* From bytes to a verified module that is AIR of a version we know. */
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <string.h>

#include "c11/threads.h"

#include "cut.h"
#include "private.h"

#define APPLE_LAYOUT                                                               \
   "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-" \
   "v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-"   \
   "v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"

/* With more entry points, cutting a module up costs less than reading it for each. */
constexpr unsigned MOST_UNCUT_ENTRIES = 8;

/* Cuts that share large tables repeat them. The entries past this get none. */
constexpr size_t MOST_CUT_BYTES = 256 << 20;

/* What LLVM only takes as options. It is linked in and hidden, so they reach no other
 * copy in the process.
 */
static void
configure_llvm(void)
{
   const char *const options[] = {
      "airlift",
      /* Else the reader verifies debug information itself, prints, and aborts on a fault.
       */
      "-disable-auto-upgrade-debug-info",
      /* How many instructions a loop that unroll.c marks may grow to. */
      "-pragma-unroll-threshold=1200",
   };
   LLVMParseCommandLineOptions(ARRAY_SIZE(options), options, nullptr);
}

/* Takes one of LLVM's messages, and returns its first line. */
static const char *
first_line(void *context, char *message)
{
   const char *line = ralloc_strndup(context, message, strcspn(message, "\r\n"));
   LLVMDisposeMessage(message);
   return line;
}

struct loaded {
   struct air_module module;
   const char *error;
};

/* Without a handler, an error ends the process. */
static void
note_diagnostic(LLVMDiagnosticInfoRef info, void *data)
{
   struct loaded *loaded = data;
   if (LLVMGetDiagInfoSeverity(info) == LLVMDSError && !loaded->error)
      loaded->error = first_line(loaded, LLVMGetDiagInfoDescription(info));
}

static void
dispose(void *data)
{
   struct loaded *loaded = data;
   LLVMContextDispose(loaded->module.context);
}

static bool
starts_with(struct bytes contents, const char *magic)
{
   return contents.size >= strlen(magic) && !memcmp(contents.data, magic, strlen(magic));
}

static void
parse(struct job *job, struct loaded *loaded, struct bytes contents)
{
   struct air_module *module = &loaded->module;
   const char *data = (const char *)contents.data;
   LLVMMemoryBufferRef buffer;
   bool failed;

   if (starts_with(contents, "BC\xc0\xde") || starts_with(contents, "\xde\xc0\x17\x0b")) {
      LLVMContextSetDiscardValueNames(module->context, true);
      buffer = LLVMCreateMemoryBufferWithMemoryRange(data, contents.size, "", false);
      failed = LLVMParseBitcodeInContext2(module->context, buffer, &module->llvm);
   } else {
      /* The copy ends in the zero that the lexer needs. */
      size_t mark = starts_with(contents, "\xef\xbb\xbf") ? 3 : 0;
      buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(data + mark,
                                                         contents.size - mark, "line");

      char *message;
      failed = LLVMParseIRInContext2(module->context, buffer, &module->llvm, &message);
      if (failed)
         loaded->error = first_line(loaded, message);
   }

   LLVMDisposeMemoryBuffer(buffer);
   fail_if(failed, job, FAIL_INVALID_MODULE, "LLVM cannot read the module: %s",
           loaded->error ? loaded->error : "it gives no reason");
}

/* Apple's compilers have written debug information that today's LLVM rejects. */
static void
verify(struct job *job, LLVMModuleRef module)
{
   if (LLVMGetModuleDebugMetadataVersion(module) != LLVMDebugMetadataVersion())
      LLVMStripModuleDebugInfo(module);
   if (!LLVMVerifyModule(module, LLVMReturnStatusAction, nullptr))
      return;

   char *message;
   LLVMStripModuleDebugInfo(module);
   bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
   const char *reason = first_line(job, message);
   fail_if(broken, job, FAIL_INVALID_MODULE, "LLVM cannot verify the module: %s", reason);
}

static void
check_target(struct job *job, struct air_module *module)
{
   const char *triple = LLVMGetTarget(module->llvm);
   fail_if(strncmp(triple, "air64-", 6) != 0 && strncmp(triple, "air64_v", 7) != 0, job,
           FAIL_TRIPLE, "the target triple is `%s`, not air64-apple-*", triple);

   /* As for LLVM's own tools, the triple implies a layout that the text leaves out. */
   if (!*LLVMGetDataLayoutStr(module->llvm))
      LLVMSetDataLayout(module->llvm, APPLE_LAYOUT);
   module->layout = LLVMGetModuleDataLayout(module->llvm);

   LLVMTypeRef i64 = LLVMInt64TypeInContext(module->context);
   LLVMTypeRef float3 = LLVMVectorType(LLVMFloatTypeInContext(module->context), 3);
   bool is_apple = LLVMByteOrder(module->layout) == LLVMLittleEndian &&
                   LLVMABIAlignmentOfType(module->layout, i64) == 8 &&
                   LLVMABISizeOfType(module->layout, float3) == 16;
   for (unsigned space = 0; space <= AIR_SPACE_THREADGROUP; space++)
      is_apple &= LLVMPointerSizeForAS(module->layout, space) == 8;
   fail_if(!is_apple, job, FAIL_TRIPLE, "the data layout `%s` is not AIR's",
           LLVMGetDataLayoutStr(module->llvm));
}

static void
read_version(struct job *job, struct air_module *module)
{
   struct node list = node_open_named(job, module->llvm, "air.version");
   struct node version = node_child(&list, "!air.version");
   unsigned major = node_integer(&version, "the major part of !air.version");
   unsigned minor = node_integer(&version, "the minor part of !air.version");

   bool known = (major == 1 && minor >= 6 && minor <= 11) || (major == 2 && minor <= 8);
   fail_if(!known, job, FAIL_AIR_VERSION,
           "AIR %u.%u is not among the known versions, 1.6 to 2.8", major, minor);
   module->version_major = major;
   module->version_minor = minor;
}

/* None of these changes what the code means: precision belongs to each instruction. */
static bool
accept_harmless_option(struct node *option)
{
   static const char *const harmless[] = {
      "air.compile.denorms_disable",           "air.compile.fast_math_enable",
      "air.compile.fast_math_disable",         "air.compile.framebuffer_fetch_enable",
      "air.compile.framebuffer_fetch_disable", "air.compile.native_double_disable",
      "air.compile.native_long_long_disable",  "air.compile.native_wide_vectors_disable",
   };

   for (unsigned i = 0; i < ARRAY_SIZE(harmless); i++) {
      if (node_accept(option, harmless[i]))
         return true;
   }
   return false;
}

static void
check_compile_options(struct job *job, const struct air_module *module)
{
   struct node list = node_open_named(job, module->llvm, "air.compile_options");

   while (!node_done(&list)) {
      struct node option = node_child(&list, "a compile option");
      fail_if(node_accept(&option, "air.compile.denorms_enable"), job, FAIL_DENORMALS,
              "the module asks for float denormals (air.compile.denorms_enable), which "
              "Adreno flushes to zero");
      fail_if(!accept_harmless_option(&option), job, FAIL_METADATA,
              "unknown compile option `%s`", node_string(&option, "a compile option"));
   }
}

struct air_module *
air_load(struct job *job, struct bytes contents)
{
   /* Not util_call_once(): its relaxed shortcut does not order what the first call wrote.
    */
   static once_flag configured = ONCE_FLAG_INIT;
   call_once(&configured, configure_llvm);

   struct loaded *loaded = rzalloc(job, struct loaded);
   struct air_module *module = &loaded->module;
   module->context = LLVMContextCreate();
   ralloc_set_destructor(loaded, dispose);
   LLVMContextSetDiagnosticHandler(module->context, note_diagnostic, loaded);

   job_blame(job, FAIL_INVALID_MODULE);
   parse(job, loaded, contents);
   verify(job, module->llvm);
   job_blame(job, FAIL_INTERNAL);

   check_target(job, module);
   read_version(job, module);
   check_compile_options(job, module);
   read_constants(job, module);
   read_entries(job, module);
   return module;
}

const struct bytes *
air_cut_entries(struct job *job, const struct air_module *module)
{
   struct bytes *cuts = rzalloc_array(job, struct bytes, module->entry_count);
   unsigned seen[AIR_STAGE_COUNT] = {};
   size_t total = 0;

   for (unsigned i = 0; module->entry_count > MOST_UNCUT_ENTRIES &&
                        i < module->entry_count && total < MOST_CUT_BYTES;
        i++) {
      enum air_stage stage = module->entries[i].stage;
      LLVMMemoryBufferRef cut =
         llvm_cut(module->llvm, stage_lists[stage], seen[stage]++, stage_lists);
      size_t size = LLVMGetBufferSize(cut);

      cuts[i] = (struct bytes){ralloc_memdup(job, LLVMGetBufferStart(cut), size), size};
      total += size;
      LLVMDisposeMemoryBuffer(cut);
   }
   return cuts;
}
