// Definitions of the functions that lowered code may call and that no C library has.
#ifndef NORM_TARGETS_LLVM_SUPPORT_FUNCTIONS_H
#define NORM_TARGETS_LLVM_SUPPORT_FUNCTIONS_H

#include <llvm-c/Core.h>
#include <mlir-c/IR.h>

// Links in those that an optimized module needs. They come with external linkage.
bool add_support_functions(LLVMModuleRef module, MlirLocation location);
// Links in a text of LLVM IR.
bool link_assembly(LLVMModuleRef module, const char *source, size_t length, MlirLocation location);

#endif
