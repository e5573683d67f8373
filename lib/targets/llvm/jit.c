#include "lib/targets/llvm/jit.h"

#include "lib/support/diagnostics.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdlib.h>

struct Jit {
  LLVMOrcLLJITRef engine;
  MlirLocation location;
  bool has_failed;
};

// Later errors only repeat the first.
static bool succeeded(Jit *jit, LLVMErrorRef error) {
  if (!error)
    return true;
  char *message = LLVMGetErrorMessage(error);
  if (!jit->has_failed)
    error_at(jit->location, "cannot load the compiled code: %s", message);
  LLVMDisposeErrorMessage(message);
  jit->has_failed = true;
  return false;
}

static void report_session_error(void *jit, LLVMErrorRef error) {
  succeeded(jit, error);
}

static bool define_symbol(Jit *jit, const JitSymbol *symbol) {
  LLVMOrcCSymbolMapPair pair = {
      LLVMOrcLLJITMangleAndIntern(jit->engine, symbol->name),
      {(uintptr_t)symbol->function,
       {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}}};
  LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&pair, 1);
  if (succeeded(jit, LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->engine), unit)))
    return true;
  LLVMOrcDisposeMaterializationUnit(unit);
  return false;
}

static bool add_object(Jit *jit, const ObjectFile *object) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      object->bytes.data, object->bytes.length, "program");
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit->engine);
  return succeeded(jit, LLVMOrcLLJITAddObjectFile(jit->engine, library, buffer));
}

Jit *jit_create(const ObjectFile *object, const JitSymbol *symbols, size_t symbol_count,
                MlirLocation location) {
  Jit *jit = calloc(1, sizeof *jit);
  if (!jit) {
    error_at(location, "out of memory");
    return NULL;
  }
  jit->location = location;
  bool ok = succeeded(jit, LLVMOrcCreateLLJIT(&jit->engine, NULL));
  if (ok)
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->engine),
                                            report_session_error, jit);
  for (size_t i = 0; ok && i < symbol_count; i++)
    ok = define_symbol(jit, &symbols[i]);
  if (ok && add_object(jit, object))
    return jit;
  jit_destroy(jit);
  return NULL;
}

void jit_destroy(Jit *jit) {
  if (jit && jit->engine)
    succeeded(jit, LLVMOrcDisposeLLJIT(jit->engine));
  free(jit);
}

JitFunction jit_lookup(Jit *jit, const char *name) {
  LLVMOrcExecutorAddress address = 0;
  if (!succeeded(jit, LLVMOrcLLJITLookup(jit->engine, &address, name)))
    return NULL;
  return (JitFunction)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the JIT's API.
}
