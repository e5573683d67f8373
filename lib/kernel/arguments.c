#include "lib/kernel/arguments.h"

#include "lib/builder/arith.h"

MlirType kernel_buffer_type(Builder *b, const Recipe *recipe, int tensor) {
  const KernelTensor *row = &recipe->tensors[tensor];
  return ir_flat_buffer_type(ir_float_type(b, row->element), recipe_count(recipe, row->varies));
}

int kernel_argument_types(Builder *b, const Recipe *recipe, MlirType *types) {
  int count = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    types[count++] = kernel_buffer_type(b, recipe, tensor);
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      types[count++] = ir_index_type(b);
  return count;
}

int list_kernel_arguments(const Recipe *recipe, const KernelArguments *arguments, Value *list) {
  int count = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    list[count++] = arguments->buffers[tensor];
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      list[count++] = arguments->sizes[dim];
  return count;
}

KernelArguments read_kernel_arguments(Builder *b, const Recipe *recipe, MlirBlock entry) {
  KernelArguments arguments = {0};
  intptr_t next = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    arguments.buffers[tensor] = mlirBlockGetArgument(entry, next++);
  for (int dim = 0; dim < recipe->rank; dim++)
    arguments.sizes[dim] = recipe->sizes[dim] == DYNAMIC_SIZE ? mlirBlockGetArgument(entry, next++)
                                                              : ir_index(b, recipe->sizes[dim]);
  return arguments;
}
