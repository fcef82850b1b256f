/* From bytes to ops. Mesa's disassembler and assembler do the decoding, by way of text;
 * each family of instructions then says which registers it reads and writes.
 */
#include <stdarg.h>
#include <stdio.h>

#include "ir3-isa.h"
#include "ir3/ir3_assembler.h"
#include "ir3/ir3_compiler.h"
#include "ir3/ir3_shader.h"

#include "code.h"

/* Declared only in the header that bison generates. */
struct ir3 *ir3_parse(struct ir3_shader_variant *v, struct ir3_kernel_info *k, FILE *f);

#define MAX_ALIASES 16

/* An instruction that Mesa's assembler accepts and no family here knows. */
#define UNKNOWN_INSTRUCTION "icinv"

struct decoder {
   void *context;
   linear_ctx *arena;
   struct code *code;

   struct operand sources[MAX_SOURCES]; /* of the current op */
   int a1;                              /* negative unless it holds an immediate */

   /* What alias.tex has said of the next texture instruction's sources. */
   struct {
      struct operand name, value;
   } aliases[MAX_ALIASES];
   unsigned alias_count, aliases_announced;
};

const char *
operand_name(void *context, struct operand operand)
{
   bool is_register = operand.file == FILE_REGISTER;
   unsigned index = operand.number / 4, component = operand.number % 4;

   if (is_register && index == REG_A0)
      return ralloc_asprintf(context, "a%u.x", component);
   if (is_register && index == REG_P0)
      return ralloc_asprintf(context, "p0.%c", "xyzw"[component]);
   return ralloc_asprintf(context, "%s%c%u.%c", operand.half ? "h" : "",
                          is_register ? 'r' : 'c', index, "xyzw"[component]);
}

void
decode_fault(struct decoder *decoder, struct op *op, const char *format, ...)
{
   if (op->fault)
      return;

   va_list arguments;
   va_start(arguments, format);
   op->fault = ralloc_vasprintf(decoder->context, format, arguments);
   va_end(arguments);
}

struct operand
operand_from_ir3(const struct ir3_register *reg)
{
   struct operand operand = {
      .file = reg->flags & IR3_REG_IMMED   ? FILE_IMMEDIATE
              : reg->flags & IR3_REG_CONST ? FILE_CONSTANT
                                           : FILE_REGISTER,
      .half = reg->flags & IR3_REG_HALF,
      .relative = reg->flags & IR3_REG_RELATIV,
      .advances = reg->flags & IR3_REG_R,
      .negate = reg->flags & IR3_REG_FNEG,
      .absolute = reg->flags & IR3_REG_FABS,
      .last = reg->flags & IR3_REG_LAST_USE,
      .number = reg->num,
   };

   if (operand.file == FILE_IMMEDIATE)
      operand.number = reg->uim_val;
   else if (operand.relative)
      operand.number = reg->array.offset;
   else if (operand.file == FILE_REGISTER && operand.number >= REGISTER_A0)
      operand.half = false; /* address and predicate registers overlay nothing */
   return operand;
}

void
decode_operand(struct decoder *decoder, struct op *op, struct operand operand)
{
   if (op->source_count < MAX_SOURCES)
      op->sources[op->source_count++] = operand;
   else
      decode_fault(decoder, op, "has too many sources");
}

void
decode_vector(struct decoder *decoder, struct op *op, const struct ir3_register *reg,
              unsigned count, bool half)
{
   struct operand operand = operand_from_ir3(reg);
   operand.half = half;
   operand.advances = false;

   for (unsigned i = 0; i < count; i++) {
      decode_operand(decoder, op, operand);
      operand.number += operand.file != FILE_IMMEDIATE;
   }
}

void
decode_results(struct op *op, const struct ir3_register *reg, unsigned mask, bool half)
{
   if (reg->num == REGISTER_NONE)
      return;

   op->result_count = MIN2(util_last_bit(mask), MAX_RESULTS);
   for (unsigned i = 0; i < op->result_count; i++) {
      if (mask & BITFIELD_BIT(i))
         op->results[i] = register_operand(reg->num + i, half);
   }
}

void
decode_as_listed(struct decoder *decoder, struct op *op)
{
   for (unsigned i = 0; i < op->instr->srcs_count; i++)
      decode_operand(decoder, op, operand_from_ir3(op->instr->srcs[i]));

   for (unsigned i = 0; i < op->instr->dsts_count; i++) {
      struct operand result = operand_from_ir3(op->instr->dsts[i]);
      result.advances = true;
      if (result.relative || result.number != REGISTER_NONE)
         op->results[op->result_count++] = result;
   }
}

/* ir3 only ever moves immediates to a1.x, and uses them within the block. */
unsigned
decode_a1(struct decoder *decoder, struct op *op)
{
   decode_operand(decoder, op, register_operand(REGISTER_A1, false));
   if (decoder->a1 < 0)
      decode_fault(decoder, op, "uses a1.x, which holds no immediate");
   return MAX2(decoder->a1, 0);
}

static void
track_a1(struct decoder *decoder, const struct op *op)
{
   if (op->result_count == 0 || op->results[0].number != REGISTER_A1)
      return;

   bool known = op->instr->opc == OPC_MOV && op->sources[0].file == FILE_IMMEDIATE;
   decoder->a1 = known ? (uint16_t)op->sources[0].number : -1;
}

static void
record_alias(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;

   if (decoder->alias_count == 0)
      decoder->aliases_announced = instr->cat7.alias_table_size_minus_one + 1;
   if (decoder->alias_count >= MIN2(decoder->aliases_announced, MAX_ALIASES)) {
      decode_fault(decoder, op, "overflows the alias table");
      return;
   }

   decoder->aliases[decoder->alias_count].name = operand_from_ir3(instr->dsts[0]);
   decoder->aliases[decoder->alias_count++].value = operand_from_ir3(instr->srcs[0]);
}

/* Aliases are resolved here, so that they cost nothing when the code runs. */
static void
apply_aliases(struct decoder *decoder, struct op *op)
{
   if (decoder->alias_count != decoder->aliases_announced)
      decode_fault(decoder, op, "comes before its alias table is complete");

   for (unsigned s = 0; s < op->source_count; s++) {
      struct operand source = op->sources[s];
      for (unsigned a = 0; a < decoder->alias_count; a++) {
         struct operand name = decoder->aliases[a].name;
         if (source.file == FILE_REGISTER && source.number == name.number &&
             source.half == name.half)
            op->sources[s] = decoder->aliases[a].value;
      }
   }
   decoder->alias_count = decoder->aliases_announced = 0;
}

static bool
is_in_bounds(const struct code *code, struct operand operand)
{
   if (operand.file == FILE_CONSTANT)
      return operand.number < code->constants;
   if (operand.number < FIRST_SHARED)
      return code_has_register(code, operand);
   return operand.number < END_SHARED || operand.number == REGISTER_A0 ||
          operand.number == REGISTER_A1 || operand.number / 4 == REG_P0;
}

static void
check_bounds(struct decoder *decoder, struct op *op, const struct operand *operands,
             unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      if (operands[i].relative ||
          (operands[i].file != FILE_REGISTER && operands[i].file != FILE_CONSTANT))
         continue;

      for (unsigned repeat = 0; repeat <= op->instr->repeat; repeat++) {
         struct operand operand = operand_at_repeat(operands[i], repeat);
         if (!is_in_bounds(decoder->code, operand) ||
             operand_is_shared(operand) != operand_is_shared(operands[i])) {
            decode_fault(decoder, op, "uses %s, beyond the declared footprint",
                         operand_name(decoder->context, operand));
         }
      }
   }
}

static void
mark_slots(BITSET_WORD *slots, const struct op *op, struct operand operand)
{
   for (unsigned repeat = 0; operand_is_general(operand) && repeat <= op->instr->repeat;
        repeat++) {
      BITSET_SET_COUNT(slots, operand_slot(operand_at_repeat(operand, repeat)),
                       operand_slot_count(operand));
   }
}

static void
find_dying_slots(struct decoder *decoder, struct op *op)
{
   BITSET_DECLARE(dying, SLOT_COUNT) = {0};
   BITSET_DECLARE(written, SLOT_COUNT) = {0};
   unsigned slot;

   if (op->fault || op->results[0].relative)
      return;

   for (unsigned i = 0; i < op->source_count; i++) {
      if (op->sources[i].last)
         mark_slots(dying, op, op->sources[i]);
   }
   for (unsigned i = 0; i < op->result_count; i++)
      mark_slots(written, op, op->results[i]);
   BITSET_ANDNOT(dying, dying, written);

   op->dying = linear_alloc_array(decoder->arena, uint16_t, BITSET_COUNT(dying) + 1);
   BITSET_FOREACH_SET(slot, dying, SLOT_COUNT)
   op->dying[op->dying_count++] = slot;
}

static const struct opcode *
find_opcode(opc_t opc)
{
   static const struct opcode *const families[] = {
      arithmetic_opcodes, move_opcodes, flow_opcodes,    memory_opcodes,
      constant_opcodes,   lane_opcodes, texture_opcodes, varying_opcodes,
   };

   for (unsigned i = 0; i < ARRAY_SIZE(families); i++) {
      for (const struct opcode *row = families[i]; row->execute; row++) {
         if (row->opc == opc)
            return row;
      }
   }
   return nullptr;
}

static void
decode_op(struct decoder *decoder, struct op *op)
{
   const struct ir3_instruction *instr = op->instr;

   op->opcode = find_opcode(instr->opc);
   if (!op->opcode) {
      op->opcode = find_opcode(OPC_NOP);
      decode_fault(decoder, op, "is an unknown instruction");
   }

   op->sources = decoder->sources;
   if (op->opcode->decode)
      op->opcode->decode(decoder, op);

   if (instr->opc == OPC_ALIAS && instr->cat7.alias_scope == ALIAS_TEX)
      record_alias(decoder, op);
   else if (opc_cat(instr->opc) == 5)
      apply_aliases(decoder, op);
   else if (decoder->alias_count)
      decode_fault(decoder, op, "comes between aliases and their texture instruction");

   check_bounds(decoder, op, op->sources, op->source_count);
   check_bounds(decoder, op, op->results, op->result_count);
   if (op->first_constant + op->constant_count > decoder->code->constants)
      decode_fault(decoder, op, "writes constants beyond the declared footprint");
   if (op_is_branch(op) &&
       (size_t)(op - decoder->code->ops + op->offset) >= decoder->code->count)
      decode_fault(decoder, op, "branches out of the code");
   track_a1(decoder, op);
   find_dying_slots(decoder, op);

   op->scalar = op->result_count && operand_is_shared(op->results[op->result_count - 1]);
   op->sources = linear_alloc_array(decoder->arena, struct operand, op->source_count + 1);
   memcpy(op->sources, decoder->sources, op->source_count * sizeof(struct operand));
}

static void
print_unknown(FILE *out, const BITSET_WORD *bits, size_t size)
{
   fprintf(out, UNKNOWN_INSTRUCTION " ; %08x_%08x\n", bits[1], bits[0]);
}

/* One line for each instruction. */
static char *
disassemble(void *context, struct bytes bytes)
{
   /* The bytes need not be aligned. */
   void *words = ralloc_memdup(context, bytes.data, bytes.size);
   char *buffer = nullptr;
   size_t size = 0;
   FILE *out = open_memstream(&buffer, &size);

   ir3_isa_disasm(
      words, (int)bytes.size, out,
      &(struct isa_decode_options){.gpu_id = 700, .no_match_cb = print_unknown});
   fclose(out);

   char *text = ralloc_strndup(context, buffer, size);
   free(buffer);
   ralloc_free(words);
   return text;
}

static struct ir3 *
parse(void *context, char *text)
{
   struct ir3_shader_variant *variant = rzalloc(context, struct ir3_shader_variant);
   variant->compiler = rzalloc(variant, struct ir3_compiler);
   variant->compiler->gen = 7;

   FILE *in = fmemopen(text, strlen(text), "r");
   struct ir3 *ir = ir3_parse(variant, &(struct ir3_kernel_info){0}, in);
   fclose(in);
   return ir;
}

void
code_decode(struct job *job, void *context, struct code *code)
{
   char *text = disassemble(context, code->bytes);

   /* The assembler asserts on this type, which airlift never uses. */
   struct ir3 *ir = strstr(text, "u8_32") ? nullptr : parse(context, text);

   code->count = code->bytes.size / sizeof(uint64_t);
   fail_if(!ir || list_length(&ir3_start_block(ir)->instr_list) != code->count, job,
           FAIL_SIMULATOR, "the code holds an instruction that Mesa cannot decode");

   code->ops = rzalloc_array(context, struct op, code->count + 1);
   code->executed = rzalloc_array(context, bool, code->count);

   struct decoder decoder = {context, linear_context(context), code, .a1 = -1};
   struct op *op = code->ops;
   foreach_instr (instr, &ir3_start_block(ir)->instr_list) {
      op->instr = instr;
      op++->text = strsep(&text, "\n");
   }
   *op = (struct op){.text = "", .fault = "lies past the end of the code"};

   for (unsigned i = 0; i < code->count; i++)
      decode_op(&decoder, &code->ops[i]);
}
