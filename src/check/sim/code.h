/* Machine code in the form that the simulator runs and the static check reads. */
#pragma once

#include "ir3/ir3.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

#include "job.h"

/* Registers are numbered as ir3 does it: four times the index, plus the component. */
#define FIRST_SHARED (48 * 4)
#define END_SHARED (56 * 4)
#define REGISTER_A0 (61 * 4)
#define REGISTER_A1 (REGISTER_A0 + 1)
#define REGISTER_P0 (62 * 4)
#define REGISTER_NONE (63 * 4)
#define REGISTER_COUNT (64 * 4)
#define CONSTANT_COUNT (512 * 4)

/* State is tracked for each half of a full register, since half registers overlay them.
 */
#define SLOT_COUNT (2 * REGISTER_COUNT)

#define MAX_SOURCES 20
#define MAX_RESULTS 4

enum operand_file {
   FILE_NONE,
   FILE_REGISTER,
   FILE_CONSTANT,
   FILE_IMMEDIATE,
};

/* One component. An instruction's vectors are lists of these. */
struct operand {
   uint8_t file;
   bool half : 1;
   bool relative : 1; /* to a0.x */
   bool advances : 1; /* with each repeat */
   bool negate : 1;
   bool absolute : 1;
   bool last : 1;   /* the value is not needed again */
   uint32_t number; /* or the immediate's bits */
};

static inline bool
operand_is_shared(struct operand operand)
{
   return operand.file == FILE_REGISTER && !operand.relative &&
          operand.number >= FIRST_SHARED && operand.number < END_SHARED;
}

static inline bool
operand_is_general(struct operand operand)
{
   return operand.file == FILE_REGISTER &&
          (operand.relative || operand.number < FIRST_SHARED);
}

/* A register's first slot. A full one has the next too. */
static inline unsigned
operand_slot(struct operand operand)
{
   if (!operand.half)
      return 2 * operand.number;
   return operand.number + (operand.number < FIRST_SHARED ? 0 : FIRST_SHARED);
}

static inline unsigned
operand_slot_count(struct operand operand)
{
   return operand.half ? 1 : 2;
}

static inline struct operand
operand_at_repeat(struct operand operand, unsigned repeat)
{
   operand.number += operand.advances ? repeat : 0;
   return operand;
}

static inline struct operand
register_operand(unsigned number, bool half)
{
   return (struct operand){FILE_REGISTER, .half = half, .number = number};
}

static inline struct operand
immediate_operand(uint32_t bits)
{
   return (struct operand){FILE_IMMEDIATE, .number = bits};
}

/* "hr1.y", "c3.x", "p0.x". */
const char *operand_name(void *context, struct operand operand);

struct wave;
struct decoder;
struct op;

/* What must come between an instruction and the use of its result. */
enum latency {
   LATENCY_CYCLES,
   LATENCY_SS,
   LATENCY_SY,
};

/* A row of a family's table. A row without `execute` ends the table. */
struct opcode {
   opc_t opc;
   void (*execute)(struct wave *wave, const struct op *op);
   void (*decode)(struct decoder *decoder, struct op *op); /* lists the operands */
   enum latency latency;
   const void *data;
};

extern const struct opcode flow_opcodes[], move_opcodes[], arithmetic_opcodes[],
   memory_opcodes[], constant_opcodes[], lane_opcodes[], texture_opcodes[],
   varying_opcodes[];

struct op {
   const struct opcode *opcode;
   const struct ir3_instruction *instr; /* as Mesa's assembler read it */
   const char *text;
   const char *fault; /* why running this is a fault, or nullptr */

   struct operand *sources, results[MAX_RESULTS];
   uint8_t source_count, result_count;
   bool scalar; /* writes a shared register, from the first active lane */

   /* Slots that (last) gives up. The hardware need not keep what they held. */
   uint16_t *dying;
   unsigned dying_count;

   int offset; /* a branch's target, or what is added to an address */
   unsigned first_constant, constant_count; /* that it writes */
};

/* Whether it may go to the op that is `offset` further on. */
bool op_is_branch(const struct op *op);

/* A main or binning program, and the limits that the description sets it. */
struct code {
   struct bytes bytes;
   unsigned registers, constants; /* components */
   unsigned wave_size, branch_stack, private_bytes;
   bool early_preamble;

   /* Registers that hold a value at the start, those of them that a texture prefetch is
    * still to deliver, and those that are read after the end. Lists of struct operand.
    */
   struct util_dynarray inputs, prefetched, outputs;

   struct util_dynarray immediates; /* uint32_t, which the driver uploads */
   unsigned first_immediate;

   struct op *ops; /* and one more, which faults */
   unsigned count;
   bool *executed;
};

/* Whether a general register is within the footprint. */
static inline bool
code_has_register(const struct code *code, struct operand operand)
{
   return operand.number < FIRST_SHARED && operand_slot(operand) < 2 * code->registers;
}

/* Fills in the ops, as children of `context`. */
void code_decode(struct job *job, void *context, struct code *code);

/* Sets the fault of each op that some path reaches without a wait or delay that it
 * needs, and on request of each that may read a register before it is written.
 */
void code_check(void *context, struct code *code, bool undefined_reads);

/* For an opcode's decode(). A vector of `count` starts at `reg`, unless that is an
 * immediate. A result for r63.x is dropped.
 */
struct operand operand_from_ir3(const struct ir3_register *reg);
void decode_operand(struct decoder *decoder, struct op *op, struct operand operand);
void decode_vector(struct decoder *decoder, struct op *op, const struct ir3_register *reg,
                   unsigned count, bool half);
void decode_results(struct op *op, const struct ir3_register *reg, unsigned mask,
                    bool half);

/* Takes the operands as the assembly lists them, each a scalar. */
void decode_as_listed(struct decoder *decoder, struct op *op);

/* The immediate that was last moved to a1.x, which becomes a source. */
unsigned decode_a1(struct decoder *decoder, struct op *op);

/* Keeps the first reason. */
void decode_fault(struct decoder *decoder, struct op *op, const char *format, ...)
   PRINTFLIKE(3, 4);
