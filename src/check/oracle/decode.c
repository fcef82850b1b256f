/* Decodes instructions. Those that only rearrange scalars need no operation: their
 * result shares the registers of their operands.
 */
#include "decode.h"

struct op *
emit(struct decoder *d, LLVMValueRef instruction, warp_function *run)
{
   struct op op = {.run = run, .block = d->block, .instruction = instruction};
   util_dynarray_append(&d->oracle->ops, op);
   return util_dynarray_top_ptr(&d->oracle->ops, struct op);
}

void
emit_copy(struct decoder *d, LLVMValueRef instruction, const struct operand *to,
          const struct operand *from)
{
   unsigned count = MIN2(to->layout->count, from->layout->count);
   struct copy *copies = ralloc_array(d->oracle, struct copy, count);
   for (unsigned i = 0; i < count; i++) {
      copies[i] = (struct copy){to->regs[i], from->regs[i]};
      *field_of(d, to->regs[i]) = *field_of(d, from->regs[i]);
   }

   struct op *op = emit(d, instruction, run_copy);
   op->data = copies;
   op->immediate = count;
}

/* It only guides the search for cases, so a guess will do. */
static struct bit_field
field_after(const struct decoder *d, const struct op *op)
{
   uint32_t second = op->in[op->in_count > 1];
   struct cell operand =
      util_dynarray_element(&d->oracle->regs, struct reg, second)->common;
   struct bit_field field = *field_of(d, op->in[0]);
   LLVMOpcode opcode = LLVMGetInstructionOpcode(op->instruction);
   uint64_t kept = UINT64_MAX;

   if (operand.unknown)
      return field.mask ? field : *field_of(d, second);
   if (opcode == LLVMAnd)
      kept = operand.bits;
   else if (opcode == LLVMLShr || opcode == LLVMAShr)
      field.shift += (int)(operand.bits % 64);
   else if (opcode == LLVMShl && field.mask)
      field.shift -= (int)(operand.bits % 64);
   else
      return field;

   if (abs(field.shift) >= 32)
      return (struct bit_field){0};
   field.mask = (field.mask ?: UINT32_MAX) &
                (field.shift < 0 ? kept >> -field.shift : kept << field.shift);
   return field;
}

/* Emits `model` on the registers `in`, and returns its result. Lane functions may look
 * at their first four inputs without asking how many there are.
 */
static uint32_t
emit_lanes(struct decoder *d, const struct op *model, lane_function *lane,
           const uint32_t *in, unsigned count)
{
   struct op *op = emit(d, model->instruction, nullptr);
   *op = *model;
   op->run = count <= MAX_INPUTS ? run_lanes : run_unsupported;
   op->lane = lane;
   op->in = ralloc_memdup(d->oracle, in, MIN2(count, MAX_INPUTS) * sizeof(*in));
   op->in_count = count;
   op->mask = BITFIELD64_MASK(op->type.bits);
   op->out = new_reg(d, undefined(op->type.bits));
   if (count)
      *field_of(d, op->out) = field_after(d, op);
   return op->out;
}

static void
emit_row(struct decoder *d, struct op *model, struct operand *result)
{
   const struct row *row = model->row;
   unsigned count = result->layout->count;

   if (row->run) {
      for (unsigned i = 0; i < count; i++)
         result->regs[i] = new_reg(d, undefined(result->layout->leaves[i].bits));
      model->run = row->run;
      *emit(d, nullptr, nullptr) = *model;
      return;
   }

   /* A struct holds several results, each as wide as the operands. */
   bool is_struct = LLVMGetTypeKind(LLVMTypeOf(model->instruction)) == LLVMStructTypeKind;
   unsigned width =
      is_struct && model->operand_count ? model->operands[0]->layout->count : count;

   for (unsigned i = 0; (row->each || row->across) && i < count; i++) {
      uint32_t in[MAX_INPUTS];
      unsigned in_count = 0;
      for (unsigned j = 0; j < model->operand_count; j++) {
         unsigned scalars = row->each ? 1 : model->operands[j]->layout->count;
         for (unsigned k = 0; k < scalars; k++)
            in[in_count++ % MAX_INPUTS] =
               operand_reg(model, j, row->each ? i % width : k);
      }
      if (row->across || is_struct)
         model->immediate = is_struct ? i / width : i;
      model->type = result->layout->leaves[i];
      result->regs[i] = emit_lanes(d, model, row->each ?: row->across, in, in_count);
   }
}

const struct row *
find_row(const struct row *table, const char *name)
{
   for (const struct row *row = table; row->name; row++) {
      size_t length = strlen(row->name);
      if (!strncmp(name, row->name, length) &&
          (!name[length] || name[length] == '.' || name[length - 1] == '_'))
         return row;
   }
   return nullptr;
}

static bool
skip_prefix(const char **name, const char *prefix)
{
   bool found = !strncmp(*name, prefix, strlen(prefix));
   *name += found ? strlen(prefix) : 0;
   return found;
}

static void
decode_named(struct decoder *d, struct op *op, struct operand *result, const char *name)
{
   static const struct row unsupported = {.run = run_unsupported};
   static const struct row *const tables[] = {
      integer_rows, float_rows,  convert_rows,  memory_rows, atomic_rows,   simd_rows,
      matrix_rows,  thread_rows, fragment_rows, texel_rows,  sampling_rows,
   };
   struct oracle_traits *traits = &d->oracle->traits;

   const struct row *table = nullptr;
   for (unsigned i = op->from.format ? 1 : 0; !op->row && i < ARRAY_SIZE(tables); i++)
      op->row = find_row(table = tables[i], name);
   if (!op->row || (op->row->prepare && !op->row->prepare(d->oracle, op, name)))
      op->row = &unsupported;

   if (table == integer_rows)
      op->flags |= op->row->data;
   if (table == float_rows || table == convert_rows)
      op->sources = SOURCE_FLOAT;

   traits->tests_for_null |= skip_prefix(&name, "is_null_");
   traits->has_halves |= op->type.format == FORMAT_HALF;
   traits->fast_math |= !!(op->flags & (OP_FAST | LLVMFastMathNoInfs));
   emit_row(d, op, result);
}

static void
decode_call(struct decoder *d, struct op *op, struct operand *result)
{
   LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(op->instruction));
   if (!callee || LLVMIsDeclaration(callee)) {
      const char *name = callee ? air_name(callee) : "";
      if (skip_prefix(&name, "___metal_"))
         name = ralloc_strndup(d->oracle, name, strcspn(name, "_"));
      else if (!skip_prefix(&name, "air."))
         skip_prefix(&name, "llvm.");

      op->flags |= skip_prefix(&name, "fast_") ? OP_FAST : 0;
      op->flags |= strstr(name, ".s.") ? OP_SIGNED : 0;
      decode_named(d, op, result, name);
      return;
   }

   struct decoded_function *function = function_of(d, callee);
   for (unsigned i = 0; i < MIN2(op->operand_count, LLVMCountParams(callee)); i++)
      emit_copy(d, op->instruction, operand_of(d, LLVMGetParam(callee, i)),
                op->operands[i]);
   emit(d, op->instruction, run_call)->data = function;

   for (unsigned i = 0; i < result->layout->count; i++)
      result->regs[i] = new_reg(d, undefined(64));
   if (result->layout->count)
      emit_copy(d, op->instruction, result, function->result);
}

static void
decode_offset(struct decoder *d, struct op *op, struct operand *result)
{
   LLVMTypeRef type = nullptr;
   uint64_t offset = 0;
   uint32_t pointer = op->operands[0]->regs[0];

   for (unsigned i = 1; i < op->operand_count; i++) {
      uint64_t stride = index_stride(d, op->instruction, i, &type, &offset);
      if (!stride && (!offset || i + 1 < op->operand_count))
         continue;

      uint32_t in[] = {pointer, stride ? op->operands[i]->regs[0] : ZERO_REG,
                       new_reg(d, known(stride))};
      op->from = operand_type(op, i);
      op->immediate = (int64_t)offset;
      pointer = emit_lanes(d, op, pointer_offset, in, ARRAY_SIZE(in));
      offset = 0;
   }
   result->regs[0] = pointer;
}

static void
share_regs(struct operand *result, unsigned first, const struct operand *from,
           unsigned from_first)
{
   unsigned count = MIN2(result->layout->count - first, from->layout->count - from_first);
   memcpy(result->regs + first, from->regs + from_first, count * sizeof(uint32_t));
}

static void
decode_bitcast(struct decoder *d, struct op *op, struct operand *result)
{
   unsigned to = op->type.bits, from = op->from.bits;
   if (to == from) {
      share_regs(result, 0, op->operands[0], 0);
      return;
   }
   for (unsigned i = 0; i < result->layout->count; i++) {
      unsigned first = i * to / from, last = ((i + 1) * to - 1) / from;
      op->immediate = i * to % from;
      if (last < op->operands[0]->layout->count) {
         result->regs[i] = emit_lanes(d, op, regroup_bits, op->operands[0]->regs + first,
                                      last - first + 1);
      }
   }
}

/* The first scalar of the member that extractvalue or insertvalue names. */
static unsigned
member_position(struct decoder *d, LLVMValueRef instruction)
{
   LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
   unsigned position = 0;

   for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++) {
      unsigned index = LLVMGetIndices(instruction)[i];
      if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
         type = LLVMGetElementType(type);
         position += index * layout_of(d, type)->count;
         continue;
      }
      for (unsigned j = 0; j < index; j++)
         position += layout_of(d, LLVMStructGetTypeAtIndex(type, j))->count;
      type = LLVMStructGetTypeAtIndex(type, index);
   }
   return position;
}

static uint32_t
element_reg(const struct operand *vector, uint64_t index)
{
   return index < vector->layout->count ? vector->regs[index] : UNDEFINED_REG;
}

static void
decode_extract(struct decoder *d, struct op *op, struct operand *result)
{
   const struct operand *vector = op->operands[0];
   LLVMValueRef index = LLVMGetOperand(op->instruction, 1);
   if (LLVMIsAConstantInt(index)) {
      result->regs[0] = element_reg(vector, LLVMConstIntGetZExtValue(index));
      return;
   }

   uint32_t in[MAX_INPUTS] = {op->operands[1]->regs[0]};
   memcpy(in + 1, vector->regs,
          MIN2(vector->layout->count, MAX_INPUTS - 1) * sizeof(*in));
   result->regs[0] = emit_lanes(d, op, extract_cell, in, 1 + vector->layout->count);
}

static void
decode_insert(struct decoder *d, struct op *op, struct operand *result)
{
   LLVMValueRef index = LLVMGetOperand(op->instruction, 2);
   unsigned count = result->layout->count;

   for (unsigned i = 0; i < count; i++) {
      uint32_t old = op->operands[0]->regs[i], new = op->operands[1]->regs[0];
      if (LLVMIsAConstantInt(index)) {
         result->regs[i] = LLVMConstIntGetZExtValue(index) == i ? new : old;
         continue;
      }
      uint32_t in[] = {op->operands[2]->regs[0], old, new, new_reg(d, known(count))};
      op->immediate = i;
      result->regs[i] = emit_lanes(d, op, insert_cell, in, ARRAY_SIZE(in));
   }
}

static void
decode_shuffle(const struct op *op, struct operand *result)
{
   unsigned length = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(op->instruction, 0)));
   for (unsigned i = 0; i < result->layout->count; i++) {
      int index = LLVMGetMaskValue(op->instruction, i);
      if (index != LLVMGetUndefMaskElem())
         result->regs[i] = element_reg(op->operands[index / length], index % length);
   }
}

static void
decode_select(struct decoder *d, struct op *op, struct operand *result)
{
   if (op->operands[0]->layout->count == 1) {
      watch_select(d, emit(d, op->instruction, run_select),
                   LLVMGetOperand(op->instruction, 0));
   }
   for (unsigned i = 0; i < result->layout->count; i++) {
      uint32_t in[] = {operand_reg(op, 0, i), operand_reg(op, 1, i),
                       operand_reg(op, 2, i)};
      op->type = result->layout->leaves[i];
      result->regs[i] = emit_lanes(d, op, select_cell, in, ARRAY_SIZE(in));
   }
}

static void
decode_alloca(struct decoder *d, struct op *op, struct operand *result)
{
   LLVMValueRef count = LLVMIsAConstantInt(LLVMGetOperand(op->instruction, 0));
   uint64_t bytes =
      LLVMABISizeOfType(d->data_layout, LLVMGetAllocatedType(op->instruction));
   struct region *region = new_region(
      d, AIR_SPACE_THREAD, count ? bytes * LLVMConstIntGetZExtValue(count) : 0);
   result->regs[0] = new_reg(d, known(region->base));
}

/* Whether the address is an argument plus a constant. */
static bool
is_fixed_address(LLVMValueRef pointer)
{
   for (; !LLVMIsAArgument(pointer); pointer = LLVMGetOperand(pointer, 0)) {
      if (!LLVMIsABitCastInst(pointer) && !LLVMIsAGetElementPtrInst(pointer))
         return false;
      for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
         if (!LLVMIsAConstant(LLVMGetOperand(pointer, i)))
            return false;
      }
   }
   return true;
}

static unsigned
instruction_flags(struct decoder *d, LLVMValueRef instruction)
{
   unsigned flags = d->flags | (LLVMGetFirstUse(instruction) ? OP_RESULT_USED : 0);
   if (LLVMCanValueUseFastMathFlags(instruction))
      flags |= LLVMGetFastMathFlags(instruction);

   switch (LLVMGetInstructionOpcode(instruction)) {
   case LLVMAdd:
   case LLVMSub:
   case LLVMMul:
   case LLVMShl:
      return flags | (LLVMGetNSW(instruction) ? OP_NO_SIGNED_WRAP : 0) |
             (LLVMGetNUW(instruction) ? OP_NO_UNSIGNED_WRAP : 0);
   case LLVMUDiv:
   case LLVMSDiv:
   case LLVMLShr:
   case LLVMAShr:
      return flags | (LLVMGetExact(instruction) ? OP_EXACT : 0);
   case LLVMGetElementPtr:
      return flags | (LLVMIsInBounds(instruction) ? OP_IN_BOUNDS : 0);
   case LLVMLoad: {
      /* Metal's compiler gives a range to loads of bool alone. */
      unsigned range = LLVMGetMDKindIDInContext(d->oracle->module->context, "range", 5);
      return flags | (LLVMGetMetadata(instruction, range) ? OP_BOOLEAN : 0) |
             (is_fixed_address(LLVMGetOperand(instruction, 0)) ? OP_FIXED_ADDRESS : 0);
   }
   default:
      return flags;
   }
}

/* The rows that run each instruction. */
static const char *const row_names[] = {
   [LLVMFNeg] = "fneg",
   [LLVMFAdd] = "fadd",
   [LLVMFSub] = "fsub",
   [LLVMFMul] = "fmul",
   [LLVMFDiv] = "fdiv",
   [LLVMFRem] = "frem",
   [LLVMAdd] = "add",
   [LLVMSub] = "sub",
   [LLVMMul] = "mul",
   [LLVMUDiv] = "udiv",
   [LLVMSDiv] = "sdiv",
   [LLVMURem] = "urem",
   [LLVMSRem] = "srem",
   [LLVMShl] = "shl",
   [LLVMLShr] = "lshr",
   [LLVMAShr] = "ashr",
   [LLVMAnd] = "and",
   [LLVMOr] = "or",
   [LLVMXor] = "xor",
   [LLVMICmp] = "icmp",
   [LLVMFCmp] = "fcmp",
   [LLVMLoad] = "load",
   [LLVMStore] = "store",
   [LLVMTrunc] = "resize",
   [LLVMZExt] = "resize",
   [LLVMSExt] = "sext",
   [LLVMPtrToInt] = "resize",
   [LLVMIntToPtr] = "resize",
   [LLVMFPExt] = "convert.f.f",
   [LLVMFPTrunc] = "convert.f.f",
   [LLVMFPToUI] = "fptoui",
   [LLVMFPToSI] = "fptosi",
   [LLVMUIToFP] = "convert.f.u",
   [LLVMSIToFP] = "convert.f.s",
   [LLVMFence] = "atomic.fence",
};

static void
decode_by_opcode(struct decoder *d, struct op *op, struct operand *result)
{
   LLVMValueRef instruction = op->instruction;
   LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

   switch (opcode) {
   case LLVMCall:
      decode_call(d, op, result);
      return;
   case LLVMGetElementPtr:
      decode_offset(d, op, result);
      return;
   case LLVMAlloca:
      decode_alloca(d, op, result);
      return;
   case LLVMSelect:
      decode_select(d, op, result);
      return;
   case LLVMBitCast:
   case LLVMAddrSpaceCast:
      decode_bitcast(d, op, result);
      return;
   case LLVMExtractElement:
      decode_extract(d, op, result);
      return;
   case LLVMInsertElement:
      decode_insert(d, op, result);
      return;
   case LLVMShuffleVector:
      decode_shuffle(op, result);
      return;
   case LLVMFreeze:
      share_regs(result, 0, op->operands[0], 0);
      return;
   case LLVMExtractValue:
      share_regs(result, 0, op->operands[0], member_position(d, instruction));
      return;
   case LLVMInsertValue:
      share_regs(result, 0, op->operands[0], 0);
      share_regs(result, member_position(d, instruction), op->operands[1], 0);
      return;
   case LLVMICmp:
      op->immediate = LLVMGetICmpPredicate(instruction);
      break;
   case LLVMFCmp:
      op->immediate = LLVMGetFCmpPredicate(instruction);
      break;
   case LLVMLoad:
   case LLVMStore:
      op->immediate = LLVMGetAlignment(instruction);
      break;
   default:
      break;
   }
   decode_named(d, op, result,
                opcode < ARRAY_SIZE(row_names) && row_names[opcode] ? row_names[opcode]
                                                                    : "");
}

void
decode_instruction(struct decoder *d, LLVMValueRef instruction)
{
   struct operand *result = empty_operand(d, LLVMTypeOf(instruction));
   struct op op = {
      .result = result,
      .operand_count = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                                    : LLVMGetNumOperands(instruction),
      .type = result->layout->leaves[0],
      .flags = instruction_flags(d, instruction),
      .block = d->block,
      .instruction = instruction,
   };

   op.operands = ralloc_array(d->oracle, const struct operand *, op.operand_count);
   for (unsigned i = 0; i < op.operand_count; i++)
      op.operands[i] = operand_of(d, LLVMGetOperand(instruction, i));
   if (op.operand_count)
      op.from = operand_type(&op, 0);

   decode_by_opcode(d, &op, result);
   _mesa_hash_table_insert(d->operands, instruction, result);
}
