/* air.pack and air.unpack: a vector of floats or halves in the fields of an integer,
 * with the first lane in the low bits.
 */
#include "sequences.h"

enum encoding {
   UNORM,
   SNORM,
   SRGB,            /* but for a fourth lane, which is UNORM */
   SMALL_FLOAT,     /* a half without its sign and last bits */
   SHARED_EXPONENT, /* of five bits, above the fields */
};

/* A row's data: the encoding, then each field's width, in five bits apiece. */
#define LAYOUT(encoding, x, y, z, w) \
   ((encoding) | (x) << 5 | (y) << 10 | (z) << 15 | (w) << 20)

#define SHARED_SHIFT 27
#define SHARED_BIAS (15 + 9)

struct layout {
   enum encoding encoding;
   unsigned lanes, width[4], offset[4];
   unsigned bits; /* of the integer */
};

static struct layout
layout_of(struct frontend *fe, const struct call *call, LLVMTypeRef packed)
{
   struct layout layout = {call->row->data & 31};
   for (unsigned rest = call->row->data >> 5; rest; rest >>= 5) {
      layout.offset[layout.lanes] = layout.bits;
      layout.width[layout.lanes++] = rest & 31;
      layout.bits += rest & 31;
   }
   layout.bits = util_next_power_of_two(layout.bits);
   if (LLVMGetTypeKind(packed) != LLVMIntegerTypeKind || fe_bits(packed) != layout.bits ||
       fe_lane_count(fe, call->type) != layout.lanes)
      fe_fail(fe, FAIL_SIGNATURE, "%s needs %u lanes and an i%u", call->name,
              layout.lanes, layout.bits);
   return layout;
}

static nir_def *
rough_power(nir_builder *b, nir_def *x, float exponent)
{
   return math_powr(b, (nir_def *[]){x, nir_imm_float(b, exponent)}, FAST);
}

static nir_def *
linear_to_srgb(nir_builder *b, nir_def *x)
{
   nir_def *curve =
      mad_imm(b, rough_power(b, x, 1 / 2.4F), 1.055, nir_imm_float(b, -0.055F));
   return nir_bcsel(b, nir_flt_imm(b, x, 0.0031308), nir_fmul_imm(b, x, 12.92), curve);
}

/* The two constants add up to 1, so that white stays white. */
static nir_def *
srgb_to_linear(nir_builder *b, nir_def *x)
{
   const float slope = 1 / 1.055F;
   nir_def *curve =
      rough_power(b, mad_imm(b, x, slope, nir_imm_float(b, 1 - slope)), 2.4F);
   return nir_bcsel(b, nir_fle_imm(b, x, 0.04045), nir_fmul_imm(b, x, 1 / 12.92), curve);
}

static nir_def *
nearest_integer(nir_builder *b, nir_def *x)
{
   return nir_f2i32_sat(b, nir_fround_even(b, x));
}

/* From 0 to `most`, with NaN as 0. */
static nir_def *
clamp_to(nir_builder *b, nir_def *x, float most)
{
   return nir_fmin(b, nir_bcsel(b, nir_fgt_imm(b, x, 0), x, nir_imm_float(b, 0)),
                   nir_imm_float(b, most));
}

/* Counts the ulps of the number's binade, or of the least one, and adds the binades
 * below. Finite numbers stay finite.
 */
static nir_def *
to_small_float(nir_builder *b, nir_def *x, unsigned width)
{
   const int least_field = EXPONENT_BIAS - 14;
   int fraction = (int)width - 5;
   nir_def *finite = clamp_to(b, x, 0x1p16F - ldexpf(0x1p15F, -fraction));
   nir_def *field = nir_imax_imm(b, exponent_field(b, finite), least_field);
   nir_def *scale = power_of_two(b, nir_isub_imm(b, 2 * EXPONENT_BIAS + fraction, field));
   nir_def *result =
      nir_iadd(b, nearest_integer(b, nir_fmul(b, finite, scale)),
               nir_ishl_imm(b, nir_iadd_imm(b, field, -least_field), fraction));
   result =
      nir_bcsel(b, nir_feq_imm(b, x, INFINITY), nir_imm_int(b, 31 << fraction), result);
   return nir_bcsel(b, nir_feq(b, x, x), result, nir_imm_int(b, 63 << (fraction - 1)));
}

static nir_def *
encode(nir_builder *b, nir_def *x, enum encoding encoding, unsigned width)
{
   if (encoding == SMALL_FLOAT)
      return to_small_float(b, x, width);
   nir_def *unit = nir_fsat(b, x);
   if (encoding == SNORM)
      unit = nir_fsub(b, unit, nir_fsat(b, nir_fneg(b, x)));
   if (encoding == SRGB)
      unit = linear_to_srgb(b, unit);
   nir_def *field = nearest_integer(
      b, nir_fmul_imm(b, unit, BITFIELD_MASK(width - (encoding == SNORM))));
   return encoding == SNORM ? nir_iand_imm(b, field, BITFIELD_MASK(width)) : field;
}

/* The exponent is that of the greatest lane once it is rounded, halves up. */
static nir_def *
pack_shared_exponent(nir_builder *b, nir_def **x)
{
   for (unsigned i = 0; i < 3; i++)
      x[i] = clamp_to(b, x[i], 0x1.ffp15F);
   nir_def *most = nir_iadd_imm(b, math_fmax3(b, x, PRECISE), 1 << (MANTISSA_WIDTH - 9));
   nir_def *exponent =
      nir_imax_imm(b, nir_iadd_imm(b, exponent_field(b, most), 16 - EXPONENT_BIAS), 0);
   nir_def *twice_scale =
      power_of_two(b, nir_isub_imm(b, EXPONENT_BIAS + SHARED_BIAS + 1, exponent));
   nir_def *packed = exponent;
   for (unsigned i = 3; i-- > 0;) {
      nir_def *halves = nir_f2u32_sat(b, nir_fmul(b, x[i], twice_scale));
      packed = nir_ior(b, nir_ishl_imm(b, packed, 9),
                       nir_ushr_imm(b, nir_iadd_imm(b, halves, 1), 1));
   }
   return packed;
}

static enum encoding
lane_encoding(const struct layout *layout, unsigned lane)
{
   return layout->encoding == SRGB && lane == 3 ? UNORM : layout->encoding;
}

static struct value *
pack(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   be_strict(b);
   struct layout layout = layout_of(fe, call, LLVMTypeOf(call->instruction));
   const struct value *vector = fe_value(fe, call_operand(call, 0));
   nir_def *x[4] = {0};
   for (unsigned i = 0; i < layout.lanes; i++)
      x[i] = math_widen(b, vector->lane[i], math_format(call->type));
   if (layout.encoding == SHARED_EXPONENT)
      return fe_value_of(fe, pack_shared_exponent(b, x));

   nir_def *packed = nir_imm_zero(b, 1, MAX2(layout.bits, 32));
   for (unsigned i = 0; i < layout.lanes; i++) {
      nir_def *field = encode(b, x[i], lane_encoding(&layout, i), layout.width[i]);
      packed = nir_ior(
         b, nir_ishl_imm(b, nir_u2uN(b, field, packed->bit_size), layout.offset[i]),
         packed);
   }
   return fe_value_of(fe, fe_resize(b, packed, layout.bits));
}

static nir_def *
decode(struct frontend *fe, nir_def *packed, const struct layout *layout, unsigned lane)
{
   nir_builder *b = &fe->b;
   enum encoding encoding = lane_encoding(layout, lane);
   unsigned width = layout->width[lane];
   nir_def *low = nir_u2u32(b, nir_ushr_imm(b, packed, layout->offset[lane]));
   nir_def *field = nir_iand_imm(b, low, BITFIELD_MASK(width));

   if (encoding == SNORM) {
      nir_def *integer = nir_ishr_imm(b, nir_ishl_imm(b, low, 32 - width), 32 - width);
      nir_def *unit =
         nir_fmul_imm(b, nir_i2f32(b, integer), 1.0 / BITFIELD_MASK(width - 1));
      return nir_fmax(b, unit, nir_imm_float(b, -1));
   }
   if (encoding == SMALL_FLOAT)
      return math_widen(b, nir_u2u16(b, nir_ishl_imm(b, field, 15 - width)), HALF);
   if (encoding == SHARED_EXPONENT) {
      nir_def *exponent = nir_iadd_imm(b, nir_ushr_imm(b, packed, SHARED_SHIFT),
                                       EXPONENT_BIAS - SHARED_BIAS);
      return nir_fmul(b, nir_u2f32(b, field), nir_ishl_imm(b, exponent, MANTISSA_WIDTH));
   }
   nir_def *unit = nir_fmul_imm(b, nir_u2f32(b, field), 1.0 / BITFIELD_MASK(width));
   return encoding == SRGB ? srgb_to_linear(b, unit) : unit;
}

static struct value *
unpack(struct frontend *fe, const struct call *call)
{
   nir_builder *b = &fe->b;
   be_strict(b);
   LLVMValueRef operand = call_operand(call, 0);
   struct layout layout = layout_of(fe, call, LLVMTypeOf(operand));
   nir_def *packed = fe_resize(b, fe_scalar(fe, operand), MAX2(layout.bits, 32));
   struct value *result = fe_new_value(fe, layout.lanes);
   enum format format = math_format(call->type);
   for (unsigned i = 0; i < layout.lanes; i++)
      result->lane[i] = math_narrow(b, decode(fe, packed, &layout, i), format);
   return result;
}

#define FORMAT(name, ...)                                                    \
   {"air.pack." name, "_ F", .emit = pack, .data = LAYOUT(__VA_ARGS__)},     \
   {                                                                         \
      "air.unpack." name, "F _", .emit = unpack, .data = LAYOUT(__VA_ARGS__) \
   }

const struct intrinsic math_pack_intrinsics[] = {
   FORMAT("unorm1x8", UNORM, 8, 0, 0, 0),
   FORMAT("snorm1x8", SNORM, 8, 0, 0, 0),
   FORMAT("unorm2x8", UNORM, 8, 8, 0, 0),
   FORMAT("snorm2x8", SNORM, 8, 8, 0, 0),
   FORMAT("unorm4x8", UNORM, 8, 8, 8, 8),
   FORMAT("snorm4x8", SNORM, 8, 8, 8, 8),
   FORMAT("unorm4x8.srgb", SRGB, 8, 8, 8, 8),
   FORMAT("unorm1x16", UNORM, 16, 0, 0, 0),
   FORMAT("snorm1x16", SNORM, 16, 0, 0, 0),
   FORMAT("unorm2x16", UNORM, 16, 16, 0, 0),
   FORMAT("snorm2x16", SNORM, 16, 16, 0, 0),
   FORMAT("unorm4x16", UNORM, 16, 16, 16, 16),
   FORMAT("snorm4x16", SNORM, 16, 16, 16, 16),
   FORMAT("unorm.rgb565", UNORM, 5, 6, 5, 0),
   FORMAT("unorm.rgb10a2", UNORM, 10, 10, 10, 2),
   FORMAT("snorm.rgb10a2", SNORM, 10, 10, 10, 2),
   FORMAT("unorm.rg11b10f", SMALL_FLOAT, 11, 11, 10, 0),
   FORMAT("unorm.rgb9e5", SHARED_EXPONENT, 9, 9, 9, 0),
   {0},
};
