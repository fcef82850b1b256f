/* Atomics on device and threadgroup memory.
 *
 * The operands are the pointer, the values, one memory order (two for cmpxchg), the
 * scope and a flag. Any order but relaxed gets a full fence on both sides.
 */

#include "translation.h"

#define ORDER_RELAXED 0

static bool
is_ordered(const struct call *call, unsigned first_order)
{
   for (unsigned i = first_order; i < call->operand_count - 2; i++) {
      LLVMValueRef order = call_operand(call, i);
      if (!LLVMIsAConstantInt(order) || LLVMConstIntGetZExtValue(order) != ORDER_RELAXED)
         return true;
   }
   return false;
}

static void
fence_if_ordered(struct frontend *fe, const struct call *call, unsigned first_order)
{
   if (is_ordered(call, first_order))
      fe_device_fence(fe);
}

static struct pointer
atomic_pointer(struct frontend *fe, const struct call *call)
{
   enum air_space space = space_of(call_operand(call, 0));
   if (space != AIR_SPACE_DEVICE && space != AIR_SPACE_THREADGROUP)
      fe_fail(fe, FAIL_SIGNATURE, "%s is given a pointer to address space %u", call->name,
              space);

   bool is_long = call->bits == 64 && space == AIR_SPACE_DEVICE;
   if ((call->bits != 32 && !is_long) || call->type != fe_element_type(call->type))
      fe_fail(fe, FAIL_SIGNATURE, "%s is given %s", call->name,
              fe_type_name(fe, call->type));
   if (is_long && !fe->options->chip.info->props.has_64b_ssbo_atomics) {
      fe_fail(fe, FAIL_CHIP_FEATURE, "%s has no 64-bit atomics (%s)",
              fe->options->chip.name, call->name);
   }
   return fe_pointer(fe, call_operand(call, 0));
}

static nir_def *
hardware_atomic(struct frontend *fe, struct pointer pointer, nir_atomic_op op, nir_def *x)
{
   if (pointer.origin->memory == MEMORY_SHARED)
      return nir_shared_atomic(&fe->b, 32, pointer.offset, x, .atomic_op = op);
   return nir_global_atomic(&fe->b, 32, fe_address(fe, pointer), x, .atomic_op = op);
}

static nir_def *
swap_if_equal(struct frontend *fe, struct pointer pointer, nir_def *expected, nir_def *x)
{
   if (pointer.origin->memory == MEMORY_SHARED) {
      return nir_shared_atomic_swap(&fe->b, 32, pointer.offset, expected, x,
                                    .atomic_op = nir_atomic_op_cmpxchg);
   }
   return nir_global_atomic_swap(&fe->b, x->bit_size, fe_address(fe, pointer), expected,
                                 x, .atomic_op = nir_atomic_op_cmpxchg);
}

static nir_def *
read_now(struct frontend *fe, const struct call *call, struct pointer pointer)
{
   return fe_load_at(fe, pointer, call->type, call->bits / 8,
                     ACCESS_VOLATILE | ACCESS_COHERENT)
      ->lane[0];
}

/* Adreno has neither float atomics nor 64-bit ones, other than compare-and-swap. */
static nir_def *
swap_until_done(struct frontend *fe, const struct call *call, struct pointer pointer,
                nir_op op, nir_def *x)
{
   nir_builder *b = &fe->b;
   nir_def *seen = nir_decl_reg(b, 1, x->bit_size, 0);
   nir_store_reg(b, read_now(fe, call, pointer), seen);

   nir_loop *loop = nir_push_loop(b);
   nir_def *expected = nir_load_reg(b, seen);
   nir_def *wanted = op == nir_op_mov ? x : nir_build_alu2(b, op, expected, x);
   nir_def *old = swap_if_equal(fe, pointer, expected, wanted);
   nir_store_reg(b, old, seen);
   nir_break_if(b, nir_ieq(b, old, expected));
   nir_pop_loop(b, loop);
   return old;
}

enum operation {
   EXCHANGE,
   ADD,
   SUBTRACT,
   AND,
   OR,
   XOR,
   MINIMUM,
   MAXIMUM
};

static struct value *
modify(struct frontend *fe, const struct call *call)
{
   enum {
      UNSIGNED,
      SIGNED,
      FLOAT
   };
   static const nir_atomic_op ops[][3] = {
      [EXCHANGE] = {nir_atomic_op_xchg, nir_atomic_op_xchg, nir_atomic_op_xchg},
      [ADD] = {nir_atomic_op_iadd, nir_atomic_op_iadd, nir_atomic_op_fadd},
      [SUBTRACT] = {nir_atomic_op_iadd, nir_atomic_op_iadd, nir_atomic_op_fadd},
      [AND] = {nir_atomic_op_iand, nir_atomic_op_iand},
      [OR] = {nir_atomic_op_ior, nir_atomic_op_ior},
      [XOR] = {nir_atomic_op_ixor, nir_atomic_op_ixor},
      [MINIMUM] = {nir_atomic_op_umin, nir_atomic_op_imin, nir_atomic_op_fmin},
      [MAXIMUM] = {nir_atomic_op_umax, nir_atomic_op_imax, nir_atomic_op_fmax},
   };

   struct pointer pointer = atomic_pointer(fe, call);
   bool is_float = LLVMGetTypeKind(call->type) == LLVMFloatTypeKind;
   nir_atomic_op op = ops[call->row->data][is_float ? FLOAT : call->is_signed];

   nir_def *x = fe_scalar(fe, call_operand(call, 1));
   if (call->row->data == SUBTRACT)
      x = is_float ? nir_fneg(&fe->b, x) : nir_ineg(&fe->b, x);

   fence_if_ordered(fe, call, 2);
   bool is_exchange = op == nir_atomic_op_xchg;
   nir_def *old =
      call->bits == 64 || (is_float && !is_exchange)
         ? swap_until_done(fe, call, pointer,
                           is_exchange ? nir_op_mov : nir_atomic_op_to_alu(op), x)
         : hardware_atomic(fe, pointer, op, x);
   fence_if_ordered(fe, call, 2);

   return LLVMTypeOf(call->instruction) == call->type ? fe_value_of(fe, old) : nullptr;
}

static struct value *
load(struct frontend *fe, const struct call *call)
{
   struct pointer pointer = atomic_pointer(fe, call);
   fence_if_ordered(fe, call, 1);
   if (pointer.origin->memory == MEMORY_GLOBAL && !is_ordered(call, 1))
      fe_invalidate_cache(fe);
   nir_def *value = read_now(fe, call, pointer);
   fence_if_ordered(fe, call, 1);
   return fe_value_of(fe, value);
}

static struct value *
store(struct frontend *fe, const struct call *call)
{
   struct pointer pointer = atomic_pointer(fe, call);
   fence_if_ordered(fe, call, 2);
   fe_store_at(fe, pointer, call->type, call->bits / 8, ACCESS_VOLATILE | ACCESS_COHERENT,
               fe_value(fe, call_operand(call, 1)));
   fence_if_ordered(fe, call, 2);
   return nullptr;
}

/* Returns the old value, and leaves it in `expected` too, as C++ does. */
static struct value *
compare_exchange(struct frontend *fe, const struct call *call)
{
   struct pointer pointer = atomic_pointer(fe, call);
   LLVMValueRef expected = call_operand(call, 1);

   fence_if_ordered(fe, call, 3);
   struct value *old = fe_value_of(
      fe, swap_if_equal(fe, pointer, fe_load(fe, expected, call->type, 4)->lane[0],
                        fe_scalar(fe, call_operand(call, 2))));
   fence_if_ordered(fe, call, 3);

   fe_store(fe, expected, call->type, 4, old);
   return old;
}

#define ROWS(name, signature, ...)                                                       \
   {"air.atomic.global." name, signature, .crosses_threads = true, .emit = __VA_ARGS__}, \
   {                                                                                     \
      "air.atomic.local." name, signature, .crosses_threads = true, .emit = __VA_ARGS__  \
   }

const struct intrinsic fe_atomic_intrinsics[] = {
   ROWS("load", "T p i32 i32 i1", load),
   ROWS("store", "void p T i32 i32 i1", store),
   ROWS("cmpxchg.weak", "T p p0 T i32 i32 i32 i1", compare_exchange),
   ROWS("xchg", "T p T i32 i32 i1", modify, EXCHANGE),
   ROWS("add", "T p T i32 i32 i1", modify, ADD),
   ROWS("sub", "T p T i32 i32 i1", modify, SUBTRACT),
   ROWS("and", "I p I i32 i32 i1", modify, AND),
   ROWS("or", "I p I i32 i32 i1", modify, OR),
   ROWS("xor", "I p I i32 i32 i1", modify, XOR),
   ROWS("min", "T p T i32 i32 i1", modify, MINIMUM),
   ROWS("max", "T p T i32 i32 i1", modify, MAXIMUM),
   ROWS("min", "void p I i32 i32 i1", modify, MINIMUM),
   ROWS("max", "void p I i32 i32 i1", modify, MAXIMUM),
   {0},
};
