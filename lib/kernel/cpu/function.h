// The private function that solves a problem on a CPU.
#ifndef NORM_KERNEL_CPU_FUNCTION_H
#define NORM_KERNEL_CPU_FUNCTION_H

#include "lib/kernel/cpu/target.h"
#include "lib/lowering/kernel_calls.h"

typedef struct {
  Target target;
  // 0 asks OpenMP at run time.
  int threads;
} Machine;

// A KernelEmitter whose options are a Machine.
MlirOperation emit_simd_kernel(Builder *b, MlirSymbolTable symbols, const char *name,
                               const OperandBuffers *call, const void *machine);

#endif
