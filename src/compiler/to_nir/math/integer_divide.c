/* Integer division through the float reciprocal. Callers use the quotient or the
 * remainder, and NIR drops what only the other needs.
 *
 * NIR's own sequences are twice as long at 32 bits, trust the reciprocal to the last bit
 * at 16, and unroll all 64 steps at 64.
 */
#include "sequences.h"

#include "util/fast_idiv_by_const.h"

/* More than the relative error of the reciprocal and the roundings around it. */
#define MARGIN 0x1p-20

static struct division
with_remainder(nir_builder *b, nir_def *x, nir_def *y, nir_def *quotient)
{
   return (struct division){quotient, nir_isub(b, x, nir_imul(b, quotient, y))};
}

/* The estimate errs high, by less than any quotient of 16 bits is from an integer. */
static struct division
divide_16(nir_builder *b, nir_def *x, nir_def *y, bool is_signed)
{
   nir_op to_float = is_signed ? nir_op_i2f32 : nir_op_u2f32;
   nir_def *reciprocal = nir_frcp(b, nir_build_alu1(b, to_float, y));
   nir_def *estimate = nir_fmul(b, nir_build_alu1(b, to_float, x),
                                nir_fmul_imm(b, reciprocal, 1 + MARGIN));
   return with_remainder(
      b, x, y, is_signed ? nir_f2i16_sat(b, estimate) : nir_f2u16_sat(b, estimate));
}

/* Both estimates err low. The first leaves a quotient of 13 bits, and the second of one.
 */
static struct division
divide_32(nir_builder *b, nir_def *x, nir_def *y)
{
   nir_def *reciprocal = nir_fmul_imm(b, nir_frcp(b, nir_u2f32(b, y)), 1 - MARGIN);
   nir_def *first = nir_f2u32_sat(b, nir_fmul(b, nir_u2f32(b, x), reciprocal));
   nir_def *rest = nir_isub(b, x, nir_imul(b, first, y));
   nir_def *second = nir_f2u32_sat(b, nir_fmul(b, nir_u2f32(b, rest), reciprocal));
   rest = nir_isub(b, rest, nir_imadsh_mix16(b, second, y, nir_umul_16x16(b, second, y)));
   return (struct division){
      nir_iadd(b, nir_iadd(b, first, second), nir_b2i32(b, nir_uge(b, rest, y))),
      nir_umin(b, rest, nir_isub(b, rest, y)),
   };
}

/* A bit at a time. The quotient's bits enter `work` as the dividend's leave it. */
static struct division
long_division(nir_builder *b, nir_def *x, nir_def *y)
{
   nir_variable *work = nir_local_variable_create(b->impl, glsl_uint64_t_type(), "work");
   nir_variable *rest = nir_local_variable_create(b->impl, glsl_uint64_t_type(), "rest");
   nir_variable *steps = nir_local_variable_create(b->impl, glsl_uint_type(), "steps");
   nir_store_var(b, work, x, 1);
   nir_store_var(b, rest, nir_imm_int64(b, 0), 1);
   nir_store_var(b, steps, nir_imm_int(b, 64), 1);

   nir_push_loop(b)->control = nir_loop_control_dont_unroll;
   nir_def *bits = nir_load_var(b, work);
   nir_def *partial =
      nir_ior(b, nir_ishl_imm(b, nir_load_var(b, rest), 1), nir_ushr_imm(b, bits, 63));
   nir_def *fits = nir_uge(b, partial, y);
   nir_store_var(b, rest, nir_bcsel(b, fits, nir_isub(b, partial, y), partial), 1);
   nir_store_var(
      b, work, nir_ior(b, nir_ishl_imm(b, bits, 1), nir_u2u64(b, nir_b2i32(b, fits))), 1);
   nir_def *left = nir_iadd_imm(b, nir_load_var(b, steps), -1);
   nir_store_var(b, steps, left, 1);
   nir_break_if(b, nir_ieq_imm(b, left, 0));
   nir_pop_loop(b, nullptr);
   return (struct division){nir_load_var(b, work), nir_load_var(b, rest)};
}

/* Sizes and indices are 64 bits wide, but seldom need more than 32. */
static struct division
divide_64(nir_builder *b, nir_def *x, nir_def *y)
{
   nir_push_if(b, nir_ieq_imm(b, nir_unpack_64_2x32_split_y(b, nir_ior(b, x, y)), 0));
   struct division small = divide_32(b, nir_u2u32(b, x), nir_u2u32(b, y));
   small = (struct division){nir_u2u64(b, small.quotient), nir_u2u64(b, small.remainder)};
   nir_push_else(b, nullptr);
   struct division large = long_division(b, x, y);
   nir_pop_if(b, nullptr);
   return (struct division){nir_if_phi(b, small.quotient, large.quotient),
                            nir_if_phi(b, small.remainder, large.remainder)};
}

static nir_def *
negate_if_negative(nir_builder *b, nir_def *magnitude, nir_def *x)
{
   nir_def *mask = nir_ishr_imm(b, x, x->bit_size - 1);
   return nir_isub(b, nir_ixor(b, magnitude, mask), mask);
}

/* Some constants' multipliers want a saturating increment, which NIR would leave
 * unlowered at 64 bits.
 */
static bool
needs_saturation(nir_def *constant, bool is_signed)
{
   if (constant->bit_size < 64 || is_signed)
      return false;
   uint64_t divisor = nir_def_as_load_const(constant)->value[0].u64;
   return !util_is_power_of_two_or_zero64(divisor) &&
          util_compute_fast_udiv_info(divisor, 64, 64).increment;
}

struct division
math_divide_integers(nir_builder *b, nir_def *x, nir_def *y, bool is_signed)
{
   /* nir_opt_idiv_const() makes shifts and multiplications of these. */
   if (nir_def_is_const(y) && !needs_saturation(y, is_signed)) {
      return is_signed ? (struct division){nir_idiv(b, x, y), nir_irem(b, x, y)}
                       : (struct division){nir_udiv(b, x, y), nir_umod(b, x, y)};
   }

   be_strict(b);
   if (x->bit_size == 16)
      return divide_16(b, x, y, is_signed);
   if (!is_signed)
      return x->bit_size == 32 ? divide_32(b, x, y) : divide_64(b, x, y);

   struct division magnitudes =
      math_divide_integers(b, nir_iabs(b, x), nir_iabs(b, y), false);
   return (struct division){negate_if_negative(b, magnitudes.quotient, nir_ixor(b, x, y)),
                            negate_if_negative(b, magnitudes.remainder, x)};
}
