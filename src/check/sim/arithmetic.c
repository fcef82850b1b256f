/* Arithmetic: categories 2, 3 and 4. The meanings are those of the NIR operations that
 * Mesa's emit_alu() selects each instruction for.
 *
 * Sources are widened to 32 bits, a kernel computes, and the result is narrowed again.
 */
#include <math.h>

#include "floats.h"
#include "machine.h"

struct lanes {
   const uint32_t *source[3];
   unsigned bits; /* of the sources */
   const struct wave *wave;
   const struct op *op;
};

typedef void kernel_t(uint32_t *restrict result, const struct lanes *x);

enum domain {
   FLOAT,
   UNSIGNED,
   SIGNED,
   BITS,     /* (neg) is a bitwise not */
   SELECTED, /* (neg) flips a float's sign */
   WIDE,     /* of a result: half sources do not narrow it */
};

struct arithmetic {
   enum domain sources, result;
   kernel_t *plain, *saturating, *halving; /* the last two for (sat) and (ei) */
};

/* The expression sees sources a, b and c, and their size in `bits`. */
#define KERNEL(name, expression)                                                      \
   static void name(uint32_t *restrict result, const struct lanes *x)                 \
   {                                                                                  \
      const uint32_t *as = x->source[0], *bs = x->source[1], *cs = x->source[2];      \
      UNUSED unsigned bits = x->bits, relations = wanted_relations(x->op);            \
      for (size_t l = x->wave->span->begin, end = x->wave->span->end; l < end; l++) { \
         UNUSED uint32_t a = as[l], b = bs[l], c = cs[l];                             \
         result[l] = (expression);                                                    \
      }                                                                               \
   }

enum {
   LESS = 1,
   EQUAL = 2,
   GREATER = 4,
   UNORDERED = 8
};

static unsigned
wanted_relations(const struct op *op)
{
   static const uint8_t relations[8] = {
      [IR3_COND_LT] = LESS,    [IR3_COND_LE] = LESS | EQUAL,
      [IR3_COND_GT] = GREATER, [IR3_COND_GE] = GREATER | EQUAL,
      [IR3_COND_EQ] = EQUAL,   [IR3_COND_NE] = LESS | GREATER | UNORDERED,
   };
   return relations[op->instr->cat2.condition % ARRAY_SIZE(relations)];
}

#define COMPARE(a, b)            \
   (((a) < (b)    ? LESS         \
     : (a) == (b) ? EQUAL        \
     : (a) > (b)  ? GREATER      \
                  : UNORDERED) & \
          relations              \
       ? 1                       \
       : 0)

#define S(x) ((int32_t)(x))
#define S24(x) ((uint32_t)(S((x) << 8) >> 8))
#define U24(x) ((x) & 0xffffff)
#define AMOUNT(x) ((x) & (bits - 1))

static inline uint32_t
clamp_unsigned(int64_t x, unsigned bits)
{
   return CLAMP(x, 0, (int64_t)u_uintN_max(bits));
}

static inline uint32_t
clamp_signed(int64_t x, unsigned bits)
{
   return CLAMP(x, u_intN_min(bits), u_intN_max(bits));
}

/* Both give the operand that is not NaN, and order -0 before +0. */
static inline uint32_t
float_min(uint32_t a, uint32_t b)
{
   return uif(a) == uif(b) ? a | b : uif(a) < uif(b) || isnan(uif(b)) ? a : b;
}

static inline uint32_t
float_max(uint32_t a, uint32_t b)
{
   return uif(a) == uif(b) ? a & b : uif(a) > uif(b) || isnan(uif(b)) ? a : b;
}

static inline uint32_t
leading_zeros(uint32_t x, unsigned bits)
{
   return x ? bits - util_last_bit(x) : ~0u;
}

/* `packed` is the signedness of the second source, where a chip lets it have one. */
static inline int64_t
dot_bytes(const struct op *op, uint32_t a, uint32_t b, uint32_t c)
{
   bool signed_a = op->instr->cat3.signedness == IR3_SRC_MIXED;
   bool signed_b = op->instr->cat3.packed == IR3_SRC_PACKED_HIGH;
   int64_t sum = signed_a ? (int64_t)S(c) : c;

   for (unsigned i = 0; i < 4; i++, a >>= 8, b >>= 8)
      sum += (int64_t)(signed_a ? (int8_t)a : (uint8_t)a) *
             (signed_b ? (int8_t)b : (uint8_t)b);
   return sum;
}

/* clang-format off */
KERNEL(identity,    a)
KERNEL(add_f,       fui(uif(a) + uif(b)))
KERNEL(mul_f,       fui(uif(a) * uif(b)))
KERNEL(mad_f32,     fui(uif(float_flush(fui(uif(a) * uif(b)))) + uif(c)))
KERNEL(mad_f16,     fui(uif(float_round_to_half(fui(uif(a) * uif(b)))) + uif(c)))
KERNEL(min_f,       float_min(a, b))
KERNEL(max_f,       float_max(a, b))
KERNEL(sign_f,      isnan(uif(a)) ? 0 : uif(a) == 0 ? a : fui(copysignf(1, uif(a))))
KERNEL(floor_f,     fui(floorf(uif(a))))
KERNEL(ceil_f,      fui(ceilf(uif(a))))
KERNEL(rndne_f,     fui(rintf(uif(a))))
KERNEL(trunc_f,     fui(truncf(uif(a))))
KERNEL(cmps_f,      COMPARE(uif(a), uif(b)))
KERNEL(cmps_u,      COMPARE(a, b))
KERNEL(cmps_s,      COMPARE(S(a), S(b)))
KERNEL(add,         a + b)
KERNEL(add_u_sat,   clamp_unsigned((int64_t)a + b, bits))
KERNEL(add_s_sat,   clamp_signed((int64_t)S(a) + S(b), bits))
KERNEL(add_u_half,  ((uint64_t)a + b) >> 1)
KERNEL(add_s_half,  ((int64_t)S(a) + S(b)) >> 1)
KERNEL(sub,         a - b)
KERNEL(sub_u_sat,   clamp_unsigned((int64_t)a - b, bits))
KERNEL(sub_s_sat,   clamp_signed((int64_t)S(a) - S(b), bits))
KERNEL(sad,         a + b + c)
KERNEL(min_u,       MIN2(a, b))
KERNEL(max_u,       MAX2(a, b))
KERNEL(min_s,       MIN2(S(a), S(b)))
KERNEL(max_s,       MAX2(S(a), S(b)))
KERNEL(mul_u24,     U24(a) * U24(b))
KERNEL(mul_s24,     S24(a) * S24(b))
KERNEL(mad_u24,     U24(a) * U24(b) + c)
KERNEL(mad_s24,     S24(a) * S24(b) + c)
KERNEL(mull_u,      (a & 0xffff) * (b & 0xffff))
KERNEL(madsh_m16,   a * (b & 0xffff0000) + c)
KERNEL(dp4acc,      dot_bytes(x->op, a, b, c))
KERNEL(dp4acc_sat,  (x->op->instr->cat3.signedness == IR3_SRC_MIXED ? clamp_signed : clamp_unsigned)
                       (dot_bytes(x->op, a, b, c), 32))
KERNEL(and_b,       a & b)
KERNEL(or_b,        a | b)
KERNEL(xor_b,       a ^ b)
KERNEL(not_b,       ~a)
KERNEL(shl_b,       a << AMOUNT(b))
KERNEL(shr_b,       a >> AMOUNT(b))
KERNEL(ashr_b,      S(a << (32 - bits)) >> (32 - bits) >> AMOUNT(b))
KERNEL(shrm,        (b >> AMOUNT(a)) & c)
KERNEL(shlm,        (b << AMOUNT(a)) & c)
KERNEL(shrg,        (b >> AMOUNT(a)) | c)
KERNEL(shlg,        (b << AMOUNT(a)) | c)
KERNEL(andg,        (b & a) | c)
KERNEL(bfrev_b,     util_bitreverse(a) >> (32 - bits))
KERNEL(clz_b,       leading_zeros(a, bits))
KERNEL(clz_s,       leading_zeros(S(a) < 0 ? ~a : a, bits))
KERNEL(cbits_b,     util_bitcount(a & 0xffff))
KERNEL(getbit_b,    a >> AMOUNT(b) & 1)
KERNEL(mgen_b,      ((1u << AMOUNT(a)) - 1) << AMOUNT(b))
KERNEL(sel_b,       b ? a : c)
/* clang-format on */

static void
approximate(uint32_t *restrict result, const struct lanes *x)
{
   opc_t opc = cat4_full_opc(x->op->instr->opc);
   const struct span *span = x->wave->span;

   memset(&result[span->begin], 0, (span->end - span->begin) * sizeof(*result));
   foreach_lane (lane, span->lanes) {
      result[lane] = float_approximate(opc, x->source[0][lane], x->bits == 16,
                                       &x->wave->sim->options);
   }
}

static void
widen_float(uint32_t *out, const uint32_t *in, const struct span *span,
            struct operand source)
{
   uint32_t keep = source.absolute ? ~FLOAT_SIGN : ~0u,
            flip = source.negate ? FLOAT_SIGN : 0;

   /* A half read of a constant converts it, by truncation like any other conversion. */
   if (source.half && source.file != FILE_REGISTER) {
      MAP(out, in, span, (float_from_half(float_truncate_to_half(v)) & keep) ^ flip);
   } else if (source.half) {
      MAP(out, in, span, (float_from_half(v) & keep) ^ flip);
   } else {
      MAP(out, in, span, (float_flush(v) & keep) ^ flip);
   }
}

static const uint32_t *
widen(uint32_t *out, const uint32_t *in, const struct span *span, struct operand source,
      enum domain domain)
{
   if (domain == FLOAT) {
      widen_float(out, in, span, source);
      return out;
   }

   if (source.half && domain == SIGNED) {
      MAP(out, in, span, (int16_t)v);
      in = out;
   }
   if (source.absolute) {
      MAP(out, in, span, S(v) < 0 ? -v : v);
      in = out;
   }
   if (source.negate) {
      MAP(out, in, span,
          domain == BITS       ? ~v
          : domain == SELECTED ? v ^ (source.half ? 0x8000 : FLOAT_SIGN)
                               : -v);
      in = out;
   }
   if (source.half && domain != SIGNED &&
       (source.negate || source.file != FILE_REGISTER)) {
      MAP(out, in, span, (uint16_t)v);
      in = out;
   }
   return in;
}

/* A destination of the other size converts the result as `cov` would (ir3_cf.c). */
static void
narrow(uint32_t *values, const struct lanes *x, enum domain domain)
{
   const struct span *span = x->wave->span;

   if (domain != FLOAT) {
      if (x->bits == 16 && !x->op->results[0].half && domain != WIDE)
         MAP(values, values, span, domain == SIGNED ? (uint32_t)(int16_t)v : (uint16_t)v);
      return;
   }

   if (x->bits == 16) {
      MAP(values, values, span, float_round_to_half(v));
   } else {
      MAP(values, values, span, float_flush(v));
   }
   if (x->op->instr->flags & IR3_INSTR_SAT)
      MAP(values, values, span, float_saturate(v));
   if (x->op->results[0].half)
      MAP(values, values, span, float_truncate_to_half(v));
}

/* A result is defined where its sources are, or where those that are settle it. */
static lanes_t
defined_lanes(const struct lanes *x, const lanes_t defined[3])
{
   lanes_t result = defined[0] & defined[1] & defined[2];
   opc_t opc = x->op->instr->opc;

   /* NIR spells && and || in these ways, and may have hoisted what they guard. */
   bool is_and = opc == OPC_AND_B || opc == OPC_MIN_U;
   bool is_or = opc == OPC_OR_B || opc == OPC_MAX_U;

   foreach_lane (lane, x->wave->span->lanes & ~result) {
      if (opc == OPC_SEL_B16 || opc == OPC_SEL_B32)
         result |= LANE(lane) & defined[1] & defined[x->source[1][lane] ? 0 : 2];
      for (unsigned i = 0; i < 2; i++) {
         if (x->source[i][lane] ? is_or : is_and)
            result |= LANE(lane) & defined[i];
      }
   }
   return result;
}

static kernel_t *
select_kernel(const struct op *op)
{
   const struct arithmetic *row = op->opcode->data;

   if (op->instr->dsts[0]->flags & IR3_REG_EI)
      return row->halving;
   if ((op->instr->flags & IR3_INSTR_SAT) && row->result != FLOAT)
      return row->saturating;
   return row->plain;
}

static void
run_arithmetic(struct wave *wave, const struct op *op)
{
   const struct arithmetic *row = op->opcode->data;
   struct lanes x = {.bits = op->sources[0].half ? 16 : 32, .wave = wave, .op = op};
   uint32_t raw[3][MAX_LANES], wide[3][MAX_LANES], result[MAX_LANES];

   for (unsigned repeat = 0; repeat <= op->instr->repeat; repeat++) {
      lanes_t defined[3] = {ALL_LANES, ALL_LANES, ALL_LANES};

      for (unsigned i = 0; i < op->source_count; i++) {
         struct operand source = operand_at_repeat(op->sources[i], repeat);
         struct column column = wave_read(wave, source, raw[i]);
         x.source[i] = widen(wide[i], column.lane, wave->span, source, row->sources);
         defined[i] = column.defined;
      }
      for (unsigned i = op->source_count; i < 3; i++)
         x.source[i] = x.source[0];

      select_kernel(op)(result, &x);
      narrow(result, &x, row->result);
      wave_write(wave, operand_at_repeat(op->results[0], repeat),
                 (struct column){result, defined_lanes(&x, defined)});
   }
}

/* A float instruction's immediate is an index into this table. */
static void
look_up_immediate(struct decoder *decoder, struct op *op, struct operand *source)
{
   static const float table[] = {
      0, 0.5f, 1, 2, M_E, M_PI, M_1_PI, M_LN2, M_LOG2E, M_LN2 / M_LN10, M_LN10 / M_LN2, 4,
   };

   if (source->number >= ARRAY_SIZE(table)) {
      decode_fault(decoder, op, "has an immediate that is not in the table of floats");
      return;
   }
   source->number = fui(table[source->number]);
   if (source->half)
      source->number = float_round_to_half(source->number);
}

static void
decode_arithmetic(struct decoder *decoder, struct op *op)
{
   const struct arithmetic *row = op->opcode->data;
   bool half = false, has_vector_source = false;

   decode_as_listed(decoder, op);
   for (unsigned i = 0; i < op->source_count; i++) {
      half |= op->sources[i].half;
      has_vector_source |= operand_is_general(op->sources[i]);
   }

   for (unsigned i = 0; i < op->source_count; i++) {
      struct operand *source = &op->sources[i];
      if (source->file != FILE_IMMEDIATE)
         continue;

      source->half = half;
      source->advances = false;
      if (row->sources == FLOAT)
         look_up_immediate(decoder, op, source);
   }

   if (!select_kernel(op))
      decode_fault(decoder, op, "has a modifier that it does not support");
   if (operand_is_shared(op->results[0]) && has_vector_source)
      decode_fault(decoder, op, "gives the scalar ALU a source that is not shared");
}

#define ALU(opc, ...)                                                                  \
   {                                                                                   \
      OPC_##opc, run_arithmetic, decode_arithmetic, .data = &(const struct arithmetic) \
      {                                                                                \
         __VA_ARGS__                                                                   \
      }                                                                                \
   }
#define APPROXIMATE(opc)                                        \
   {                                                            \
      OPC_##opc, run_arithmetic, decode_arithmetic, LATENCY_SS, \
         &(const struct arithmetic)                             \
      {                                                         \
         FLOAT, FLOAT, approximate                              \
      }                                                         \
   }

/* clang-format off */
const struct opcode arithmetic_opcodes[] = {
   ALU(ADD_F,     FLOAT,    FLOAT,    add_f),
   ALU(MUL_F,     FLOAT,    FLOAT,    mul_f),
   ALU(MAD_F32,   FLOAT,    FLOAT,    mad_f32),
   ALU(MAD_F16,   FLOAT,    FLOAT,    mad_f16),
   ALU(MIN_F,     FLOAT,    FLOAT,    min_f),
   ALU(MAX_F,     FLOAT,    FLOAT,    max_f),
   ALU(ABSNEG_F,  FLOAT,    FLOAT,    identity),
   ALU(SIGN_F,    FLOAT,    FLOAT,    sign_f),
   ALU(FLOOR_F,   FLOAT,    FLOAT,    floor_f),
   ALU(CEIL_F,    FLOAT,    FLOAT,    ceil_f),
   ALU(RNDNE_F,   FLOAT,    FLOAT,    rndne_f),
   ALU(TRUNC_F,   FLOAT,    FLOAT,    trunc_f),
   ALU(CMPS_F,    FLOAT,    WIDE,     cmps_f),
   ALU(CMPS_U,    UNSIGNED, WIDE,     cmps_u),
   ALU(CMPS_S,    SIGNED,   WIDE,     cmps_s),
   ALU(ADD_U,     UNSIGNED, UNSIGNED, add, add_u_sat, add_u_half),
   ALU(ADD_S,     SIGNED,   SIGNED,   add, add_s_sat, add_s_half),
   ALU(SUB_U,     UNSIGNED, UNSIGNED, sub, sub_u_sat),
   ALU(SUB_S,     SIGNED,   SIGNED,   sub, sub_s_sat),
   ALU(SAD_S16,   SIGNED,   SIGNED,   sad),
   ALU(SAD_S32,   SIGNED,   SIGNED,   sad),
   ALU(MIN_U,     UNSIGNED, UNSIGNED, min_u),
   ALU(MAX_U,     UNSIGNED, UNSIGNED, max_u),
   ALU(MIN_S,     SIGNED,   SIGNED,   min_s),
   ALU(MAX_S,     SIGNED,   SIGNED,   max_s),
   ALU(ABSNEG_S,  SIGNED,   SIGNED,   identity),
   ALU(MUL_U24,   UNSIGNED, WIDE,     mul_u24),
   ALU(MUL_S24,   SIGNED,   WIDE,     mul_s24),
   ALU(MAD_U24,   UNSIGNED, WIDE,     mad_u24),
   ALU(MAD_S24,   SIGNED,   WIDE,     mad_s24),
   ALU(MULL_U,    UNSIGNED, UNSIGNED, mull_u),
   ALU(MADSH_M16, UNSIGNED, WIDE,     madsh_m16),
   ALU(DP4ACC,    SIGNED,   WIDE,     dp4acc, dp4acc_sat),
   ALU(AND_B,     BITS,     BITS,     and_b),
   ALU(OR_B,      BITS,     BITS,     or_b),
   ALU(XOR_B,     BITS,     BITS,     xor_b),
   ALU(NOT_B,     BITS,     BITS,     not_b),
   ALU(SHL_B,     BITS,     BITS,     shl_b),
   ALU(SHR_B,     BITS,     BITS,     shr_b),
   ALU(ASHR_B,    BITS,     BITS,     ashr_b),
   ALU(SHRM,      BITS,     BITS,     shrm),
   ALU(SHLM,      BITS,     BITS,     shlm),
   ALU(SHRG,      BITS,     BITS,     shrg),
   ALU(SHLG,      BITS,     BITS,     shlg),
   ALU(ANDG,      BITS,     BITS,     andg),
   ALU(BFREV_B,   BITS,     BITS,     bfrev_b),
   ALU(CLZ_B,     BITS,     BITS,     clz_b),
   ALU(CLZ_S,     SIGNED,   SIGNED,   clz_s),
   ALU(CBITS_B,   BITS,     BITS,     cbits_b),
   ALU(GETBIT_B,  BITS,     WIDE,     getbit_b),
   ALU(MGEN_B,    BITS,     BITS,     mgen_b),
   ALU(SEL_B16,   SELECTED, BITS,     sel_b),
   ALU(SEL_B32,   SELECTED, BITS,     sel_b),
   APPROXIMATE(RCP),  APPROXIMATE(SQRT),  APPROXIMATE(SIN),  APPROXIMATE(COS),
   APPROXIMATE(RSQ),  APPROXIMATE(LOG2),  APPROXIMATE(EXP2),
   APPROXIMATE(HRSQ), APPROXIMATE(HLOG2), APPROXIMATE(HEXP2),
   {0},
};
/* clang-format on */
