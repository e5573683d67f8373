// The private function that solves a problem on a CPU.
#ifndef NORM_SIMD_FUNCTION_H
#define NORM_SIMD_FUNCTION_H

#include "lib/conversions/kernel_calls.h"
#include "lib/kernel/target.h"

typedef struct {
  Target target;
  // 0 asks OpenMP at run time.
  int threads;
} Machine;

// A KernelEmitter whose options are a Machine.
MlirOperation emit_simd_kernel(Builder *b, MlirSymbolTable symbols, const char *name,
                               const OperandBuffers *call, const void *machine);

#endif
