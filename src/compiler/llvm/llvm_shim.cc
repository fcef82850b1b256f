#include "llvm_shim.h"

#include <llvm/IR/Instruction.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

void
llvm_allow_infinities(LLVMValueRef instruction)
{
   llvm::unwrap<llvm::Instruction>(instruction)->setHasNoInfs(false);
}

LLVMBasicBlockRef
llvm_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
   llvm::BasicBlock *target = llvm::unwrap(to);
   llvm::SmallVector<llvm::BasicBlock *> edges;
   for (llvm::BasicBlock *predecessor : llvm::predecessors(target)) {
      if (predecessor == llvm::unwrap(from))
         edges.push_back(predecessor);
   }
   return llvm::wrap(llvm::SplitBlockPredecessors(target, edges, ""));
}
