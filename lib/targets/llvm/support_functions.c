#include "lib/targets/llvm/support_functions.h"

#include "lib/support/diagnostics.h"

#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>

static const char ROUND_TO_BF16[] = {
#include "round_to_bf16.ll.inc"
};

static bool link_source(LLVMModuleRef module, const char *source, size_t length,
                        MlirLocation location) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(source, length, "support");
  LLVMModuleRef addition = NULL;
  char *problem = NULL;
  bool ok = !LLVMParseIRInContext2(LLVMGetModuleContext(module), buffer, &addition, &problem) ||
            error_at(location, "cannot parse the support functions: %s", problem);
  LLVMDisposeMessage(problem);
  LLVMDisposeMemoryBuffer(buffer);
  if (!ok)
    return false;
  LLVMSetTarget(addition, LLVMGetTarget(module));
  LLVMSetModuleDataLayout(addition, LLVMGetModuleDataLayout(module));
  return !LLVMLinkModules2(module, addition) ||
         error_at(location, "cannot link the support functions");
}

static bool gives_bf16(LLVMValueRef instruction) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
    type = LLVMGetElementType(type);
  return LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

// Even a select or a phi of bf16 values may be widened, and then rounded again.
static bool uses_bf16(LLVMModuleRef module) {
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
           instruction = LLVMGetNextInstruction(instruction))
        if (gives_bf16(instruction))
          return true;
  return false;
}

bool add_support_functions(LLVMModuleRef module, MlirLocation location) {
  return !uses_bf16(module) || link_source(module, ROUND_TO_BF16, sizeof ROUND_TO_BF16, location);
}
