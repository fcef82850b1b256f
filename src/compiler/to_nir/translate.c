/* The front end's steps, in order. */

#include <llvm-c/DebugInfo.h>

#include "airlift/abi.h"
#include "arithmetic.h"
#include "cfg.h"
#include "graphics.h"

static const struct stage stages[] = {
   [AIR_VERTEX] = {AIRLIFT_VERTEX, MESA_SHADER_VERTEX, AIRLIFT_SET_VERTEX_UNIFORM,
                   AIRLIFT_SLOT_VERTEX_TEXTURE(0), AIRLIFT_SLOT_VERTEX_SAMPLER(0)},
   [AIR_FRAGMENT] = {AIRLIFT_FRAGMENT, MESA_SHADER_FRAGMENT, AIRLIFT_SET_UNIFORM,
                     AIRLIFT_SLOT_TEXTURE(0), AIRLIFT_SLOT_SAMPLER(0), .has_quads = true},
   [AIR_KERNEL] = {AIRLIFT_KERNEL, MESA_SHADER_COMPUTE, AIRLIFT_SET_UNIFORM,
                   AIRLIFT_SLOT_TEXTURE(0), AIRLIFT_SLOT_SAMPLER(0),
                   .has_threadgroups = true},
};

/* " at FILE:LINE", for the innermost place that is not in Metal's own headers. */
static const char *
source_line(struct frontend *fe)
{
   if (!fe->instruction)
      return "";

   for (LLVMMetadataRef place = LLVMInstructionGetDebugLoc(fe->instruction); place;
        place = LLVMDILocationGetInlinedAt(place)) {
      LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(place));
      unsigned length, line = LLVMDILocationGetLine(place);
      if (!file || !line)
         continue;

      const char *text = LLVMDIFileGetFilename(file, &length);
      const char *name = length ? ralloc_strndup(fe->job, text, length) : "";
      if (!strstr(name, "/include/metal/"))
         return ralloc_asprintf(fe->job, " at %s:%u", name, line);
   }
   return "";
}

void
fe_fail(struct frontend *fe, enum failure failure, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   const char *message = ralloc_vasprintf(fe->job, format, arguments);
   va_end(arguments);

   fail(fe->job, failure, "%s%s", message, source_line(fe));
}

static const struct value *
argument_value(struct frontend *fe, const struct binding *argument,
               LLVMValueRef parameter)
{
   if (argument->variable->kind == AIR_BUFFER)
      return fe_value_of(fe, fe_object_pointer(fe, parameter));

   struct value *builtin = fe_builtin(fe, argument->variable);
   return builtin ? builtin : graphics_argument(fe, argument);
}

static void
emit_arguments(struct frontend *fe)
{
   for (unsigned i = 0; i < fe->shader->entry->argument_count; i++) {
      const struct binding *argument = &fe->shader->arguments[i];
      LLVMValueRef parameter = LLVMGetParam(fe->state->function, i);
      if (argument->used)
         fe_define(fe, parameter, argument_value(fe, argument, parameter));
   }
}

static void
begin_nir(struct frontend *fe, const nir_shader_compiler_options *nir_options)
{
   const struct air_entry *entry = fe->shader->entry;

   fe->b = nir_builder_init_simple_shader(fe->shader->stage->nir, nir_options, "%s",
                                          entry->name);
   fe->b.constant_fold_alu = true;
   fe->b.fp_math_ctrl = nir_fp_no_fast_math;

   nir_shader *nir = fe->shader->nir = fe->b.shader;
   ralloc_steal(fe->job, nir);
   nir->info.internal = false;

   /* The top lies between two placeholders, so that the code stays after it. */
   fe->state->top = nir_after_instr(nir_def_instr(nir_imm_false(&fe->b)));
   nir_imm_true(&fe->b);

   if (fe->shader->stage->has_threadgroups) {
      nir->info.workgroup_size_variable = fe->options->code.threadgroup[0] == 0;
      for (unsigned i = 0; i < 3; i++)
         nir->info.workgroup_size[i] = fe->options->code.threadgroup[i];
   }
}

/* LLVM gives an irreducible loop one header, which dispatches to the old ones. It moves
 * the wrong operands of phis in doing so, so it is given none.
 */
static struct cfg *
reducible_cfg(struct frontend *fe)
{
   struct cfg *cfg = cfg_build(fe);
   if (!cfg) {
      fe_run_llvm_passes(fe, fe->state->function,
                         "lower-switch,reg2mem,fix-irreducible,sroa,lcssa");
      cfg = cfg_build(fe);
      fail_if(!cfg, fe->job, FAIL_INTERNAL, "control flow is still irreducible");
   }
   return cfg;
}

struct shader *
shader_from_air(struct job *job, struct air_module *module, const struct air_entry *entry,
                const struct compile_options *options,
                const nir_shader_compiler_options *nir_options)
{
   assert(entry->stage < ARRAY_SIZE(stages));
   struct shader *shader = rzalloc(job, struct shader);
   *shader = (struct shader){
      .stage = &stages[entry->stage],
      .module = module,
      .entry = entry,
      .options = options,
      .arguments = rzalloc_array(job, struct binding, entry->argument_count),
      .outputs = rzalloc_array(job, struct binding, entry->output_count),
      .constants = rzalloc_array(job, struct constant_use, module->constant_count),
      .root_size = sizeof(struct airlift_root),
   };

   struct translation state = {
      .function = entry->function,
      .values = _mesa_pointer_hash_table_create(job),
      .origins = _mesa_pointer_hash_table_create(job),
      .callees = _mesa_pointer_hash_table_create(job),
      .early_exits = _mesa_pointer_set_create(job),
      .matrix_operands = _mesa_pointer_hash_table_create(job),
   };
   util_dynarray_init(&state.tables, job);

   struct frontend frontend = {
      .job = job,
      .shader = shader,
      .module = module,
      .options = options,
      .arena = linear_context(job),
      .state = &state,
   };
   struct frontend *fe = &frontend;

   fe_prepare(fe);
   struct cfg *cfg = reducible_cfg(fe);
   if (fe_copy_early_exits(fe, cfg))
      cfg = reducible_cfg(fe);
   fe_resolve_bindings(fe);

   begin_nir(fe, nir_options);
   math_begin(fe);
   graphics_begin(fe);
   fe_find_origins(fe, cfg);
   emit_arguments(fe);
   graphics_end(fe, fe_emit_body(fe, cfg));

   shader->tables = (struct bytes){state.tables.data, state.tables.size};

   /* Phis were registers, and guards hide from NIR that a value reaches its uses. */
   nir_progress(true, fe->b.impl, nir_metadata_none);
   nir_repair_ssa(shader->nir);
   nir_lower_reg_intrinsics_to_ssa(shader->nir);
   return shader;
}
