/* Uniform buffers, and the preamble's writes to the constant file. */
#include "machine.h"

/* ir3 reads uniform buffers speculatively, so a stray word is undefined, not a fault.
 * Returns whether it is defined.
 */
static bool
read_uniform(const struct uniform_descriptor *uniform, uint64_t word, uint32_t *value)
{
   uint64_t offset = word * sizeof(*value);

   *value = uniform->null ? 0 : JUNK;
   if (offset >= uniform->contents.size)
      return uniform->null;

   memcpy(value, uniform->contents.data + offset,
          MIN2(sizeof(*value), uniform->contents.size - offset));
   return true;
}

/* The sources are a slot and an offset in units of four words. */
static void
run_load_uniform(struct wave *wave, const struct op *op)
{
   uint32_t scratch[2][MAX_LANES], values[MAX_RESULTS][MAX_LANES];
   lanes_t defined[MAX_RESULTS] = {0};

   if (op->result_count == 0)
      return;

   const uint32_t *slots = wave_slots(wave, op->sources[0], scratch[0]);
   struct column offsets = wave_read(wave, op->sources[1], scratch[1]);

   foreach_lane (lane, wave->span->lanes) {
      const struct uniform_descriptor *uniform =
         wave_uniform(wave, op->instr->cat6.base, slots[lane]);
      uint64_t word = (uint64_t)offsets.lane[lane] * 4 + op->instr->cat6.d;

      for (unsigned i = 0; i < op->result_count; i++)
         defined[i] |= read_uniform(uniform, word + i, &values[i][lane]) ? LANE(lane) : 0;
   }

   for (unsigned i = 0; i < op->result_count; i++)
      wave_write(wave, op->results[i],
                 (struct column){values[i], defined[i] & offsets.defined});
}

static struct constant_file *
writable_constants(const struct wave *wave)
{
   if (wave->sim->constants.preamble_done || wave->span->count != 1)
      wave_fault(wave, "sets up constants outside the preamble");
   return &wave->sim->constants;
}

static void
run_copy_uniform(struct wave *wave, const struct op *op)
{
   struct constant_file *file = writable_constants(wave);
   const struct uniform_descriptor *uniform = wave_uniform(
      wave, op->instr->cat6.base, wave_require_uniform(wave, op->sources[0]));
   uint64_t word = (uint64_t)wave_require_uniform(wave, op->sources[1]) * 4;

   /* As const_align_vec4() in Mesa. */
   unsigned unit =
      wave->sim->function.chip.info->props.load_shader_consts_via_preamble ? 4 : 16;
   if (word % unit || op->first_constant % unit)
      wave_fault(wave, "has an offset that is not a multiple of %u bytes", 4 * unit);

   for (unsigned i = 0, to = op->first_constant; i < op->constant_count; i++, to++)
      file->defined[to] = read_uniform(uniform, word + i, &file->words[to]);
}

static void
run_store_constant(struct wave *wave, const struct op *op)
{
   struct constant_file *file = writable_constants(wave);
   unsigned lane = first_lane(wave->span->lanes);
   uint32_t scratch[MAX_LANES];

   for (unsigned i = 0, to = op->first_constant; i < op->constant_count; i++, to++) {
      struct column column = wave_read(wave, op->sources[i], scratch);
      file->words[to] = column.lane[lane];
      file->defined[to] = column.defined & LANE(lane);
   }
}

/* alias.tex is applied when decoding. */
static void
run_alias(struct wave *wave, const struct op *op)
{
   if (op->instr->cat7.alias_scope == ALIAS_RT) {
      writable_constants(wave)
         ->target_aliases[op->instr->dsts[0]->num % (SIM_MAX_TARGETS * 4)] =
         operand_from_ir3(op->instr->srcs[0]);
   }
}

static void
decode_alias(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;
   struct operand value = operand_from_ir3(instr->srcs[0]);

   if (instr->cat7.alias_scope == ALIAS_TEX)
      return;
   if (instr->cat7.alias_scope != ALIAS_RT || value.file == FILE_REGISTER ||
       (value.file == FILE_CONSTANT && value.half))
      decode_fault(decoder, op, "is a kind of alias that ir3 never uses");
   decode_operand(decoder, op, value);
}

static void
decode_uniform_sources(struct decoder *decoder, struct op *op)
{
   if (!(op->instr->flags & IR3_INSTR_B))
      decode_fault(decoder, op, "is not bindless");
   decode_vector(decoder, op, op->instr->srcs[0], 1, false);
   decode_vector(decoder, op, op->instr->srcs[1], 1, false);
}

/* Without a result, it only warms the descriptor cache. */
static void
decode_load_uniform(struct decoder *decoder, struct op *op)
{
   decode_uniform_sources(decoder, op);
   decode_results(op, op->instr->dsts[0], BITFIELD_MASK(op->instr->cat6.iim_val), false);
}

static void
decode_copy_uniform(struct decoder *decoder, struct op *op)
{
   decode_uniform_sources(decoder, op);
   op->first_constant = decode_a1(decoder, op);
   op->constant_count = 4 * op->instr->cat6.iim_val;
}

static void
decode_store_constant(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;

   if (type_size(instr->cat6.type) != 32)
      decode_fault(decoder, op, "has a type that ir3 never uses");

   op->constant_count = instr->cat6.iim_val;
   decode_vector(decoder, op, instr->srcs[1], op->constant_count, false);
   op->first_constant = instr->srcs[0]->uim_val +
                        (instr->flags & IR3_INSTR_A1EN ? decode_a1(decoder, op) : 0);
}

const struct opcode constant_opcodes[] = {
   {OPC_LDC, run_load_uniform, decode_load_uniform, LATENCY_SY},
   {OPC_LDC_K, run_copy_uniform, decode_copy_uniform, LATENCY_SY},
   {OPC_STC, run_store_constant, decode_store_constant, LATENCY_SS},
   {OPC_ALIAS, run_alias, decode_alias},
   {0},
};
