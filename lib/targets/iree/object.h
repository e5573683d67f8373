// A kernel goes to IREE as machine code. As IR, IREE would narrow the f64 sums of a gradient to
// f32, and refuse tables of over 32 KiB.
#ifndef NORM_TARGETS_IREE_OBJECT_H
#define NORM_TARGETS_IREE_OBJECT_H

#include "lib/kernel/cpu/plan.h"
#include "lib/lowering/lowering.h"

typedef struct {
  const char *name;
  const Recipe *recipe;
  const CpuMachine *machine;
  const CpuOptions *options;
} IreeKernel;

// A memref of bytes. IREE packs tensors into one buffer, and passes where each starts only to a
// type with a dynamic offset.
MlirType binding_type(Builder *b);

// The object has a C interface of the kernel's name. That takes the kernel's arguments, with a
// binding in place of each memref.
bool compile_kernel(const IreeKernel *kernel, MlirLocation location, Text *object);

#endif
