/* The static check: waits, delay slots and undefined reads, on every path.
 *
 * The rules are those of Mesa's ir3_legalize.c, applied to the bytes. The analysis runs
 * forwards to a fixed point. Every fact in it reads "on some path", so paths join by OR.
 */
#include "code.h"

/* Cycles between an ALU instruction and a reader of its result, on A7xx. */
#define DELAY_TO_ALU 2 /* of the same register size */
#define DELAY_TO_OTHER 5

/* What may be outstanding for a slot or a constant. */
enum {
   RESULT_SS = 1 << 0,
   RESULT_SY = 1 << 1,
   RESULT_SCALAR_FULL = 1 << 2, /* (ss), except for scalar ALU use at the same size */
   RESULT_SCALAR_HALF = 1 << 3,
   READ_SS = 1 << 4, /* an instruction has yet to read it */
   READ_SS_OR_SY = 1 << 5,
   READ_SCALAR = 1 << 6, /* (ss), except for a write by the scalar ALU */

   /* Each lane has its own paths, so its registers must be written on all of them. One
    * lane writes a shared register or a constant for the rest, so there one path is
    * enough.
    */
   UNWRITTEN = 1 << 7,
   SHARED_WRITTEN = UNWRITTEN,

   ENDED_BY_SY = RESULT_SY | READ_SS_OR_SY,
   ENDED_BY_SS = 0xff & ~(RESULT_SY | UNWRITTEN),
};

/* All bytes, so that join() need not know them apart. */
struct state {
   uint8_t slots[SLOT_COUNT];
   uint8_t constants[CONSTANT_COUNT];
   uint8_t barrier;

   /* By the size of the write. Bit n: an ALU instruction wrote the slot n cycles ago. */
   uint8_t recent[2][SLOT_COUNT];
};

struct block {
   struct state *entry; /* nullptr where no block starts */
   bool reached, queued;
};

struct checker {
   void *context;
   struct code *code;
   struct block *blocks; /* by instruction */
   unsigned preamble_end;
   bool reporting, undefined_reads;
   struct state state;
   struct op *op;
};

static bool
is_vector_or_scalar_alu(const struct op *op)
{
   return opc_cat(op->instr->opc) >= 1 && opc_cat(op->instr->opc) <= 3;
}

static bool
writes_all_lanes_at_once(const struct op *op)
{
   return op->scalar ||
          (op->result_count && (op->instr->dsts[0]->flags & IR3_REG_UNIFORM));
}

static bool
runs_on_scalar_alu(const struct op *op)
{
   opc_t opc = op->instr->opc;
   return is_vector_or_scalar_alu(op) && writes_all_lanes_at_once(op) &&
          opc != OPC_MOVMSK && opc != OPC_MOVS &&
          !(opc == OPC_MOV && operand_is_general(op->sources[0]));
}

static bool
is_in_early_preamble(const struct checker *checker)
{
   return checker->code->early_preamble &&
          checker->op < checker->code->ops + checker->preamble_end;
}

/* A relative operand stands for its base, which is within its array. */
static bool
is_tracked(struct operand operand)
{
   if (operand.file == FILE_CONSTANT)
      return operand.number < CONSTANT_COUNT;
   return operand.file == FILE_REGISTER &&
          operand.number < (operand.relative ? FIRST_SHARED : REGISTER_NONE);
}

static unsigned
outstanding(const struct state *state, struct operand operand)
{
   if (operand.file == FILE_CONSTANT)
      return state->constants[operand.number];
   const uint8_t *slots = &state->slots[operand_slot(operand)];
   return slots[0] | slots[operand_slot_count(operand) - 1];
}

static void
mark(struct state *state, struct operand operand, unsigned facts)
{
   for (unsigned i = 0; i < operand_slot_count(operand); i++)
      state->slots[operand_slot(operand) + i] |= facts;
}

static void
report(struct checker *checker, const char *verb, struct operand operand, const char *why)
{
   if (!checker->op->fault) {
      checker->op->fault = ralloc_asprintf(checker->context, "%s %s %s", verb,
                                           operand_name(checker->context, operand), why);
   }
}

static void
check_waits(struct checker *checker, struct operand operand, bool is_write)
{
   unsigned facts = outstanding(&checker->state, operand);
   unsigned need_ss =
      RESULT_SS | (operand.half ? RESULT_SCALAR_FULL : RESULT_SCALAR_HALF);
   const char *verb = is_write ? "writes" : "reads";

   if (is_write)
      need_ss |= READ_SS | READ_SS_OR_SY;
   if (!runs_on_scalar_alu(checker->op))
      need_ss |= RESULT_SCALAR_FULL | RESULT_SCALAR_HALF | (is_write ? READ_SCALAR : 0);

   if (facts & RESULT_SY)
      report(checker, verb, operand, "without the (sy) that it needs");
   if (facts & need_ss)
      report(checker, verb, operand, "without the (ss) that it needs");
}

/* `late` is how many cycles after its start the instruction reads the operand. */
static void
check_delay(struct checker *checker, struct operand operand, unsigned late)
{
   bool forwarded = is_vector_or_scalar_alu(checker->op) && operand_is_general(operand);

   for (unsigned half = 0; half < 2; half++) {
      unsigned delay = forwarded && half == operand.half ? DELAY_TO_ALU : DELAY_TO_OTHER;
      const uint8_t *ages = &checker->state.recent[half][operand_slot(operand)];
      if (((ages[0] | ages[operand_slot_count(operand) - 1]) << late) &
          BITFIELD_MASK(delay + 1))
         report(checker, "reads", operand, "before its delay slots have passed");
   }
}

/* ir3 copies and spills whole vectors, some components of which may have no value. */
static bool
is_copy(const struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   return (instr->opc == OPC_MOV || instr->opc == OPC_SWZ) && !op->scalar &&
          instr->cat1.src_type == instr->cat1.dst_type &&
          operand_is_general(op->sources[0]);
}

static void
check_written(struct checker *checker, struct operand operand)
{
   unsigned facts = outstanding(&checker->state, operand);

   if (!checker->undefined_reads || operand.relative || is_copy(checker->op) ||
       checker->op->instr->opc == OPC_STP)
      return;
   if (operand_is_shared(operand) || operand.file == FILE_CONSTANT
          ? !(facts & SHARED_WRITTEN)
          : facts & UNWRITTEN)
      report(checker, "reads", operand, "on a path that leaves it undefined");
}

static void
check_operand(struct checker *checker, struct operand operand, bool is_write,
              unsigned late)
{
   if (operand.relative)
      check_operand(checker, register_operand(REGISTER_A0, false), false, 0);
   if (is_in_early_preamble(checker) && operand_is_general(operand))
      report(checker, "uses", operand,
             "in an early preamble, which has no such register");
   if (!is_tracked(operand))
      return;

   check_waits(checker, operand, is_write);
   if (is_write)
      return;

   check_written(checker, operand);
   if (operand.file == FILE_REGISTER && checker->op->instr->opc != OPC_END)
      check_delay(checker, operand, late);
}

static void
check_op(struct checker *checker)
{
   struct op *op = checker->op;
   opc_t opc = op->instr->opc;

   if (checker->state.barrier && opc != OPC_NOP && !op->fault)
      op->fault = "follows a barrier or fence without (ss) and (sy)";

   if (opc == OPC_END) {
      util_dynarray_foreach (&checker->code->outputs, struct operand, output)
         check_operand(checker, *output, false, 0);
   }

   /* Other waves start to read the constants after this. */
   if (opc == OPC_SHPE && (~op->instr->flags & (IR3_INSTR_SS | IR3_INSTR_SY)) &&
       !op->fault)
      op->fault = "ends the preamble without (ss) and (sy)";

   for (unsigned repeat = 0; repeat <= op->instr->repeat; repeat++) {
      for (unsigned i = 0; i < op->source_count; i++) {
         unsigned late = opc == OPC_SWZ ? i : i == 2 && (is_mad(opc) || is_madsh(opc));
         check_operand(checker, operand_at_repeat(op->sources[i], repeat), false,
                       repeat + late);
      }
      for (unsigned i = 0; i < op->result_count; i++)
         check_operand(checker, operand_at_repeat(op->results[i], repeat), true, 0);
   }
}

static void
wait_for(struct checker *checker, unsigned ended)
{
   struct state *state = &checker->state;
   unsigned constants = checker->code->constants;

   for (unsigned i = 0; i < SLOT_COUNT; i++)
      state->slots[i] &= ~ended;
   for (unsigned i = 0; i < constants; i++)
      state->constants[i] &= ~ended;
   state->barrier &= ~ended;
}

static void
pass_cycles(struct state *state, unsigned cycles)
{
   for (unsigned half = 0; cycles && half < 2; half++) {
      for (unsigned i = 0; i < SLOT_COUNT; i++)
         state->recent[half][i] <<= cycles;
   }
}

/* What the op's results wait for. Zero leaves them to delay slots. */
static unsigned
result_facts(const struct checker *checker)
{
   const struct op *op = checker->op;
   unsigned facts = op->opcode->latency == LATENCY_SS   ? RESULT_SS
                    : op->opcode->latency == LATENCY_SY ? RESULT_SY
                                                        : 0;

   if (op->scalar && runs_on_scalar_alu(op))
      return op->results[0].half ? RESULT_SCALAR_HALF : RESULT_SCALAR_FULL;
   if (writes_all_lanes_at_once(op) ||
       (op->results[0].number == REGISTER_A1 && is_in_early_preamble(checker)))
      return facts | RESULT_SS;
   return facts;
}

/* Only the vector ALU reads its sources at once. A result's arrival proves the read. */
static void
note_read(struct checker *checker, struct operand source, unsigned results)
{
   if (source.file != FILE_REGISTER || !is_tracked(source) || !results)
      return;

   if (runs_on_scalar_alu(checker->op))
      mark(&checker->state, source, READ_SCALAR);
   else if (checker->op->opcode->latency == LATENCY_SY ||
            is_atomic(checker->op->instr->opc))
      mark(&checker->state, source, checker->op->scalar ? READ_SS : READ_SS_OR_SY);
   else
      mark(&checker->state, source, READ_SS);
}

static void
note_written(struct state *state, struct operand result)
{
   for (unsigned i = 0, slot = operand_slot(result); i < operand_slot_count(result);
        i++, slot++) {
      if (operand_is_shared(result))
         state->slots[slot] |= SHARED_WRITTEN;
      else
         state->slots[slot] &= ~UNWRITTEN;
   }
}

static void
note_result(struct state *state, struct operand result, unsigned facts)
{
   if (!is_tracked(result))
      return;

   note_written(state, result);
   mark(state, result, facts);

   /* A result that is waited for also waits for the ALU's earlier writes. */
   for (unsigned i = 0, slot = operand_slot(result); i < operand_slot_count(result);
        i++, slot++) {
      if (facts)
         state->recent[0][slot] = state->recent[1][slot] = 0;
      else
         state->recent[result.half][slot] |= 1;
   }
}

/* Nothing is known of how long the others take, so they count for nothing. */
static bool
takes_a_cycle(const struct op *op)
{
   opc_t opc = op->instr->opc;
   if (opc_cat(opc) == 0)
      return opc != OPC_JUMP && opc != OPC_BR && opc != OPC_BRAA && opc != OPC_BRAO;
   return is_vector_or_scalar_alu(op) && !runs_on_scalar_alu(op);
}

static void
step(struct checker *checker)
{
   struct state *state = &checker->state;
   const struct op *op = checker->op;
   const struct ir3_instruction *instr = op->instr;

   if (instr->flags & (IR3_INSTR_SS | IR3_INSTR_SY)) {
      wait_for(checker, (instr->flags & IR3_INSTR_SS ? ENDED_BY_SS : 0) |
                           (instr->flags & IR3_INSTR_SY ? ENDED_BY_SY : 0));
   }
   if (checker->reporting)
      check_op(checker);

   unsigned facts = result_facts(checker);
   for (unsigned repeat = 0; repeat <= instr->repeat; repeat++) {
      for (unsigned i = 0; i < op->source_count; i++)
         note_read(checker, operand_at_repeat(op->sources[i], repeat), facts);

      unsigned copied[MAX_RESULTS] = {0};
      for (unsigned i = 0; is_copy(op) && i < op->result_count; i++) {
         struct operand source = operand_at_repeat(op->sources[i], repeat);
         copied[i] = is_tracked(source) ? outstanding(state, source) & UNWRITTEN : 0;
      }

      for (unsigned i = 0; i < op->result_count; i++) {
         struct operand result = operand_at_repeat(op->results[i], repeat);
         pass_cycles(state, instr->opc == OPC_SWZ ? i : 0);
         note_result(state, result, facts);
         if (copied[i] && operand_is_general(result) && !result.relative)
            mark(state, result, UNWRITTEN);
      }
      pass_cycles(state, takes_a_cycle(op));
   }
   pass_cycles(state, instr->nop);

   for (unsigned i = 0; i < op->dying_count; i++)
      state->slots[op->dying[i]] |= UNWRITTEN;
   for (unsigned i = 0; i < op->constant_count && !op->fault; i++)
      state->constants[op->first_constant + i] |= facts | SHARED_WRITTEN;
   if (instr->opc == OPC_BAR || instr->opc == OPC_FENCE || instr->opc == OPC_CCINV)
      state->barrier = RESULT_SS | RESULT_SY;
}

static bool
is_predication(opc_t opc)
{
   return opc == OPC_PREDT || opc == OPC_PREDF || opc == OPC_PREDE;
}

/* Where a lane may go next. A lane skips the arm of a predicated if that is not its own,
 * and nothing that the arm does concerns it.
 */
static unsigned
successors(const struct code *code, unsigned index, unsigned next[2])
{
   opc_t opc = code->ops[index].instr->opc;
   next[0] = index + 1;

   if (opc == OPC_END || code->ops[index].fault)
      return 0;

   if (opc == OPC_PREDT || opc == OPC_PREDF) {
      unsigned end = index + 1, start = index;
      while (end < code->count && !is_predication(code->ops[end].instr->opc))
         end++;
      while (start > 0 && !is_predication(code->ops[start - 1].instr->opc))
         start--;

      if (start > 0 && code->ops[start - 1].instr->opc != OPC_PREDE) {
         next[0] = end;
         return 1;
      }
      next[1] = end + (end < code->count && code->ops[end].instr->opc != OPC_PREDE);
      return 2;
   }

   if (!op_is_branch(&code->ops[index]))
      return 1;
   next[opc != OPC_JUMP] = code->ops[index].offset + index;
   return opc == OPC_JUMP ? 1 : 2;
}

static void
join(struct block *block, const struct state *state)
{
   uint8_t *into = (uint8_t *)block->entry, news = 0;
   const uint8_t *from = (const uint8_t *)state;

   for (size_t i = 0; i < sizeof(*state); i++) {
      news |= from[i] & ~into[i];
      into[i] |= from[i];
   }
   block->queued |= news || !block->reached;
   block->reached = true;
}

static void
run_block(struct checker *checker, unsigned index)
{
   unsigned next[2], count;

   checker->state = *checker->blocks[index].entry;
   for (;; index++) {
      checker->op = &checker->code->ops[index];
      count = successors(checker->code, index, next);
      step(checker);
      if (count != 1 || checker->blocks[next[0]].entry)
         break;
   }

   for (unsigned i = 0; i < count; i++)
      join(&checker->blocks[next[i]], &checker->state);
}

static void
find_blocks(struct checker *checker)
{
   const struct code *code = checker->code;
   struct block *blocks = rzalloc_array(checker, struct block, code->count + 1);

   blocks[0].entry = rzalloc(checker, struct state);
   blocks[code->count].entry = rzalloc(checker, struct state);
   for (unsigned index = 0; index < code->count; index++) {
      unsigned next[2], count = successors(code, index, next);
      for (unsigned i = 0; i < count; i++) {
         if ((count > 1 || next[i] != index + 1) && !blocks[next[i]].entry)
            blocks[next[i]].entry = rzalloc(checker, struct state);
      }
      if (code->ops[index].instr->opc == OPC_SHPE)
         checker->preamble_end = index;
   }
   checker->blocks = blocks;
}

/* An array's length is not in the code, so it may hold any register from its base on. */
static unsigned
first_array_slot(const struct code *code)
{
   unsigned first = 2 * FIRST_SHARED;

   for (const struct op *op = code->ops; op < code->ops + code->count; op++) {
      for (unsigned i = 0; i < op->source_count + op->result_count; i++) {
         struct operand operand =
            i < op->source_count ? op->sources[i] : op->results[i - op->source_count];
         if (operand.relative && operand.file == FILE_REGISTER && is_tracked(operand))
            first = MIN2(first, operand_slot(operand));
      }
   }
   return first;
}

static void
enter(struct checker *checker)
{
   struct state *state = &checker->state;

   memset(state->slots, UNWRITTEN, first_array_slot(checker->code));
   memset(&state->slots[2 * END_SHARED], UNWRITTEN, SLOT_COUNT - 2 * END_SHARED);
   unsigned constant = checker->code->first_immediate;
   util_dynarray_foreach (&checker->code->immediates, uint32_t, word) {
      if (constant < CONSTANT_COUNT)
         state->constants[constant++] = SHARED_WRITTEN;
   }
   util_dynarray_foreach (&checker->code->inputs, struct operand, input)
      note_written(state, *input);
   util_dynarray_foreach (&checker->code->prefetched, struct operand, input)
      note_result(state, *input, RESULT_SY);
   join(&checker->blocks[0], state);
}

void
code_check(void *context, struct code *code, bool undefined_reads)
{
   struct checker *checker = rzalloc(context, struct checker);
   checker->context = context;
   checker->code = code;
   checker->undefined_reads = undefined_reads;
   find_blocks(checker);
   enter(checker);

   for (bool again = true; again;) {
      again = false;
      for (unsigned index = 0; index < code->count; index++) {
         if (checker->blocks[index].queued) {
            checker->blocks[index].queued = false;
            run_block(checker, index);
            again = true;
         }
      }
   }

   checker->reporting = true;
   for (unsigned index = 0; index < code->count; index++) {
      if (checker->blocks[index].reached)
         run_block(checker, index);
   }

   if (checker->blocks[code->count].reached && !code->ops[code->count - 1].fault)
      code->ops[code->count - 1].fault = "lets a path run past the end of the code";
   ralloc_free(checker);
}
