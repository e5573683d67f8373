// The function that stands for a kernel on buffers. It takes the recipe's tensors in their order,
// as memrefs of rank 1, then its dynamic sizes, and then each view's offset and dynamic strides.
#ifndef NORM_KERNEL_ARGUMENTS_H
#define NORM_KERNEL_ARGUMENTS_H

#include "lib/kernel/recipe.h"

enum { MAX_KERNEL_ARGUMENTS = MAX_TENSORS + MAX_DIMS + MAX_TENSORS * (1 + MAX_DIMS) };

typedef struct {
  // Null for an empty row.
  Value buffers[MAX_TENSORS];
  // The static ones are constants.
  Value sizes[MAX_DIMS];
  // In elements. Null but for a view, and its dynamic strides.
  Value offsets[MAX_TENSORS];
  Value strides[MAX_TENSORS][MAX_DIMS];
} KernelArguments;

MlirType kernel_buffer_type(Builder *b, const Recipe *recipe, int tensor);
// These two return the number of arguments.
int kernel_argument_types(Builder *b, const Recipe *recipe, MlirType *types);
int list_kernel_arguments(const Recipe *recipe, const KernelArguments *arguments, Value *list);
KernelArguments read_kernel_arguments(Builder *b, const Recipe *recipe, MlirBlock entry);

#endif
