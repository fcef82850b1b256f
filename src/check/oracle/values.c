/* Types as lists of scalars, and the registers and memory of constants. */
#include "decode.h"
#include "number.h"

/* The oracle keeps a register for each scalar of a value. */
#define MAX_LEAVES (1u << 22)

static unsigned
element_count(LLVMTypeRef type)
{
   switch (LLVMGetTypeKind(type)) {
   case LLVMStructTypeKind:
      return LLVMCountStructElementTypes(type);
   case LLVMArrayTypeKind:
      return MIN2(LLVMGetArrayLength2(type), MAX_LEAVES + 1);
   case LLVMVectorTypeKind:
      return LLVMGetVectorSize(type) == 64 &&
                   LLVMGetTypeKind(LLVMGetElementType(type)) != LLVMIntegerTypeKind
                ? 2
                : LLVMGetVectorSize(type);
   default:
      return 0;
   }
}

static void
add_leaves(struct decoder *d, struct util_dynarray *leaves, LLVMTypeRef type,
           uint32_t offset)
{
   static const uint8_t format_of[] = {
      [LLVMHalfTypeKind] = FORMAT_HALF,
      [LLVMBFloatTypeKind] = FORMAT_BFLOAT,
      [LLVMFloatTypeKind] = FORMAT_FLOAT,
   };
   LLVMTypeKind kind = LLVMGetTypeKind(type);

   if (kind == LLVMStructTypeKind) {
      for (unsigned i = 0; i < element_count(type); i++) {
         add_leaves(d, leaves, LLVMStructGetTypeAtIndex(type, i),
                    offset + LLVMOffsetOfElement(d->data_layout, type, i));
      }
   } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
      LLVMTypeRef element = LLVMGetElementType(type);
      unsigned stride = LLVMABISizeOfType(d->data_layout, element);
      for (unsigned i = 0; stride && i < element_count(type); i++)
         add_leaves(d, leaves, element, offset + i * stride);
   } else if (LLVMTypeIsSized(type)) {
      struct leaf leaf = {
         .offset = offset,
         .bits = MIN2(LLVMSizeOfTypeInBits(d->data_layout, type), 64),
         .format = kind < ARRAY_SIZE(format_of) ? format_of[kind] : FORMAT_NONE,
         .pointer = kind == LLVMPointerTypeKind,
      };
      fail_if(leaves->size >= MAX_LEAVES * sizeof(leaf), d->job, FAIL_TOO_LARGE,
              "a value has more than %u scalars", MAX_LEAVES);
      util_dynarray_append(leaves, leaf);
   }
}

const struct layout *
layout_of(struct decoder *d, LLVMTypeRef type)
{
   struct hash_entry *entry = _mesa_hash_table_search(d->layouts, type);
   if (entry)
      return entry->data;

   struct util_dynarray leaves;
   util_dynarray_init(&leaves, d->oracle);
   add_leaves(d, &leaves, type, 0);

   /* One leaf more, so that an empty type has a first. */
   struct layout *layout =
      rzalloc_size(d->oracle, sizeof(*layout) + leaves.size + sizeof(struct leaf));
   util_dynarray_foreach (&leaves, struct leaf, leaf)
      layout->leaves[layout->count++] = *leaf;
   util_dynarray_fini(&leaves);
   _mesa_hash_table_insert(d->layouts, type, layout);
   return layout;
}

uint32_t
new_reg(struct decoder *d, struct cell initial)
{
   struct reg reg = {.common = initial, .sharing = ALL_LANES};
   util_dynarray_append(&d->oracle->regs, reg);
   util_dynarray_append(&d->fields, (struct bit_field){0});
   return util_dynarray_num_elements(&d->oracle->regs, struct reg) - 1;
}

struct operand *
empty_operand(struct decoder *d, LLVMTypeRef type)
{
   const struct layout *layout = layout_of(d, type);
   struct operand *operand =
      rzalloc_size(d->oracle, sizeof(*operand) + (layout->count + 1) * sizeof(uint32_t));
   operand->layout = layout;
   return operand;
}

struct operand *
new_operand(struct decoder *d, LLVMTypeRef type)
{
   struct operand *operand = empty_operand(d, type);
   for (unsigned i = 0; i < operand->layout->count; i++)
      operand->regs[i] = new_reg(d, undefined(operand->layout->leaves[i].bits));
   return operand;
}

struct region *
new_region(struct decoder *d, enum air_space space, uint64_t bytes)
{
   struct oracle *o = d->oracle;
   uint64_t number =
      FIRST_OWN_REGION + util_dynarray_num_elements(&o->regions, struct region *);
   struct region *region = ralloc(o, struct region);

   *region = (struct region){
      .base = number << ORACLE_ADDRESS_SHIFT | ORACLE_BASE,
      .space = space,
      .limit = MIN2(bytes, space == AIR_SPACE_THREAD ? MAX_PRIVATE_BYTES : INT32_MAX),
      .writable = true,
      .shared = space == AIR_SPACE_THREADGROUP,
      .buffer = -1,
   };
   util_dynarray_init(&region->chapters, o);
   util_dynarray_append(&o->regions, region);
   return region;
}

uint64_t
index_stride(struct decoder *d, LLVMValueRef gep, unsigned operand, LLVMTypeRef *type,
             uint64_t *offset)
{
   if (operand == 1) {
      *type = LLVMGetGEPSourceElementType(gep);
   } else if (LLVMGetTypeKind(*type) == LLVMStructTypeKind) {
      unsigned member = LLVMConstIntGetZExtValue(LLVMGetOperand(gep, operand));
      *offset += LLVMOffsetOfElement(d->data_layout, *type, member);
      *type = LLVMStructGetTypeAtIndex(*type, member);
      return 0;
   } else {
      *type = LLVMGetElementType(*type);
   }

   uint64_t stride = LLVMABISizeOfType(d->data_layout, *type);
   LLVMValueRef index = LLVMGetOperand(gep, operand);
   if (!LLVMIsAConstantInt(index))
      return stride;
   *offset += stride * LLVMConstIntGetSExtValue(index);
   return 0;
}

static struct cell *constant_cells(struct decoder *d, LLVMValueRef constant,
                                   struct cell *cells);

static struct region *
global_region(struct decoder *d, LLVMValueRef global)
{
   struct oracle *o = d->oracle;
   struct hash_entry *entry = _mesa_hash_table_search(o->globals, global);
   if (entry)
      return entry->data;

   LLVMTypeRef type = LLVMGlobalGetValueType(global);
   struct region *region = new_region(d, LLVMGetPointerAddressSpace(LLVMTypeOf(global)),
                                      LLVMABISizeOfType(d->data_layout, type));
   _mesa_hash_table_insert(o->globals, global, region);
   if (region->space == AIR_SPACE_THREADGROUP)
      return region;

   const struct layout *layout = layout_of(d, type);
   struct cell *cells = rzalloc_array(o, struct cell, layout->count);
   if (LLVMGetInitializer(global))
      constant_cells(d, LLVMGetInitializer(global), cells);

   region->contents = rzalloc_size(o, region->limit);
   for (unsigned i = 0; i < layout->count; i++) {
      struct leaf leaf = layout->leaves[i];
      memcpy(region->contents + leaf.offset, &cells[i].bits, leaf_bytes(leaf));
   }
   ralloc_free(cells);
   return region;
}

static struct cell
constant_scalar(struct decoder *d, LLVMValueRef constant)
{
   struct leaf leaf = layout_of(d, LLVMTypeOf(constant))->leaves[0];
   uint64_t mask = BITFIELD64_MASK(leaf.bits);

   if (LLVMIsNull(constant))
      return known(0);
   if (LLVMIsAConstantInt(constant))
      return known(LLVMConstIntGetZExtValue(constant));
   if (LLVMIsAConstantFP(constant)) {
      LLVMTypeRef bits = LLVMIntTypeInContext(d->oracle->module->context, leaf.bits);
      return leaf.format ? constant_scalar(d, LLVMConstBitCast(constant, bits))
                         : undefined(leaf.bits);
   }
   if (LLVMIsAGlobalVariable(constant))
      return known(global_region(d, constant)->base);
   if (!LLVMIsAConstantExpr(constant) ||
       layout_of(d, LLVMTypeOf(LLVMGetOperand(constant, 0)))->count != 1)
      return undefined(leaf.bits);

   struct cell cell = constant_scalar(d, LLVMGetOperand(constant, 0));
   LLVMOpcode opcode = LLVMGetConstOpcode(constant);
   if (opcode == LLVMGetElementPtr) {
      LLVMTypeRef type = nullptr;
      for (int i = 1; i < LLVMGetNumOperands(constant); i++)
         cell.unknown |= index_stride(d, constant, i, &type, &cell.bits) ? mask : 0;
   } else if (LLVMGetNumOperands(constant) == 2) {
      struct cell other = constant_scalar(d, LLVMGetOperand(constant, 1));
      cell.bits = opcode == LLVMAdd   ? cell.bits + other.bits
                  : opcode == LLVMSub ? cell.bits - other.bits
                                      : cell.bits ^ other.bits;
      cell.unknown |= other.unknown;
   }
   return (struct cell){cell.bits & mask, cell.unknown ? mask : 0};
}

/* Returns the end of the cells. */
static struct cell *
constant_cells(struct decoder *d, LLVMValueRef constant, struct cell *cells)
{
   LLVMTypeRef type = LLVMTypeOf(constant);
   const struct layout *layout = layout_of(d, type);

   if (layout->count && element_count(type) && LLVMGetAggregateElement(constant, 0)) {
      for (unsigned i = 0; i < element_count(type); i++)
         cells = constant_cells(d, LLVMGetAggregateElement(constant, i), cells);
      return cells;
   }
   for (unsigned i = 0; i < layout->count; i++) {
      *cells++ = element_count(type) ? undefined(layout->leaves[i].bits)
                                     : constant_scalar(d, constant);
   }
   return cells;
}

const struct operand *
operand_of(struct decoder *d, LLVMValueRef value)
{
   struct hash_entry *entry = _mesa_hash_table_search(d->operands, value);
   if (entry)
      return entry->data;

   struct operand *operand = new_operand(d, LLVMTypeOf(value));
   _mesa_hash_table_insert(d->operands, value, operand);
   if (LLVMIsAConstant(value)) {
      struct cell *cells = ralloc_array(d->oracle, struct cell, operand->layout->count);
      constant_cells(d, value, cells);
      for (unsigned i = 0; i < operand->layout->count; i++) {
         util_dynarray_element(&d->oracle->regs, struct reg, operand->regs[i])->common =
            cells[i];
      }
      ralloc_free(cells);
   }
   return operand;
}
