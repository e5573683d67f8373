#include "lib/targets/llvm/support_functions.h"

#include "lib/support/diagnostics.h"

#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

static const char HALF_FLOATS[] = {
#include "half_floats.ll.inc"
};

static LLVMModuleRef parse(LLVMModuleRef module, const char *source, size_t length,
                           MlirLocation location) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(source, length, "support");
  LLVMModuleRef addition = NULL;
  char *problem = NULL;
  bool ok = !LLVMParseIRInContext2(LLVMGetModuleContext(module), buffer, &addition, &problem) ||
            error_at(location, "cannot parse the support functions: %s", problem);
  LLVMDisposeMessage(problem);
  LLVMDisposeMemoryBuffer(buffer);
  return ok ? addition : NULL;
}

static bool link_into(LLVMModuleRef module, LLVMModuleRef addition, MlirLocation location) {
  LLVMSetTarget(addition, LLVMGetTarget(module));
  LLVMSetModuleDataLayout(addition, LLVMGetModuleDataLayout(module));
  return !LLVMLinkModules2(module, addition) ||
         error_at(location, "cannot link the support functions");
}

bool link_assembly(LLVMModuleRef module, const char *source, size_t length, MlirLocation location) {
  LLVMModuleRef addition = parse(module, source, length, location);
  return addition && link_into(module, addition, location);
}

static bool gives(LLVMValueRef instruction, LLVMTypeKind kind) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
    type = LLVMGetElementType(type);
  return LLVMGetTypeKind(type) == kind;
}

// Even a select or a phi of half-size values may be widened, and then rounded again.
static bool computes_with(LLVMModuleRef module, LLVMTypeKind kind) {
  FOR_EACH_FUNCTION(function, module)
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
      for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
           instruction = LLVMGetNextInstruction(instruction))
        if (gives(instruction, kind))
          return true;
  return false;
}

bool add_support_functions(LLVMModuleRef module, MlirLocation location) {
  // AArch64 has the f16 instructions. Apple's x86 passes an f16 to these functions in another way,
  // and its C library has them.
  const char *triple = LLVMGetTarget(module);
  bool needs_f16 = strstr(triple, "x86_64") && !strstr(triple, "-apple") &&
                   !strstr(triple, "-darwin") && computes_with(module, LLVMHalfTypeKind);
  if (!needs_f16 && !computes_with(module, LLVMBFloatTypeKind))
    return true;
  LLVMModuleRef addition = parse(module, HALF_FLOATS, sizeof HALF_FLOATS, location);
  // Callers come first.
  static const char *const FOR_F16[] = {"__truncdfhf2", "__truncsfhf2", "__extendhfsf2"};
  for (int i = 0; addition && !needs_f16 && i < COUNT_OF(FOR_F16); i++)
    LLVMDeleteFunction(LLVMGetNamedFunction(addition, FOR_F16[i]));
  return addition && link_into(module, addition, location);
}
