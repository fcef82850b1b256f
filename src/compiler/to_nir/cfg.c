/* Reverse postorder, dominators and loops of the entry point's blocks. */

#include "cfg.h"

static LLVMValueRef
block_end(LLVMBasicBlockRef block, LLVMValueRef trap)
{
   if (trap) {
      air_foreach_instruction (instruction, block) {
         if (LLVMIsACallInst(instruction) && LLVMGetCalledValue(instruction) == trap)
            return instruction;
      }
   }
   return LLVMGetBasicBlockTerminator(block);
}

static void
find_successors(struct frontend *fe, struct cfg *cfg, struct hash_table *nodes,
                struct node *node)
{
   LLVMOpcode opcode = LLVMGetInstructionOpcode(node->end);
   bool branches = opcode == LLVMBr || opcode == LLVMSwitch;

   fe->instruction = node->end;
   if (!branches && opcode != LLVMRet && opcode != LLVMUnreachable && opcode != LLVMCall)
      fe_fail(fe, FAIL_INSTRUCTION, "exceptions and indirect branches are not supported");

   unsigned count = branches ? LLVMGetNumSuccessors(node->end) : 1;
   node->successors = fe_array(fe, struct node *, count);
   if (!branches) {
      node->successors[node->successor_count++] = &cfg->exit;
      return;
   }

   /* LLVM has a switch's default first. `dominator` is free to mark repeats. */
   struct node *last =
      lookup(nodes, LLVMGetSuccessor(node->end, opcode == LLVMBr ? count - 1 : 0));
   last->dominator = node;
   for (unsigned i = 0; i < count; i++) {
      struct node *successor = lookup(nodes, LLVMGetSuccessor(node->end, i));
      if (successor->dominator != node)
         node->successors[node->successor_count++] = successor;
      successor->dominator = node;
   }
   node->successors[node->successor_count++] = last;
}

static void
find_barriers(struct frontend *fe, struct hash_table *nodes, struct util_dynarray *work)
{
   LLVMValueRef barrier = LLVMGetNamedFunction(fe->module->llvm, "air.wg.barrier");
   if (!barrier)
      return;

   air_foreach_use (use, barrier) {
      if (LLVMIsAInstruction(LLVMGetUser(use)))
         util_dynarray_append(work, LLVMGetUser(use));
   }

   /* The users of a block are the terminators that lead to it. */
   while (work->size) {
      LLVMBasicBlockRef block =
         LLVMGetInstructionParent(util_dynarray_pop(work, LLVMValueRef));
      struct node *node = lookup(nodes, block);
      if (!node || node->reaches_barrier)
         continue;

      node->reaches_barrier = true;
      air_foreach_use (use, LLVMBasicBlockAsValue(block)) {
         if (LLVMIsAInstruction(LLVMGetUser(use)))
            util_dynarray_append(work, LLVMGetUser(use));
      }
   }
}

/* What leaves must run first: early_exits.c says why. */
static void
put_barriers_last(struct node *node)
{
   for (unsigned i = 0, leaving = 0; i < node->successor_count; i++) {
      if (!node->successors[i]->reaches_barrier) {
         SWAP(node->successors[i], node->successors[leaving]);
         leaving++;
      }
   }
}

/* Lists the nodes that the entry reaches. The exit is the last, reached or not. */
static void
order_nodes(struct frontend *fe, struct cfg *cfg, struct node *entry, unsigned most)
{
   struct frame {
      struct node *node;
      unsigned left;
   } *stack = fe_array(fe, struct frame, most);

   struct node **end = fe_array(fe, struct node *, most + 1) + most + 1;
   cfg->nodes = end;
   *--cfg->nodes = &cfg->exit;
   cfg->exit.order = entry->order = 1;

   stack[0] = (struct frame){entry, entry->successor_count};
   for (unsigned depth = 1; depth > 0;) {
      struct frame *top = &stack[depth - 1];
      if (top->left == 0) {
         *--cfg->nodes = top->node;
         depth--;
         continue;
      }

      struct node *successor = top->node->successors[--top->left];
      successor->predecessor_count++;
      if (!successor->order) {
         successor->order = 1;
         stack[depth++] = (struct frame){successor, successor->successor_count};
      }
   }

   cfg->count = end - cfg->nodes;
   for (unsigned i = 0; i < cfg->count; i++) {
      struct node *node = cfg->nodes[i];
      node->order = i;
      node->dominator = nullptr;
      node->predecessors = fe_array(fe, struct node *, node->predecessor_count);
      node->predecessor_count = 0;
   }

   for (unsigned i = 0; i < cfg->count; i++) {
      for (unsigned s = 0; s < cfg->nodes[i]->successor_count; s++) {
         struct node *successor = cfg->nodes[i]->successors[s];
         successor->predecessors[successor->predecessor_count++] = cfg->nodes[i];
      }
   }
}

static struct node *
common_dominator(struct node *a, struct node *b)
{
   while (a != b) {
      if (a->order > b->order)
         a = a->dominator;
      else
         b = b->dominator;
   }
   return a;
}

/* Back edges change nothing in a reducible graph, so one sweep is enough. */
static void
find_dominators(struct cfg *cfg)
{
   for (unsigned i = 1; i < cfg->count; i++) {
      struct node *node = cfg->nodes[i];

      for (unsigned p = node->predecessor_count; p-- > 0;) {
         struct node *from = node->predecessors[p];
         if (from->order < node->order)
            node->dominator =
               node->dominator ? common_dominator(node->dominator, from) : from;
      }
   }
}

/* Walks back from the header's back edges, over inner loops as wholes. Returns false
 * if that leads around the header: the loop then has a second way in.
 */
static bool
find_loop(struct node *header, struct util_dynarray *work)
{
   for (unsigned p = 0; p < header->predecessor_count; p++) {
      if (header->predecessors[p]->order >= header->order) {
         header->is_header = true;
         util_dynarray_append(work, header->predecessors[p]);
      }
   }

   while (work->size) {
      struct node *node = util_dynarray_pop(work, struct node *);
      while (node->loop)
         node = node->loop;

      if (node == header)
         continue;
      if (node->order < header->order)
         return false;

      node->loop = header;
      for (unsigned p = 0; p < node->predecessor_count; p++)
         util_dynarray_append(work, node->predecessors[p]);
   }
   return true;
}

struct cfg *
cfg_build(struct frontend *fe)
{
   LLVMValueRef function = fe->state->function;
   LLVMValueRef trap = LLVMGetNamedFunction(fe->module->llvm, "llvm.trap");
   unsigned count = LLVMCountBasicBlocks(function);

   struct cfg *cfg = fe_array(fe, struct cfg, 1);
   struct node *nodes = fe_array(fe, struct node, count), *next = nodes;
   struct hash_table *by_block = _mesa_pointer_hash_table_create(fe->job);

   air_foreach_block (block, function) {
      *next = (struct node){.block = block, .end = block_end(block, trap)};
      _mesa_hash_table_insert(by_block, block, next++);
   }

   struct util_dynarray work;
   util_dynarray_init(&work, fe->job);
   find_barriers(fe, by_block, &work);

   for (unsigned i = 0; i < count; i++) {
      find_successors(fe, cfg, by_block, &nodes[i]);
      put_barriers_last(&nodes[i]);
   }
   fe->instruction = nullptr;

   order_nodes(fe, cfg, nodes, count);
   find_dominators(cfg);

   for (unsigned i = cfg->count; i-- > 0;) {
      if (!find_loop(cfg->nodes[i], &work))
         return nullptr;
   }

   /* An early exit counts as part of the loop that it leaves, and so runs at once. */
   for (unsigned i = 1; i < cfg->count - 1; i++) {
      struct node *node = cfg->nodes[i], *above = node->dominator;
      if (node->loop || !_mesa_set_search(fe->state->early_exits, node->block))
         continue;

      node->loop = above->is_header ? above : above->loop;
      while (node->loop && !node->loop->reaches_barrier)
         node->loop = node->loop->loop;
   }
   return cfg;
}
