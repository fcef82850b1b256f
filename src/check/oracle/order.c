/* The order in which waiting lanes run, and so where lanes rejoin.
 *
 * It is Bourdoncle's weak topological order: topological but for the edges back to a
 * loop's first block, with each loop's blocks together. Irreducible loops need nothing
 * more.
 */
#include "util/hash_table.h"

#include "private.h"

#define PLACED UINT32_MAX

struct walk {
   struct hash_table *numbers; /* of a depth-first search; 0 or absent if not visited */
   uint32_t count;
   struct util_dynarray stack;    /* LLVMBasicBlockRef */
   struct util_dynarray reversed; /* struct position */
};

static uint32_t
number_of(const struct walk *walk, LLVMBasicBlockRef block)
{
   struct hash_entry *entry = _mesa_hash_table_search(walk->numbers, block);
   return entry ? (uintptr_t)entry->data : 0;
}

static void
set_number(struct walk *walk, LLVMBasicBlockRef block, uintptr_t number)
{
   _mesa_hash_table_insert(walk->numbers, block, (void *)number);
}

static uint32_t visit(struct walk *walk, LLVMBasicBlockRef block);

/* Returns the lowest number that the successors reach. */
static uint32_t
visit_successors(struct walk *walk, LLVMBasicBlockRef block)
{
   LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
   uint32_t lowest = PLACED;

   for (unsigned i = LLVMGetNumSuccessors(terminator); i-- > 0;) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i);
      uint32_t reached = number_of(walk, next) ?: visit(walk, next);
      lowest = MIN2(lowest, reached);
   }
   return lowest;
}

static uint32_t
visit(struct walk *walk, LLVMBasicBlockRef block)
{
   uint32_t number = ++walk->count;
   set_number(walk, block, number);
   util_dynarray_append(&walk->stack, block);

   uint32_t lowest = visit_successors(walk, block);
   if (lowest < number)
      return lowest;

   /* The block heads a component. Order the rest of it again, without the head. */
   LLVMBasicBlockRef member;
   while ((member = util_dynarray_pop(&walk->stack, LLVMBasicBlockRef)) != block)
      set_number(walk, member, 0);
   set_number(walk, block, PLACED);

   if (lowest == number) {
      util_dynarray_append(&walk->reversed, ((struct position){block, true}));
      visit_successors(walk, block);
   }
   util_dynarray_append(&walk->reversed, ((struct position){block, false}));
   return number;
}

struct util_dynarray
order_blocks(void *context, LLVMValueRef function)
{
   struct walk walk = {.numbers = _mesa_pointer_hash_table_create(context)};
   util_dynarray_init(&walk.stack, walk.numbers);
   util_dynarray_init(&walk.reversed, walk.numbers);
   visit(&walk, LLVMGetEntryBasicBlock(function));

   struct util_dynarray order;
   util_dynarray_init(&order, context);
   util_dynarray_foreach_reverse(&walk.reversed, struct position, position)
      util_dynarray_append(&order, *position);
   ralloc_free(walk.numbers);
   return order;
}
