/* Arrays of textures and samplers.
 *
 * Such an argument is a pointer to handles in the thread's own memory. We build that
 * array in LLVM, so that a constant index finds its handle when the array is split up.
 */

#include "airlift/abi.h"
#include "graphics.h"
#include "translation.h"

#define HANDLE_MARKER "airlift.handle"

static bool
is_resource_array(const struct air_variable *argument)
{
   return (argument->kind == AIR_TEXTURE || argument->kind == AIR_SAMPLER) &&
          is_pointer(argument->type) &&
          LLVMGetPointerAddressSpace(argument->type) == AIR_SPACE_THREAD;
}

static void
build_array(struct frontend *fe, LLVMBuilderRef builder,
            const struct air_variable *argument)
{
   LLVMContextRef context = fe->module->context;
   bool is_texture = argument->kind == AIR_TEXTURE;
   unsigned count = !argument->count_global ? argument->count
                    : is_texture            ? AIRLIFT_MAX_TEXTURES
                                            : AIRLIFT_MAX_SAMPLERS;

   LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
   LLVMTypeRef handle = LLVMPointerTypeInContext(
      context, is_texture ? AIR_SPACE_DEVICE : AIR_SPACE_CONSTANT);
   LLVMTypeRef type = LLVMFunctionType(handle, (LLVMTypeRef[]){i32, i32}, 2, false);
   const char *name = is_texture ? HANDLE_MARKER ".p1" : HANDLE_MARKER ".p2";
   LLVMValueRef marker =
      LLVMGetOrInsertFunction(fe->module->llvm, name, strlen(name), type);

   LLVMValueRef array = LLVMBuildAlloca(builder, LLVMArrayType2(handle, count), "");
   LLVMReplaceAllUsesWith(LLVMGetParam(fe->state->function, argument->position), array);

   for (unsigned i = 0; i < count; i++) {
      LLVMValueRef operands[] = {LLVMConstInt(i32, argument->position, false),
                                 LLVMConstInt(i32, i, false)};
      LLVMBuildStore(builder, LLVMBuildCall2(builder, type, marker, operands, 2, ""),
                     LLVMBuildGEP2(builder, handle, array, &operands[1], 1, ""));
   }
}

void
fe_build_resource_arrays(struct frontend *fe, LLVMBuilderRef builder)
{
   for (unsigned i = 0; i < fe->shader->entry->argument_count; i++) {
      const struct air_variable *argument = &fe->shader->entry->arguments[i];
      if (!is_resource_array(argument) ||
          !LLVMGetFirstUse(LLVMGetParam(fe->state->function, i)))
         continue;

      fe->shader->arguments[i].used = true;
      fe_position_at_top(builder, fe->state->function);
      build_array(fe, builder, argument);
   }
}

/* The parameter's lanes are its handles. */
static struct value *
handle(struct frontend *fe, const struct call *call)
{
   uint64_t position = fe_constant_operand(fe, call, 0),
            i = fe_constant_operand(fe, call, 1);
   const struct air_entry *entry = fe->shader->entry;
   if (position >= entry->argument_count ||
       !is_resource_array(&entry->arguments[position]) ||
       !fe->shader->arguments[position].used)
      fe_fail(fe, FAIL_INTRINSIC, "the name %s is reserved", call->name);

   const struct value *handles =
      fe_raw_value(fe, LLVMGetParam(entry->function, position));
   return fe_value_of(fe,
                      i < handles->count ? handles->lane[i] : nir_imm_int64(&fe->b, 0));
}

const struct intrinsic fe_resource_array_intrinsics[] = {
   {HANDLE_MARKER, "p1 i32 i32", .emit = handle},
   {HANDLE_MARKER, "p2 i32 i32", .emit = handle},
   {0},
};
