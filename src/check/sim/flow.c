/* The fetch loop and control flow.
 *
 * Where lanes diverge, those at the lowest address run and the others are parked, as
 * Mesa's ir3_reconvergence.c describes. Parked lanes resume only at a (jp).
 */
#include <stdarg.h>

#include "machine.h"

/* Instructions before a wave lets others run, in case it is waiting for one of them. */
#define TIME_SLICE 65536

#define GETLAST_CLUSTER 8

void
wave_fault(const struct wave *wave, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   char *reason = ralloc_vasprintf(wave->sim->run, format, arguments);
   va_end(arguments);

   sim_fail_at(wave->sim, FAIL_SIMULATOR, wave->code, wave->op, reason);
}

struct span
span_of(lanes_t lanes)
{
   return (struct span){
      .lanes = lanes,
      .begin = lanes ? first_lane(lanes) & ~3u : 0,
      .end = align(lanes_end(lanes), 4),
      .count = __builtin_popcountg(lanes),
   };
}

static void
update_active(struct wave *wave)
{
   lanes_t lanes = wave->running & wave->predicate;
   wave->active = span_of(lanes);
   wave->leader = span_of(lanes & -lanes);
}

void
wave_start(struct wave *wave, struct sim *sim, const struct code *code, lanes_t lanes)
{
   wave->sim = sim;
   wave->code = code;
   wave->op = code->ops;
   wave->pc = wave->parked_count = 0;
   wave->state = WAVE_RUNNING;
   wave->running = lanes;
   wave->predicate = ALL_LANES;
   wave->helpers = wave->retired = 0;
   wave->span = &wave->active;
   update_active(wave);

   memset(wave->defined, 0, sizeof(wave->defined));
   memset(wave->private_memory, (uint8_t)JUNK,
          (size_t)code->private_bytes * lanes_end(lanes));
}

static void
park(struct wave *wave, lanes_t lanes, unsigned pc)
{
   unsigned place = wave->parked_count;
   while (place > 0 && wave->parked[place - 1].pc < pc)
      place--;

   if (place > 0 && wave->parked[place - 1].pc == pc) {
      wave->parked[place - 1].lanes |= lanes;
   } else if (lanes) {
      memmove(&wave->parked[place + 1], &wave->parked[place],
              (wave->parked_count++ - place) * sizeof(struct parked));
      wave->parked[place] = (struct parked){lanes, pc};
   }
}

/* Adds the lanes that are parked at the lowest address to those running. */
static void
resume(struct wave *wave)
{
   struct parked parked = wave->parked[--wave->parked_count];

   wave->pc = parked.pc;
   wave->running |= parked.lanes & ~wave->retired;
   update_active(wave);

   wave->op = &wave->code->ops[wave->pc];
   if (!wave->op->fault && !(wave->op->instr->flags & IR3_INSTR_JP))
      wave_fault(wave, "is where parked lanes resume, but has no (jp)");
}

static void
resume_or_end(struct wave *wave)
{
   while (!wave->running && wave->parked_count)
      resume(wave);
   if (!wave->running)
      wave->state = WAVE_ENDED;
}

static void
branch(struct wave *wave, lanes_t taken)
{
   unsigned target = wave->pc - 1 + wave->op->offset;
   const struct op *next = &wave->code->ops[wave->pc];
   lanes_t rest = wave->running & ~taken;

   if (!taken)
      return;

   /* A branch that cannot be inverted is followed by a second, which is part of it. */
   bool rest_go_first =
      rest && (target >= wave->pc || (!next->fault && op_is_branch(next) &&
                                      !(next->instr->flags & IR3_INSTR_JP)));
   if (rest_go_first) {
      park(wave, taken, target);
      wave->running = rest;
   } else if (wave->parked_count && wave->parked[wave->parked_count - 1].pc < target) {
      park(wave, rest, wave->pc);
      park(wave, taken, target);
      wave->running = 0;
      resume_or_end(wave);
   } else {
      park(wave, rest, wave->pc);
      wave->running = taken;
      wave->pc = target;
   }

   if (wave->parked_count > wave->code->branch_stack)
      wave_fault(wave, "overflows the declared branch stack");
   update_active(wave);
}

/* The lanes in which a predicate is known to be true, and false. */
struct truth {
   lanes_t yes, no;
};

static struct truth
truth_of(const struct wave *wave, struct operand predicate, lanes_t lanes)
{
   uint32_t scratch[MAX_LANES];
   struct column column = wave_read(wave, predicate, scratch);
   uint64_t words[2] = {0};

   for (unsigned lane = first_lane(lanes), end = lanes_end(lanes); lane < end; lane++)
      words[lane / 64] |= (uint64_t)((column.lane[lane] != 0) != predicate.negate)
                          << (lane % 64);

   lanes_t set = (lanes_t)words[1] << 64 | words[0];
   return (struct truth){lanes & column.defined & set, lanes & column.defined & ~set};
}

/* Where the op's predicates hold. One of two may be undefined if the other decides. */
static lanes_t
condition(const struct wave *wave, const struct op *op, lanes_t lanes)
{
   struct truth truth = truth_of(wave, op->sources[0], lanes);

   if (op->source_count > 1) {
      struct truth other = truth_of(wave, op->sources[1], lanes);
      truth = op->instr->opc == OPC_BRAA
                 ? (struct truth){truth.yes & other.yes, truth.no | other.no}
                 : (struct truth){truth.yes | other.yes, truth.no & other.no};
   }

   lanes_t unknown = lanes & ~(truth.yes | truth.no);
   if (unknown)
      wave_fault(wave, "has a condition that is undefined in lane %u",
                 first_lane(unknown));
   return truth.yes;
}

static lanes_t
taken_lanes(struct wave *wave, const struct op *op)
{
   lanes_t lanes = wave->active.lanes;

   switch (op->instr->opc) {
   case OPC_BANY:
      return condition(wave, op, lanes) ? lanes : 0;
   case OPC_BALL:
      return condition(wave, op, lanes) == lanes ? lanes : 0;
   case OPC_GETONE:
      return lanes & ~wave->leader.lanes;
   case OPC_GETLAST:
      lanes &= lanes_below(align(first_lane(lanes) + 1, GETLAST_CLUSTER));
      return lanes & ~LANE(lanes_end(lanes) - 1);
   case OPC_SHPS:
      return wave->sim->constants.preamble_done ? lanes : 0;
   case OPC_JUMP:
      return lanes;
   default:
      return condition(wave, op, lanes);
   }
}

static void
run_branch(struct wave *wave, const struct op *op)
{
   if (wave->predicate != ALL_LANES)
      wave_fault(wave, "branches under predication");
   branch(wave, taken_lanes(wave, op));
}

bool
op_is_branch(const struct op *op)
{
   return op->opcode->execute == run_branch;
}

void
wave_retire_helpers(struct wave *wave)
{
   wave->retired = wave->helpers;
   wave->running &= ~wave->retired;
   update_active(wave);
   resume_or_end(wave);
}

static void
run_nop(struct wave *wave, const struct op *op)
{
   if (op->instr->flags & IR3_INSTR_EQ)
      wave_retire_helpers(wave);
}

static void
run_predicate(struct wave *wave, const struct op *op)
{
   wave->predicate = op->source_count ? condition(wave, op, wave->running) : ALL_LANES;
   update_active(wave);
}

/* ir3 encodes both NIR's demote and its terminate so, and copes with either meaning. */
static void
run_kill(struct wave *wave, const struct op *op)
{
   wave->helpers |= condition(wave, op, wave->active.lanes);
}

/* The preamble may skip a constant whose uses are all guarded. The code can still compute
 * with it before applying the guard, so it holds junk, and is not undefined.
 */
static void
run_preamble_end(struct wave *wave, const struct op *op)
{
   struct constant_file *file = &wave->sim->constants;

   for (const struct op *store = wave->code->ops; store < op; store++) {
      for (unsigned i = 0;
           store->instr->opc == OPC_STC && !store->fault && i < store->constant_count;
           i++) {
         unsigned at = store->first_constant + i;
         file->words[at] = file->defined[at] ? file->words[at] : JUNK;
         file->defined[at] = true;
      }
   }
   file->preamble_done = true;
}

static void
run_barrier(struct wave *wave, const struct op *op)
{
   wave->state = WAVE_AT_BARRIER;
}

static void
run_end(struct wave *wave, const struct op *op)
{
   if (wave->parked_count)
      wave_fault(wave, "ends the wave while lanes are parked");
   wave->state = WAVE_ENDED;
}

static void
decode_condition(struct decoder *decoder, struct op *op)
{
   decode_as_listed(decoder, op);
   op->sources[0].negate = op->instr->cat0.inv1;
   op->sources[1].negate = op->instr->cat0.inv2;
}

static void
decode_branch(struct decoder *decoder, struct op *op)
{
   decode_condition(decoder, op);
   op->offset = op->instr->cat0.immed;
}

static void
decode_predicate(struct decoder *decoder, struct op *op)
{
   decode_operand(decoder, op, register_operand(REGISTER_P0, false));
   op->sources[0].negate = op->instr->opc == OPC_PREDF;
}

/* Memory is coherent here, so fences only matter to the static check. */
const struct opcode flow_opcodes[] = {
   {OPC_NOP, run_nop},
   {OPC_BR, run_branch, decode_branch},
   {OPC_BRAA, run_branch, decode_branch},
   {OPC_BRAO, run_branch, decode_branch},
   {OPC_BANY, run_branch, decode_branch},
   {OPC_BALL, run_branch, decode_branch},
   {OPC_JUMP, run_branch, decode_branch},
   {OPC_GETONE, run_branch, decode_branch},
   {OPC_GETLAST, run_branch, decode_branch},
   {OPC_SHPS, run_branch, decode_branch},
   {OPC_SHPE, run_preamble_end},
   {OPC_PREDT, run_predicate, decode_predicate},
   {OPC_PREDF, run_predicate, decode_predicate},
   {OPC_PREDE, run_predicate},
   {OPC_KILL, run_kill, decode_condition},
   {OPC_END, run_end},
   {OPC_BAR, run_barrier},
   {OPC_FENCE, run_nop},
   {OPC_CCINV, run_nop},
   {OPC_LOCK, run_nop},
   {OPC_UNLOCK, run_nop},
   {0},
};

void
wave_run(struct wave *wave)
{
   struct sim *sim = wave->sim;
   const struct code *code = wave->code;

   for (unsigned left = TIME_SLICE; left && wave->state == WAVE_RUNNING; left--) {
      if (wave->parked_count && wave->parked[wave->parked_count - 1].pc == wave->pc)
         resume(wave);

      const struct op *op = wave->op = &code->ops[wave->pc];
      if (op->fault)
         wave_fault(wave, "%s", op->fault);
      if (++sim->steps == sim->options.step_limit)
         wave_fault(wave, "is past the limit of %" PRIu64 " steps", sim->steps);

      wave->span = op->scalar ? &wave->leader : &wave->active;
      code->executed[wave->pc++] |= wave->active.count > 0;
      sim->lane_steps += wave->active.count;
      if (wave->active.count || opc_cat(op->instr->opc) == 0)
         op->opcode->execute(wave, op);
      for (unsigned i = 0; i < op->dying_count; i++)
         wave->defined[op->dying[i]] &= ~wave->active.lanes;
   }
}
