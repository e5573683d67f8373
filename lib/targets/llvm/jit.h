// Loads an object file into this process. Create a Jit, define symbols, load the object, find its
// entries, and seal it. Any number of threads may then call it.
#ifndef NORM_TARGETS_LLVM_JIT_H
#define NORM_TARGETS_LLVM_JIT_H

#include "lib/targets/llvm/codegen.h"
#include "lib/targets/llvm/runtime.h"

typedef struct Jit Jit;

// Null on failure. Errors are reported at `location`, until the Jit is sealed.
Jit *jit_create(MlirLocation location, ThreadPool pool);
void jit_destroy(Jit *jit);
// It takes the place of the runtime's or the process's own, if there is one.
bool jit_define(Jit *jit, const char *name, AnyFunction function);
// Copies the weights. Loads libomp too, if the object calls it and there is no pool.
bool jit_load(Jit *jit, const ObjectFile *object);
// Null on failure, such as a call to a function that nothing defines.
PackedEntry jit_find_entry(Jit *jit, MlirStringRef export_name);
// Lets the Jit outlive the location's context.
void jit_seal(Jit *jit);

// As call_guarded.
bool jit_call(const Jit *jit, PackedEntry entry, void *const *arguments, Text *failure);

#endif
