/* What LLVM's C interface lacks. */
#pragma once

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Clears `ninf`. LLVMSetFastMathFlags() can only add flags. */
void llvm_allow_infinities(LLVMValueRef instruction);

/* Puts a new block, which it returns, on every edge from one block to another. */
LLVMBasicBlockRef llvm_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);

#ifdef __cplusplus
}
#endif
