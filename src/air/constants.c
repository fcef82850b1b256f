/* Function constants: their declarations, their initialisers and the user's values. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/bfloat.h"

#include "private.h"
#include "values.h"

static struct air_constant
read_constant(struct job *job, const struct air_module *module, struct node node)
{
   struct air_constant constant;
   constant.global = node_global(&node, "a function constant's variable");
   constant.type_name = node_string(&node, "a function constant's type");
   constant.name = node_string(&node, "a function constant's name");
   constant.index = node_integer(&node, "a function constant's index");
   constant.required =
      node_done(&node) || node_integer(&node, "a function constant's flag");
   constant.numeric = air_parse_numeric(constant.type_name);

   const struct air_numeric *type = &constant.numeric;
   fail_if(!type->lanes || type->columns > 1, job, FAIL_METADATA,
           "function constant `%s` has type `%s`, which is no scalar or vector",
           constant.name, constant.type_name);

   LLVMTypeRef stored = LLVMGlobalGetValueType(constant.global);
   fail_if(!LLVMTypeIsSized(stored) || LLVMStoreSizeOfType(module->layout, stored) !=
                                          (uint64_t)type->lanes * type->scalar_bytes,
           job, FAIL_METADATA, "function constant `%s` is not stored as a `%s`",
           constant.name, constant.type_name);
   return constant;
}

static int
compare_constants(const void *left, const void *right)
{
   const struct air_constant *a = left, *b = right;
   return a->index == b->index ? strcmp(a->name, b->name) : a->index < b->index ? -1 : 1;
}

/* The verifier has checked that each element is {i32 priority, ptr function, ptr}. */
static void
read_initialisers(struct job *job, struct air_module *module)
{
   LLVMValueRef global = LLVMGetNamedGlobal(module->llvm, "llvm.global_ctors");
   LLVMValueRef list =
      LLVMIsAConstantArray(global ? LLVMGetInitializer(global) : nullptr);
   if (!list)
      return;

   unsigned count = LLVMGetNumOperands(list);
   uint64_t *priorities = ralloc_array(job, uint64_t, count);
   module->initialisers = ralloc_array(job, LLVMValueRef, count);
   module->initialiser_count = count;

   for (unsigned i = 0; i < count; i++) {
      LLVMValueRef priority = LLVMGetAggregateElement(LLVMGetOperand(list, i), 0);
      LLVMValueRef function = LLVMGetAggregateElement(LLVMGetOperand(list, i), 1);
      fail_if(!LLVMIsAConstantInt(priority) || !LLVMIsAFunction(function) ||
                 LLVMIsDeclaration(function) || LLVMCountParams(function),
              job, FAIL_METADATA,
              "llvm.global_ctors lists what is no static initialiser");

      unsigned at = i;
      for (; at && priorities[at - 1] > LLVMConstIntGetZExtValue(priority); at--) {
         priorities[at] = priorities[at - 1];
         module->initialisers[at] = module->initialisers[at - 1];
      }
      priorities[at] = LLVMConstIntGetZExtValue(priority);
      module->initialisers[at] = function;
   }
}

void
read_constants(struct job *job, struct air_module *module)
{
   struct node list = node_open_named(job, module->llvm, "air.function_constants");

   module->constant_count = list.count;
   module->constants = ralloc_array(job, struct air_constant, list.count);
   for (unsigned i = 0; i < list.count; i++)
      module->constants[i] =
         read_constant(job, module, node_child(&list, "a function constant"));
   qsort(module->constants, list.count, sizeof(struct air_constant), compare_constants);

   read_initialisers(job, module);
}

/* Each of these reads one lane into `bits`, and returns its end, or nullptr on a misfit.
 */

static const char *
parse_float(enum airlift_scalar scalar, const char *text, uint64_t *bits)
{
   char *end;
   errno = 0;
   double wide = strtod(text, &end);
   bool infinite = isinf(wide) && errno != ERANGE;
   float value = strtof(text, nullptr);

   if (scalar == AIRLIFT_HALF) {
      _Float16 half = (_Float16)wide;
      memcpy(bits, &half, sizeof(half));
      value = half;
   } else if (scalar == AIRLIFT_BFLOAT) {
      *bits = _mesa_float_to_bfloat16_bits_rte(value);
      value = _mesa_bfloat16_bits_to_float(*bits);
   } else {
      memcpy(bits, &value, sizeof(value));
   }
   return end != text && (infinite || !isinf(value)) ? end : nullptr;
}

/* Hexadecimal gives the bits, so it may set a signed type's sign. */
static const char *
parse_integer(struct air_numeric type, const char *text, uint64_t *bits)
{
   bool is_signed = air_scalar_is_signed(type.scalar);
   bool negative = *text == '-';
   text += negative || *text == '+';
   if (!isdigit((unsigned char)*text))
      return nullptr;

   bool hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
   uint64_t most = type.scalar == AIRLIFT_BOOL ? 1 : u_uintN_max(type.scalar_bytes * 8);
   if (negative)
      most = is_signed ? most / 2 + 1 : 0;
   else if (is_signed && !hex)
      most /= 2;

   char *end;
   errno = 0;
   uint64_t magnitude = strtoull(text, &end, hex ? 16 : 10);
   *bits = negative ? -magnitude : magnitude;
   return errno != ERANGE && magnitude <= most ? end : nullptr;
}

static const char *
parse_lane(struct air_numeric type, const char *text, uint64_t *bits)
{
   static const char *const booleans[] = {"false", "true"};

   if (air_scalar_is_float(type.scalar))
      return parse_float(type.scalar, text, bits);

   for (unsigned i = 0; type.scalar == AIRLIFT_BOOL && i < 2; i++) {
      if (!strncmp(text, booleans[i], strlen(booleans[i]))) {
         *bits = i;
         return text + strlen(booleans[i]);
      }
   }
   return parse_integer(type, text, bits);
}

bool
air_parse_value(struct air_numeric type, const char *text,
                uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES])
{
   memset(value, 0, AIRLIFT_MAX_CONSTANT_BYTES);

   for (unsigned lane = 0; lane < type.lanes; lane++) {
      uint64_t bits = 0;
      text = parse_lane(type, text + strspn(text, " "), &bits);
      if (!text)
         return false;

      text += strspn(text, " ");
      if (*text++ != (lane + 1 < type.lanes ? ',' : '\0'))
         return false;
      memcpy(value + (size_t)lane * type.scalar_bytes, &bits, type.scalar_bytes);
   }
   return type.lanes > 0;
}

bool
air_setting_names(const struct air_setting *setting, const struct air_constant *constant)
{
   char index[16];
   snprintf(index, sizeof(index), "%u", constant->index);
   return !strcmp(setting->key, constant->name) || !strcmp(setting->key, index);
}

bool
air_constant_value(struct job *job, const struct air_constant *constant,
                   const struct airlift_value *values, size_t count,
                   uint8_t value[AIRLIFT_MAX_CONSTANT_BYTES])
{
   struct airlift_constant wanted = {constant->name, constant->type_name, constant->index,
                                     air_numeric_bytes(constant->numeric)};
   const uint8_t *given = value_of_constant(job, &wanted, values, count);
   if (!given)
      return false;

   memset(value, 0, AIRLIFT_MAX_CONSTANT_BYTES);
   memcpy(value, given, wanted.size_bytes);
   for (unsigned i = 0; constant->numeric.scalar == AIRLIFT_BOOL && i < wanted.size_bytes;
        i++)
      fail_if(value[i] > 1, job, FAIL_USAGE,
              "function constant `%s` is a bool, and was given %u", constant->name,
              value[i]);
   return true;
}
