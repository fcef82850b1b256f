/* LLVM's instructions and constant expressions, other than control flow. */

#include "arithmetic.h"
#include "translation.h"

struct opcode {
   /* One lane from that lane of each operand, or else the whole value. */
   nir_def *(*lane)(struct frontend *fe, LLVMValueRef operation, nir_def **x);
   const struct value *(*whole)(struct frontend *fe, LLVMValueRef operation);

   /* For integer_binary(). */
   nir_op op, boolean_op;
   bool overflows, is_signed;
};

static const struct opcode *opcode_row(LLVMValueRef operation);

static unsigned
operand_bits(LLVMValueRef operation)
{
   return fe_bits(LLVMTypeOf(LLVMGetOperand(operation, 0)));
}

static nir_def *
integer_binary(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   nir_builder *b = &fe->b;
   const struct opcode *row = opcode_row(operation);
   unsigned bits = operand_bits(operation);
   bool is_shift = nir_op_infos[row->op].input_types[1] == nir_type_uint32;

   if (bits == 1)
      return is_shift ? x[0] : nir_build_alu2(b, row->boolean_op, x[0], x[1]);

   /* A count is taken modulo the width. NIR does that for the container's. */
   nir_def *y = is_shift ? nir_u2u32(b, x[1]) : x[1];
   if (is_shift && bits < x[0]->bit_size)
      y = nir_umod_imm(b, y, bits);

   nir_def *result =
      nir_build_alu2(b, row->op, row->is_signed ? fe_signed(b, x[0], bits) : x[0], y);
   return row->overflows ? fe_resize(b, result, bits) : result;
}

static nir_def *
compare(nir_builder *b, LLVMIntPredicate predicate, nir_def *x, nir_def *y, unsigned bits)
{
   static const struct {
      nir_op op;
      bool swapped;
   } rows[] = {
      [LLVMIntEQ] = {nir_op_ieq},        [LLVMIntNE] = {nir_op_ine},
      [LLVMIntULT] = {nir_op_ult},       [LLVMIntUGE] = {nir_op_uge},
      [LLVMIntUGT] = {nir_op_ult, true}, [LLVMIntULE] = {nir_op_uge, true},
      [LLVMIntSLT] = {nir_op_ilt},       [LLVMIntSGE] = {nir_op_ige},
      [LLVMIntSGT] = {nir_op_ilt, true}, [LLVMIntSLE] = {nir_op_ige, true},
   };

   if (predicate >= LLVMIntSGT || bits == 1) {
      x = fe_signed(b, x, bits);
      y = fe_signed(b, y, bits);
   }
   return rows[predicate].swapped ? nir_build_alu2(b, rows[predicate].op, y, x)
                                  : nir_build_alu2(b, rows[predicate].op, x, y);
}

static nir_def *
compare_lane(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   return compare(&fe->b, LLVMGetICmpPredicate(operation), x[0], x[1],
                  MIN2(operand_bits(operation), x[0]->bit_size));
}

static const struct value *
lanewise(struct frontend *fe, LLVMValueRef operation,
         nir_def *(*lane)(struct frontend *, LLVMValueRef, nir_def **))
{
   unsigned count = LLVMGetNumOperands(operation);
   const struct value *operands[2];
   for (unsigned i = 0; i < count; i++)
      operands[i] = fe_value(fe, LLVMGetOperand(operation, i));

   struct value *result = fe_new_value(fe, fe_lane_count(fe, LLVMTypeOf(operation)));
   if (result->count != operands[0]->count)
      fe_fail(fe, FAIL_TYPE, "a SIMD-group matrix is used as a vector");

   for (unsigned i = 0; i < result->count; i++) {
      nir_def *x[] = {operands[0]->lane[i], operands[count - 1]->lane[i]};
      result->lane[i] = lane(fe, operation, x);
   }
   return result;
}

/* Pointers from one origin are ordered as their offsets, which are signed. */
static const struct value *
integer_compare(struct frontend *fe, LLVMValueRef operation)
{
   LLVMValueRef x = LLVMGetOperand(operation, 0), y = LLVMGetOperand(operation, 1);
   const struct origin *first = fe_origin(fe, x), *second = fe_origin(fe, y);
   if (!first || !second || first->use != second->use)
      return lanewise(fe, operation, compare_lane);

   LLVMIntPredicate predicate = LLVMGetICmpPredicate(operation);
   if (predicate >= LLVMIntUGT && predicate <= LLVMIntULE)
      predicate += LLVMIntSGT - LLVMIntUGT;

   return fe_value_of(fe, compare(&fe->b, predicate, fe_raw_value(fe, x)->lane[0],
                                  fe_raw_value(fe, y)->lane[0], 32));
}

static nir_def *
resize(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   unsigned bits = fe_bits(LLVMTypeOf(operation));
   bool widens = bits > operand_bits(operation);
   return fe_resize(&fe->b, x[0], widens ? fe_container_bits(bits) : bits);
}

static nir_def *
sign_extend(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   nir_builder *b = &fe->b;
   unsigned bits = fe_bits(LLVMTypeOf(operation)), container = fe_container_bits(bits);

   nir_def *extended =
      x[0]->bit_size == 1
         ? nir_ineg(b, nir_b2iN(b, x[0], container))
         : nir_i2iN(b, fe_signed(b, x[0], operand_bits(operation)), container);
   return fe_resize(b, extended, bits);
}

static nir_def *
pointer_to_integer(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   LLVMTypeRef type = fe_element_type(LLVMTypeOf(LLVMGetOperand(operation, 0)));
   return fe_resize(&fe->b, fe_pointer_to_integer(fe, x[0], type),
                    fe_bits(LLVMTypeOf(operation)));
}

static nir_def *
integer_to_pointer(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   return fe_integer_to_pointer(fe, x[0], fe_element_type(LLVMTypeOf(operation)));
}

/* Device and constant memory are one to the GPU. The others are apart. */
static nir_def *
cast_address_space(struct frontend *fe, LLVMValueRef operation, nir_def **x)
{
   if (x[0]->bit_size != 64 ||
       fe_lane_bits(fe, fe_element_type(LLVMTypeOf(operation))) != 64)
      fe_fail(fe, FAIL_ADDRESS_SPACE, "a cast between address spaces is not supported");
   return x[0];
}

static const struct value *
bit_cast(struct frontend *fe, LLVMValueRef operation)
{
   const struct value *source = fe_value_for(fe, LLVMGetOperand(operation, 0), operation);
   unsigned from = operand_bits(operation), to = fe_bits(LLVMTypeOf(operation));
   unsigned count = fe_lane_count(fe, LLVMTypeOf(operation));

   if (source->count * from != count * to)
      fe_fail(fe, FAIL_TYPE, "a SIMD-group matrix is used as a vector");
   if (from == to)
      return source;

   struct bit_string string = fe_bit_string(fe, source->count);
   for (unsigned i = 0; i < source->count; i++)
      fe_put_bits(&fe->b, &string, source->lane[i], i * from, from);

   struct value *result = fe_new_value(fe, count);
   for (unsigned i = 0; i < count; i++)
      result->lane[i] = fe_take_bits(&fe->b, &string, i * to, to);
   return result;
}

static struct value *
copy_of(struct frontend *fe, const struct value *source, unsigned first, unsigned count)
{
   struct value *copy = fe_new_value(fe, count);
   memcpy(copy->lane, source->lane + first, count * sizeof(nir_def *));
   return copy;
}

/* NIR may give each use of an undef another value, and freeze must give one. */
static const struct value *
freeze(struct frontend *fe, LLVMValueRef operation)
{
   const struct value *source = fe_value_for(fe, LLVMGetOperand(operation, 0), operation);
   struct value *result = copy_of(fe, source, 0, source->count);

   for (unsigned i = 0; i < result->count; i++) {
      if (nir_def_is_undef(result->lane[i]))
         result->lane[i] = nir_imm_zero(&fe->b, 1, result->lane[i]->bit_size);
   }
   return result;
}

static const struct value *
select_value(struct frontend *fe, LLVMValueRef operation)
{
   const struct value *condition = fe_value(fe, LLVMGetOperand(operation, 0));
   const struct value *x = fe_value_for(fe, LLVMGetOperand(operation, 1), operation);
   const struct value *y = fe_value_for(fe, LLVMGetOperand(operation, 2), operation);

   struct value *result = fe_new_value(fe, x->count);
   for (unsigned i = 0; i < result->count; i++) {
      result->lane[i] = nir_bcsel(&fe->b, condition->lane[condition->count > 1 ? i : 0],
                                  x->lane[i], y->lane[i]);
   }
   return result;
}

/* A constant index, or -1. One that is out of range gives poison, so any lane will do. */
static int
constant_lane(struct frontend *fe, LLVMValueRef operation, unsigned operand,
              unsigned count)
{
   LLVMValueRef index = LLVMGetOperand(operation, operand);
   unsigned size = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(operation, 0)));
   fe_lane_bits(fe, LLVMTypeOf(index));
   if (!LLVMIsAConstantInt(index))
      return -1;

   uint64_t lane = LLVMConstIntGetZExtValue(index);
   if (lane >= count && lane < size)
      fe_fail(fe, FAIL_TYPE, "a thread has only two elements of a SIMD-group matrix");
   return lane < count ? (int)lane : 0;
}

static nir_def *
is_lane(struct frontend *fe, LLVMValueRef index, unsigned lane)
{
   return nir_ieq_imm(&fe->b, fe_resize(&fe->b, fe_scalar(fe, index), 32), lane);
}

static const struct value *
extract_element(struct frontend *fe, LLVMValueRef operation)
{
   const struct value *vector = fe_value(fe, LLVMGetOperand(operation, 0));
   int lane = constant_lane(fe, operation, 1, vector->count);

   nir_def *element = vector->lane[MAX2(lane, 0)];
   for (unsigned i = 1; lane < 0 && i < vector->count; i++) {
      element = nir_bcsel(&fe->b, is_lane(fe, LLVMGetOperand(operation, 1), i),
                          vector->lane[i], element);
   }
   return fe_value_of(fe, element);
}

static const struct value *
insert_element(struct frontend *fe, LLVMValueRef operation)
{
   const struct value *vector = fe_value(fe, LLVMGetOperand(operation, 0));
   nir_def *element = fe_scalar(fe, LLVMGetOperand(operation, 1));
   int lane = constant_lane(fe, operation, 2, vector->count);

   struct value *result = copy_of(fe, vector, 0, vector->count);
   if (lane >= 0)
      result->lane[lane] = element;

   for (unsigned i = 0; lane < 0 && i < vector->count; i++) {
      result->lane[i] = nir_bcsel(&fe->b, is_lane(fe, LLVMGetOperand(operation, 2), i),
                                  element, vector->lane[i]);
   }
   return result;
}

static const struct value *
shuffle_vector(struct frontend *fe, LLVMValueRef operation)
{
   if (!LLVMIsAInstruction(operation))
      fe_fail(fe, FAIL_INSTRUCTION, "shufflevector is not supported in a constant");

   const struct value *sources[] = {fe_value(fe, LLVMGetOperand(operation, 0)),
                                    fe_value(fe, LLVMGetOperand(operation, 1))};
   unsigned size = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(operation, 0)));
   struct value *result = fe_new_value(fe, fe_lane_count(fe, LLVMTypeOf(operation)));

   for (unsigned i = 0; i < result->count; i++) {
      int pick = LLVMGetMaskValue(operation, i);
      if (pick == LLVMGetUndefMaskElem()) {
         result->lane[i] = nir_undef(&fe->b, 1, sources[0]->lane[0]->bit_size);
         continue;
      }

      if (pick % size >= sources[0]->count)
         fe_fail(fe, FAIL_TYPE, "a thread has only two elements of a SIMD-group matrix");
      result->lane[i] = sources[pick / size]->lane[pick % size];
   }
   return result;
}

/* The first lane of the member that an extractvalue or insertvalue names. */
static unsigned
member_lane(struct frontend *fe, LLVMValueRef operation)
{
   LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(operation, 0));
   const unsigned *indices = LLVMGetIndices(operation);
   unsigned lane = 0;

   for (unsigned level = 0; level < LLVMGetNumIndices(operation); level++) {
      if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
         type = LLVMGetElementType(type);
         lane += indices[level] * fe_lane_count(fe, type);
         continue;
      }

      for (unsigned i = 0; i < indices[level]; i++)
         lane += fe_lane_count(fe, LLVMStructGetTypeAtIndex(type, i));
      type = LLVMStructGetTypeAtIndex(type, indices[level]);
   }
   return lane;
}

static const struct value *
extract_value(struct frontend *fe, LLVMValueRef operation)
{
   return copy_of(fe, fe_value(fe, LLVMGetOperand(operation, 0)),
                  member_lane(fe, operation), fe_lane_count(fe, LLVMTypeOf(operation)));
}

static const struct value *
insert_value(struct frontend *fe, LLVMValueRef operation)
{
   const struct value *aggregate = fe_value(fe, LLVMGetOperand(operation, 0));
   const struct value *member = fe_value(fe, LLVMGetOperand(operation, 1));

   struct value *result = copy_of(fe, aggregate, 0, aggregate->count);
   memcpy(result->lane + member_lane(fe, operation), member->lane,
          member->count * sizeof(nir_def *));
   return result;
}

static const struct value *
allocate(struct frontend *fe, LLVMValueRef operation)
{
   return fe_value_of(fe, fe_object_pointer(fe, operation));
}

static const struct value *
element_pointer(struct frontend *fe, LLVMValueRef operation)
{
   return fe_value_of(fe, fe_element_pointer(fe, operation));
}

/* A volatile access is made once, where it stands. */
static enum gl_access_qualifier
qualifiers(struct frontend *fe, LLVMValueRef operation)
{
   if (LLVMGetOrdering(operation) != LLVMAtomicOrderingNotAtomic)
      fe_fail(fe, FAIL_INSTRUCTION, "LLVM's atomic load and store are not supported");
   return LLVMGetVolatile(operation) ? ACCESS_VOLATILE | ACCESS_COHERENT : 0;
}

static const struct value *
load(struct frontend *fe, LLVMValueRef operation)
{
   return fe_load_at(fe, fe_pointer(fe, LLVMGetOperand(operation, 0)),
                     LLVMTypeOf(operation), LLVMGetAlignment(operation),
                     qualifiers(fe, operation));
}

static const struct value *
store(struct frontend *fe, LLVMValueRef operation)
{
   LLVMValueRef value = LLVMGetOperand(operation, 0);
   fe_store_at(fe, fe_pointer(fe, LLVMGetOperand(operation, 1)), LLVMTypeOf(value),
               LLVMGetAlignment(operation), qualifiers(fe, operation),
               fe_value(fe, value));
   return nullptr;
}

static const struct opcode opcodes[] = {
   [LLVMAdd] = {integer_binary, nullptr, nir_op_iadd, nir_op_ixor, .overflows = true},
   [LLVMSub] = {integer_binary, nullptr, nir_op_isub, nir_op_ixor, .overflows = true},
   [LLVMMul] = {integer_binary, nullptr, nir_op_imul, nir_op_iand, .overflows = true},
   [LLVMAnd] = {integer_binary, nullptr, nir_op_iand, nir_op_iand},
   [LLVMOr] = {integer_binary, nullptr, nir_op_ior, nir_op_ior},
   [LLVMXor] = {integer_binary, nullptr, nir_op_ixor, nir_op_ixor},
   [LLVMShl] = {integer_binary, nullptr, nir_op_ishl, .overflows = true},
   [LLVMLShr] = {integer_binary, nullptr, nir_op_ushr},
   [LLVMAShr] = {integer_binary, nullptr, nir_op_ishr, .overflows = true,
                 .is_signed = true},
   [LLVMICmp] = {.whole = integer_compare},

   [LLVMUDiv] = {math_instruction},
   [LLVMSDiv] = {math_instruction},
   [LLVMURem] = {math_instruction},
   [LLVMSRem] = {math_instruction},
   [LLVMFNeg] = {math_instruction},
   [LLVMFAdd] = {math_instruction},
   [LLVMFSub] = {math_instruction},
   [LLVMFMul] = {math_instruction},
   [LLVMFDiv] = {math_instruction},
   [LLVMFRem] = {math_instruction},
   [LLVMFCmp] = {math_instruction},
   [LLVMFPExt] = {math_instruction},
   [LLVMFPTrunc] = {math_instruction},
   [LLVMFPToUI] = {math_instruction},
   [LLVMFPToSI] = {math_instruction},
   [LLVMUIToFP] = {math_instruction},
   [LLVMSIToFP] = {math_instruction},

   [LLVMTrunc] = {resize},
   [LLVMZExt] = {resize},
   [LLVMSExt] = {sign_extend},
   [LLVMPtrToInt] = {pointer_to_integer},
   [LLVMIntToPtr] = {integer_to_pointer},
   [LLVMAddrSpaceCast] = {cast_address_space},
   [LLVMBitCast] = {.whole = bit_cast},

   [LLVMFreeze] = {.whole = freeze},
   [LLVMSelect] = {.whole = select_value},
   [LLVMExtractElement] = {.whole = extract_element},
   [LLVMInsertElement] = {.whole = insert_element},
   [LLVMShuffleVector] = {.whole = shuffle_vector},
   [LLVMExtractValue] = {.whole = extract_value},
   [LLVMInsertValue] = {.whole = insert_value},

   [LLVMAlloca] = {.whole = allocate},
   [LLVMGetElementPtr] = {.whole = element_pointer},
   [LLVMLoad] = {.whole = load},
   [LLVMStore] = {.whole = store},
   [LLVMCall] = {.whole = fe_call},
};

static const struct opcode *
opcode_row(LLVMValueRef operation)
{
   static const struct opcode unknown;
   LLVMOpcode opcode = opcode_of(operation);
   return opcode < ARRAY_SIZE(opcodes) ? &opcodes[opcode] : &unknown;
}

LLVMFastMathFlags
fe_fast_math(const struct frontend *fe)
{
   return fe->instruction && LLVMCanValueUseFastMathFlags(fe->instruction)
             ? LLVMGetFastMathFlags(fe->instruction)
             : LLVMFastMathNone;
}

static uint32_t
math_control(LLVMFastMathFlags flags)
{
   /* What NIR must keep to unless all of the flags are there. */
   static const struct {
      LLVMFastMathFlags flags;
      nir_fp_math_control control;
   } rows[] = {
      {LLVMFastMathNoNaNs, nir_fp_preserve_nan},
      {LLVMFastMathNoInfs, nir_fp_preserve_inf},
      {LLVMFastMathNoSignedZeros, nir_fp_preserve_signed_zero},
      {LLVMFastMathAllowContract, nir_fp_no_contract},
      {LLVMFastMathAllowReassoc, nir_fp_no_reassoc},
      {LLVMFastMathAllowContract | LLVMFastMathAllowReassoc | LLVMFastMathAllowReciprocal,
       nir_fp_no_transform},
   };

   uint32_t control = nir_fp_fast_math;
   for (unsigned i = 0; i < ARRAY_SIZE(rows); i++) {
      if ((flags & rows[i].flags) != rows[i].flags)
         control |= rows[i].control;
   }
   return control;
}

const struct value *
fe_operation(struct frontend *fe, LLVMValueRef operation)
{
   const struct opcode *row = opcode_row(operation);
   if (!row->lane && !row->whole) {
      char *text = LLVMPrintValueToString(operation);
      const char *copy = ralloc_strndup(fe->job, text + strspn(text, " "), 100);
      LLVMDisposeMessage(text);
      fe_fail(fe, FAIL_INSTRUCTION, "this LLVM instruction is not supported: %s", copy);
   }

   if (operation == fe->instruction)
      fe->b.fp_math_ctrl = math_control(fe_fast_math(fe));
   return row->lane ? lanewise(fe, operation, row->lane) : row->whole(fe, operation);
}
