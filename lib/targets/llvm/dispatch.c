#include "lib/targets/llvm/dispatch.h"

#include "lib/support/diagnostics.h"
#include "lib/support/text.h"
#include "lib/targets/llvm/support_functions.h"

#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>

static const char CPU_LEVEL[] = {
#include "cpu_level.ll.inc"
};

const char *cpu_of_level(int level) {
  static const char *const CPUS[CPU_LEVEL_COUNT] = {"x86-64", "x86-64-v3", "x86-64-v4"};
  return CPUS[level];
}

static bool is_exported(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage;
}

// Such as "x86-64-v3._mlir_ciface_main". Null if memory runs out.
static const char *name_at_level(Text *text, MlirStringRef name, int level) {
  text_deinit(text);
  text_printf(text, "%s.%.*s", cpu_of_level(level), (int)name.length, name.data);
  return text->failed ? NULL : text_string(text);
}

static bool set_apart(LLVMModuleRef module, int level) {
  Text name = {0};
  bool ok = true;
  FOR_EACH_FUNCTION(function, module) {
    if (!LLVMIsDeclaration(function))
      LLVMAddTargetDependentFunctionAttr(function, "target-cpu", cpu_of_level(level));
    ok = ok && (!is_exported(function) || name_at_level(&name, name_of(function), level));
    if (ok && is_exported(function))
      LLVMSetValueName2(function, name.data, name.length);
  }
  text_deinit(&name);
  // So that the levels can share their weights.
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    if (LLVMIsGlobalConstant(global))
      LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
  return ok;
}

static bool add_dispatcher(LLVMModuleRef module, LLVMValueRef baseline) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef type = LLVMGlobalGetValueType(baseline);
  const char *own = name_of(baseline).data + strlen(cpu_of_level(0)) + 1;
  LLVMValueRef dispatcher = LLVMAddFunction(module, own, type);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, dispatcher, ""));
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMValueRef finder = LLVMGetNamedFunction(module, "norm.cpu_level");
  LLVMValueRef found = LLVMBuildCall2(builder, LLVMGlobalGetValueType(finder), finder, NULL, 0, "");
  LLVMValueRef chosen = baseline;
  Text name = {0};
  for (int level = 1; level < CPU_LEVEL_COUNT && name_at_level(&name, string_ref(own), level);
       level++) {
    LLVMValueRef is_it =
        LLVMBuildICmp(builder, LLVMIntEQ, found, LLVMConstInt(i32, (unsigned)level, false), "");
    chosen = LLVMBuildSelect(builder, is_it, LLVMGetNamedFunction(module, name.data), chosen, "");
  }
  unsigned count = LLVMCountParams(dispatcher);
  LLVMValueRef *arguments = calloc(count + 1, sizeof(LLVMValueRef));
  bool ok = arguments && !name.failed;
  if (ok) {
    LLVMGetParams(dispatcher, arguments);
    LLVMValueRef result = LLVMBuildCall2(builder, type, chosen, arguments, count, "");
    if (LLVMGetTypeKind(LLVMGetReturnType(type)) == LLVMVoidTypeKind)
      LLVMBuildRetVoid(builder);
    else
      LLVMBuildRet(builder, result);
  }
  free(arguments);
  text_deinit(&name);
  LLVMDisposeBuilder(builder);
  return ok;
}

bool join_cpu_levels(LLVMModuleRef modules[CPU_LEVEL_COUNT], MlirLocation location) {
  LLVMModuleRef joined = modules[0];
  for (int level = 0; level < CPU_LEVEL_COUNT; level++) {
    if (!set_apart(modules[level], level))
      return error_out_of_memory(location);
    if (level > 0 && LLVMLinkModules2(joined, modules[level]))
      return error_at(location, "cannot link the code for %s", cpu_of_level(level));
  }
  if (!link_assembly(joined, CPU_LEVEL, sizeof CPU_LEVEL, location))
    return false;
  Description prefix = describe("%s.", cpu_of_level(0));
  FOR_EACH_FUNCTION(function, joined)
    if (is_exported(function) && starts_with(name_of(function), prefix.text) &&
        !add_dispatcher(joined, function))
      return error_out_of_memory(location);
  return true;
}
