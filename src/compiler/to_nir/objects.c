/* Gives buffer arguments, globals and allocas their places in memory. */

#include "airlift/abi.h"
#include "graphics.h"
#include "translation.h"

#define MAX_TABLE_BYTES (64u << 20)

static struct binding *
argument_of(struct frontend *fe, LLVMValueRef parameter)
{
   unsigned i = 0;
   while (LLVMGetParam(fe->state->function, i) != parameter)
      i++;
   return &fe->shader->arguments[i];
}

static unsigned
alignment_of(struct frontend *fe, LLVMValueRef object, LLVMTypeRef type)
{
   return MAX2(LLVMGetAlignment(object),
               LLVMABIAlignmentOfType(fe->module->layout, type));
}

static const struct origin *
keep(struct frontend *fe, struct origin contents)
{
   struct origin *origin = fe_array(fe, struct origin, 1);
   *origin = contents;
   return origin;
}

/* Uniform buffers give the best code: ir3 loads them into the constant file ahead. */
static const struct origin *
as_uniform(struct frontend *fe, const struct origin *global, unsigned slot,
           unsigned start, uint64_t size)
{
   if (size == 0 || start + size > AIRLIFT_MAX_UNIFORM_BYTES)
      return global;

   struct origin uniform = *global;
   uniform.memory = MEMORY_UNIFORM;
   uniform.slot = slot;
   uniform.start = start;
   uniform.size = size;
   uniform.unbounded = global;
   return keep(fe, uniform);
}

static const struct origin *
buffer_origin(struct frontend *fe, LLVMValueRef parameter)
{
   struct binding *argument = argument_of(fe, parameter);
   const struct air_variable *variable = argument->variable;

   /* A device buffer that we only read may be one that we write under another name. */
   bool is_constant = space_of(parameter) == AIR_SPACE_CONSTANT;
   unsigned index = argument->presence == AIRLIFT_ABSENT ? 0 : argument->index;
   const struct origin *global =
      keep(fe, (struct origin){
                  .memory = MEMORY_GLOBAL,
                  .address_offset = offsetof(struct airlift_root, buffers) + 8 * index,
                  .read_only = is_constant,
                  .use = &argument->buffer,
               });

   return as_uniform(fe, global, AIRLIFT_SLOT_BUFFER(index), 0,
                     is_constant ? variable->buffer_size : 0);
}

static void
write_constant(struct frontend *fe, LLVMValueRef constant, uint8_t *bytes)
{
   LLVMTargetDataRef layout = fe->module->layout;
   LLVMTypeRef type = LLVMTypeOf(constant);

   if (LLVMIsUndef(constant) || LLVMIsNull(constant))
      return;

   if (LLVMIsAConstantDataSequential(constant)) {
      size_t size;
      const char *data = LLVMGetRawDataValues(constant, &size);
      memcpy(bytes, data, size);
   } else if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
         write_constant(fe, LLVMGetAggregateElement(constant, i),
                        bytes + LLVMOffsetOfElement(layout, type, i));
      }
   } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
              (LLVMGetTypeKind(type) == LLVMVectorTypeKind && fe_bits(type) % 8 == 0)) {
      uint64_t stride = LLVMGetTypeKind(type) == LLVMArrayTypeKind
                           ? LLVMABISizeOfType(layout, LLVMGetElementType(type))
                           : fe_bits(type) / 8;
      LLVMValueRef element;
      for (unsigned i = 0; i * stride < LLVMStoreSizeOfType(layout, type) &&
                           (element = LLVMGetAggregateElement(constant, i));
           i++)
         write_constant(fe, element, bytes + i * stride);
   } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) {
      fe_lane_bits(fe, type);
      uint64_t bits = fe_constant_bits(fe, constant);
      memcpy(bytes, &bits, LLVMStoreSizeOfType(layout, type));
   } else {
      fe_fail(fe, FAIL_INSTRUCTION, "a constant table that holds %s is not supported",
              fe_type_name(fe, type));
   }
}

static const struct origin *
table_origin(struct frontend *fe, LLVMValueRef global)
{
   LLVMTypeRef type = LLVMGlobalGetValueType(global);
   if (!LLVMGetInitializer(global) || LLVMIsExternallyInitialized(global))
      fe_fail(fe, FAIL_METADATA, "the global %s has no value", air_name(global));

   struct util_dynarray *tables = &fe->state->tables;
   uint64_t start = align64(tables->size, CLAMP(alignment_of(fe, global, type), 4, 64));
   uint64_t size = LLVMABISizeOfType(fe->module->layout, type);
   if (size > MAX_TABLE_BYTES || start + size > MAX_TABLE_BYTES)
      fe_fail(fe, FAIL_TOO_LARGE, "constant tables exceed %u MiB", MAX_TABLE_BYTES >> 20);

   unsigned growth = start + MAX2(size, 1) - tables->size;
   memset(util_dynarray_grow_bytes(tables, growth, 1), 0, growth);
   write_constant(fe, LLVMGetInitializer(global), (uint8_t *)tables->data + start);

   const struct origin *by_address =
      keep(fe, (struct origin){
                  .memory = MEMORY_GLOBAL,
                  .address_offset = offsetof(struct airlift_root, tables),
                  .start = start,
                  .read_only = true,
                  .use = &fe->shader->tables_use,
               });
   return as_uniform(fe, by_address, AIRLIFT_SLOT_TABLES, start, size);
}

static const struct origin *
global_origin(struct frontend *fe, LLVMValueRef global)
{
   if (space_of(global) != AIR_SPACE_CONSTANT) {
      fe_fail(fe, FAIL_ADDRESS_SPACE, "the global %s is in address space %u",
              air_name(global), space_of(global));
   }

   const struct constant_use *constant = fe_constant_use(fe, global);
   if (constant) {
      return keep(fe, (struct origin){
                         .memory = MEMORY_UNIFORM,
                         .slot = AIRLIFT_SLOT_ROOT,
                         .start = constant->value_offset,
                         .size = constant->defined_offset - constant->value_offset,
                         .read_only = true,
                      });
   }

   return graphics_constant_sampler(fe, global) ? nullptr : table_origin(fe, global);
}

/* For a device or constant pointer that is derived from no other. */
const struct origin *
fe_object_origin(struct frontend *fe, LLVMValueRef object)
{
   if (LLVMIsAArgument(object) && argument_of(fe, object)->variable->kind == AIR_BUFFER) {
      const struct origin *origin = buffer_origin(fe, object);
      return fe->options->code.large_buffers && origin->memory == MEMORY_GLOBAL ? nullptr
                                                                                : origin;
   }
   if (LLVMIsAGlobalVariable(object))
      return global_origin(fe, object);

   /* A global that an initialiser writes, and that is indexed at run time. */
   if (LLVMIsAAllocaInst(object))
      return keep(fe, (struct origin){MEMORY_PRIVATE});
   return nullptr;
}

static unsigned
allocate(unsigned *used, uint64_t size, unsigned alignment)
{
   uint64_t start = align64(*used, alignment);
   *used = MIN2(start + MIN2(size, INT32_MAX), INT32_MAX);
   return start;
}

static unsigned
allocate_private(struct frontend *fe, LLVMValueRef alloca)
{
   LLVMValueRef count = LLVMGetOperand(alloca, 0);
   if (!LLVMIsAConstantInt(count))
      fe_fail(fe, FAIL_INSTRUCTION, "arrays of variable length are not supported");

   LLVMTypeRef type = LLVMGetAllocatedType(alloca);
   uint64_t size = MIN2(LLVMABISizeOfType(fe->module->layout, type), INT32_MAX) *
                   MIN2(LLVMConstIntGetZExtValue(count), INT32_MAX);

   return allocate(&fe->b.shader->scratch_size, size, alignment_of(fe, alloca, type));
}

static unsigned
allocate_shared(struct frontend *fe, LLVMValueRef global)
{
   if (space_of(global) != AIR_SPACE_THREADGROUP ||
       !fe->shader->stage->has_threadgroups) {
      fe_fail(fe, FAIL_ADDRESS_SPACE, "a %s function cannot use %s, in address space %u",
              air_stage_name(fe->shader->entry->stage), air_name(global),
              space_of(global));
   }

   /* Metal never initialises these. A zero is what a trivial constructor leaves in AIR.
    */
   LLVMValueRef value = LLVMGetInitializer(global);
   if (value && !LLVMIsUndef(value) && !LLVMIsNull(value))
      fe_fail(fe, FAIL_INSTRUCTION, "threadgroup variable %s has an initial value",
              air_name(global));

   LLVMTypeRef type = LLVMGlobalGetValueType(global);
   return allocate(&fe->b.shader->info.shared_size,
                   LLVMABISizeOfType(fe->module->layout, type),
                   alignment_of(fe, global, type));
}

/* The object's first byte: an offset from its origin or in its memory, or an address. */
nir_def *
fe_object_pointer(struct frontend *fe, LLVMValueRef object)
{
   nir_builder *b = &fe->b;

   if (LLVMIsAAllocaInst(object))
      return nir_imm_int(b, (int)allocate_private(fe, object));
   if (fe_origin(fe, object))
      return nir_imm_int(b, (int)fe_origin(fe, object)->start);
   if (LLVMIsAGlobalVariable(object))
      return nir_imm_int(b, (int)allocate_shared(fe, object));

   if (!is_local_space(space_of(object)))
      return fe_address(fe,
                        (struct pointer){buffer_origin(fe, object), nir_imm_int(b, 0)});

   struct binding *argument = argument_of(fe, object);
   if (space_of(object) != AIR_SPACE_THREADGROUP) {
      fe_fail(fe, FAIL_ADDRESS_SPACE, "buffer %s is in address space %u",
              argument->variable->name, space_of(object));
   }
   if (argument->presence == AIRLIFT_ABSENT)
      return nir_imm_int(b, 0);

   argument->buffer.address = true;
   return fe_load_root(
      fe, offsetof(struct airlift_root, threadgroup_offsets) + 4 * argument->index, 1);
}
