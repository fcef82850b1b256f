/* Lets a SIMD group that leaves early finish before the others pass a barrier.
 *
 * On Apple's GPUs it runs to its end by itself, and the barrier waits for that. Here it
 * shares a wave with another group, and would be parked until that one has passed all
 * its barriers. cfg.c therefore puts an arm with no barrier ahead of it first. That is
 * not enough where the way out leaves a loop, or leads to code that the other arm shares.
 * There the code that remains is copied:
 *
 *    if (done) goto tail;      if (done && the whole SIMD group is here) { tail; return;
 * } if (done) goto tail;
 */

#include "cfg.h"
#include "llvm_shim.h"
#include "text.h"

/* More instructions than this are not copied. */
constexpr unsigned MAX_TAIL = 4000;

static void
add_value(struct set *set, struct util_dynarray *work, void *value)
{
   bool known;
   _mesa_set_search_or_add(set, value, &known);
   if (!known)
      util_dynarray_append(work, value);
}

static bool
starts_to_vary(LLVMValueRef instruction)
{
   const char *name =
      LLVMIsACallInst(instruction) ? air_name(LLVMGetCalledValue(instruction)) : "";
   return LLVMIsAAllocaInst(instruction) || text_starts_with(name, "air.atomic") ||
          text_starts_with(name, "air.simd") || text_starts_with(name, "air.quad");
}

/* All that may differ between the SIMD groups of a threadgroup. */
static struct set *
find_varying_values(struct frontend *fe, const struct cfg *cfg)
{
   const struct air_entry *entry = fe->shader->entry;
   struct set *varying = _mesa_pointer_set_create(fe->job);
   struct util_dynarray work;
   util_dynarray_init(&work, varying);

   for (unsigned i = 0; i < entry->argument_count; i++) {
      if (fe_builtin_varies(&entry->arguments[i]))
         add_value(varying, &work, LLVMGetParam(fe->state->function, i));
   }

   for (struct node **node = cfg->nodes; (*node)->block; node++) {
      bool joins = !(*node)->is_header && (*node)->dominator &&
                   _mesa_set_search(varying, (*node)->dominator->end);
      air_foreach_instruction (instruction, (*node)->block) {
         if (starts_to_vary(instruction) || (joins && LLVMIsAPHINode(instruction)))
            add_value(varying, &work, instruction);
      }

      while (work.size) {
         air_foreach_use (use, util_dynarray_pop(&work, LLVMValueRef))
            add_value(varying, &work, LLVMGetUser(use));
      }
   }
   return varying;
}

struct tail {
   struct set *members;
   struct util_dynarray nodes; /* struct node *, the entry first */
   unsigned size;
   bool touches_memory, is_shared;
};

static bool
touches_common_memory(LLVMValueRef instruction)
{
   if (LLVMIsAStoreInst(instruction))
      return space_of(LLVMGetOperand(instruction, 1)) != AIR_SPACE_THREAD;
   if (LLVMIsALoadInst(instruction))
      return space_of(LLVMGetOperand(instruction, 0)) == AIR_SPACE_THREADGROUP;
   return LLVMIsACallInst(instruction) &&
          !text_starts_with(air_name(LLVMGetCalledValue(instruction)), "llvm.lifetime");
}

static struct tail
tail_from(struct frontend *fe, const struct node *branch, struct node *entry)
{
   struct tail tail = {_mesa_pointer_set_create(fe->job)};
   util_dynarray_init(&tail.nodes, tail.members);
   add_value(tail.members, &tail.nodes, entry);

   for (unsigned i = 0; i < util_dynarray_num_elements(&tail.nodes, struct node *) &&
                        tail.size <= MAX_TAIL;
        i++) {
      const struct node *node = *util_dynarray_element(&tail.nodes, struct node *, i);
      bool touches = false;
      air_foreach_instruction (instruction, node->block) {
         tail.size++;
         touches |= touches_common_memory(instruction);
      }

      const struct node *above = node;
      while (above->order > entry->order)
         above = above->dominator;
      tail.touches_memory |= touches;
      tail.is_shared |= touches && (above != entry || entry->predecessor_count > 1);

      for (unsigned s = 0; s < node->successor_count; s++) {
         if (node->successors[s]->block)
            add_value(tail.members, &tail.nodes, node->successors[s]);
      }
   }

   tail.is_shared |= tail.touches_memory && (branch->loop || branch->is_header);
   return tail;
}

static LLVMValueRef
copy_of(struct hash_table *copies, LLVMValueRef value)
{
   return lookup(copies, value) ?: value;
}

static LLVMBasicBlockRef
copy_of_block(struct hash_table *copies, LLVMBasicBlockRef block)
{
   LLVMValueRef copy = lookup(copies, LLVMBasicBlockAsValue(block));
   return copy ? LLVMValueAsBasicBlock(copy) : nullptr;
}

/* A copy's phis only keep the edges that come from copies, and the one from `fork`. */
static void
connect_copy(struct hash_table *copies, LLVMValueRef original, LLVMBasicBlockRef fork)
{
   LLVMValueRef copy = copy_of(copies, original);

   if (!LLVMIsAPHINode(original)) {
      for (int i = 0; i < LLVMGetNumOperands(copy); i++)
         LLVMSetOperand(copy, i, copy_of(copies, LLVMGetOperand(copy, i)));
      return;
   }

   for (unsigned i = 0; i < LLVMCountIncoming(original); i++) {
      LLVMBasicBlockRef from = LLVMGetIncomingBlock(original, i);
      LLVMValueRef value = copy_of(copies, LLVMGetIncomingValue(original, i));
      from = from == fork ? fork : copy_of_block(copies, from);
      if (from)
         LLVMAddIncoming(copy, &value, &from, 1);
   }
}

static LLVMBasicBlockRef
copy_tail(struct frontend *fe, LLVMBuilderRef builder, struct tail *tail,
          LLVMBasicBlockRef fork)
{
   struct hash_table *copies = _mesa_pointer_hash_table_create(tail->members);

   util_dynarray_foreach (&tail->nodes, struct node *, node) {
      LLVMBasicBlockRef block =
         LLVMAppendBasicBlockInContext(fe->module->context, fe->state->function, "");
      _mesa_hash_table_insert(copies, LLVMBasicBlockAsValue((*node)->block),
                              LLVMBasicBlockAsValue(block));
      _mesa_set_add(fe->state->early_exits, block);

      LLVMPositionBuilderAtEnd(builder, block);
      air_foreach_instruction (original, (*node)->block) {
         bool is_phi = LLVMIsAPHINode(original);
         LLVMValueRef copy = is_phi ? LLVMBuildPhi(builder, LLVMTypeOf(original), "")
                                    : LLVMInstructionClone(original);
         if (!is_phi)
            LLVMInsertIntoBuilder(builder, copy);
         _mesa_hash_table_insert(copies, original, copy);
      }
   }

   util_dynarray_foreach (&tail->nodes, struct node *, node) {
      air_foreach_instruction (original, (*node)->block)
         connect_copy(copies, original, fork);
   }
   return copy_of_block(copies, (*(struct node **)tail->nodes.data)->block);
}

static LLVMValueRef
active_threads(struct frontend *fe, LLVMBuilderRef builder)
{
   const char *name = "air.simd_active_threads_mask.i32";
   LLVMTypeRef type =
      LLVMFunctionType(LLVMInt32TypeInContext(fe->module->context), nullptr, 0, false);
   LLVMValueRef callee =
      LLVMGetOrInsertFunction(fe->module->llvm, name, strlen(name), type);
   return LLVMBuildCall2(builder, type, callee, nullptr, 0, "");
}

static void
fork_exit(struct frontend *fe, LLVMBuilderRef builder, const struct node *branch,
          const struct node *entry, struct tail *tail)
{
   fe_position_at_top(builder, fe->state->function);
   LLVMValueRef everyone = active_threads(fe, builder);

   LLVMBasicBlockRef fork = llvm_split_edge(branch->block, entry->block);
   LLVMBasicBlockRef copy = copy_tail(fe, builder, tail, fork);

   LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(fork));
   LLVMPositionBuilderAtEnd(builder, fork);
   LLVMBuildCondBr(
      builder,
      LLVMBuildICmp(builder, LLVMIntEQ, active_threads(fe, builder), everyone, ""), copy,
      entry->block);
   _mesa_set_add(fe->state->early_exits, fork);
}

bool
fe_copy_early_exits(struct frontend *fe, const struct cfg *cfg)
{
   LLVMBuilderRef builder = fe->state->builder;
   if (!cfg->nodes[0]->reaches_barrier)
      return false;

   struct set *varying = find_varying_values(fe, cfg);
   bool progress = false;

   for (unsigned i = 0; i < cfg->count; i++) {
      const struct node *branch = cfg->nodes[i];
      bool has_choice = branch->successor_count > 1 &&
                        branch->successors[branch->successor_count - 1]->reaches_barrier;
      if (!has_choice || !_mesa_set_search(varying, branch->end))
         continue;

      for (struct node **exit = branch->successors; !(*exit)->reaches_barrier; exit++) {
         struct tail tail = tail_from(fe, branch, *exit);
         if (tail.is_shared && tail.size <= MAX_TAIL) {
            fork_exit(fe, builder, branch, *exit, &tail);
            progress = true;
         }
         ralloc_free(tail.members);
      }
   }
   return progress;
}
