/* What LLVM's C interface lacks for cutting one entry point out of a module. */
#pragma once

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bitcode of a module that has one operand of the named metadata `list`, none of the
 * `other_lists` (which nullptr ends), all other named metadata, and what those reach. It
 * takes time in proportion to the result.
 */
LLVMMemoryBufferRef llvm_cut(LLVMModuleRef module, const char *list, unsigned operand,
                             const char *const *other_lists);

#ifdef __cplusplus
}
#endif
