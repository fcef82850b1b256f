/* SIMD-group and quad functions.
 *
 * A SIMD group is one half of a wave of 64, and a quad is four of its lanes. Either is a
 * "cluster" of the wave. Each function here is right whichever lanes are active.
 */

#include "airlift/abi.h"
#include "arithmetic.h"
#include "translation.h"

static unsigned
cluster_width(const struct call *call)
{
   return strncmp(call->name, "air.quad", strlen("air.quad")) == 0 ? 4
                                                                   : AIRLIFT_SIMD_WIDTH;
}

static nir_def *
lane_in(struct frontend *fe, unsigned width)
{
   return nir_iand_imm(&fe->b, fe_simd_lane(fe), width - 1);
}

/* Shuffles */

enum shuffle {
   BY_INDEX,
   BY_XOR,
   UP,
   DOWN,
   ROTATE_UP,
   ROTATE_DOWN
};

/* ir3 moves registers of 16 and 32 bits between lanes. */
static nir_def *
move(nir_builder *b, enum shuffle shuffle, nir_def *x, nir_def *operand)
{
   if (x->bit_size == 1)
      return nir_i2b(b, move(b, shuffle, nir_b2i16(b, x), operand));
   if (x->bit_size == 64) {
      nir_def *low = move(b, shuffle, nir_unpack_64_2x32_split_x(b, x), operand);
      nir_def *high = move(b, shuffle, nir_unpack_64_2x32_split_y(b, x), operand);
      return nir_pack_64_2x32_split(b, low, high);
   }

   return shuffle == BY_INDEX ? nir_shuffle(b, x, operand)
          : shuffle == BY_XOR ? nir_shuffle_xor(b, x, operand)
          : shuffle == UP     ? nir_shuffle_up(b, x, operand)
                              : nir_shuffle_down(b, x, operand);
}

static nir_def *
active_lanes(struct frontend *fe)
{
   nir_def **active = &fe->state->active;
   if (!*active || nir_def_block(*active) != nir_cursor_current_block(fe->b.cursor))
      *active = fe_simd_ballot(fe, nir_imm_true(&fe->b));
   return *active;
}

/* On Apple's GPUs a lane that is absent or inactive reads as 0. */
static nir_def *
if_active(struct frontend *fe, nir_def *simd_lane, nir_def *x)
{
   nir_builder *b = &fe->b;
   nir_def *missing = nir_ushr(b, nir_inot(b, active_lanes(fe)), simd_lane);
   return nir_bcsel(b, nir_test_mask(b, missing, 1), nir_imm_zero(b, 1, x->bit_size), x);
}

/* `x` from the lane that the shuffle names, which must be in this SIMD group. */
static nir_def *
fetch(struct frontend *fe, enum shuffle shuffle, nir_def *x, nir_def *operand)
{
   static const nir_op ops[] = {
      [BY_XOR] = nir_op_ixor, [UP] = nir_op_isub, [DOWN] = nir_op_iadd};
   nir_builder *b = &fe->b;
   nir_def *source = shuffle == BY_INDEX
                        ? operand
                        : nir_build_alu2(b, ops[shuffle], fe_simd_lane(fe), operand);
   return if_active(fe, source, move(b, shuffle, x, operand));
}

/* passes/lower_broadcasts.c looks for this form of index. */
static nir_def *
index_in_wave(struct frontend *fe, unsigned width, nir_def *lane)
{
   nir_builder *b = &fe->b;
   nir_def *first = nir_iand_imm(b, fe_wave_lane(fe), ~(width - 1));
   return nir_ior(b, first, nir_iand_imm(b, lane, width - 1));
}

/* `x` from `delta` lanes away in the cluster, and `fill` from beyond its end. */
static nir_def *
shift_lanes(struct frontend *fe, enum shuffle direction, unsigned width, nir_def *x,
            nir_def *fill, nir_def *delta)
{
   nir_builder *b = &fe->b;
   nir_def *lane = lane_in(fe, width);
   nir_def *inside = direction == UP ? nir_uge(b, lane, delta)
                                     : nir_ult_imm(b, nir_iadd(b, lane, delta), width);

   nir_def *beyond = x;
   if (fill)
      beyond =
         fetch(fe, direction == UP ? DOWN : UP, fill, nir_isub_imm(b, width, delta));
   return nir_bcsel(
      b, inside, fetch(fe, direction, x, nir_iand_imm(b, delta, fe_wave_lanes(fe) - 1)),
      beyond);
}

static nir_def *
shuffle(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   unsigned width = cluster_width(call);
   enum shuffle kind = call->row->data;
   nir_def *operand = nir_u2u32(b, x[1]);
   fe->shader->uses_simd_groups = true;

   if (kind == BY_INDEX)
      return fetch(fe, BY_INDEX, x[0], index_in_wave(fe, width, operand));
   if (kind == UP || kind == DOWN)
      return shift_lanes(fe, kind, width, x[0], nullptr, operand);

   operand = nir_iand_imm(b, operand, width - 1);
   if (kind == BY_XOR)
      return fetch(fe, BY_XOR, x[0], operand);
   return shift_lanes(fe, kind == ROTATE_UP ? UP : DOWN, width, x[0], x[0], operand);
}

/* The optional last operand splits the cluster into smaller ones. */
static nir_def *
shuffle_and_fill(struct frontend *fe, const struct call *call, nir_def **x)
{
   unsigned width =
      call->operand_count > 3 ? fe_constant_operand(fe, call, 3) : cluster_width(call);
   if (!util_is_power_of_two_nonzero(width) || width > cluster_width(call))
      fe_fail(fe, FAIL_OPERAND, "%s has a modulo of %u", call->name, width);

   return shift_lanes(fe, call->row->data, width, x[0], x[1], nir_u2u32(&fe->b, x[2]));
}

/* Votes */

nir_def *
fe_simd_ballot(struct frontend *fe, nir_def *condition)
{
   nir_builder *b = &fe->b;
   nir_def *halves = nir_ballot(b, 2, 32, condition);
   return nir_bcsel(b, nir_ult_imm(b, fe_wave_lane(fe), AIRLIFT_SIMD_WIDTH),
                    nir_channel(b, halves, 0), nir_channel(b, halves, 1));
}

static nir_def *
cluster_ballot(struct frontend *fe, const struct call *call, nir_def *condition)
{
   nir_builder *b = &fe->b;
   unsigned width = cluster_width(call);
   nir_def *group = fe_simd_ballot(fe, condition);
   if (width == AIRLIFT_SIMD_WIDTH)
      return group;

   nir_def *first = nir_iand_imm(b, fe_simd_lane(fe), ~(width - 1));
   return nir_iand_imm(b, nir_ushr(b, group, first), BITFIELD_MASK(width));
}

static nir_def *
first_active(struct frontend *fe, const struct call *call)
{
   return nir_find_lsb(&fe->b, cluster_ballot(fe, call, nir_imm_true(&fe->b)));
}

static nir_def *
ballot(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_def *condition = call->operand_count ? x[0] : nir_imm_true(&fe->b);
   return fe_resize(&fe->b, cluster_ballot(fe, call, condition), call->bits);
}

static nir_def *
any(struct frontend *fe, const struct call *call, nir_def **x)
{
   return nir_ine_imm(&fe->b, cluster_ballot(fe, call, x[0]), 0);
}

static nir_def *
all(struct frontend *fe, const struct call *call, nir_def **x)
{
   return nir_ieq_imm(&fe->b, cluster_ballot(fe, call, nir_inot(&fe->b, x[0])), 0);
}

/* simd_vote::all() and any() look at the bits that stand for a thread. */
static nir_def *
vote(struct frontend *fe, const struct call *call, nir_def **x)
{
   nir_builder *b = &fe->b;
   uint32_t mask = BITFIELD_MASK(cluster_width(call));
   nir_def *bits = nir_iand_imm(b, fe_resize(b, x[0], 32), mask);
   return call->row->data ? nir_ieq_imm(b, bits, mask) : nir_ine_imm(b, bits, 0);
}

static nir_def *
is_first(struct frontend *fe, const struct call *call, nir_def **x)
{
   return nir_ieq(&fe->b, first_active(fe, call), lane_in(fe, cluster_width(call)));
}

static nir_def *
broadcast_first(struct frontend *fe, const struct call *call, nir_def **x)
{
   if (cluster_width(call) != AIRLIFT_SIMD_WIDTH || x[0]->bit_size == 1 ||
       x[0]->bit_size == 64)
      return move(&fe->b, BY_INDEX, x[0],
                  index_in_wave(fe, cluster_width(call), first_active(fe, call)));

   nir_builder *b = &fe->b;
   nir_if *low_half =
      nir_push_if(b, nir_ult_imm(b, fe_wave_lane(fe), AIRLIFT_SIMD_WIDTH));
   nir_def *low = nir_read_first_invocation(b, x[0]);
   nir_push_else(b, low_half);
   nir_def *high = nir_read_first_invocation(b, x[0]);
   nir_pop_if(b, low_half);
   return nir_if_phi(b, low, high);
}

/* Reductions and scans */

enum combination {
   SUM,
   PRODUCT,
   MINIMUM,
   MAXIMUM,
   AND,
   OR,
   XOR
};
enum extent_of_scan {
   WHOLE,
   INCLUSIVE = 1 << 8,
   EXCLUSIVE = 2 << 8
};

static nir_def *
wave_scan(nir_builder *b, nir_op op, bool inclusive, nir_def *x)
{
   return inclusive ? nir_inclusive_scan(b, x, .reduction_op = op)
                    : nir_exclusive_scan(b, x, .reduction_op = op);
}

/* Each half of the wave scans while the other waits. */
static nir_def *
simd_scan(struct frontend *fe, nir_op op, bool inclusive, nir_def *x)
{
   nir_builder *b = &fe->b;
   nir_if *low_half =
      nir_push_if(b, nir_ult_imm(b, fe_wave_lane(fe), AIRLIFT_SIMD_WIDTH));
   nir_def *low = wave_scan(b, op, inclusive, x);
   nir_push_else(b, low_half);
   nir_def *high = wave_scan(b, op, inclusive, x);
   nir_pop_if(b, low_half);
   return nir_if_phi(b, low, high);
}

/* Combines, in order, the active lanes before this one. */
static nir_def *
quad_scan(struct frontend *fe, const struct call *call, nir_op op, bool inclusive,
          nir_def *x)
{
   nir_builder *b = &fe->b;
   nir_def *active = cluster_ballot(fe, call, nir_imm_true(b));
   nir_def *before = nir_iand(
      b, active, nir_iadd_imm(b, nir_ishl(b, nir_imm_int(b, 1), lane_in(fe, 4)), -1));

   nir_const_value identity = nir_alu_binop_identity(op, x->bit_size);
   nir_def *result = nir_build_imm(b, 1, x->bit_size, &identity);
   for (unsigned i = 0; i < 3; i++) {
      nir_def *other = nir_quad_broadcast(b, x, nir_imm_int(b, (int)i));
      result = nir_bcsel(b, nir_test_mask(b, before, 1 << i),
                         nir_build_alu2(b, op, result, other), result);
   }
   return inclusive ? nir_build_alu2(b, op, result, x) : result;
}

static nir_def *
combine(struct frontend *fe, const struct call *call, nir_def **x)
{
   enum {
      UNSIGNED,
      SIGNED,
      FLOAT
   };
   static const nir_op ops[][3] = {
      [SUM] = {nir_op_iadd, nir_op_iadd, nir_op_fadd},
      [PRODUCT] = {nir_op_imul, nir_op_imul, nir_op_fmul},
      [MINIMUM] = {nir_op_umin, nir_op_imin, nir_op_fmin},
      [MAXIMUM] = {nir_op_umax, nir_op_imax, nir_op_fmax},
      [AND] = {nir_op_iand, nir_op_iand},
      [OR] = {nir_op_ior, nir_op_ior},
      [XOR] = {nir_op_ixor, nir_op_ixor},
   };

   nir_builder *b = &fe->b;
   LLVMTypeRef type = fe_element_type(call->type);
   LLVMTypeRef f32 = LLVMFloatTypeInContext(fe->module->context);
   bool is_float = LLVMGetTypeKind(type) != LLVMIntegerTypeKind;
   bool widens = is_float && call->bits == 16 &&
                 (LLVMGetTypeKind(type) == LLVMBFloatTypeKind ||
                  !fe->options->code.flush_half_denormals);
   if (call->bits < 8 || call->bits > 32)
      fe_fail(fe, FAIL_SIGNATURE, "%s is given %s", call->name,
              fe_type_name(fe, call->type));

   nir_op op = ops[call->row->data & 0xff][is_float ? FLOAT : call->is_signed];
   enum extent_of_scan extent = call->row->data & ~0xff;
   fe->shader->uses_simd_groups = true;

   nir_def *value = widens            ? math_convert_float(fe, x[0], type, f32)
                    : call->is_signed ? fe_signed(b, x[0], call->bits)
                                      : x[0];
   if (extent == WHOLE)
      value =
         nir_reduce(b, value, .reduction_op = op, .cluster_size = cluster_width(call));
   else if (cluster_width(call) == AIRLIFT_SIMD_WIDTH)
      value = simd_scan(fe, op, extent == INCLUSIVE, value);
   else
      value = quad_scan(fe, call, op, extent == INCLUSIVE, value);

   return widens ? math_convert_float(fe, value, f32, type)
                 : fe_resize(b, value, call->bits);
}

#define ROWS(name, ...)                                      \
   {"air.simd_" name, __VA_ARGS__, .crosses_threads = true}, \
   {                                                         \
      "air.quad_" name, __VA_ARGS__, .crosses_threads = true \
   }

const struct intrinsic fe_simd_intrinsics[] = {
   ROWS("broadcast", "T T i16", shuffle, .data = BY_INDEX),
   ROWS("shuffle", "T T i16", shuffle, .data = BY_INDEX),
   ROWS("shuffle_xor", "T T i16", shuffle, .data = BY_XOR),
   ROWS("shuffle_up", "T T i16", shuffle, .data = UP),
   ROWS("shuffle_down", "T T i16", shuffle, .data = DOWN),
   ROWS("shuffle_rotate_up", "T T i16", shuffle, .data = ROTATE_UP),
   ROWS("shuffle_rotate_down", "T T i16", shuffle, .data = ROTATE_DOWN),
   ROWS("shuffle_and_fill_up", "T T T i16", shuffle_and_fill, .data = UP),
   ROWS("shuffle_and_fill_up", "T T T i16 i16", shuffle_and_fill, .data = UP),
   ROWS("shuffle_and_fill_down", "T T T i16", shuffle_and_fill, .data = DOWN),
   ROWS("shuffle_and_fill_down", "T T T i16 i16", shuffle_and_fill, .data = DOWN),
   ROWS("broadcast_first", "T T", broadcast_first),

   ROWS("ballot", "I i1", ballot),
   ROWS("active_threads_mask", "I", ballot),
   ROWS("any", "i1 i1", any),
   ROWS("all", "i1 i1", all),
   ROWS("vote_any", "i1 I", vote, .data = false),
   ROWS("vote_all", "i1 I", vote, .data = true),
   ROWS("is_first", "i1", is_first),

   ROWS("sum", "T T", combine, .data = SUM),
   ROWS("product", "T T", combine, .data = PRODUCT),
   ROWS("min", "T T", combine, .data = MINIMUM),
   ROWS("max", "T T", combine, .data = MAXIMUM),
   ROWS("and", "I I", combine, .data = AND),
   ROWS("or", "I I", combine, .data = OR),
   ROWS("xor", "I I", combine, .data = XOR),
   ROWS("prefix_inclusive_sum", "T T", combine, .data = SUM | INCLUSIVE),
   ROWS("prefix_exclusive_sum", "T T", combine, .data = SUM | EXCLUSIVE),
   ROWS("prefix_inclusive_product", "T T", combine, .data = PRODUCT | INCLUSIVE),
   ROWS("prefix_exclusive_product", "T T", combine, .data = PRODUCT | EXCLUSIVE),
   {0},
};
