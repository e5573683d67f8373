#include "lib/targets/llvm/jit.h"

#include "lib/support/diagnostics.h"
#include "lib/targets/llvm/parallel.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>

struct Jit {
  LLVMOrcLLJITRef engine;
  // Null once the Jit is sealed, and after an error, which later ones only repeat.
  MlirLocation location;
  bool has_callers_allocator;
  // Where the "omp_" functions are looked up.
  void *openmp;
  Threading threading;
  // Its own copies, since it outlives the context.
  void **weights;
  size_t weight_count;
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

static bool define_address(Jit *jit, const char *name, uintptr_t address, uint8_t flags) {
  LLVMOrcCSymbolMapPair pair = {LLVMOrcLLJITMangleAndIntern(jit->engine, name),
                                {address, {LLVMJITSymbolGenericFlagsExported | flags, 0}}};
  LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&pair, 1);
  if (succeeded(jit, LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->engine), unit)))
    return true;
  LLVMOrcDisposeMaterializationUnit(unit);
  return false;
}

static bool define(Jit *jit, const char *name, AnyFunction function) {
  return define_address(jit, name, (uintptr_t)function, LLVMJITSymbolGenericFlagsCallable);
}

static bool define_weights(Jit *jit, const Weights *weights) {
  jit->weights = (void **)calloc(weights->count + 1, sizeof *jit->weights);
  if (!jit->weights)
    return error_out_of_memory(jit->location);
  for (size_t i = 0; i < weights->count; i++) {
    const Weight *weight = &weights->list[i];
    if (posix_memalign(&jit->weights[i], weight->alignment, weight->bytes.length) != 0)
      return error_out_of_memory(jit->location);
    jit->weight_count++;
    memcpy(jit->weights[i], weight->bytes.data, weight->bytes.length);
    if (!define_address(jit, weight->symbol, (uintptr_t)jit->weights[i], 0))
      return false;
  }
  return true;
}

bool jit_define(Jit *jit, const char *name, AnyFunction function) {
  const RuntimeFunction *replaced = runtime_function_named(name);
  jit->has_callers_allocator |= replaced && replaced->manages_memory;
  return define(jit, name, function);
}

// The runtime can't keep track of memory unless it sees every call of the allocator. LLJIT's own
// search would miss libm and libgcc in a host that loaded this library with RTLD_LOCAL.
static AnyFunction find_import(const Jit *jit, const char *name) {
  const RuntimeFunction *own = runtime_function_named(name);
  if (own && !(own->manages_memory && jit->has_callers_allocator))
    return own->function;
  if (jit->threading.pool.run && is_of_openmp(string_ref(name)))
    return parallel_function_named(name);
  void *address = dlsym(starts_with(string_ref(name), "omp_") ? jit->openmp : RTLD_DEFAULT, name);
  AnyFunction function = NULL;
  memcpy((void *)&function, (const void *)&address, sizeof address);
  return function;
}

// LLVM calls this with the symbols that have no definition yet, and reports those that are left.
static LLVMErrorRef define_imports(LLVMOrcDefinitionGeneratorRef generator, void *jit,
                                   LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                                   LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                   LLVMOrcCLookupSet imports, size_t count) {
  (void)generator, (void)state, (void)kind, (void)library, (void)flags;
  for (size_t i = 0; i < count; i++) {
    const char *name = LLVMOrcSymbolStringPoolEntryStr(imports[i].Name);
    AnyFunction function = find_import(jit, name);
    if (function && !define(jit, name, function))
      break;
  }
  return LLVMErrorSuccess;
}

Jit *jit_create(MlirLocation location, ThreadPool pool) {
  Jit *jit = malloc(sizeof *jit);
  if (!jit) {
    error_out_of_memory(location);
    return NULL;
  }
  *jit = (Jit){.location = location, .openmp = RTLD_DEFAULT, .threading.pool = pool};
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
    for (size_t i = 0; i < jit->weight_count; i++)
      free(jit->weights[i]);
    free((void *)jit->weights);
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
                    "threads need LLVM's OpenMP library (libomp-%d-dev on Debian): %s",
                    LLVM_VERSION_MAJOR, dlerror());
  // The code starts its threads in the first copy in the process, which may be the host's. GCC's
  // libgomp may come earlier still, and has "omp_" functions that know nothing of those threads.
  Dl_info first;
  library = dladdr(dlsym(RTLD_DEFAULT, "__kmpc_fork_call"), &first)
                ? dlopen(first.dli_fname, RTLD_NOW | RTLD_NOLOAD)
                : NULL;
  if (library)
    jit->openmp = library;
  jit->threading.depth = (ParallelDepth)find_import(jit, "omp_get_level");
  return true;
}

bool jit_load(Jit *jit, const ObjectFile *object) {
  if ((object->calls_openmp && !jit->threading.pool.run && !load_openmp(jit)) ||
      !define_weights(jit, &object->weights))
    return false;
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
      object->bytes.data, object->bytes.length, "program");
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit->engine);
  LLVMOrcJITDylibAddGenerator(
      library, LLVMOrcCreateCustomCAPIDefinitionGenerator(define_imports, jit, NULL));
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
  return call_guarded(entry, arguments, jit->threading, failure);
}
