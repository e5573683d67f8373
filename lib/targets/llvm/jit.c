#include "lib/targets/llvm/jit.h"

#include "lib/support/diagnostics.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <stdlib.h>
#include <string.h>

struct Jit {
  LLVMOrcLLJITRef engine;
  // Null once the Jit is sealed, and after an error, which later ones only repeat.
  MlirLocation location;
  // A bit for each of RUNTIME_FUNCTIONS that has its definition.
  unsigned defined;
  ParallelDepth parallel_depth;
};

void jit_seal(Jit *jit) {
  jit->location = (MlirLocation){0};
}

static bool succeeded(Jit *jit, LLVMErrorRef error) {
  if (!error)
    return true;
  char *message = LLVMGetErrorMessage(error);
  if (jit->location.ptr)
    error_at(jit->location, "cannot load the compiled code: %s", message);
  LLVMDisposeErrorMessage(message);
  jit_seal(jit);
  return false;
}

static void report_session_error(void *jit, LLVMErrorRef error) {
  succeeded(jit, error);
}

bool jit_define(Jit *jit, const char *name, AnyFunction function) {
  for (int i = 0; RUNTIME_FUNCTIONS[i].name; i++)
    if (strcmp(RUNTIME_FUNCTIONS[i].name, name) == 0)
      jit->defined |= 1U << i;
  LLVMOrcCSymbolMapPair pair = {
      LLVMOrcLLJITMangleAndIntern(jit->engine, name),
      {(uintptr_t)function,
       {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}}};
  LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&pair, 1);
  if (succeeded(jit, LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->engine), unit)))
    return true;
  LLVMOrcDisposeMaterializationUnit(unit);
  return false;
}

Jit *jit_create(MlirLocation location) {
  Jit *jit = calloc(1, sizeof *jit);
  if (!jit) {
    error_out_of_memory(location);
    return NULL;
  }
  jit->location = location;
  if (!succeeded(jit, LLVMOrcCreateLLJIT(&jit->engine, NULL))) {
    free(jit);
    return NULL;
  }
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit->engine),
                                          report_session_error, jit);
  return jit;
}

void jit_destroy(Jit *jit) {
  if (jit) {
    jit_seal(jit);
    succeeded(jit, LLVMOrcDisposeLLJIT(jit->engine));
  }
  free(jit);
}

// It stays loaded, because its threads outlive the call.
static bool load_openmp(Jit *jit) {
  static const char *const PATHS[] = {LLVM_LIBRARY_DIR "/libomp.so.5",
                                      LLVM_LIBRARY_DIR "/libomp.so", "libomp.so.5", "libomp.so"};
  void *library = NULL;
  for (int i = 0; !library && i < COUNT_OF(PATHS); i++)
    library = dlopen(PATHS[i], RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    return error_at(jit->location,
                    "threads need LLVM's OpenMP library (libomp-22-dev on Debian): %s", dlerror());
  // The code calls the first copy in the process, which may be the host's.
  void *process = dlopen(NULL, RTLD_NOW);
  void *address = dlsym(process, "omp_get_level");
  memcpy((void *)&jit->parallel_depth, (const void *)&address, sizeof address);
  dlclose(process);
  return true;
}

bool jit_load(Jit *jit, const ObjectFile *object) {
  for (int i = 0; RUNTIME_FUNCTIONS[i].name; i++)
    if (!(jit->defined & 1U << i) &&
        !jit_define(jit, RUNTIME_FUNCTIONS[i].name, RUNTIME_FUNCTIONS[i].function))
      return false;
  if (object->calls_openmp && !load_openmp(jit))
    return false;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      object->bytes.data, object->bytes.length, "program");
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit->engine);
  return succeeded(jit, LLVMOrcLLJITAddObjectFile(jit->engine, library, buffer));
}

PackedEntry jit_find_entry(Jit *jit, MlirStringRef export_name) {
  Text name = {0};
  text_printf(&name, PACKED_ENTRY_PREFIX "%.*s", (int)export_name.length, export_name.data);
  LLVMOrcExecutorAddress address = 0;
  bool ok = succeeded(jit, LLVMOrcLLJITLookup(jit->engine, &address, text_string(&name)));
  text_deinit(&name);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the JIT's API.
  return ok ? (PackedEntry)(uintptr_t)address : NULL;
}

bool jit_call(const Jit *jit, PackedEntry entry, void *const *arguments, Text *failure) {
  return call_guarded(entry, arguments, jit->parallel_depth, failure);
}
