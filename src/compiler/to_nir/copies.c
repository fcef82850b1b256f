/* memcpy, memmove and memset, and the copies that a SIMD group makes together. */

#include "translation.h"

/* Longer copies are loops. */
#define MAX_UNROLLED_UNITS 64

/* for (i = first; i < end; i += step) */
struct counted_loop {
   nir_loop *loop;
   nir_def *counter, *i, *step;
};

static struct counted_loop
begin_loop(nir_builder *b, nir_def *first, nir_def *end, nir_def *step)
{
   struct counted_loop loop = {.counter = nir_decl_reg(b, 1, 32, 0), .step = step};
   nir_store_reg(b, first, loop.counter);

   loop.loop = nir_push_loop(b);
   loop.i = nir_load_reg(b, loop.counter);
   nir_break_if(b, nir_uge(b, loop.i, end));
   return loop;
}

static void
end_loop(nir_builder *b, struct counted_loop loop)
{
   nir_store_reg(b, nir_iadd(b, loop.i, loop.step), loop.counter);
   nir_pop_loop(b, loop.loop);
}

static LLVMTypeRef
units_type(struct frontend *fe, unsigned unit, unsigned count)
{
   return LLVMArrayType2(LLVMIntTypeInContext(fe->module->context, 8 * unit), count);
}

static nir_def *
word_operand(struct frontend *fe, const struct call *call, unsigned operand,
             unsigned lane)
{
   return fe_resize(&fe->b, fe_value(fe, call_operand(call, operand))->lane[lane], 32);
}

static unsigned
declared_alignment(const struct call *call, unsigned operand)
{
   LLVMAttributeRef align =
      LLVMGetCallSiteEnumAttribute(call->instruction, operand + 1, fe_attribute("align"));
   return align ? MIN2(LLVMGetEnumAttributeValue(align), 4) : 1;
}

struct transfer {
   struct pointer to, from;
   nir_def *byte; /* memset's, in place of `from` */
   enum gl_access_qualifier qualifiers;
};

static struct value *
read_units(struct frontend *fe, const struct transfer *transfer, nir_def *offset,
           unsigned unit, unsigned count)
{
   nir_builder *b = &fe->b;
   if (!transfer->byte) {
      return fe_load_at(fe, fe_advance(fe, transfer->from, offset),
                        units_type(fe, unit, count), unit, transfer->qualifiers);
   }

   struct value *value = fe_new_value(fe, count);
   nir_def *pattern = nir_imul_imm(b, nir_u2u32(b, transfer->byte), 0x01010101);
   for (unsigned i = 0; i < count; i++)
      value->lane[i] = fe_resize(b, pattern, 8 * unit);
   return value;
}

static void
write_units(struct frontend *fe, const struct transfer *transfer, nir_def *offset,
            unsigned unit, const struct value *value)
{
   fe_store_at(fe, fe_advance(fe, transfer->to, offset),
               units_type(fe, unit, value->count), unit, transfer->qualifiers, value);
}

/* Whole units, then the bytes that are left. All is read before anything is written. */
static void
transfer_unrolled(struct frontend *fe, const struct transfer *transfer, unsigned unit,
                  unsigned size)
{
   nir_def *start = nir_imm_int(&fe->b, 0),
           *tail = nir_imm_int(&fe->b, (int)(size - size % unit));
   struct value *units = read_units(fe, transfer, start, unit, size / unit);
   struct value *bytes = read_units(fe, transfer, tail, 1, size % unit);

   write_units(fe, transfer, start, unit, units);
   write_units(fe, transfer, tail, 1, bytes);
}

/* The bytes from `first` to `end`, or as many from the other end if `backwards` holds. */
static void
transfer_in_loop(struct frontend *fe, const struct transfer *transfer, unsigned unit,
                 nir_def *first, nir_def *end, nir_def *backwards)
{
   nir_builder *b = &fe->b;
   struct counted_loop loop = begin_loop(b, first, end, nir_imm_int(b, (int)unit));

   nir_def *offset = loop.i;
   if (backwards)
      offset = nir_bcsel(b, backwards,
                         nir_isub(b, nir_iadd_imm(b, end, -(int)unit), offset), offset);

   write_units(fe, transfer, offset, unit, read_units(fe, transfer, offset, unit, 1));
   end_loop(b, loop);
}

enum transfer_kind {
   COPY,
   MOVE,
   SET
};

static struct value *
transfer(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   LLVMValueRef to = call_operand(call, 0), from = call_operand(call, 1);
   struct transfer transfer = {
      .to = fe_pointer(fe, to),
      .qualifiers = fe_constant_operand(fe, call, 3) ? ACCESS_VOLATILE : 0,
   };

   unsigned unit = declared_alignment(call, 0);
   if (call->row->data == SET) {
      transfer.byte = fe_scalar(fe, from);
   } else {
      transfer.from = fe_pointer(fe, from);
      unit = MIN2(unit, declared_alignment(call, 1));
   }

   nir_def *size = word_operand(fe, call, 2, 0), *zero = nir_imm_int(b, 0);
   nir_scalar known = nir_get_scalar(size, 0);
   if (nir_scalar_is_const(known) &&
       nir_scalar_as_uint(known) / unit <= MAX_UNROLLED_UNITS) {
      transfer_unrolled(fe, &transfer, unit, nir_scalar_as_uint(known));
      return nullptr;
   }

   if (transfer.from.origin && transfer.from.origin->unbounded)
      transfer.from.origin = transfer.from.origin->unbounded;

   if (call->row->data == MOVE && space_of(to) == space_of(from)) {
      nir_def *backwards = nir_ult(b, fe_scalar(fe, from), fe_scalar(fe, to));
      transfer_in_loop(fe, &transfer, 1, zero, size, backwards);
      return nullptr;
   }

   nir_def *tail = nir_iand_imm(b, size, ~(unit - 1));
   transfer_in_loop(fe, &transfer, unit, zero, tail, nullptr);
   if (unit > 1 && (!nir_scalar_is_const(known) || nir_scalar_as_uint(known) % unit))
      transfer_in_loop(fe, &transfer, 1, tail, size, nullptr);
   return nullptr;
}

/* Asynchronous copies. They are done at once, so waiting for one is only a fence.
 * Their first operands are the size and the alignment of an element.
 */

struct element {
   LLVMTypeRef type;
   unsigned size, unit;
};

static struct element
async_element(struct frontend *fe, const struct call *call)
{
   uint64_t size = fe_constant_operand(fe, call, 0),
            align = fe_constant_operand(fe, call, 1);
   if (size == 0 || size > 4096 || !util_is_power_of_two_nonzero64(align) || size % align)
      fe_fail(fe, FAIL_OPERAND, "%s has elements of %" PRIu64 " bytes", call->name, size);

   unsigned unit = MIN2(align, 4);
   return (struct element){units_type(fe, unit, size / unit), size, unit};
}

/* A loop from 0 to `count`, shared among the SIMD group's active threads. */
static struct counted_loop
begin_shared_loop(struct frontend *fe, nir_def *count)
{
   nir_builder *b = &fe->b;
   nir_def *active = fe_simd_ballot(fe, nir_imm_true(b));
   nir_def *earlier =
      nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 1), fe_simd_lane(fe)), -1);

   fe_simd_fence(fe);
   return begin_loop(b, nir_bit_count(b, nir_iand(b, active, earlier)), count,
                     nir_bit_count(b, active));
}

static struct pointer
async_pointer(struct frontend *fe, const struct call *call, unsigned operand)
{
   struct pointer pointer = fe_pointer(fe, call_operand(call, operand));
   pointer.origin =
      pointer.origin->unbounded ? pointer.origin->unbounded : pointer.origin;
   return pointer;
}

static struct value *
event(struct frontend *fe)
{
   return fe_value_of(fe, nir_imm_int(&fe->b, 0));
}

/* size, alignment, destination, source, count */
static struct value *
async_copy_1d(struct frontend *fe, const struct call *call)
{
   struct element element = async_element(fe, call);
   struct counted_loop loop = begin_shared_loop(fe, word_operand(fe, call, 4, 0));

   nir_def *offset = nir_imul_imm(&fe->b, loop.i, element.size);
   struct value *value =
      fe_load_at(fe, fe_advance(fe, async_pointer(fe, call, 3), offset), element.type,
                 element.unit, 0);
   fe_store_at(fe, fe_advance(fe, async_pointer(fe, call, 2), offset), element.type,
               element.unit, 0, value);

   end_loop(&fe->b, loop);
   return event(fe);
}

/* Each side has four operands: pointer, row stride, element stride, (width, height). */
enum {
   DESTINATION = 2,
   SOURCE = 6,
   SOURCE_OFFSET = 10,
   CLAMP_MODE = 11
};

static struct pointer
tile_pointer(struct frontend *fe, const struct call *call, unsigned side,
             struct element element, nir_def *const position[2])
{
   nir_def *strides[] = {word_operand(fe, call, side + 2, 0),
                         word_operand(fe, call, side + 1, 0)};
   return fe_advance_2d(fe, async_pointer(fe, call, side), position, strides,
                        element.size);
}

/* Where the source's tile is smaller, threadgroup memory gets zeros (clamp mode 0) or
 * the nearest element, and device memory is left alone.
 */
static struct value *
async_copy_2d(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   struct element element = async_element(fe, call);
   nir_def *width = word_operand(fe, call, DESTINATION + 3, 0);
   nir_def *height = word_operand(fe, call, DESTINATION + 3, 1);
   nir_def *clamps = nir_ine_imm(b, word_operand(fe, call, CLAMP_MODE, 0), 0);

   struct counted_loop loop = begin_shared_loop(fe, nir_imul(b, width, height));
   nir_def *row = nir_udiv(b, loop.i, width);
   nir_def *to[] = {nir_isub(b, loop.i, nir_imul(b, row, width)), row}, *from[2];
   nir_def *exists = nir_imm_true(b);

   for (unsigned axis = 0; axis < 2; axis++) {
      nir_def *extent = word_operand(fe, call, SOURCE + 3, axis);
      nir_def *wanted =
         nir_iadd(b, to[axis], word_operand(fe, call, SOURCE_OFFSET, axis));
      nir_def *nearest =
         nir_imax_imm(b, nir_imin(b, wanted, nir_iadd_imm(b, extent, -1)), 0);
      from[axis] = nir_bcsel(b, clamps, nearest, wanted);
      exists = nir_iand(b, exists, nir_ult(b, from[axis], extent));
   }

   struct pointer destination = tile_pointer(fe, call, DESTINATION, element, to);
   nir_if *branch = nir_push_if(b, exists);
   fe_store_at(fe, destination, element.type, element.unit, 0,
               fe_load_at(fe, tile_pointer(fe, call, SOURCE, element, from), element.type,
                          element.unit, 0));

   nir_push_else(b, branch);
   if (destination.origin->memory == MEMORY_SHARED) {
      fe_store_at(fe, destination, element.type, element.unit, 0,
                  fe_value(fe, LLVMConstNull(element.type)));
   }
   nir_pop_if(b, branch);

   end_loop(b, loop);
   return event(fe);
}

static struct value *
wait_for_events(struct frontend *fe, const struct call *call)
{
   fe_simd_fence(fe);
   return nullptr;
}

const struct intrinsic fe_copy_intrinsics[] = {
   {"llvm.memcpy", "void p p _ i1", .emit = transfer, COPY},
   {"llvm.memcpy.inline", "void p p _ i1", .emit = transfer, COPY},
   {"llvm.memmove", "void p p _ i1", .emit = transfer, MOVE},
   {"llvm.memset", "void p i8 _ i1", .emit = transfer, SET},
   {"llvm.memset.inline", "void p i8 _ i1", .emit = transfer, SET},
   {"air.simdgroup_async_copy_1d", "p0 i64 i64 p p i64", .emit = async_copy_1d,
    .crosses_threads = true},
   {"air.simdgroup_async_copy_2d", "p0 i64 i64 p i64 i64 v2i64 p i64 i64 v2i64 v2i64 i32",
    .emit = async_copy_2d, .crosses_threads = true},
   {"air.wait_simdgroup_events", "void i32 p0", .emit = wait_for_events,
    .crosses_threads = true},
   {0},
};
