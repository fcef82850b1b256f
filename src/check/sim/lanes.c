/* Instructions through which lanes see each other. */
#include "floats.h"
#include "machine.h"

#define KEEP_RESULT (-1)

/* The lane that `lane` reads from, given the instruction's second source. */
static int
source_lane(const struct wave *wave, const struct ir3_instruction *instr, unsigned lane,
            uint32_t argument)
{
   unsigned size = wave->code->wave_size;

   switch (instr->opc) {
   case OPC_QUAD_SHUFFLE_BRCST:
      return (int)((lane & ~3u) | (argument & 3));
   case OPC_QUAD_SHUFFLE_HORIZ:
      return (int)lane ^ 1;
   case OPC_QUAD_SHUFFLE_VERT:
      return (int)lane ^ 2;
   case OPC_QUAD_SHUFFLE_DIAG:
      return (int)lane ^ 3;
   case OPC_BRCST_ACTIVE: {
      /* A cluster's upper half reads the last active lane of its lower half. */
      unsigned half = instr->cat5.cluster_size / 2, first = lane & ~(2 * half - 1);
      lanes_t lower = wave->active.lanes & (lanes_below(half) << first);
      return (lane & half) && lower ? (int)lanes_end(lower) - 1 : KEEP_RESULT;
   }
   default:
      break;
   }

   switch (instr->cat6.shfl_mode) {
   case SHFL_XOR:
      return (int)MIN2(lane ^ argument, size);
   case SHFL_UP:
      return (int)(argument <= lane ? lane - argument : size);
   case SHFL_DOWN:
      return (int)MIN2((uint64_t)lane + argument, size);
   case SHFL_RUP:
      return (int)((lane - argument) % size);
   default:
      return (int)((lane + argument) % size);
   }
}

static void
run_shuffle(struct wave *wave, const struct op *op)
{
   uint32_t scratch[2][MAX_LANES], values[MAX_LANES], argument = 0;
   struct column source = wave_read(wave, op->sources[0], scratch[0]), kept = source;
   lanes_t defined = 0;

   if (op->instr->opc == OPC_BRCST_ACTIVE)
      kept = wave_read(wave, op->sources[1], scratch[1]);
   else if (op->source_count > 1)
      argument = wave_require_uniform(wave, op->sources[1]);

   foreach_lane (lane, wave->span->lanes) {
      int from = source_lane(wave, op->instr, lane, argument);

      if (from == KEEP_RESULT) {
         values[lane] = kept.lane[lane];
         defined |= kept.defined & LANE(lane);
      } else if (from < MAX_LANES && (wave->span->lanes & LANE(from))) {
         values[lane] = source.lane[from];
         defined |= source.defined & LANE(from) ? LANE(lane) : 0;
      } else {
         values[lane] = JUNK;
         defined |= LANE(lane);
      }
   }
   wave_write(wave, op->results[0], (struct column){values, defined});
}

static void
decode_shuffle(struct decoder *decoder, struct op *op)
{
   decode_as_listed(decoder, op);
   if (op->instr->opc == OPC_BRCST_ACTIVE)
      decode_operand(decoder, op, op->results[0]);
   if (op->result_count == 0 || op->source_count == 0)
      decode_fault(decoder, op, "lacks an operand");
}

float
wave_derivative(struct column column, unsigned lane, unsigned step, bool fine)
{
   unsigned from = lane & ~(fine ? step : 3u), to = from + step;

   /* A neighbour need not be active, as long as it has computed the value. */
   if (!(column.defined & LANE(from)) || !(column.defined & LANE(to)))
      return uif(JUNK);
   return uif(float_flush(
      fui(uif(float_flush(column.lane[to])) - uif(float_flush(column.lane[from])))));
}

/* A fine derivative takes two instructions, and the second (.p) completes the first. */
static void
run_derivative(struct wave *wave, const struct op *op)
{
   opc_t opc = op->instr->opc;
   unsigned step = opc == OPC_DSX || opc == OPC_DSXPP_1 ? 1 : 2;
   bool fine = opc == OPC_DSXPP_1 || opc == OPC_DSYPP_1;
   uint32_t scratch[MAX_LANES], values[MAX_RESULTS][MAX_LANES];
   lanes_t defined[MAX_RESULTS];

   for (unsigned i = 0; i < op->result_count; i++) {
      struct column source = wave_read(wave, op->sources[i], scratch);
      foreach_lane (lane, wave->span->lanes)
         values[i][lane] = fui(wave_derivative(source, lane, step, fine));
      defined[i] = source.defined;
   }
   for (unsigned i = 0; i < op->result_count; i++)
      wave_write(wave, op->results[i], (struct column){values[i], defined[i]});
}

static void
decode_derivative(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   bool fine = instr->opc == OPC_DSXPP_1 || instr->opc == OPC_DSYPP_1;

   if (instr->srcs_count != 1 || instr->cat5.type != TYPE_F32 ||
       (instr->srcs[0]->flags & IR3_REG_HALF)) {
      decode_fault(decoder, op, "is not a derivative of a float");
   } else if (fine && !(instr->flags & IR3_INSTR_P)) {
      const struct ir3_instruction *next = op[1].instr;
      if (!next || next->opc != instr->opc || !(next->flags & IR3_INSTR_P))
         decode_fault(decoder, op, "lacks the second half of a fine derivative");
   } else {
      decode_results(op, instr->dsts[0], instr->dsts[0]->wrmask, false);
      decode_vector(decoder, op, instr->srcs[0], op->result_count, false);
   }
}

static void
run_lane_id(struct wave *wave, const struct op *op)
{
   uint32_t ids[MAX_LANES];

   foreach_lane (lane, wave->span->lanes)
      ids[lane] = lane;
   wave_write_defined(wave, op->results[0], ids);
}

const struct opcode lane_opcodes[] = {
   {OPC_SHFL, run_shuffle, decode_shuffle, LATENCY_SS},
   {OPC_BRCST_ACTIVE, run_shuffle, decode_shuffle, LATENCY_SY},
   {OPC_QUAD_SHUFFLE_BRCST, run_shuffle, decode_shuffle, LATENCY_SY},
   {OPC_QUAD_SHUFFLE_HORIZ, run_shuffle, decode_shuffle, LATENCY_SY},
   {OPC_QUAD_SHUFFLE_VERT, run_shuffle, decode_shuffle, LATENCY_SY},
   {OPC_QUAD_SHUFFLE_DIAG, run_shuffle, decode_shuffle, LATENCY_SY},
   {OPC_DSX, run_derivative, decode_derivative, LATENCY_SY},
   {OPC_DSY, run_derivative, decode_derivative, LATENCY_SY},
   {OPC_DSXPP_1, run_derivative, decode_derivative, LATENCY_SY},
   {OPC_DSYPP_1, run_derivative, decode_derivative, LATENCY_SY},
   {OPC_GETFIBERID, run_lane_id, decode_as_listed, LATENCY_SS},
   {0},
};
