// Runs parallel loops on a ThreadPool. MLIR lowers scf.parallel to a few functions of libomp, and
// these take their place.
#ifndef NORM_TARGETS_LLVM_PARALLEL_H
#define NORM_TARGETS_LLVM_PARALLEL_H

#include "lib/targets/llvm/runtime.h"

// Null if there is none.
AnyFunction parallel_function_named(const char *name);

#endif
