// The private function that launches a problem's GPU kernels.
#ifndef NORM_KERNEL_GPU_LAUNCHES_H
#define NORM_KERNEL_GPU_LAUNCHES_H

#include "lib/lowering/kernel_calls.h"

// A KernelEmitter, which takes no options.
MlirOperation emit_gpu_launches(Builder *b, MlirSymbolTable symbols, const char *name,
                                const OperandBuffers *call, const void *options);

#endif
