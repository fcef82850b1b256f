/* Whether an entry point is one that we compile, and agrees with its own metadata. */
#include <string.h>

#include "airlift/abi.h"

#include "private.h"

/* Far more than there are indices for, even with optional ones sharing them. */
#define MAX_VARIABLES 4096

static const char *
label(struct job *job, const struct air_variable *v)
{
   return *v->name ? ralloc_asprintf(job, "air.%s `%s`", v->kind_name, v->name)
                   : ralloc_asprintf(job, "air.%s", v->kind_name);
}

static void
refuse_unsupported(struct job *job, const struct air_variable *variables, unsigned count)
{
   for (const struct air_variable *v = variables; v < variables + count; v++) {
      if (v->kind == AIR_UNSUPPORTED) {
         const struct kind *kind = kind_named(v->kind_name);
         fail(job, kind->failure, "%s not supported (%s)", kind->feature, label(job, v));
      }
   }
}

static bool
is_pointer_into(LLVMTypeRef type, enum air_space space)
{
   return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
          LLVMGetPointerAddressSpace(type) == space;
}

/* An array of textures or samplers comes in thread memory, or as the structs and the
 * array that metal::array wraps around its handles.
 */
static bool
is_handle(const struct air_variable *v)
{
   if (v->kind == AIR_BUFFER) {
      return is_pointer_into(v->type, v->space) && v->space != AIR_SPACE_THREAD &&
             v->space <= AIR_SPACE_THREADGROUP;
   }
   if (is_pointer_into(v->type, AIR_SPACE_THREAD))
      return strstr(v->type_name, "array<") ||
             (v->count_global && strstr(v->type_name, "array_ref<"));

   LLVMTypeRef type = v->type;
   uint64_t count = 1;
   for (;;) {
      LLVMTypeKind kind = LLVMGetTypeKind(type);
      if (kind == LLVMStructTypeKind && LLVMCountStructElementTypes(type) == 1) {
         type = LLVMStructGetTypeAtIndex(type, 0);
      } else if (kind == LLVMArrayTypeKind && count == 1) {
         count = LLVMGetArrayLength2(type);
         type = LLVMGetElementType(type);
      } else {
         break;
      }
   }
   return count == v->count &&
          is_pointer_into(type,
                          v->kind == AIR_TEXTURE ? AIR_SPACE_DEVICE : AIR_SPACE_CONSTANT);
}

static bool
has_form(const struct air_variable *v, enum form form)
{
   if (v->is_interpolant)
      return v->kind == AIR_FRAGMENT_INPUT &&
             is_pointer_into(v->type, AIR_SPACE_DEVICE) &&
             v->interpolation != AIRLIFT_FLAT;

   LLVMTypeRef element = v->type;
   uint64_t lanes = 1;
   if (LLVMGetTypeKind(element) == LLVMVectorTypeKind) {
      lanes = LLVMGetVectorSize(element);
      element = LLVMGetElementType(element);
   } else if (LLVMGetTypeKind(element) == LLVMArrayTypeKind && form == FORM_DISTANCES) {
      lanes = LLVMGetArrayLength2(element);
      element = LLVMGetElementType(element);
   }

   LLVMTypeKind kind = LLVMGetTypeKind(element);
   bool is_float = kind == LLVMFloatTypeKind || kind == LLVMHalfTypeKind;
   bool is_integer = kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(element) <= 32;

   switch (form) {
   case FORM_HANDLE:
      return is_handle(v);
   case FORM_INTEGER:
      return is_integer && lanes == 1;
   case FORM_GRID:
      return is_integer && lanes <= 3;
   case FORM_FLOAT:
      return is_float && lanes == 1;
   case FORM_FLOAT2:
      return is_float && lanes == 2;
   case FORM_FLOAT4:
      return is_float && lanes == 4;
   case FORM_DISTANCES:
      return is_float && lanes == v->count && lanes &&
             lanes <= AIRLIFT_MAX_CLIP_DISTANCES;
   case FORM_SCALAR:
      return (is_float || is_integer) && lanes == 1;
   case FORM_VECTOR:
      /* Only the name tells signed from unsigned, so it must be this type's. */
      return (is_float || is_integer) && lanes <= 4 &&
             (!v->numeric.lanes || (v->numeric.lanes == lanes &&
                                    air_scalar_is_float(v->numeric.scalar) == is_float));
   }
   UNREACHABLE("every form is handled");
}

static void
check_variable(struct job *job, const struct air_entry *entry,
               const struct air_variable *v, bool is_output)
{
   const struct kind *kind = kind_named(v->kind_name);
   unsigned stages = is_output ? kind->output_stages : kind->argument_stages;
   fail_if(!(stages & BITFIELD_BIT(entry->stage)), job, FAIL_ARGUMENT,
           "%s cannot be an %s of a %s function", label(job, v),
           is_output ? "output" : "argument", air_stage_name(entry->stage));
   fail_if((v->count > 1 || v->count_global) &&
              (v->kind == AIR_BUFFER || kind->form == FORM_VECTOR),
           job, FAIL_ARGUMENT, "%s is an array, which only textures and samplers may be",
           label(job, v));

   if (!has_form(v, kind->form)) {
      char *printed = LLVMPrintTypeToString(v->type);
      const char *type = ralloc_strdup(job, printed);
      LLVMDisposeMessage(printed);
      fail(job, FAIL_METADATA, "%s has the type `%s`, which contradicts its metadata",
           label(job, v), type);
   }

   bool is_varying = v->kind == AIR_VERTEX_OUTPUT || v->kind == AIR_FRAGMENT_INPUT;
   fail_if(is_varying && !v->identity, job, FAIL_METADATA,
           "%s has no user() or generated() name to link by", label(job, v));
   fail_if(v->kind == AIR_BUFFER && v->space == AIR_SPACE_THREADGROUP &&
              entry->stage != AIR_KERNEL,
           job, FAIL_ARGUMENT, "%s is in threadgroup memory, which only kernels have",
           label(job, v));
   fail_if(v->blend_source > 1 || (v->blend_source && (v->index || !is_output)), job,
           FAIL_METADATA, "%s has a blend source that only colour output 0 may have",
           label(job, v));

   air_check_location(job, v, v->index, v->count_global ? 1 : v->count);
}

void
air_check_location(struct job *job, const struct air_variable *v, unsigned index,
                   unsigned count)
{
   unsigned limit = index_limit(v);
   fail_if(limit && (!count || index >= limit || count > limit - index), job,
           FAIL_METADATA,
           "%s has index %u and count %u, but Metal's indices run from 0 to %u",
           label(job, v), index, count, limit - 1);
}

/* Whether two variables that are always present claim the same place. */
static bool
collide(const struct air_variable *a, const struct air_variable *b, bool is_output)
{
   if (a->kind != b->kind || a->predicate || b->predicate || a->index_global ||
       b->index_global)
      return false;
   if (a->kind == AIR_VERTEX_OUTPUT)
      return !strcmp(a->identity, b->identity);
   if (!index_limit(a))
      return is_output && a->kind != AIR_CLIP_DISTANCE;

   return a->index < b->index + b->count && b->index < a->index + a->count &&
          a->blend_source == b->blend_source &&
          (a->space == AIR_SPACE_THREADGROUP) == (b->space == AIR_SPACE_THREADGROUP);
}

static void
check_variables(struct job *job, const struct air_entry *entry,
                const struct air_variable *variables, unsigned count, bool is_output)
{
   fail_if(count > MAX_VARIABLES, job, FAIL_TOO_LARGE, "the function has over %u %s",
           MAX_VARIABLES, is_output ? "outputs" : "arguments");

   for (const struct air_variable *v = variables; v < variables + count; v++) {
      check_variable(job, entry, v, is_output);
      for (const struct air_variable *other = variables; other < v; other++) {
         fail_if(collide(other, v, is_output), job, FAIL_METADATA,
                 "%s and %s claim the same place", label(job, other), label(job, v));
      }
   }
}

static bool
has_output(const struct air_entry *entry, enum air_kind kind)
{
   for (unsigned i = 0; i < entry->output_count; i++) {
      if (entry->outputs[i].kind == kind)
         return true;
   }
   return false;
}

void
air_check_entry(struct job *job, const struct air_module *module,
                const struct air_entry *entry)
{
   const char *stage = air_stage_name(entry->stage);
   if (entry->stage > AIR_KERNEL) {
      enum failure failure = entry->stage == AIR_INTERSECTION ? FAIL_RAY_TRACING
                             : entry->stage == AIR_VISIBLE    ? FAIL_FUNCTION_POINTER
                                                              : FAIL_MESH;
      fail(job, failure, "%s functions are not supported (air.%s)", stage, stage);
   }

   refuse_unsupported(job, entry->arguments, entry->argument_count);
   refuse_unsupported(job, entry->outputs, entry->output_count);
   fail_if(entry->objection, job, entry->objection_failure, "%s", entry->objection);

   fail_if(
      LLVMGetNamedMetadataNumOperands(module->llvm, "air.visible_function_references"),
      job, FAIL_FUNCTION_POINTER,
      "calls to visible functions are not supported (air.visible_function_references)");
   fail_if(LLVMGetNamedMetadataNumOperands(module->llvm, "air.global_bindings"), job,
           FAIL_ARGUMENT,
           "bindings at program scope are not supported (air.global_bindings)");

   check_variables(job, entry, entry->arguments, entry->argument_count, false);
   check_variables(job, entry, entry->outputs, entry->output_count, true);

   fail_if(entry->stage == AIR_VERTEX && entry->output_count &&
              !has_output(entry, AIR_POSITION),
           job, FAIL_METADATA, "the vertex function has outputs, but no air.position");
   fail_if(entry->early_fragment_tests &&
              (entry->stage != AIR_FRAGMENT || has_output(entry, AIR_DEPTH)),
           job, FAIL_METADATA,
           "early_fragment_tests needs a fragment function without a depth output");
}
