#include "lib/kernel/arguments.h"

MlirType kernel_buffer_type(Builder *b, const Recipe *recipe, int tensor) {
  const KernelTensor *row = &recipe->tensors[tensor];
  return ir_flat_buffer_type(ir_element_type(b, row->element),
                             row->is_view ? DYNAMIC_SIZE : recipe_count(recipe, row->varies));
}

// The place of each argument, in their order. Returns their number.
static int list_places(const Recipe *recipe, KernelArguments *arguments, Value **places) {
  int count = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    places[count++] = &arguments->buffers[tensor];
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      places[count++] = &arguments->sizes[dim];
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    if (recipe->tensors[tensor].is_view)
      places[count++] = &arguments->offsets[tensor];
    FOR_EACH_BIT(dim, recipe->tensors[tensor].dynamic_strides)
      places[count++] = &arguments->strides[tensor][dim];
  }
  return count;
}

int kernel_argument_types(Builder *b, const Recipe *recipe, MlirType *types) {
  KernelArguments unused;
  Value *places[MAX_KERNEL_ARGUMENTS];
  int count = list_places(recipe, &unused, places);
  int next = 0;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    types[next++] = kernel_buffer_type(b, recipe, tensor);
  while (next < count)
    types[next++] = ir_index_type(b);
  return count;
}

int list_kernel_arguments(const Recipe *recipe, const KernelArguments *arguments, Value *list) {
  KernelArguments copy = *arguments;
  Value *places[MAX_KERNEL_ARGUMENTS];
  int count = list_places(recipe, &copy, places);
  for (int i = 0; i < count; i++)
    list[i] = *places[i];
  return count;
}

KernelArguments read_kernel_arguments(Builder *b, const Recipe *recipe, MlirBlock entry) {
  KernelArguments arguments = {0};
  Value *places[MAX_KERNEL_ARGUMENTS];
  int count = list_places(recipe, &arguments, places);
  for (int i = 0; i < count; i++)
    *places[i] = mlirBlockGetArgument(entry, i);
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] != DYNAMIC_SIZE)
      arguments.sizes[dim] = ir_index(b, recipe->sizes[dim]);
  return arguments;
}
