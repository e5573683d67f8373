// Definitions of the functions that lowered code may call and that no C library has.
#ifndef NORM_TARGETS_LLVM_SUPPORT_FUNCTIONS_H
#define NORM_TARGETS_LLVM_SUPPORT_FUNCTIONS_H

#include <llvm-c/Core.h>
#include <mlir-c/IR.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `function` is declared here.
#define FOR_EACH_FUNCTION(function, module)                                                        \
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                             \
       function = LLVMGetNextFunction(function))
// NOLINTEND(bugprone-macro-parentheses)

static inline MlirStringRef name_of(LLVMValueRef value) {
  MlirStringRef name = {0};
  name.data = LLVMGetValueName2(value, &name.length);
  return name;
}

// Links in those that an optimized module needs. They come with external linkage.
bool add_support_functions(LLVMModuleRef module, MlirLocation location);
// Links in a text of LLVM IR.
bool link_assembly(LLVMModuleRef module, const char *source, size_t length, MlirLocation location);

#endif
