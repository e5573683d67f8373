// What the lowerings to kernels share: the walk over a module's norm ops, and one kernel for each
// distinct problem.
#ifndef NORM_LOWERING_KERNEL_CALLS_H
#define NORM_LOWERING_KERNEL_CALLS_H

#include "lib/lowering/operand_buffers.h"

// Emits the function that solves a problem, with the argument types of OperandBuffers.
typedef MlirOperation (*KernelEmitter)(Builder *b, MlirSymbolTable symbols, const char *name,
                                       const OperandBuffers *call, const void *options);

// Replaces every norm op under `module` with a call to its kernel.
bool lower_to_kernels(MlirOperation module, KernelEmitter emit, const void *options);

// Where an op's kernel goes.
MlirOperation enclosing_module(MlirOperation op);

#endif
