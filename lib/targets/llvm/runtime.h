// Lets compiled code fail without ending the process. MLIR lowers a failed cf.assert to puts and
// abort, and never tests what malloc returns, so the JIT gives the code its own such functions.
#ifndef NORM_TARGETS_LLVM_RUNTIME_H
#define NORM_TARGETS_LLVM_RUNTIME_H

#include "lib/support/text.h"

// Any function, cast.
typedef void (*AnyFunction)(void);
// See PACKED_ENTRY_PREFIX.
typedef void (*PackedEntry)(void *const *arguments);
// omp_get_level.
typedef int (*ParallelDepth)(void);

typedef struct {
  const char *name;
  AnyFunction function;
  bool manages_memory;
} RuntimeFunction;

// Null if the runtime has none.
const RuntimeFunction *runtime_function_named(const char *name);

// Calls code that was linked with those functions. If it fails, this frees what it had allocated,
// appends lines of errors to `failure` and returns false. `depth` is null for code without threads.
bool call_guarded(PackedEntry entry, void *const *arguments, ParallelDepth depth, Text *failure);

#endif
