/* Unrolls the loops that index a private array, so that the array can be registers.
 *
 * That is where unrolling pays on a GPU. We pass over the source's pragmas: they are
 * written for Apple's hardware, and obeyed they turn some kernels into 200,000
 * instructions. Any other loop is unrolled only if it is very small.
 */

#include <llvm-c/DebugInfo.h>

#include "cfg.h"

#define UNROLL \
   "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=64>"

struct search {
   struct set *found;
   struct util_dynarray work;
};

static void
visit(struct search *search, LLVMValueRef value)
{
   bool known;
   _mesa_set_search_or_add(search->found, value, &known);
   if (!known)
      util_dynarray_append(&search->work, value);
}

/* Pointers into private arrays, and the instructions that their indices come from. */
static struct set *
find_array_indices(struct frontend *fe)
{
   struct search search = {_mesa_pointer_set_create(fe->job)};
   util_dynarray_init(&search.work, search.found);

   air_foreach_instruction (instruction, LLVMGetEntryBasicBlock(fe->state->function)) {
      if (LLVMIsAAllocaInst(instruction))
         visit(&search, instruction);
   }

   for (unsigned i = 0; i < util_dynarray_num_elements(&search.work, LLVMValueRef); i++) {
      air_foreach_use (use, *util_dynarray_element(&search.work, LLVMValueRef, i)) {
         LLVMValueRef user = LLVMGetUser(use);
         if (is_pointer(LLVMTypeOf(user)) && !LLVMIsALoadInst(user))
            visit(&search, user);
      }
   }

   while (search.work.size) {
      LLVMValueRef value = util_dynarray_pop(&search.work, LLVMValueRef);
      for (int i = 0; !LLVMIsALoadInst(value) && i < LLVMGetNumOperands(value); i++) {
         if (LLVMIsAInstruction(LLVMGetOperand(value, i)))
            visit(&search, LLVMGetOperand(value, i));
      }
   }
   return search.found;
}

static bool
counts_an_index(const struct node *header, struct set *indices)
{
   foreach_llvm_phi (phi, header) {
      if (_mesa_set_search(indices, phi))
         return true;
   }
   return false;
}

/* A loop's metadata starts with itself. */
static LLVMValueRef
unroll_pragma(LLVMContextRef context)
{
   const char *name = "llvm.loop.unroll.enable";
   LLVMMetadataRef text = LLVMMDStringInContext2(context, name, strlen(name));
   LLVMMetadataRef operands[] = {
      LLVMTemporaryMDNode(context, nullptr, 0),
      LLVMMDNodeInContext2(context, &text, 1),
   };

   LLVMMetadataRef loop = LLVMMDNodeInContext2(context, operands, ARRAY_SIZE(operands));
   LLVMMetadataReplaceAllUsesWith(operands[0], loop);
   return LLVMMetadataAsValue(context, loop);
}

void
fe_unroll(struct frontend *fe)
{
   LLVMContextRef context = fe->module->context;
   unsigned kind = LLVMGetMDKindIDInContext(context, "llvm.loop", strlen("llvm.loop"));
   air_foreach_block (block, fe->state->function)
      LLVMSetMetadata(LLVMGetBasicBlockTerminator(block), kind, nullptr);

   struct set *indices = find_array_indices(fe);
   const struct cfg *cfg = indices->entries ? cfg_build(fe) : nullptr;

   for (unsigned i = 0; cfg && i < cfg->count; i++) {
      const struct node *node = cfg->nodes[i];
      if (!node->is_header || !counts_an_index(node, indices))
         continue;

      LLVMValueRef pragma = unroll_pragma(context);
      for (unsigned p = 0; p < node->predecessor_count; p++) {
         if (node->predecessors[p]->order >= node->order)
            LLVMSetMetadata(node->predecessors[p]->end, kind, pragma);
      }
   }

   /* With lcssa, values leave a loop through phis, which control_flow.c does best. */
   fe_run_llvm_passes(fe, fe->state->function,
                      indices->entries ? UNROLL "," LLVM_SIMPLIFY ",lcssa"
                                       : UNROLL ",simplifycfg,lcssa");
}
