/* Finds a call's row in the families' tables, and checks it against its signature. */

#include "arithmetic.h"
#include "graphics.h"
#include "translation.h"

static struct value *
no_effect(struct frontend *fe, const struct call *call)
{
   return nullptr;
}

static nir_def *
first_operand(struct frontend *fe, const struct call *call, nir_def **x)
{
   return x[0];
}

/* Only ever the operand of llvm.assume. */
static nir_def *
claim_uniform(struct frontend *fe, const struct call *call, nir_def **x)
{
   return nir_imm_true(&fe->b);
}

static const struct intrinsic hints[] = {
   {"llvm.lifetime.*", "void ...", .emit = no_effect},
   {"llvm.dbg.*", "void ...", .emit = no_effect},
   {"llvm.assume", "void i1", .emit = no_effect},
   {"llvm.donothing", "void", .emit = no_effect},
   {"llvm.sideeffect", "void", .emit = no_effect},
   {"llvm.experimental.noalias.scope.decl", "void _", .emit = no_effect},
   {"llvm.expect", "I I I", first_operand},
   {"air.is_uniform", "i1 _", claim_uniform},
   {0},
};

static const struct intrinsic refused[] = {
   {"air.intersect*", .data = FAIL_RAY_TRACING},
   {"air.get_null_intersection*", .data = FAIL_RAY_TRACING},
   {"air.get_null_instance_acceleration*", .data = FAIL_RAY_TRACING},
   {"air.get_null_primitive_acceleration*", .data = FAIL_RAY_TRACING},
   {"air.allocate_intersection_query*", .data = FAIL_RAY_TRACING},
   {"air.imageblock*", .data = FAIL_IMAGEBLOCK},
   {"air.get_imageblock*", .data = FAIL_IMAGEBLOCK},
   {"air.write_imageblock*", .data = FAIL_IMAGEBLOCK},
   {"air.get_function_pointer*", .data = FAIL_FUNCTION_POINTER},
   {0},
};

static const struct intrinsic *const core_intrinsics[] = {
   hints,
   fe_copy_intrinsics,
   fe_synchronise_intrinsics,
   fe_atomic_intrinsics,
   fe_simd_intrinsics,
   fe_matrix_intrinsics,
   fe_function_constant_intrinsics,
   fe_resource_array_intrinsics,
   fe_shield_intrinsics,
   refused,
   nullptr,
};

const struct intrinsic *const *const intrinsic_families[] = {
   core_intrinsics,
   math_intrinsics,
   graphics_intrinsics,
   nullptr,
};

/* Signatures */

struct word {
   const char *text;
   size_t length;
};

static bool
word_is(struct word word, const char *text)
{
   return strncmp(word.text, text, word.length) == 0 && text[word.length] == '\0';
}

static struct word
next_word(const char **cursor, const char *separator)
{
   const char *start = *cursor + strspn(*cursor, separator);
   *cursor = start + strcspn(start, separator);
   return (struct word){start, *cursor - start};
}

static bool
is_float(LLVMTypeRef type)
{
   LLVMTypeKind kind = LLVMGetTypeKind(fe_element_type(type));
   return kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind ||
          kind == LLVMFloatTypeKind;
}

static bool
is_integer(LLVMTypeRef type)
{
   return LLVMGetTypeKind(fe_element_type(type)) == LLVMIntegerTypeKind;
}

static unsigned
vector_size(LLVMTypeRef type)
{
   return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

/* Whether `word` is the type as intrinsics' names have it: "v4f32", "bf16", "p1". */
static bool
spells(struct word word, LLVMTypeRef type)
{
   char name[32] = "void";
   LLVMTypeRef element = fe_element_type(type);

   if (is_pointer(type)) {
      snprintf(name, sizeof(name), "p%u", LLVMGetPointerAddressSpace(type));
   } else if (is_float(type) || is_integer(type)) {
      int length = vector_size(type) ? snprintf(name, 16, "v%u", vector_size(type)) : 0;
      snprintf(name + length, 16, "%s%u",
               LLVMGetTypeKind(element) == LLVMBFloatTypeKind ? "bf"
               : is_float(type)                               ? "f"
                                                              : "i",
               fe_bits(type));
   } else if (LLVMGetTypeKind(type) != LLVMVoidTypeKind) {
      return false;
   }
   return word_is(word, name);
}

static bool
is_variable(struct word word)
{
   return word.length == 1 && strchr("FIT", *word.text);
}

static bool
word_fits(struct word word, LLVMTypeRef type, LLVMTypeRef bound)
{
   if (is_variable(word)) {
      return type == bound && ((*word.text != 'I' && is_float(type)) ||
                               (*word.text != 'F' && is_integer(type)));
   }
   if (*word.text == '*') {
      return vector_size(type) == vector_size(bound) &&
             spells((struct word){word.text + 1, word.length - 1}, fe_element_type(type));
   }

   return word_is(word, "_") || (word_is(word, "e") && type == fe_element_type(bound)) ||
          (word_is(word, "p") && is_pointer(type)) ||
          (word_is(word, "M") && is_float(type) &&
           vector_size(type) == MATRIX_ELEMENTS) ||
          spells(word, type);
}

/* The result, then the operands. */
static LLVMTypeRef
type_at(const struct call *call, unsigned position)
{
   return LLVMTypeOf(position ? call_operand(call, position - 1) : call->instruction);
}

/* What F, I or T stands for, or nullptr if the signature has none of them. */
static LLVMTypeRef
bound_type(const struct call *call, const char *signature)
{
   for (unsigned i = 0; i <= call->operand_count && *signature; i++) {
      if (is_variable(next_word(&signature, " ")))
         return type_at(call, i);
   }
   return nullptr;
}

bool
fe_signature_fits(const struct call *call, const char *signature)
{
   LLVMTypeRef bound = bound_type(call, signature);

   for (unsigned i = 0;; i++) {
      struct word word = next_word(&signature, " ");
      if (word_is(word, "..."))
         return true;
      if (word.length == 0 || i > call->operand_count)
         return word.length == 0 && i > call->operand_count;
      if (!word_fits(word, type_at(call, i), bound ? bound : type_at(call, 0)))
         return false;
   }
}

/* Names */

static bool
is_type_word(struct word word)
{
   size_t letters = strspn(word.text, "bfipv");
   return letters > 0 && letters < word.length &&
          strchr("0123456789", word.text[letters]);
}

/* What follows the row's name in `name`, or nullptr if the row is another's. */
static const char *
suffix_after(const struct intrinsic *row, const char *name)
{
   const char *pattern = row->name;
   while (*pattern && *pattern == *name) {
      pattern++;
      name++;
   }
   if (*pattern)
      return *pattern == '*' ? name : nullptr;
   if (*name && *name != '.')
      return nullptr;

   for (const char *rest = name; *rest;) {
      struct word word = next_word(&rest, ".");
      if (!is_type_word(word) && !word_is(word, "s") && !word_is(word, "u") &&
          !word_is(word, "f"))
         return nullptr;
   }
   return name;
}

static bool
row_fits(const struct intrinsic *row, struct call *call)
{
   if (!fe_signature_fits(call, row->signature))
      return false;

   LLVMTypeRef bound = bound_type(call, row->signature);
   call->type = bound ? bound : type_at(call, 0);
   call->bits = fe_bits(call->type);
   call->is_signed = strncmp(call->suffix, ".s.", 3) == 0;

   const char *dot = strrchr(call->suffix, '.');
   struct word last = {dot ? dot + 1 : "", dot ? strlen(dot + 1) : 0};
   return !bound || !is_type_word(last) || spells(last, bound);
}

const struct intrinsic *
fe_intrinsic_named(const char *name)
{
   for (unsigned f = 0; intrinsic_families[f]; f++) {
      for (const struct intrinsic *const *table = intrinsic_families[f]; *table;
           table++) {
         for (const struct intrinsic *row = *table; row->name; row++) {
            if (suffix_after(row, name))
               return row;
         }
      }
   }
   return nullptr;
}

static void
find_row(struct frontend *fe, struct call *call)
{
   bool named = false;

   for (unsigned f = 0; intrinsic_families[f]; f++) {
      for (const struct intrinsic *const *table = intrinsic_families[f]; *table;
           table++) {
         for (call->row = *table; call->row->name; call->row++) {
            call->suffix = suffix_after(call->row, call->name);
            if (!call->suffix)
               continue;

            if (!call->row->lane && !call->row->emit) {
               fe_fail(fe, call->row->data, "%s are not supported (%s)",
                       failure_info[call->row->data].meaning, call->name);
            }
            if (row_fits(call->row, call))
               return;
            named = true;
         }
      }
   }

   /* A double is the better reason, if there is one. */
   for (unsigned i = 0; i <= call->operand_count; i++) {
      if (LLVMGetTypeKind(fe_element_type(type_at(call, i))) == LLVMDoubleTypeKind)
         fe_lane_count(fe, type_at(call, i));
   }

   if (named) {
      fe_fail(fe, FAIL_SIGNATURE, "%s has the unexpected type %s", call->name,
              fe_type_name(fe, LLVMGetCalledFunctionType(call->instruction)));
   }
   fe_fail(fe, FAIL_INTRINSIC,
           "%s is not a known intrinsic, and the module does not define it", call->name);
}

uint64_t
fe_constant_operand(struct frontend *fe, const struct call *call, unsigned index)
{
   LLVMValueRef operand = call_operand(call, index);
   if (!LLVMIsAConstantInt(operand))
      fe_fail(fe, FAIL_OPERAND, "operand %u of %s is not a constant", index + 1,
              call->name);
   return LLVMConstIntGetZExtValue(operand);
}

static struct value *
call_lanewise(struct frontend *fe, const struct call *call)
{
   const struct value **operands =
      fe_array(fe, const struct value *, call->operand_count);
   nir_def **x = fe_array(fe, nir_def *, call->operand_count);
   for (unsigned i = 0; i < call->operand_count; i++)
      operands[i] = fe_value(fe, call_operand(call, i));

   struct value *result = fe_new_value(fe, fe_lane_count(fe, type_at(call, 0)));
   uint32_t control = fe->b.fp_math_ctrl;

   for (unsigned lane = 0; lane < result->count; lane++) {
      for (unsigned i = 0; i < call->operand_count; i++) {
         if (operands[i]->count == 0 ||
             (operands[i]->count > 1 && lane >= operands[i]->count))
            fe_fail(fe, FAIL_SIGNATURE, "the operands of %s differ in length",
                    call->name);
         x[i] = operands[i]->lane[operands[i]->count > 1 ? lane : 0];
      }

      fe->b.fp_math_ctrl = control;
      result->lane[lane] = call->row->lane(fe, call, x);
   }
   return result;
}

const struct value *
fe_call(struct frontend *fe, LLVMValueRef instruction)
{
   LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(instruction));
   if (!callee)
      fe_fail(fe, FAIL_FUNCTION_POINTER,
              "calls through a function pointer are not supported");

   LLVMTypeRef type = LLVMGetCalledFunctionType(instruction);
   if (type != LLVMGlobalGetValueType(callee) || LLVMIsFunctionVarArg(type)) {
      fe_fail(fe, FAIL_SIGNATURE, "%s is called as %s", air_name(callee),
              fe_type_name(fe, type));
   }

   struct call *known = lookup(fe->state->callees, callee);
   if (!known) {
      known = fe_array(fe, struct call, 1);
      *known = (struct call){
         .name = air_name(callee),
         .instruction = instruction,
         .operand_count = LLVMGetNumArgOperands(instruction),
      };
      find_row(fe, known);
      _mesa_hash_table_insert(fe->state->callees, callee, known);
   }

   struct call call = *known;
   call.instruction = instruction;
   return call.row->lane ? call_lanewise(fe, &call) : call.row->emit(fe, &call);
}
