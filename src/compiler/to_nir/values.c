/* LLVM's types as lists of lanes, its constants, and the value of each name. */

#include "graphics.h"
#include "translation.h"

/* Larger objects live in memory, and are copied there by memcpy. */
#define MAX_SCALARS 65536
#define MAX_TYPE_NESTING 256

const char *
fe_type_name(struct frontend *fe, LLVMTypeRef type)
{
   char *text = LLVMPrintTypeToString(type);
   const char *name = ralloc_strndup(fe->job, text, 200);
   LLVMDisposeMessage(text);
   return name;
}

LLVMTypeRef
fe_element_type(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned
fe_bits(LLVMTypeRef type)
{
   LLVMTypeRef scalar = fe_element_type(type);

   switch (LLVMGetTypeKind(scalar)) {
   case LLVMIntegerTypeKind:
      return LLVMGetIntTypeWidth(scalar);
   case LLVMHalfTypeKind:
   case LLVMBFloatTypeKind:
      return 16;
   case LLVMFloatTypeKind:
      return 32;
   case LLVMPointerTypeKind:
      return 64;
   default:
      return 0;
   }
}

/* The NIR size of a scalar type. This is where the types that we lack are refused. */
unsigned
fe_lane_bits(struct frontend *fe, LLVMTypeRef scalar)
{
   if (is_pointer(scalar)) {
      unsigned space = LLVMGetPointerAddressSpace(scalar);
      if (space > AIR_SPACE_THREADGROUP)
         fe_fail(fe, FAIL_ADDRESS_SPACE, "address space %u is not supported", space);
      return is_local_space(space) ? 32 : 64;
   }

   if (LLVMGetTypeKind(scalar) == LLVMDoubleTypeKind)
      fe_fail(fe, FAIL_DOUBLE, "double is not supported; use float");

   unsigned bits = fe_bits(scalar);
   if (bits == 0 || bits > 64)
      fe_fail(fe, FAIL_TYPE, "the type %s is not supported", fe_type_name(fe, scalar));
   return fe_container_bits(bits);
}

static unsigned
vector_lanes(LLVMTypeRef type)
{
   unsigned count = LLVMGetVectorSize(type);
   bool is_matrix = count == MATRIX_ELEMENTS &&
                    LLVMGetTypeKind(LLVMGetElementType(type)) != LLVMIntegerTypeKind;
   return is_matrix ? MATRIX_LANES : count;
}

static uint64_t
count_lanes(struct frontend *fe, LLVMTypeRef type, unsigned depth)
{
   uint64_t count = 0;
   if (depth > MAX_TYPE_NESTING)
      fe_fail(fe, FAIL_TOO_LARGE, "types nest more than %u deep", MAX_TYPE_NESTING);

   switch (LLVMGetTypeKind(type)) {
   case LLVMStructTypeKind:
      for (unsigned i = 0; i < LLVMCountStructElementTypes(type) && count <= MAX_SCALARS;
           i++)
         count += count_lanes(fe, LLVMStructGetTypeAtIndex(type, i), depth + 1);
      break;
   case LLVMArrayTypeKind:
      count = MIN2(LLVMGetArrayLength2(type), MAX_SCALARS + 1) *
              count_lanes(fe, LLVMGetElementType(type), depth + 1);
      break;
   default:
      fe_lane_bits(fe, fe_element_type(type));
      count = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? vector_lanes(type) : 1;
   }

   if (count > MAX_SCALARS)
      fe_fail(fe, FAIL_TOO_LARGE, "a value has more than %u scalars", MAX_SCALARS);
   return count;
}

unsigned
fe_lane_count(struct frontend *fe, LLVMTypeRef type)
{
   return count_lanes(fe, type, 0);
}

static struct leaf *
list_leaves(struct frontend *fe, LLVMTypeRef type, unsigned offset, struct leaf *next)
{
   LLVMTargetDataRef layout = fe->module->layout;
   LLVMTypeKind kind = LLVMGetTypeKind(type);

   if (kind == LLVMStructTypeKind) {
      for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
         next = list_leaves(fe, LLVMStructGetTypeAtIndex(type, i),
                            offset + LLVMOffsetOfElement(layout, type, i), next);
      }
   } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
      LLVMTypeRef element = LLVMGetElementType(type);
      bool is_array = kind == LLVMArrayTypeKind;
      unsigned count = is_array ? LLVMGetArrayLength2(type) : vector_lanes(type);
      unsigned stride =
         is_array ? 8 * LLVMABISizeOfType(layout, element) : fe_bits(element);

      /* Vectors are packed, so the offsets of their leaves need not be whole bytes. */
      for (unsigned i = 0; i < count && stride; i++) {
         if (is_array)
            next = list_leaves(fe, element, offset + i * stride / 8, next);
         else
            *next++ = (struct leaf){element, 8 * offset + i * stride};
      }
   } else {
      *next++ = (struct leaf){type, 8 * offset};
   }
   return next;
}

struct leaf *
fe_leaves(struct frontend *fe, LLVMTypeRef type)
{
   struct leaf *leaves = fe_array(fe, struct leaf, fe_lane_count(fe, type));
   list_leaves(fe, type, 0, leaves);
   return leaves;
}

struct value *
fe_new_value(struct frontend *fe, unsigned count)
{
   struct value *value =
      linear_zalloc_child(fe->arena, sizeof(struct value) + count * sizeof(nir_def *));
   value->count = count;
   return value;
}

struct value *
fe_value_of(struct frontend *fe, nir_def *vector)
{
   struct value *value = fe_new_value(fe, vector->num_components);
   for (unsigned i = 0; i < value->count; i++)
      value->lane[i] = nir_channel(&fe->b, vector, i);
   return value;
}

/* Of an integer or float constant. */
uint64_t
fe_constant_bits(struct frontend *fe, LLVMValueRef constant)
{
   if (LLVMIsAConstantFP(constant)) {
      unsigned bits = fe_bits(LLVMTypeOf(constant));
      constant =
         LLVMConstBitCast(constant, LLVMIntTypeInContext(fe->module->context, bits));
   }
   return LLVMConstIntGetZExtValue(constant);
}

static nir_def *
scalar_constant(struct frontend *fe, LLVMValueRef constant)
{
   nir_builder *b = &fe->b;
   unsigned bits = fe_lane_bits(fe, LLVMTypeOf(constant));

   if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant))
      return nir_imm_intN_t(b, fe_constant_bits(fe, constant), bits);
   if (LLVMIsUndef(constant))
      return nir_undef(b, 1, bits);
   if (LLVMIsAConstantPointerNull(constant))
      return nir_imm_intN_t(b, is_local_space(space_of(constant)) ? LOCAL_NULL : 0, bits);
   if (LLVMIsAFunction(constant)) {
      fe_fail(fe, FAIL_FUNCTION_POINTER, "function pointers are not supported (%s)",
              air_name(constant));
   }
   if (!LLVMIsAGlobalVariable(constant))
      fe_fail(fe, FAIL_INSTRUCTION, "aliases and block addresses are not supported");

   return fe_origin(fe, constant) || is_local_space(space_of(constant))
             ? fe_object_pointer(fe, constant)
             : graphics_constant_sampler(fe, constant);
}

static const struct value *
constant_value(struct frontend *fe, LLVMValueRef constant)
{
   LLVMTypeRef type = LLVMTypeOf(constant);
   LLVMTypeKind kind = LLVMGetTypeKind(type);

   if (LLVMIsAConstantExpr(constant)) {
      nir_def *sampler =
         opcode_of(constant) == LLVMIntToPtr && space_of(constant) == AIR_SPACE_CONSTANT
            ? graphics_constant_sampler(fe, constant)
            : nullptr;
      return sampler ? fe_value_of(fe, sampler) : fe_operation(fe, constant);
   }

   if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind &&
       kind != LLVMVectorTypeKind)
      return fe_value_of(fe, scalar_constant(fe, constant));

   struct value *value = fe_new_value(fe, fe_lane_count(fe, type));
   for (unsigned i = 0, filled = 0; filled < value->count; i++) {
      const struct value *part = fe_value(fe, LLVMGetAggregateElement(constant, i));
      memcpy(&value->lane[filled], part->lane, part->count * sizeof(nir_def *));
      filled += part->count;
   }
   return value;
}

/* Until fe_leave_top(), code goes after what is already at the top of the function. That
 * is for what every block may want, and no loop should repeat. Calls may nest.
 */
void
fe_enter_top(struct frontend *fe)
{
   if (fe->state->top_depth++ == 0)
      SWAP(fe->b.cursor, fe->state->top);
}

void
fe_leave_top(struct frontend *fe)
{
   if (--fe->state->top_depth == 0)
      SWAP(fe->b.cursor, fe->state->top);
}

void
fe_define(struct frontend *fe, LLVMValueRef value, const struct value *lanes)
{
   _mesa_hash_table_insert(fe->state->values, value, (void *)lanes);
}

/* For a pointer with an origin, this is its offset. */
const struct value *
fe_raw_value(struct frontend *fe, LLVMValueRef value)
{
   const struct value *lanes = lookup(fe->state->values, value);
   if (lanes)
      return lanes;
   if (!LLVMIsAConstant(value))
      fe_fail(fe, FAIL_INSTRUCTION,
              "metadata and assembly are not supported as operands");

   fe_enter_top(fe);
   lanes = constant_value(fe, value);
   fe_leave_top(fe);

   fe_define(fe, value, lanes);
   return lanes;
}

const struct value *
fe_value(struct frontend *fe, LLVMValueRef value)
{
   if (fe_origin(fe, value))
      return fe_value_of(fe, fe_address(fe, fe_pointer(fe, value)));
   return fe_raw_value(fe, value);
}

nir_def *
fe_scalar(struct frontend *fe, LLVMValueRef value)
{
   return fe_value(fe, value)->lane[0];
}

nir_def *
fe_vector(struct frontend *fe, LLVMValueRef value)
{
   const struct value *lanes = fe_value(fe, value);
   return lanes->count == 1 ? lanes->lane[0]
                            : nir_vec(&fe->b, (nir_def **)lanes->lane, lanes->count);
}
