/* Moves and conversions: category 1. */
#include <math.h>

#include "floats.h"
#include "machine.h"

static double
round_as(round_t mode, double x)
{
   switch (mode) {
   case ROUND_EVEN:
      return rint(x);
   case ROUND_POS_INF:
      return ceil(x);
   case ROUND_NEG_INF:
      return floor(x);
   default:
      return trunc(x);
   }
}

/* ir3 has no signed 8-bit type: `cov` sign-extends u8 (create_cov() in Mesa). */
static bool
is_signed(type_t type)
{
   return type_sint(type) || type == TYPE_U8;
}

static double
to_real(type_t type, uint32_t bits)
{
   if (type_float(type))
      return uif(type == TYPE_F16 ? float_from_half(bits) : float_flush(bits));
   return is_signed(type) ? (double)util_mask_sign_extend(bits, type_size(type)) : bits;
}

static uint32_t
to_float(const struct ir3_instruction *instr, double x)
{
   bool half = instr->cat1.dst_type == TYPE_F16;
   round_t mode = instr->cat1.round;

   if (isfinite(x) && x != 0) {
      double unit = ldexp(1, MAX2(ilogb(x), half ? -14 : -126) - (half ? 10 : 23));
      x = round_as(mode, x / unit) * unit;
   }
   if (half && fabs(x) > 65504 &&
       (mode == ROUND_EVEN || mode == (x > 0 ? ROUND_POS_INF : ROUND_NEG_INF)))
      x = copysign(INFINITY, x);

   uint32_t bits =
      instr->flags & IR3_INSTR_SAT ? float_saturate(fui((float)x)) : fui((float)x);
   return half ? float_truncate_to_half(bits) : bits;
}

/* Without (sat), nothing says what becomes of a float that is out of range. */
static uint32_t
to_integer(const struct ir3_instruction *instr, double x)
{
   type_t type = instr->cat1.dst_type;
   unsigned size = type_size(type);
   double least = type_sint(type) ? (double)u_intN_min(size) : 0;
   double most = type_sint(type) ? (double)u_intN_max(size) : (double)u_uintN_max(size);

   x = round_as(instr->cat1.round, x);
   if (instr->flags & IR3_INSTR_SAT)
      x = isnan(x) ? 0 : CLAMP(x, least, most);
   return (x >= least && x <= most ? (int64_t)x : JUNK) & u_uintN_max(size);
}

/* The common conversions, as loops that vectorise. Returns false for the rest. */
static bool
convert_quickly(uint32_t *out, const uint32_t *in, const struct span *span,
                const struct ir3_instruction *instr)
{
   type_t from = instr->cat1.src_type, to = instr->cat1.dst_type;
   unsigned unused = 32 - type_size(from);
   uint32_t mask = u_uintN_max(type_size(to));
   bool nearest = instr->cat1.round == ROUND_EVEN;

   if (instr->flags & IR3_INSTR_SAT)
      return false;

   if (from == to) {
      MAP(out, in, span, v);
   } else if (from == TYPE_F16 && to == TYPE_F32) {
      MAP(out, in, span, float_from_half(v));
   } else if (from == TYPE_F32 && to == TYPE_F16 && nearest) {
      MAP(out, in, span, float_truncate_to_half(float_round_to_half(v)));
   } else if (type_float(from) || to == TYPE_F16 || (to == TYPE_F32 && !nearest)) {
      return false;
   } else if (is_signed(from)) {
      MAP(out, in, span, (int32_t)(v << unused) >> unused);
      MAP(out, out, span, to == TYPE_F32 ? fui((float)(int32_t)v) : v & mask);
   } else {
      MAP(out, in, span, to == TYPE_F32 ? fui((float)v) : v & mask);
   }
   return true;
}

/* Reads a source of the instruction, and converts it into `out`. */
static struct column
convert(struct wave *wave, struct operand source, uint32_t out[MAX_LANES])
{
   const struct ir3_instruction *instr = wave->op->instr;
   type_t from = instr->cat1.src_type;
   uint32_t scratch[MAX_LANES];
   struct column column = wave_read(wave, source, scratch);
   const uint32_t *in = column.lane;

   if (source.file == FILE_CONSTANT && source.half)
      MAP(scratch, in, wave->span,
          from == TYPE_F16 ? float_truncate_to_half(v) : v & 0xffff);

   if (!convert_quickly(out, in, wave->span, instr)) {
      MAP(out, in, wave->span,
          (type_float(instr->cat1.dst_type) ? to_float : to_integer)(instr,
                                                                     to_real(from, v)))
   }
   return (struct column){out, column.defined};
}

static void
run_move(struct wave *wave, const struct op *op)
{
   uint32_t values[MAX_LANES];

   for (unsigned repeat = 0; repeat <= op->instr->repeat; repeat++) {
      wave_write(wave, operand_at_repeat(op->results[0], repeat),
                 convert(wave, operand_at_repeat(op->sources[0], repeat), values));
   }
}

static void
run_swap(struct wave *wave, const struct op *op)
{
   uint32_t values[2][MAX_LANES];
   struct column first = convert(wave, op->sources[0], values[0]);
   struct column second = convert(wave, op->sources[1], values[1]);

   wave_write(wave, op->results[0], first);
   wave_write(wave, op->results[1], second);
}

/* A move to a shared register from the lane that the second source names. */
static void
run_move_from_lane(struct wave *wave, const struct op *op)
{
   if (op->scalar) {
      wave->span = &wave->active;
      unsigned lane = wave_require_uniform(wave, op->sources[1]) % wave->code->wave_size;
      struct span source = span_of(LANE(lane));

      wave->span = &source;
      if (wave->active.lanes & source.lanes) {
         run_move(wave, op);
      } else {
         uint32_t junk[MAX_LANES];
         junk[lane] = JUNK;
         for (unsigned repeat = 0; repeat <= op->instr->repeat; repeat++)
            wave_write_defined(wave, operand_at_repeat(op->results[0], repeat), junk);
      }
      wave->span = &wave->active;
   } else {
      run_move(wave, op);
   }
}

static void
run_move_mask(struct wave *wave, const struct op *op)
{
   uint32_t values[MAX_LANES];

   for (unsigned word = 0; word <= op->instr->repeat; word++) {
      foreach_lane (lane, wave->span->lanes)
         values[lane] = (uint32_t)(wave->active.lanes >> (32 * word));
      wave_write_defined(wave, operand_at_repeat(op->results[0], word), values);
   }
}

static void
decode_move(struct decoder *decoder, struct op *op)
{
   decode_as_listed(decoder, op);
   if (op->sources[0].file != FILE_IMMEDIATE)
      return;

   op->sources[0].advances = false;
   if (type_size(op->instr->cat1.src_type) < 32)
      op->sources[0].number &= 0xffff;
}

const struct opcode move_opcodes[] = {
   {OPC_MOV, run_move, decode_move},
   {OPC_SWZ, run_swap, decode_as_listed},
   {OPC_MOVS, run_move_from_lane, decode_as_listed},
   {OPC_MOVMSK, run_move_mask, decode_as_listed},
   {0},
};
