// A job as a gpu.func, and its launch.
#ifndef NORM_KERNEL_GPU_KERNEL_H
#define NORM_KERNEL_GPU_KERNEL_H

#include "lib/kernel/gpu/job.h"

// The gpu.module for the kernels of one host function. The first kernel creates it.
typedef struct {
  MlirSymbolTable symbols;
  MlirStringRef host_name;
  MlirOperation op;
} GpuModule;

void launch_kernel(Builder *b, GpuModule *module, const Recipe *recipe, const Job *job,
                   const Bindings *bindings, Value workgroups);

#endif
