/* Loads, stores and atomics on global, threadgroup and private memory.
 *
 * The sources of each are an address (low and high words, and an offset), and then any
 * data.
 */
#include "machine.h"

#define ADDRESS_SOURCES 3

enum space {
   GLOBAL,
   LOCAL,
   PRIVATE
};

static enum space
space_of(const struct op *op)
{
   return *(const enum space *)op->opcode->data;
}

static unsigned
element_bytes(const struct op *op)
{
   type_t type = op->instr->cat6.type;
   return is_atomic(op->instr->opc) && type == TYPE_ATOMIC_U64 ? 8 : type_size(type) / 8;
}

static struct region
region_at(const struct wave *wave, enum space space, unsigned lane, uint64_t address)
{
   size_t size = wave->code->private_bytes;

   if (space == GLOBAL)
      return machine_region(wave->sim, address);
   if (space == LOCAL)
      return (struct region){0, wave->sim->threadgroup_memory};
   return (struct region){0, {wave->private_memory + lane * size, size}};
}

/* Finds `count` elements for each of `lanes`. */
static void
locate(const struct wave *wave, lanes_t lanes, unsigned count, bool writing,
       uint8_t *pointers[MAX_LANES])
{
   static const char *const names[] = {"every buffer", "threadgroup memory",
                                       "private memory"};
   const struct op *op = wave->op;
   enum space space = space_of(op);
   unsigned size = element_bytes(op);
   uint32_t scratch[ADDRESS_SOURCES][MAX_LANES];
   const uint32_t *parts[ADDRESS_SOURCES];
   struct region region = {0}; /* neighbouring lanes mostly share it */

   for (unsigned i = 0; i < ADDRESS_SOURCES; i++)
      parts[i] = wave_require(wave, op->sources[i], lanes, scratch[i]);

   foreach_lane (lane, lanes) {
      uint64_t address =
         ((uint64_t)parts[1][lane] << 32 | parts[0][lane]) + parts[2][lane] + op->offset;
      address = space == GLOBAL ? address : (uint32_t)address;
      if (space == PRIVATE || address - region.address >= region.memory.size)
         region = region_at(wave, space, lane, address);

      struct memory memory = region_from(region, address);
      if (memory.size < (size_t)count * size) {
         wave_fault(wave, "reaches %u bytes at 0x%" PRIx64 " in lane %u, outside %s",
                    count * size, address, lane, names[space]);
      }
      if (address & (size - 1))
         wave_fault(wave, "has the misaligned address 0x%" PRIx64 " in lane %u", address,
                    lane);
      if (writing && memory.read_only)
         wave_fault(wave, "writes to the constant tables in lane %u", lane);
      pointers[lane] = memory.data;
   }
}

/* The copies are of constant sizes so that they compile to single moves. */
static uint32_t
load(const uint8_t *from, unsigned size)
{
   uint32_t word;
   uint16_t half;

   if (size == 1)
      return *from;
   if (size == 2)
      return memcpy(&half, from, 2), half;
   return memcpy(&word, from, 4), word;
}

static void
store(uint8_t *to, unsigned size, uint32_t value)
{
   if (size == 1)
      *to = value;
   else if (size == 2)
      memcpy(to, &value, 2);
   else
      memcpy(to, &value, 4);
}

static void
run_load(struct wave *wave, const struct op *op)
{
   size_t size = element_bytes(op);
   uint8_t *pointers[MAX_LANES];
   uint32_t values[MAX_LANES];

   locate(wave, wave->span->lanes, op->result_count, false, pointers);
   for (unsigned i = 0; i < op->result_count; i++) {
      foreach_lane (lane, wave->span->lanes)
         values[lane] = load(pointers[lane] + i * size, size);
      wave_write_defined(wave, op->results[i], values);
   }
}

/* A spill may store a register that has no value yet, and a helper lane has its own
 * private memory.
 */
static void
run_store(struct wave *wave, const struct op *op)
{
   bool private = space_of(op) == PRIVATE;
   lanes_t lanes = wave->span->lanes & ~(private ? 0 : wave->helpers);
   size_t size = element_bytes(op), count = op->source_count - ADDRESS_SOURCES;
   uint8_t *pointers[MAX_LANES];
   uint32_t scratch[MAX_LANES];

   locate(wave, lanes, count, true, pointers);
   for (unsigned i = 0; i < count; i++) {
      const uint32_t *values = wave_require(wave, op->sources[ADDRESS_SOURCES + i],
                                            private ? 0 : lanes, scratch);
      foreach_lane (lane, lanes)
         store(pointers[lane] + i * size, size, values[lane]);
   }
}

uint64_t
atomic_result(const struct op *op, uint64_t old, uint64_t value, uint64_t expected)
{
   bool less =
      op->instr->cat6.type == TYPE_S32 ? (int32_t)old < (int32_t)value : old < value;

#define FORMS(name)          \
   case OPC_ATOMIC_##name:   \
   case OPC_ATOMIC_G_##name: \
   case OPC_ATOMIC_B_##name
   /* clang-format off */
   switch (op->instr->opc) {
   FORMS(ADD):     return old + value;
   FORMS(AND):     return old & value;
   FORMS(OR):      return old | value;
   FORMS(XOR):     return old ^ value;
   FORMS(MIN):     return less ? old : value;
   FORMS(MAX):     return less ? value : old;
   FORMS(CMPXCHG): return old == expected ? value : old;
   default:        return value;
   }
   /* clang-format on */
}

/* The data are a value and then what a compare-exchange expects, of one word or two. */
static void
run_atomic(struct wave *wave, const struct op *op)
{
   lanes_t lanes = wave->span->lanes & ~wave->helpers;
   unsigned size = element_bytes(op), words = size / 4;
   unsigned count = CLAMP(op->source_count - ADDRESS_SOURCES, 0, 4);
   uint8_t *pointers[MAX_LANES];
   uint32_t scratch[4][MAX_LANES], results[2][MAX_LANES];
   const uint32_t *data[4];

   locate(wave, lanes, 1, true, pointers);
   for (unsigned i = 0; i < count; i++)
      data[i] = wave_require(wave, op->sources[ADDRESS_SOURCES + i], lanes, scratch[i]);

   foreach_lane (lane, wave->span->lanes & ~lanes)
      results[0][lane] = results[1][lane] = JUNK;

   foreach_lane (lane, lanes) {
      uint64_t old = 0, operands[2] = {0};
      for (unsigned i = 0; i < count; i++)
         operands[i / words] |= (uint64_t)data[i][lane] << (i % words * 32);

      memcpy(&old, pointers[lane], size);
      uint64_t new = atomic_result(op, old, operands[0], operands[1]);
      memcpy(pointers[lane], &new, size);
      results[0][lane] = old;
      results[1][lane] = old >> 32;
   }

   for (unsigned i = 0; i < op->result_count; i++)
      wave_write_defined(wave, op->results[i], results[i]);
}

/* Returns how many of the assembly's sources the address and its offsets take. */
static unsigned
decode_address(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   struct operand zero = immediate_operand(0);

   decode_vector(decoder, op, instr->srcs[0], space_of(op) == GLOBAL ? 2 : 1, false);
   if (space_of(op) != GLOBAL)
      decode_operand(decoder, op, zero);

   if (instr->opc == OPC_LDG_A || instr->opc == OPC_STG_A) {
      decode_vector(decoder, op, instr->srcs[1], 1, false);
      op->offset = instr->srcs[3]->iim_val;
      return 4;
   }

   decode_operand(decoder, op, zero);
   if (instr->opc == OPC_STL || instr->opc == OPC_STP || is_atomic(instr->opc)) {
      op->offset = instr->cat6.dst_offset;
      return 1;
   }
   op->offset = instr->srcs[1]->iim_val;
   return 2;
}

static unsigned
decode_count(struct decoder *decoder, struct op *op)
{
   unsigned count = op->instr->srcs[op->instr->srcs_count - 1]->uim_val;

   if (count < 1 || count > MAX_RESULTS)
      decode_fault(decoder, op, "has a number of components that ir3 never uses");
   return MIN2(count, MAX_RESULTS);
}

static void
decode_load(struct decoder *decoder, struct op *op)
{
   decode_address(decoder, op);
   decode_results(op, op->instr->dsts[0], BITFIELD_MASK(decode_count(decoder, op)),
                  element_bytes(op) < 4);
}

static void
decode_store(struct decoder *decoder, struct op *op)
{
   const struct ir3_register *data = op->instr->srcs[decode_address(decoder, op)];
   decode_vector(decoder, op, data, decode_count(decoder, op), element_bytes(op) < 4);
}

static void
decode_atomic(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   bool exchange = instr->opc == OPC_ATOMIC_CMPXCHG || instr->opc == OPC_ATOMIC_G_CMPXCHG;
   unsigned words = element_bytes(op) / 4;

   if (words == 0 || instr->cat6.type == TYPE_F32)
      decode_fault(decoder, op, "has a type that atomics lack");
   decode_vector(decoder, op, instr->srcs[decode_address(decoder, op)], words << exchange,
                 false);
   decode_results(op, instr->dsts[0], BITFIELD_MASK(words), false);
}

static const enum space global = GLOBAL, local = LOCAL, private = PRIVATE;

#define ATOMIC(name)                                                      \
   {OPC_ATOMIC_##name, run_atomic, decode_atomic, LATENCY_SS, &local},    \
   {                                                                      \
      OPC_ATOMIC_G_##name, run_atomic, decode_atomic, LATENCY_SY, &global \
   }

/* A store has no result. Its latency is that of reading its sources. */
const struct opcode memory_opcodes[] = {
   {OPC_LDG, run_load, decode_load, LATENCY_SY, &global},
   {OPC_LDG_A, run_load, decode_load, LATENCY_SY, &global},
   {OPC_LDL, run_load, decode_load, LATENCY_SS, &local},
   {OPC_LDP, run_load, decode_load, LATENCY_SY, &private},
   {OPC_STG, run_store, decode_store, LATENCY_SS, &global},
   {OPC_STG_A, run_store, decode_store, LATENCY_SS, &global},
   {OPC_STL, run_store, decode_store, LATENCY_SS, &local},
   {OPC_STP, run_store, decode_store, LATENCY_SS, &private},
   ATOMIC(ADD),
   ATOMIC(XCHG),
   ATOMIC(CMPXCHG),
   ATOMIC(MIN),
   ATOMIC(MAX),
   ATOMIC(AND),
   ATOMIC(OR),
   ATOMIC(XOR),
   {0},
};
