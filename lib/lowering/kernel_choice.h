// The kernels for one op, and the choice among them at run time.
//
// A kernel is fastest where its tensors are dense, so that dimensions join, and needs strides of 1
// for its vectors. Where the types leave strides open, an op gets up to three kernels: one for the
// likely strides, one for any with an innermost stride of 1, and one for all the rest.
#ifndef NORM_LOWERING_KERNEL_CHOICE_H
#define NORM_LOWERING_KERNEL_CHOICE_H

#include "lib/lowering/kernel_cache.h"
#include "lib/lowering/views.h"

enum { MAX_CHOICES = 3 };

typedef struct {
  // For each view, the axes along which the kernel takes it for dense and the types don't prove it.
  AxisSet assumed[MAX_TENSORS];
  Recipe recipe;
  // The dimensions of the op's recipe that make up each of this one's.
  AxisSet joined[MAX_DIMS];
  MlirOperation kernel;
} KernelChoice;

typedef struct {
  // Not simplified, and with no dynamic strides.
  Recipe recipe;
  View views[MAX_TENSORS];
  // The last assumes nothing.
  KernelChoice choices[MAX_CHOICES];
  int count;
} KernelChoices;

// Given the recipe and its views, finds or emits the kernels. Reports and returns false if memory
// runs out.
bool find_kernels(KernelChoices *all, KernelCache *cache, MlirOperation module,
                  const BackEnd *back_end, MlirLocation location);
// Calls the first kernel that fits the buffers. `sizes` are those of the recipe's dimensions.
void ir_call_kernel(Builder *b, KernelChoices *all, const Value buffers[MAX_TENSORS],
                    const Value *sizes);

#endif
