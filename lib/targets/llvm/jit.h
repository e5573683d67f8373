// Loads an object file into this process.
#ifndef NORM_TARGETS_LLVM_JIT_H
#define NORM_TARGETS_LLVM_JIT_H

#include "lib/targets/llvm/codegen.h"

// Any function, cast.
typedef void (*JitFunction)(void);

// Takes the place of the process's own symbol, if there is one.
typedef struct {
  const char *name;
  JitFunction function;
} JitSymbol;

typedef struct Jit Jit;

// Null on failure. Errors are reported at `location`, now and in later calls.
Jit *jit_create(const ObjectFile *object, const JitSymbol *symbols, size_t symbol_count,
                MlirLocation location);
void jit_destroy(Jit *jit);
// Null on failure, such as a call to a function that nothing defines.
JitFunction jit_lookup(Jit *jit, const char *name);

#endif
