/* From LLVM IR to operations on registers. */
#pragma once

#include "util/hash_table.h"

#include "private.h"

struct decoder {
   struct oracle *oracle;
   struct job *job;
   LLVMTargetDataRef data_layout;
   unsigned flags; /* of every operation */

   struct hash_table *layouts, *operands, *functions, *block_numbers;
   struct util_dynarray
      pending;                  /* struct decoded_function *, in the order first called */
   struct util_dynarray fields; /* struct bit_field, for each register */
   struct decoded_function *function;
   unsigned block;
};

/* values.c */

const struct layout *layout_of(struct decoder *d, LLVMTypeRef type);

/* Without registers, and with new ones. */
struct operand *empty_operand(struct decoder *d, LLVMTypeRef type);
struct operand *new_operand(struct decoder *d, LLVMTypeRef type);

/* Makes registers for a value that has none yet: a constant, a parameter or a phi. */
const struct operand *operand_of(struct decoder *d, LLVMValueRef value);

uint32_t new_reg(struct decoder *d, struct cell initial);
struct region *new_region(struct decoder *d, enum air_space space, uint64_t bytes);

/* The bytes that one index of a getelementptr stands for, and those that a struct's
 * member adds. `type` moves to what the index selects.
 */
uint64_t index_stride(struct decoder *d, LLVMValueRef gep, unsigned operand,
                      LLVMTypeRef *type, uint64_t *offset);

/* decode.c */

struct op *emit(struct decoder *d, LLVMValueRef instruction, warp_function *run);
void emit_copy(struct decoder *d, LLVMValueRef instruction, const struct operand *to,
               const struct operand *from);
void decode_instruction(struct decoder *d, LLVMValueRef instruction);

static inline struct bit_field *
field_of(const struct decoder *d, uint32_t reg)
{
   return util_dynarray_element(&d->fields, struct bit_field, reg);
}

/* flow.c */

struct decoded_function *function_of(struct decoder *d, LLVMValueRef llvm);
void decode_function(struct decoder *d, struct decoded_function *function);

/* Sets up op to note which way a select went. */
void watch_select(struct decoder *d, struct op *op, LLVMValueRef condition);
