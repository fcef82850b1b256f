/* Pointers.
 *
 * A 64-bit add costs Adreno four instructions, but its loads and stores add a 32-bit
 * offset to a base for nothing. So wherever a device or constant pointer can only point
 * into one object, its "origin", it is a 32-bit offset from that object. The offset of
 * any valid access is below 2^31 (the ABI's limit), so arithmetic modulo 2^32 finds it.
 * The other pointers, and with --large-buffers nearly all, are 64-bit addresses.
 */

#include "airlift/abi.h"
#include "cfg.h"

static const struct origin anywhere[] = {
   [AIR_SPACE_THREAD] = {MEMORY_PRIVATE},
   [AIR_SPACE_DEVICE] = {MEMORY_GLOBAL},
   [AIR_SPACE_CONSTANT] = {MEMORY_GLOBAL, .read_only = true},
   [AIR_SPACE_THREADGROUP] = {MEMORY_SHARED},
};

/* While we search: nothing has reached this value yet. nullptr is "several origins". */
static const struct origin undecided;

static bool
may_have_origin(LLVMValueRef value)
{
   return is_pointer(LLVMTypeOf(value)) && !is_local_space(space_of(value));
}

static const struct origin *
unbounded(const struct origin *origin)
{
   return origin && origin->unbounded ? origin->unbounded : origin;
}

static const struct origin *
meet(const struct origin *a, const struct origin *b)
{
   if (a == &undecided || a == b)
      return b;
   if (b == &undecided)
      return a;
   return unbounded(a) == unbounded(b) ? unbounded(a) : nullptr;
}

/* Whether a GEP only selects within the object that its operand points to. An array of
 * one element does not count: that is how C ends a struct with an array of any length.
 */
static bool
stays_inside(LLVMValueRef gep)
{
   LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);

   for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
      LLVMValueRef index = LLVMGetOperand(gep, i);
      bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;

      if (!LLVMIsAConstantInt(index) &&
          (i == 1 || (is_array && LLVMGetArrayLength2(type) <= 1)))
         return false;

      if (i > 1) {
         type = LLVMGetTypeKind(type) == LLVMStructTypeKind
                   ? LLVMStructGetTypeAtIndex(type, LLVMConstIntGetZExtValue(index))
                   : LLVMGetElementType(type);
      }
   }
   return true;
}

static const struct origin *
operand_origin(struct frontend *fe, LLVMValueRef user, unsigned index)
{
   LLVMValueRef operand = LLVMGetOperand(user, index);
   if (LLVMIsUndef(operand))
      return &undecided;
   if (!LLVMIsAInstruction(operand))
      return fe_origin(fe, operand);

   struct hash_entry *entry = _mesa_hash_table_search(fe->state->origins, operand);
   return entry ? entry->data : &undecided;
}

static const struct origin *
derived_origin(struct frontend *fe, LLVMValueRef value)
{
   const struct origin *origin = &undecided;

   switch (opcode_of(value)) {
   case LLVMGetElementPtr:
      origin = operand_origin(fe, value, 0);
      return stays_inside(value) ? origin : unbounded(origin);
   case LLVMBitCast:
   case LLVMFreeze:
      return operand_origin(fe, value, 0);
   case LLVMSelect:
      return meet(operand_origin(fe, value, 1), operand_origin(fe, value, 2));
   case LLVMPHI:
      for (int i = 0; i < LLVMGetNumOperands(value); i++)
         origin = meet(origin, operand_origin(fe, value, i));
      return unbounded(origin);
   default:
      return fe_object_origin(fe, value);
   }
}

/* Origins only ever get vaguer, so this ends after a few sweeps. */
void
fe_find_origins(struct frontend *fe, const struct cfg *cfg)
{
   struct hash_table *origins = fe->state->origins;

   for (bool changed = true; changed;) {
      changed = false;

      for (unsigned i = 0; cfg->nodes[i]->block; i++) {
         air_foreach_instruction (instruction, cfg->nodes[i]->block) {
            if (!may_have_origin(instruction))
               continue;

            struct hash_entry *known = _mesa_hash_table_search(origins, instruction);
            if (known && (!known->data || LLVMIsAAllocaInst(instruction)))
               continue;

            fe->instruction = instruction;
            const struct origin *origin = derived_origin(fe, instruction);

            /* What comes from undef alone is any address. */
            if (origin == &undecided)
               origin = nullptr;

            changed |=
               known ? known->data != origin : LLVMIsAPHINode(instruction) != nullptr;
            _mesa_hash_table_insert(origins, instruction, (void *)origin);
         }
      }
   }
   fe->instruction = nullptr;
}

/* nullptr for an address, and for what is no device or constant pointer. */
const struct origin *
fe_origin(struct frontend *fe, LLVMValueRef value)
{
   if (!may_have_origin(value))
      return nullptr;

   struct hash_entry *known = _mesa_hash_table_search(fe->state->origins, value);
   if (known || LLVMIsAInstruction(value))
      return known ? known->data : nullptr;

   const struct origin *origin = derived_origin(fe, value);
   origin = origin == &undecided ? nullptr : origin;
   _mesa_hash_table_insert(fe->state->origins, value, (void *)origin);
   return origin;
}

/* What one index of a GEP adds: a member's offset, or a multiple of a stride. */
struct step_into {
   uint64_t offset, stride;
};

/* Moves `type` on to what the index selects. */
static struct step_into
step_into(struct frontend *fe, LLVMValueRef gep, int operand, LLVMTypeRef *type)
{
   LLVMTargetDataRef layout = fe->module->layout;
   LLVMTypeRef outer = *type;

   if (operand > 1 && LLVMGetTypeKind(outer) == LLVMStructTypeKind) {
      unsigned member = LLVMConstIntGetZExtValue(LLVMGetOperand(gep, operand));
      *type = LLVMStructGetTypeAtIndex(outer, member);
      return (struct step_into){.offset = LLVMOffsetOfElement(layout, outer, member)};
   }

   *type = operand > 1 ? LLVMGetElementType(outer) : outer;
   return (struct step_into){.stride = LLVMABISizeOfType(layout, *type)};
}

const struct value *
fe_value_for(struct frontend *fe, LLVMValueRef value, LLVMValueRef user)
{
   if (!fe_origin(fe, user))
      return fe_value(fe, value);
   if (LLVMIsUndef(value))
      return fe_value_of(fe, nir_undef(&fe->b, 1, 32));
   return fe_raw_value(fe, value);
}

/* A lower bound of an index, or of a pointer's offset from its origin. It only looks
 * `depth` instructions back, and is -infinity where it cannot tell.
 */
static double
lower_bound(struct frontend *fe, LLVMValueRef value, unsigned depth)
{
   if (LLVMIsAConstantInt(value) && fe_bits(LLVMTypeOf(value)) <= 64)
      return (double)LLVMConstIntGetSExtValue(value);
   if (LLVMIsAArgument(value) && is_pointer(LLVMTypeOf(value)))
      return 0;

   LLVMOpcode opcode = depth ? opcode_of(value) : 0;
   if (opcode == LLVMZExt)
      return 0;
   if (opcode == LLVMBitCast && is_pointer(LLVMTypeOf(value)))
      return lower_bound(fe, LLVMGetOperand(value, 0), depth - 1);

   bool is_sum =
      (opcode == LLVMAdd || opcode == LLVMOr) && fe_bits(LLVMTypeOf(value)) == 64;
   if (!is_sum && opcode != LLVMGetElementPtr)
      return -INFINITY;

   double first = lower_bound(fe, LLVMGetOperand(value, 0), depth - 1);
   if (is_sum) {
      double second = lower_bound(fe, LLVMGetOperand(value, 1), depth / 2);
      return opcode == LLVMAdd           ? first + second
             : first >= 0 && second >= 0 ? fmax(first, second)
                                         : -INFINITY;
   }

   LLVMTypeRef type = LLVMGetGEPSourceElementType(value);
   for (int i = 1; i < LLVMGetNumOperands(value) && isfinite(first); i++) {
      struct step_into step = step_into(fe, value, i, &type);
      first += (double)step.offset;
      if (step.stride)
         first +=
            (double)step.stride * lower_bound(fe, LLVMGetOperand(value, i), depth / 2);
   }
   return first;
}

struct pointer
fe_pointer(struct frontend *fe, LLVMValueRef value)
{
   const struct origin *origin = fe_origin(fe, value);
   if (origin && lower_bound(fe, value, 8) > INT32_MAX)
      fe_fail(fe, FAIL_LARGE_OFFSET,
              "an access is at least %.0f bytes into a buffer, and a binding spans 2 GiB "
              "at most; use --large-buffers",
              lower_bound(fe, value, 8));

   fe_lane_bits(fe, LLVMTypeOf(value));
   nir_def *lane = fe_raw_value(fe, value)->lane[0];

   if (origin)
      return (struct pointer){origin, lane};
   if (is_local_space(space_of(value)))
      return (struct pointer){&anywhere[space_of(value)], lane};
   return (struct pointer){&anywhere[space_of(value)], nir_imm_int(&fe->b, 0), lane};
}

/* `bytes` is 32 bits, and signed. The hardware's offset is not, so an address, which may
 * be in the middle of its buffer, must take what could be negative itself.
 */
struct pointer
fe_advance(struct frontend *fe, struct pointer pointer, nir_def *bytes)
{
   nir_builder *b = &fe->b;
   nir_scalar amount = nir_get_scalar(bytes, 0);
   if (pointer.address &&
       !(nir_scalar_is_const(amount) && nir_scalar_as_int(amount) >= 0))
      pointer.address = nir_iadd(b, pointer.address, nir_i2i64(b, bytes));
   else
      pointer.offset = nir_iadd(b, pointer.offset, bytes);
   return pointer;
}

/* Moves to (x, y) in a grid of elements. Only a large buffer pays for 64-bit products. */
struct pointer
fe_advance_2d(struct frontend *fe, struct pointer pointer, nir_def *const position[2],
              nir_def *const strides[2], unsigned element_size)
{
   nir_builder *b = &fe->b;
   bool wide = pointer.address && fe->options->code.large_buffers;
   auto multiply = wide ? nir_imul_2x32_64 : nir_imul;
   nir_def *rows = multiply(b, position[1], strides[1]);
   nir_def *index = nir_iadd(b, rows, multiply(b, position[0], strides[0]));
   nir_def *bytes = nir_imul_imm(b, index, element_size);

   if (!wide)
      return fe_advance(fe, pointer, bytes);
   pointer.address = nir_iadd(b, pointer.address, bytes);
   return pointer;
}

nir_def *
fe_load_root(struct frontend *fe, unsigned offset, unsigned words)
{
   nir_builder *b = &fe->b;
   nir_def *root =
      fe_descriptor(fe, AIRLIFT_SET_UNIFORM, nir_imm_int(b, AIRLIFT_SLOT_ROOT));

   return nir_load_ubo(b, words, 32, root, nir_imm_int(b, offset),
                       .access = ACCESS_CAN_SPECULATE, .align_mul = 16,
                       .align_offset = offset % 16, .range_base = offset,
                       .range = 4 * words);
}

nir_def *
fe_descriptor(struct frontend *fe, unsigned set, nir_def *slot)
{
   /* The driver fills every slot that the description names, but no others. */
   return nir_bindless_resource_ir3(&fe->b, 32, slot, .desc_set = set,
                                    .access =
                                       nir_def_is_const(slot) ? ACCESS_CAN_SPECULATE : 0);
}

/* Two words. */
nir_def *
fe_base_address(struct frontend *fe, const struct origin *origin)
{
   if (!origin->address_offset) {
      fe_fail(fe, FAIL_ADDRESS_SPACE,
              "the address of a function constant, or of a global that is computed from "
              "one, is not supported");
   }

   origin->use->address = true;
   return fe_load_root(fe, origin->address_offset, 2);
}

nir_def *
fe_address(struct frontend *fe, struct pointer pointer)
{
   nir_builder *b = &fe->b;
   nir_def *base = pointer.address;

   if (!base) {
      nir_def *words = fe_base_address(fe, pointer.origin);
      base =
         nir_pack_64_2x32_split(b, nir_channel(b, words, 0), nir_channel(b, words, 1));
   }
   return nir_iadd(b, base, nir_i2i64(b, pointer.offset));
}

/* The low half of a 64-bit index, without making the high half where that is easy. */
static nir_def *
low_word(nir_builder *b, nir_def *x)
{
   nir_alu_instr *alu = nir_def_as_alu_or_null(x);
   bool extends = alu && (alu->op == nir_op_u2u64 || alu->op == nir_op_i2i64);
   if (!extends)
      return nir_u2u32(b, x);

   nir_def *source = nir_ssa_for_alu_src(b, alu, 0);
   return alu->op == nir_op_u2u64 ? nir_u2u32(b, source) : nir_i2i32(b, source);
}

nir_def *
fe_element_pointer(struct frontend *fe, LLVMValueRef gep)
{
   nir_builder *b = &fe->b;
   if (!is_pointer(LLVMTypeOf(gep)))
      fe_fail(fe, FAIL_TYPE, "vectors of pointers are not supported");

   nir_def *sum = fe_value_for(fe, LLVMGetOperand(gep, 0), gep)->lane[0];
   LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
   uint64_t constant = 0;

   for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
      LLVMValueRef index = LLVMGetOperand(gep, i);
      unsigned bits = fe_bits(LLVMTypeOf(index));
      fe_lane_bits(fe, LLVMTypeOf(index));

      struct step_into step = step_into(fe, gep, i, &type);
      if (LLVMIsAConstantInt(index)) {
         constant +=
            step.offset + (uint64_t)LLVMConstIntGetSExtValue(index) * step.stride;
         continue;
      }

      nir_def *x = fe_signed(b, fe_scalar(fe, index), bits);
      x = sum->bit_size < x->bit_size ? low_word(b, x) : nir_i2iN(b, x, sum->bit_size);
      x = nir_imul_imm(b, x, step.stride);

      nir_scalar so_far = nir_get_scalar(sum, 0);
      if (nir_scalar_is_const(so_far)) {
         constant += nir_scalar_as_uint(so_far);
         sum = x;
      } else {
         sum = nir_iadd(b, sum, x);
      }
   }
   return nir_iadd_imm(b, sum, constant);
}

/* Flipping LOCAL_NULL's bit makes null 0, and keeps order and alignment. */
nir_def *
fe_pointer_to_integer(struct frontend *fe, nir_def *lane, LLVMTypeRef type)
{
   if (!is_local_space(LLVMGetPointerAddressSpace(type)))
      return lane;
   return nir_u2u64(&fe->b, nir_ixor(&fe->b, lane, nir_imm_int(&fe->b, (int)LOCAL_NULL)));
}

nir_def *
fe_integer_to_pointer(struct frontend *fe, nir_def *integer, LLVMTypeRef type)
{
   nir_def *lane = fe_resize(&fe->b, integer, fe_lane_bits(fe, type));
   if (!is_local_space(LLVMGetPointerAddressSpace(type)))
      return lane;
   return nir_ixor(&fe->b, lane, nir_imm_int(&fe->b, (int)LOCAL_NULL));
}
