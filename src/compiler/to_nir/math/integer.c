/* The integer functions, at every width.
 *
 * A narrow integer is computed in its container: extended where the value matters, and
 * shifted to the top where the container's overflow is to be its own.
 */
#include "sequences.h"

/* A row's data is an unsigned NIR operation or 0, and this if its name has no ".s." */
#define SIGNED 0x10000

nir_def *
math_integer(nir_builder *b, nir_def *x, unsigned bits, bool is_signed)
{
   if (bits == 1)
      return is_signed ? nir_ineg(b, nir_b2i16(b, x)) : nir_b2i16(b, x);
   return is_signed ? fe_signed(b, x, bits) : x;
}

static bool
is_signed(const struct call *call)
{
   return call->is_signed || (call->row->data & SIGNED);
}

static nir_def *
extended(nir_builder *b, const struct call *call, nir_def *x)
{
   return math_integer(b, x, call->bits, is_signed(call));
}

static nir_def *
to_top(nir_builder *b, const struct call *call, nir_def *x)
{
   x = math_integer(b, x, call->bits, false);
   return nir_ishl_imm(b, x, x->bit_size - call->bits);
}

static nir_def *
from_top(nir_builder *b, const struct call *call, nir_def *x)
{
   x = nir_ushr_imm(b, x, x->bit_size - call->bits);
   return call->bits == 1 ? nir_i2b(b, x) : x;
}

/* What the high word of a double-width number is if its low word holds all of it. */
static nir_def *
extension_of(nir_builder *b, const struct call *call, nir_def *low)
{
   return is_signed(call) ? nir_ishr_imm(b, low, low->bit_size - 1)
                          : nir_imm_zero(b, 1, low->bit_size);
}

/* The end of the range that is on the side of `x`. */
static nir_def *
limit_towards(nir_builder *b, const struct call *call, nir_def *x)
{
   uint64_t most = BITFIELD64_MASK(x->bit_size - is_signed(call));
   return nir_ixor(b, nir_imm_intN_t(b, most, x->bit_size), extension_of(b, call, x));
}

/* nir_lower_int64() does not know the saturating operations. */
static nir_def *
saturate_long(nir_builder *b, const struct call *call, bool adds, nir_def *x, nir_def *y)
{
   if (!is_signed(call)) {
      return adds ? nir_iadd(b, nir_umin(b, x, nir_inot(b, y)), y)
                  : nir_isub(b, nir_umax(b, x, y), y);
   }
   nir_def *wrapped = adds ? nir_iadd(b, x, y) : nir_isub(b, x, y);
   nir_def *overflow =
      nir_iand(b, nir_ixor(b, x, wrapped), nir_ixor(b, y, adds ? wrapped : x));
   return nir_bcsel(b, nir_ilt_imm(b, overflow, 0), limit_towards(b, call, x), wrapped);
}

/* An unsigned operation, or its signed twin if the call is signed. */
static nir_def *
apply(nir_builder *b, const struct call *call, nir_op op, nir_def *x, nir_def *y)
{
   if (x->bit_size == 64 && (op == nir_op_uadd_sat || op == nir_op_usub_sat))
      return saturate_long(b, call, op == nir_op_uadd_sat, x, y);

   static const nir_op twins[][2] = {
      {nir_op_umin, nir_op_imin},           {nir_op_umax, nir_op_imax},
      {nir_op_uadd_sat, nir_op_iadd_sat},   {nir_op_usub_sat, nir_op_isub_sat},
      {nir_op_umul_high, nir_op_imul_high}, {nir_op_umul24, nir_op_imul24},
   };
   for (unsigned i = 0; i < ARRAY_SIZE(twins); i++) {
      if (op == twins[i][0] && is_signed(call))
         op = twins[i][1];
   }
   return nir_build_alu2(b, op, x, y);
}

static nir_op
row_op(const struct call *call)
{
   return call->row->data & ~SIGNED;
}

static nir_def *
fold(nir_builder *b, const struct call *call, nir_def *const *x, unsigned count)
{
   nir_def *result = extended(b, call, x[0]);
   for (unsigned i = 1; i < count; i++)
      result = apply(b, call, row_op(call), result, extended(b, call, x[i]));
   return fe_resize(b, result, call->bits);
}

static nir_def *
fold_operands(struct frontend *fe, const struct call *call, nir_def **x)
{
   return fold(&fe->b, call, x, call->operand_count);
}

static struct value *
fold_lanes(struct frontend *fe, const struct call *call)
{
   const struct value *x = fe_value(fe, call_operand(call, 0));
   return fe_value_of(fe, fold(&fe->b, call, x->lane, x->count));
}

/* air.any and air.all */
static struct value *
fold_booleans(struct frontend *fe, const struct call *call)
{
   const struct value *x = fe_value(fe, call_operand(call, 0));
   if (call->bits != 1)
      return fold_lanes(fe, call);
   nir_def *result = x->lane[0];
   for (unsigned i = 1; i < x->count; i++)
      result = nir_build_alu2(&fe->b, row_op(call), result, x->lane[i]);
   return fe_value_of(fe, result);
}

static nir_def *
absolute(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   return is_signed(call) ? fe_resize(b, nir_iabs(b, extended(b, call, x[0])), call->bits)
                          : x[0];
}

struct ordered {
   nir_def *least, *most;
};

static struct ordered
order(nir_builder *b, const struct call *call, nir_def *x, nir_def *y)
{
   return (struct ordered){apply(b, call, nir_op_umin, x, y),
                           apply(b, call, nir_op_umax, x, y)};
}

static nir_def *
absolute_difference(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   struct ordered pair = order(b, call, extended(b, call, x[0]), extended(b, call, x[1]));
   return fe_resize(b, nir_isub(b, pair.most, pair.least), call->bits);
}

static nir_def *
clamp_between(nir_builder *b, const struct call *call, nir_def *x, struct ordered range)
{
   x = apply(b, call, nir_op_umax, extended(b, call, x), range.least);
   return fe_resize(b, apply(b, call, nir_op_umin, x, range.most), call->bits);
}

static nir_def *
clamp(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   return clamp_between(
      b, call, x[0], (struct ordered){extended(b, call, x[1]), extended(b, call, x[2])});
}

static nir_def *
median(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   return clamp_between(b, call, x[0],
                        order(b, call, extended(b, call, x[1]), extended(b, call, x[2])));
}

/* The sum is twice the common bits plus the differing ones. */
static nir_def *
average(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *left = extended(b, call, x[0]);
   nir_def *right = extended(b, call, x[1]);
   nir_def *half =
      nir_shr(b, is_signed(call), nir_ixor(b, left, right), nir_imm_int(b, 1));
   nir_def *result = row_op(call) == nir_op_uhadd
                        ? nir_iadd(b, nir_iand(b, left, right), half)
                        : nir_isub(b, nir_ior(b, left, right), half);
   return fe_resize(b, result, call->bits);
}

static nir_def *
saturating(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   return from_top(
      b, call,
      apply(b, call, row_op(call), to_top(b, call, x[0]), to_top(b, call, x[1])));
}

/* mul_hi and mul24, and with a third operand mad_hi and mad24. */
static nir_def *
partial_product(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   if (row_op(call) == nir_op_umul24 && call->bits != 32)
      fe_fail(fe, FAIL_SIGNATURE, "%s needs 32-bit operands", call->name);
   nir_def *result =
      apply(b, call, row_op(call), to_top(b, call, x[0]), extended(b, call, x[1]));
   if (call->operand_count == 3)
      result = nir_iadd(b, result, extended(b, call, x[2]));
   return fe_resize(b, result, call->bits);
}

static nir_def *
saturating_multiply_add(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *left = to_top(b, call, x[0]);
   nir_def *right = extended(b, call, x[1]);
   nir_def *addend = to_top(b, call, x[2]);
   nir_def *low = nir_iadd(b, nir_imul(b, left, right), addend);
   nir_def *carry = nir_u2uN(b, nir_b2i32(b, nir_ult(b, low, addend)), low->bit_size);
   nir_def *high = nir_iadd(b, apply(b, call, nir_op_umul_high, left, right),
                            nir_iadd(b, extension_of(b, call, addend), carry));
   nir_def *limit = limit_towards(b, call, high);
   return from_top(
      b, call, nir_bcsel(b, nir_ieq(b, high, extension_of(b, call, low)), low, limit));
}

/* llvm.*.with.overflow gives the wrapped lanes and then their flags. The row's operation
 * is the one that shows an overflow.
 */
static struct value *
with_overflow(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   const struct value *x = fe_value(fe, call_operand(call, 0));
   const struct value *y = fe_value(fe, call_operand(call, 1));
   struct value *result = fe_new_value(fe, 2 * x->count);
   nir_op op = row_op(call);
   bool multiplies = op == nir_op_umul_high;
   for (unsigned i = 0; i < x->count; i++) {
      nir_def *left = to_top(b, call, x->lane[i]);
      nir_def *right = (multiplies ? extended : to_top)(b, call, y->lane[i]);
      nir_def *wrapped = multiplies              ? nir_imul(b, left, right)
                         : op == nir_op_uadd_sat ? nir_iadd(b, left, right)
                                                 : nir_isub(b, left, right);
      result->lane[i] = from_top(b, call, wrapped);
      result->lane[x->count + i] =
         nir_ine(b, apply(b, call, op, left, right),
                 multiplies ? extension_of(b, call, wrapped) : wrapped);
   }
   return result;
}

/* ir3 counts and reverses only words. */
static nir_def *
in_words(nir_builder *b, const struct call *call, nir_def *x)
{
   return fe_resize(b, x, call->bits > 32 ? 64 : 32);
}

static nir_def *
count_ones(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   return fe_resize(b, nir_bit_count(b, in_words(b, call, x[0])), call->bits);
}

/* NIR finds the bits of zero at -1. */
static nir_def *
leading_zeros(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *words = in_words(b, call, x[0]);
   nir_def *zeros = call->bits > 32 ? nir_isub_imm(b, 63, nir_ufind_msb(b, words))
                                    : nir_umin_imm(b, nir_ufind_msb_rev(b, words), 32);
   return fe_resize(b, nir_iadd_imm(b, zeros, (int)call->bits - words->bit_size),
                    call->bits);
}

static nir_def *
trailing_zeros(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *bottom = nir_find_lsb(b, in_words(b, call, x[0]));
   return fe_resize(b, nir_umin_imm(b, bottom, call->bits), call->bits);
}

static nir_def *
reverse_bits(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *reversed = nir_bitfield_reverse(b, fe_resize(b, x[0], 32));
   if (call->bits > 32) {
      nir_def *low = nir_bitfield_reverse(b, nir_unpack_64_2x32_split_y(b, x[0]));
      reversed = nir_pack_64_2x32_split(b, low, reversed);
   }
   return fe_resize(b, nir_ushr_imm(b, reversed, reversed->bit_size - call->bits),
                    call->bits);
}

static nir_def *
swap_bytes(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   if (call->bits % 8)
      fe_fail(fe, FAIL_SIGNATURE, "%s needs whole bytes", call->name);
   nir_def *result = nir_iand_imm(b, x[0], 0xff);
   for (unsigned bit = 8; bit < call->bits; bit += 8)
      result = nir_ior(b, nir_ishl_imm(b, result, 8),
                       nir_iand_imm(b, nir_ushr_imm(b, x[0], bit), 0xff));
   return result;
}

/* llvm.fshl and llvm.fshr; air.rotate shifts a value into itself. Neither word moves by
 * its whole width at once, which NIR would take as no shift.
 */
static nir_def *
funnel_shift(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *high = extended(b, call, x[0]);
   nir_def *low = extended(b, call, x[call->operand_count - 2]);
   nir_def *count = extended(b, call, x[call->operand_count - 1]);
   count = nir_u2u32(b, nir_umod_imm(b, count, call->bits));
   nir_def *others = nir_isub_imm(b, call->bits - 1, count);
   nir_def *result = row_op(call) == nir_op_ishl
                        ? nir_ior(b, nir_ishl(b, high, count),
                                  nir_ushr(b, nir_ushr_imm(b, low, 1), others))
                        : nir_ior(b, nir_ishl(b, nir_ishl_imm(b, high, 1), others),
                                  nir_ushr(b, low, count));
   return fe_resize(b, result, call->bits);
}

/* The operands are the value, the field's offset and its width. */
static nir_def *
extract_bits(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *value = extended(b, call, x[0]);
   nir_def *spare = nir_isub_imm(b, value->bit_size, x[2]);
   nir_def *field =
      nir_shr(b, is_signed(call), nir_ishl(b, value, nir_isub(b, spare, x[1])), spare);
   nir_def *nothing = nir_imm_zero(b, 1, value->bit_size);
   return fe_resize(b, nir_bcsel(b, nir_ieq_imm(b, x[2], 0), nothing, field), call->bits);
}

/* The operands are the base, the field, its offset and its width. */
static nir_def *
insert_bits(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   nir_def *base = math_integer(b, x[0], call->bits, false);
   nir_def *field = nir_ishl(b, math_integer(b, x[1], call->bits, false), x[2]);
   nir_def *ones = nir_imm_intN_t(b, -1, base->bit_size);
   nir_def *mask =
      nir_ishl(b, nir_ushr(b, ones, nir_isub_imm(b, base->bit_size, x[3])), x[2]);
   nir_def *merged = nir_ixor(b, base, nir_iand(b, nir_ixor(b, base, field), mask));
   return fe_resize(b, nir_bcsel(b, nir_ieq_imm(b, x[3], 0), base, merged), call->bits);
}

#define OVERFLOW(name, op) \
   {"llvm." name ".with.overflow", "_ I I", .emit = with_overflow, .data = (op)}
#define REDUCE(name, how, op) \
   {"llvm.vector.reduce." name, "e I", .emit = (how), .data = (op)}

const struct intrinsic math_integer_intrinsics[] = {
   {"air.abs", "I I", absolute},
   {"air.abs_diff", "I I I", absolute_difference},
   {"air.min", "I I I", fold_operands, .data = nir_op_umin},
   {"air.max", "I I I", fold_operands, .data = nir_op_umax},
   {"air.min3", "I I I I", fold_operands, .data = nir_op_umin},
   {"air.max3", "I I I I", fold_operands, .data = nir_op_umax},
   {"air.median3", "I I I I", median},
   {"air.clamp", "I I I I", clamp},
   {"air.hadd", "I I I", average, .data = nir_op_uhadd},
   {"air.rhadd", "I I I", average, .data = nir_op_urhadd},
   {"air.add_sat", "I I I", saturating, .data = nir_op_uadd_sat},
   {"air.sub_sat", "I I I", saturating, .data = nir_op_usub_sat},
   {"air.mul_hi", "I I I", partial_product, .data = nir_op_umul_high},
   {"air.mad_hi", "I I I I", partial_product, .data = nir_op_umul_high},
   {"air.mul24", "I I I", partial_product, .data = nir_op_umul24},
   {"air.mad24", "I I I I", partial_product, .data = nir_op_umul24},
   {"air.mad_sat", "I I I I", saturating_multiply_add},
   {"air.popcount", "I I", count_ones},
   {"air.clz", "I I", leading_zeros},
   {"air.clz", "I I i1", leading_zeros},
   {"air.ctz", "I I", trailing_zeros},
   {"air.ctz", "I I i1", trailing_zeros},
   {"air.reverse_bits", "I I", reverse_bits},
   {"air.bswap", "I I", swap_bytes},
   {"air.rotate", "I I I", funnel_shift, .data = nir_op_ishl},
   {"air.extract_bits", "I I i32 i32", extract_bits},
   {"air.insert_bits", "I I I i32 i32", insert_bits},
   {"air.any", "e I", .emit = fold_booleans, .data = nir_op_ior},
   {"air.all", "e I", .emit = fold_booleans, .data = nir_op_iand},

   {"llvm.abs", "I I i1", absolute, .data = SIGNED},
   {"llvm.umin", "I I I", fold_operands, .data = nir_op_umin},
   {"llvm.umax", "I I I", fold_operands, .data = nir_op_umax},
   {"llvm.smin", "I I I", fold_operands, .data = nir_op_umin | SIGNED},
   {"llvm.smax", "I I I", fold_operands, .data = nir_op_umax | SIGNED},
   {"llvm.uadd.sat", "I I I", saturating, .data = nir_op_uadd_sat},
   {"llvm.usub.sat", "I I I", saturating, .data = nir_op_usub_sat},
   {"llvm.sadd.sat", "I I I", saturating, .data = nir_op_uadd_sat | SIGNED},
   {"llvm.ssub.sat", "I I I", saturating, .data = nir_op_usub_sat | SIGNED},
   {"llvm.ctpop", "I I", count_ones},
   {"llvm.ctlz", "I I i1", leading_zeros},
   {"llvm.cttz", "I I i1", trailing_zeros},
   {"llvm.bitreverse", "I I", reverse_bits},
   {"llvm.bswap", "I I", swap_bytes},
   {"llvm.fshl", "I I I I", funnel_shift, .data = nir_op_ishl},
   {"llvm.fshr", "I I I I", funnel_shift, .data = nir_op_ushr},
   OVERFLOW("uadd", nir_op_uadd_sat),
   OVERFLOW("usub", nir_op_usub_sat),
   OVERFLOW("umul", nir_op_umul_high),
   OVERFLOW("sadd", nir_op_uadd_sat | SIGNED),
   OVERFLOW("ssub", nir_op_usub_sat | SIGNED),
   OVERFLOW("smul", nir_op_umul_high | SIGNED),
   REDUCE("add", fold_lanes, nir_op_iadd),
   REDUCE("mul", fold_lanes, nir_op_imul),
   REDUCE("and", fold_booleans, nir_op_iand),
   REDUCE("or", fold_booleans, nir_op_ior),
   REDUCE("xor", fold_booleans, nir_op_ixor),
   REDUCE("umin", fold_lanes, nir_op_umin),
   REDUCE("umax", fold_lanes, nir_op_umax),
   REDUCE("smin", fold_lanes, nir_op_umin | SIGNED),
   REDUCE("smax", fold_lanes, nir_op_umax | SIGNED),
   {0},
};
