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

// As NormThreadPool. `run` is null for none.
typedef struct {
  int (*size)(void *data);
  void (*run)(void *data, int count, void (*task)(void *context, int index), void *context);
  void *data;
} ThreadPool;

// Where a call's parallel regions run, and where it stands in one. All zero for code without any.
typedef struct {
  // With libomp.
  ParallelDepth depth;
  // The rest is for parallel.c.
  ThreadPool pool;
  int next_team_size;
  struct Member *member;
} Threading;

typedef struct {
  const char *name;
  AnyFunction function;
  bool manages_memory;
} RuntimeFunction;

// Null if the runtime has none.
const RuntimeFunction *runtime_function_named(const char *name);

// Calls code that was linked with those functions. If it fails, this frees what it had allocated,
// appends lines of errors to `failure` and returns false.
bool call_guarded(PackedEntry entry, void *const *arguments, Threading threading, Text *failure);

// For the functions that such code calls.
Threading *current_threading(void);
// Ends the call, and takes over the lines.
_Noreturn void fail_current_call(Text *failure);

#endif
