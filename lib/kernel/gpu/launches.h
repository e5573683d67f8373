// A recipe as gpu dialect kernels, and the function that launches them.
#ifndef NORM_KERNEL_GPU_LAUNCHES_H
#define NORM_KERNEL_GPU_LAUNCHES_H

#include "lib/kernel/gpu/target.h"
#include "lib/kernel/recipe.h"

// Adds a private function, with the arguments of lib/kernel/arguments.h, and a gpu.module to the
// symbol table's module. The recipe must be simplified.
MlirOperation emit_gpu_launches(Builder *b, MlirSymbolTable symbols, const char *name,
                                const Recipe *recipe, const GpuTarget *target);

#endif
