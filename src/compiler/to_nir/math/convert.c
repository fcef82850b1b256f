/* Conversions between half, bfloat, float and the integers. */
#include "sequences.h"

#include <stdio.h>

enum format
math_format(LLVMTypeRef type)
{
   LLVMTypeKind kind = LLVMGetTypeKind(fe_element_type(type));
   return kind == LLVMHalfTypeKind ? HALF : kind == LLVMBFloatTypeKind ? BFLOAT : FLOAT;
}

nir_def *
math_widen(nir_builder *b, nir_def *x, enum format from)
{
   return from == BFLOAT ? nir_ishl_imm(b, nir_u2u32(b, x), 16) : nir_f2fN(b, x, 32);
}

/* Nearest-even. The carry could turn a NaN into zero or infinity. */
static nir_def *
round_to_bfloat(nir_builder *b, nir_def *x)
{
   nir_def *odd = nir_iand_imm(b, nir_ushr_imm(b, x, 16), 1);
   nir_def *sum = nir_iadd(b, nir_iadd_imm(b, x, 0x7fff), odd);
   nir_def *rounded = nir_u2u16(b, nir_ushr_imm(b, sum, 16));
   if (!(b->fp_math_ctrl & nir_fp_preserve_nan))
      return rounded;
   return nir_bcsel(b, nir_feq(b, x, x), rounded, nir_imm_intN_t(b, 0x7fc0, 16));
}

/* NIR would skip an inexact conversion's rounding when another conversion follows. */
static nir_def *
round_to(nir_builder *b, nir_def *x, nir_alu_type from, unsigned bits)
{
   unsigned controls = b->fp_math_ctrl;
   b->fp_math_ctrl |= nir_fp_exact;
   nir_def *result =
      nir_type_convert(b, x, from, nir_type_float | bits, nir_rounding_mode_undef);
   b->fp_math_ctrl = controls;
   return result;
}

nir_def *
math_narrow(nir_builder *b, nir_def *x, enum format to)
{
   return to == BFLOAT ? round_to_bfloat(b, x)
          : to == HALF ? round_to(b, x, nir_type_float, 16)
                       : x;
}

nir_def *
math_convert_float(struct frontend *fe, nir_def *x, LLVMTypeRef from, LLVMTypeRef to)
{
   if (math_format(from) == math_format(to))
      return x;
   return math_narrow(&fe->b, math_widen(&fe->b, x, math_format(from)), math_format(to));
}

/* To float; for a bfloat, exactly but for one sticky bit, so that it is rounded once. */
static nir_def *
word_to_float(nir_builder *b, nir_def *x, enum format to)
{
   if (to == BFLOAT) {
      nir_def *carry = nir_iadd_imm(b, nir_iand_imm(b, x, 0xff), 0xff);
      nir_def *sticky = nir_iand_imm(b, nir_ior(b, x, carry), ~0xffU);
      x = nir_bcsel(b, nir_ult_imm(b, x, 1 << 24), x, sticky);
   }
   return nir_u2f32(b, x);
}

/* The leading 32 bits, with a sticky bit for the rest, round as all 64 would. */
static nir_def *
long_to_float(nir_builder *b, nir_def *x, enum format to)
{
   nir_def *low = nir_unpack_64_2x32_split_x(b, x);
   nir_def *high = nir_unpack_64_2x32_split_y(b, x);
   nir_def *top = nir_ufind_msb(b, high);
   nir_def *zeros = nir_isub_imm(b, 31, top);
   nir_def *leading =
      nir_ior(b, nir_ishl(b, high, zeros), nir_ushr(b, nir_ushr_imm(b, low, 1), top));
   leading = nir_ior(b, leading, nir_umin_imm(b, nir_ishl(b, low, zeros), 1));
   nir_def *word = nir_bcsel(b, nir_ieq_imm(b, high, 0), low, leading);
   nir_def *scale =
      nir_ishl_imm(b, nir_iadd_imm(b, top, EXPONENT_BIAS + 1), MANTISSA_WIDTH);
   return nir_fmul(b, word_to_float(b, word, to), scale);
}

nir_def *
math_from_integer(nir_builder *b, nir_def *x, unsigned bits, bool is_signed,
                  enum format to)
{
   unsigned size = to == HALF ? 16 : 32;
   if (bits == 1 && !is_signed && to != BFLOAT)
      return nir_b2fN(b, x, size);

   x = math_integer(b, x, bits, is_signed);
   if (bits <= (to == BFLOAT ? 24 : 32)) {
      nir_def *result = round_to(b, x, is_signed ? nir_type_int : nir_type_uint, size);
      return to == BFLOAT ? round_to_bfloat(b, result) : result;
   }

   be_strict(b);
   nir_def *magnitude = is_signed ? nir_iabs(b, x) : x;
   nir_def *result =
      bits > 32 ? long_to_float(b, magnitude, to) : word_to_float(b, magnitude, to);
   if (is_signed)
      result = with_sign_of(b, result, bits > 32 ? nir_unpack_64_2x32_split_y(b, x) : x);
   return math_narrow(b, result, to);
}

static nir_def *
float_to_long(nir_builder *b, nir_def *x, bool is_signed)
{
   be_strict(b);
   nir_def *magnitude = is_signed ? nir_fabs(b, x) : nir_fmax(b, x, nir_imm_float(b, 0));
   nir_def *high = nir_ftrunc(b, nir_fmul_imm(b, magnitude, 0x1p-32));
   nir_def *low = mad_imm(b, high, -0x1p32, magnitude);
   nir_def *result =
      nir_pack_64_2x32_split(b, nir_f2u32_sat(b, low), nir_f2u32_sat(b, high));
   if (!is_signed)
      return nir_bcsel(b, nir_fge_imm(b, x, 0x1p64), nir_imm_int64(b, -1), result);

   nir_def *is_large = nir_fge_imm(b, magnitude, 0x1p63);
   return nir_bcsel(
      b, nir_flt_imm(b, x, 0),
      nir_bcsel(b, is_large, nir_imm_int64(b, INT64_MIN), nir_ineg(b, result)),
      nir_bcsel(b, is_large, nir_imm_int64(b, INT64_MAX), result));
}

/* It saturates and makes 0 of NaN, as Apple's GPUs do. */
nir_def *
math_to_integer(nir_builder *b, nir_def *x, enum format from, unsigned bits,
                bool is_signed)
{
   static const nir_op ops[2][2] = {{nir_op_f2u16_sat, nir_op_f2i16_sat},
                                    {nir_op_f2u32_sat, nir_op_f2i32_sat}};

   x = bits > 32 || from == BFLOAT ? math_widen(b, x, from) : x;
   x = bits > 32 ? float_to_long(b, x, is_signed)
                 : nir_build_alu1(b, ops[bits > 16][is_signed], x);

   if (bits < x->bit_size && is_signed)
      x = nir_imax_imm(b, nir_imin_imm(b, x, u_intN_max(bits)), u_intN_min(bits));
   else if (bits < x->bit_size)
      x = nir_umin_imm(b, x, u_uintN_max(bits));
   return fe_resize(b, x, bits);
}

/* One side of air.convert.<class>.<to>.<class>.<from>. */
struct side {
   LLVMTypeRef type;
   char class; /* f, s or u */
   unsigned bits, lanes;
};

/* Returns what follows the side's part of the name, or nullptr if that is another type.
 */
static const char *
read_side(const char *name, LLVMTypeRef type, struct side *side)
{
   bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
   bool is_integer = LLVMGetTypeKind(fe_element_type(type)) == LLVMIntegerTypeKind;
   *side = (struct side){type, name[0], fe_bits(type),
                         is_vector ? LLVMGetVectorSize(type) : 1};
   if (!side->class || !strchr(is_integer ? "su" : "f", side->class))
      return nullptr;

   char spelling[32];
   const char *element = is_integer ? "i" : math_format(type) == BFLOAT ? "bf" : "f";
   int length = is_vector
                   ? snprintf(spelling, sizeof(spelling), ".v%u%s%u", side->lanes,
                              element, side->bits)
                   : snprintf(spelling, sizeof(spelling), ".%s%u", element, side->bits);
   return strncmp(name + 1, spelling, length) ? nullptr : name + 1 + length;
}

static nir_def *
convert_lane(struct frontend *fe, nir_def *x, const struct side *from,
             const struct side *to)
{
   nir_builder *b = &fe->b;
   enum format format = math_format(from->type);
   if (to->class == 'f' && from->class == 'f')
      return math_convert_float(fe, x, from->type, to->type);
   if (to->class == 'f')
      return math_from_integer(b, x, from->bits, from->class == 's',
                               math_format(to->type));
   if (from->class == 'f' && to->bits == 1)
      return nir_fneu_imm(b, math_widen(b, x, format), 0);
   if (from->class == 'f')
      return math_to_integer(b, x, format, to->bits, to->class == 's');

   x = math_integer(b, x, from->bits, from->class == 's');
   if (to->bits == 1)
      return nir_i2b(b, x);
   return fe_resize(
      b, from->class == 's' ? nir_i2iN(b, x, fe_container_bits(to->bits)) : x, to->bits);
}

static struct value *
convert(struct frontend *fe, const struct call *call)
{
   LLVMValueRef operand = call_operand(call, 0);
   struct side to, from;
   const char *rest = read_side(call->suffix, LLVMTypeOf(call->instruction), &to);
   rest =
      rest && *rest == '.' ? read_side(rest + 1, LLVMTypeOf(operand), &from) : nullptr;
   if (!rest || *rest || from.lanes != to.lanes)
      fe_fail(fe, FAIL_SIGNATURE, "%s is declared with other types than its name has",
              call->name);

   const struct value *x = fe_value(fe, operand);
   struct value *result = fe_new_value(fe, x->count);
   for (unsigned i = 0; i < x->count; i++)
      result->lane[i] = convert_lane(fe, x->lane[i], &from, &to);
   return result;
}

static nir_def *
saturate(struct frontend *fe, const struct call *call, nir_def **x)
{
   return math_to_integer(&fe->b, x[0], math_format(call->type),
                          fe_bits(LLVMTypeOf(call->instruction)), call->row->data);
}

const struct intrinsic math_convert_intrinsics[] = {
   {"llvm.fptosi.sat", "_ F", saturate, .data = true},
   {"llvm.fptoui.sat", "_ F", saturate, .data = false},
   {"air.convert.*", "_ T", .emit = convert},
   {0},
};
