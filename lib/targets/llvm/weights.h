// A module's large constants, kept out of its object file. On their way through LLVM and the JIT's
// linker they would be copied five times.
#ifndef NORM_TARGETS_LLVM_WEIGHTS_H
#define NORM_TARGETS_LLVM_WEIGHTS_H

#include <mlir-c/IR.h>

// All of it is borrowed from the module's context.
typedef struct {
  // Terminated.
  const char *symbol;
  MlirStringRef bytes;
  size_t alignment;
} Weight;

// The caller frees the list.
typedef struct {
  Weight *list;
  size_t count;
} Weights;

// Turns the large constant globals of a module in the LLVM dialect into declarations. Reports and
// returns false if memory runs out.
bool detach_weights(MlirModule module, Weights *weights);

#endif
