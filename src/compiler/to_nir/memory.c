/* Loads and stores, cut into the accesses that Adreno has: up to four units of 1, 2 or
 * 4 bytes, each aligned to its size. Uniform buffers have only units of 4.
 *
 * Global memory is written as NIR's SSBO access, with the base address in place of the
 * descriptor: that is the form of base plus offset which NIR's passes understand.
 * passes/lower_global_access.c makes ir3's instructions of it.
 */

#include "airlift/abi.h"
#include "translation.h"

#define MAX_UNITS 4

/* Consecutive units of one size. */
struct run {
   unsigned offset, unit, count;
};

struct access {
   struct pointer pointer;
   nir_def *resource;
   unsigned align;
   enum gl_access_qualifier qualifiers;

   const struct leaf *leaves;
   unsigned leaf_count;
   struct util_dynarray runs;
   unsigned unit_count;
};

static void
add_unit(struct access *access, unsigned offset, unsigned unit)
{
   struct run *last =
      access->runs.size ? util_dynarray_top_ptr(&access->runs, struct run) : nullptr;
   access->unit_count++;

   if (last && last->unit == unit && last->count < MAX_UNITS &&
       last->offset + last->count * unit == offset)
      last->count++;
   else
      util_dynarray_append(&access->runs, ((struct run){offset, unit, 1}));
}

/* Each scalar is moved in units of its own size where its alignment allows, so that it
 * arrives in a register of its own.
 */
static void
cut_into_runs(struct access *access)
{
   unsigned covered = 0;

   for (unsigned i = 0; i < access->leaf_count; i++) {
      const struct leaf *leaf = &access->leaves[i];
      unsigned end = DIV_ROUND_UP(leaf->bit_offset + fe_bits(leaf->type), 8);

      for (covered = MAX2(covered, leaf->bit_offset / 8); covered < end;) {
         unsigned unit = MIN3(nir_combined_align(access->align, covered % access->align),
                              4, 1u << util_logbase2(end - covered));
         add_unit(access, covered, unit);
         covered += unit;
      }
   }
}

static struct access
begin_access(struct frontend *fe, struct pointer pointer, LLVMTypeRef type,
             unsigned align, enum gl_access_qualifier qualifiers)
{
   nir_builder *b = &fe->b;
   struct access access = {
      .pointer = pointer,
      .align = CLAMP(align, 1, 16),
      .qualifiers = qualifiers,
      .leaves = fe_leaves(fe, type),
      .leaf_count = fe_lane_count(fe, type),
   };

   /* Code that reads past a reference gets the bytes that are there, as on Apple's GPUs.
    */
   const struct origin *origin = pointer.origin;
   nir_scalar offset = nir_get_scalar(pointer.offset, 0);
   if (origin->unbounded && nir_scalar_is_const(offset) &&
       nir_scalar_as_uint(offset) + LLVMStoreSizeOfType(fe->module->layout, type) >
          origin->start + origin->size)
      origin = access.pointer.origin = origin->unbounded;

   if (origin->memory == MEMORY_UNIFORM) {
      access.resource =
         fe_descriptor(fe, AIRLIFT_SET_UNIFORM, nir_imm_int(b, origin->slot));
      if (origin->use)
         origin->use->uniform = true;
   } else if (pointer.address) {
      access.resource = nir_vec2(b, nir_unpack_64_2x32_split_x(b, pointer.address),
                                 nir_unpack_64_2x32_split_y(b, pointer.address));

      /* Else NIR takes a descriptor to be the same in all threads. */
      access.qualifiers |= ACCESS_NON_UNIFORM;
   } else if (origin->memory == MEMORY_GLOBAL) {
      access.resource = fe_base_address(fe, origin);
   }

   if (origin->read_only && !(qualifiers & ACCESS_VOLATILE))
      access.qualifiers |= ACCESS_NON_WRITEABLE | ACCESS_CAN_REORDER;

   util_dynarray_init(&access.runs, fe->job);
   cut_into_runs(&access);
   return access;
}

static nir_def *
load_words(nir_builder *b, const struct access *access, nir_def *offset, unsigned count,
           unsigned align_mul, unsigned align_offset)
{
   const struct origin *origin = access->pointer.origin;
   return nir_load_ubo(b, count, 32, access->resource, offset,
                       .access = ACCESS_CAN_SPECULATE, .align_mul = align_mul,
                       .align_offset = align_offset, .range_base = origin->start,
                       .range = align(origin->size, 4));
}

/* A unit of 1 or 2 bytes is cut from the word around it. */
static nir_def *
load_small_uniform(nir_builder *b, const struct access *access, unsigned at,
                   unsigned unit)
{
   nir_def *word, *shift;

   if (access->align >= 4) {
      word = nir_iadd_imm(b, access->pointer.offset, at & ~3);
      shift = nir_imm_int(b, 8 * (int)(at % 4));
   } else {
      nir_def *offset = nir_iadd_imm(b, access->pointer.offset, at);
      word = nir_iand_imm(b, offset, ~3);
      shift = nir_ishl_imm(b, nir_iand_imm(b, offset, 3), 3);
   }
   return fe_resize(b, nir_ushr(b, load_words(b, access, word, 1, 4, 0), shift),
                    8 * unit);
}

static nir_def *
load_run(nir_builder *b, const struct access *access, const struct run *run)
{
   nir_def *offset = nir_iadd_imm(b, access->pointer.offset, run->offset);
   unsigned bits = 8 * run->unit, mul = access->align, rest = run->offset % mul;

   switch (access->pointer.origin->memory) {
   case MEMORY_UNIFORM:
      return load_words(b, access, offset, run->count, mul, rest);
   case MEMORY_SHARED:
      return nir_load_shared(b, run->count, bits, offset, .access = access->qualifiers,
                             .align_mul = mul, .align_offset = rest);
   case MEMORY_PRIVATE:
      return nir_load_scratch(b, run->count, bits, offset, .align_mul = mul,
                              .align_offset = rest);
   default:
      return nir_load_ssbo(b, run->count, bits, access->resource, offset,
                           .access = access->qualifiers, .align_mul = mul,
                           .align_offset = rest);
   }
}

static void
store_run(nir_builder *b, const struct access *access, const struct run *run,
          nir_def *data)
{
   nir_def *offset = nir_iadd_imm(b, access->pointer.offset, run->offset);
   unsigned mul = access->align, rest = run->offset % mul;

   switch (access->pointer.origin->memory) {
   case MEMORY_SHARED:
      nir_store_shared(b, data, offset, .access = access->qualifiers, .align_mul = mul,
                       .align_offset = rest);
      break;
   case MEMORY_PRIVATE:
      nir_store_scratch(b, data, offset, .align_mul = mul, .align_offset = rest);
      break;
   default:
      nir_store_ssbo(b, data, access->resource, offset, .access = access->qualifiers,
                     .align_mul = mul, .align_offset = rest);
   }
}

struct value *
fe_load_at(struct frontend *fe, struct pointer pointer, LLVMTypeRef type, unsigned align,
           enum gl_access_qualifier qualifiers)
{
   nir_builder *b = &fe->b;
   struct access access = begin_access(fe, pointer, type, align, qualifiers);
   struct bit_string string = fe_bit_string(fe, access.unit_count);

   util_dynarray_foreach (&access.runs, struct run, run) {
      bool is_small = access.pointer.origin->memory == MEMORY_UNIFORM && run->unit < 4;
      nir_def *data = is_small ? nullptr : load_run(b, &access, run);

      for (unsigned i = 0; i < run->count; i++) {
         unsigned at = run->offset + i * run->unit, bits = 8 * run->unit;
         nir_def *unit = is_small ? load_small_uniform(b, &access, at, run->unit)
                                  : nir_u2uN(b, nir_channel(b, data, i), MAX2(bits, 16));
         fe_put_bits(b, &string, unit, 8 * at, bits);
      }
   }

   struct value *value = fe_new_value(fe, access.leaf_count);
   for (unsigned i = 0; i < value->count; i++) {
      const struct leaf *leaf = &access.leaves[i];
      nir_def *lane = fe_take_bits(b, &string, leaf->bit_offset, fe_bits(leaf->type));
      value->lane[i] =
         is_pointer(leaf->type) ? fe_integer_to_pointer(fe, lane, leaf->type) : lane;
   }

   util_dynarray_fini(&access.runs);
   return value;
}

void
fe_store_at(struct frontend *fe, struct pointer pointer, LLVMTypeRef type, unsigned align,
            enum gl_access_qualifier qualifiers, const struct value *value)
{
   nir_builder *b = &fe->b;
   if (pointer.origin->read_only)
      fe_fail(fe, FAIL_INSTRUCTION, "a store to constant memory is not supported");

   struct access access = begin_access(fe, pointer, type, align, qualifiers);
   struct bit_string string = fe_bit_string(fe, value->count);

   for (unsigned i = 0; i < value->count; i++) {
      const struct leaf *leaf = &access.leaves[i];
      nir_def *lane = is_pointer(leaf->type)
                         ? fe_pointer_to_integer(fe, value->lane[i], leaf->type)
                         : value->lane[i];
      fe_put_bits(b, &string, lane, leaf->bit_offset, fe_bits(leaf->type));
   }

   util_dynarray_foreach (&access.runs, struct run, run) {
      nir_def *units[MAX_UNITS];
      for (unsigned i = 0; i < run->count; i++) {
         unsigned bits = 8 * run->unit;
         units[i] =
            nir_u2uN(b, fe_take_bits(b, &string, 8 * run->offset + i * bits, bits), bits);
      }
      store_run(b, &access, run,
                run->count == 1 ? units[0] : nir_vec(b, units, run->count));
   }
   util_dynarray_fini(&access.runs);
}

struct value *
fe_load(struct frontend *fe, LLVMValueRef pointer, LLVMTypeRef type, unsigned align)
{
   return fe_load_at(fe, fe_pointer(fe, pointer), type, align, 0);
}

void
fe_store(struct frontend *fe, LLVMValueRef pointer, LLVMTypeRef type, unsigned align,
         const struct value *value)
{
   fe_store_at(fe, fe_pointer(fe, pointer), type, align, 0, value);
}
