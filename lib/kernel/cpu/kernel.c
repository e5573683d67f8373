#include "lib/kernel/cpu/kernel.h"

#include "lib/builder/arith.h"

#include <string.h>

void kernel_init(CpuKernel *k, Builder *b, const Recipe *recipe, MlirBlock entry) {
  *k = (CpuKernel){.b = b, .recipe = recipe, .entry = entry, .layout_count = 1};
  KernelArguments arguments = read_kernel_arguments(b, recipe, entry);
  memcpy(k->buffers, arguments.buffers, sizeof k->buffers);
  memcpy(k->sizes, arguments.sizes, sizeof k->sizes);

  AxisSet varies[MAX_LAYOUTS] = {[FIBER_LAYOUT] = recipe->kept};
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    int layout = 0;
    while (layout < k->layout_count && varies[layout] != recipe->tensors[tensor].varies)
      layout++;
    varies[layout] = recipe->tensors[tensor].varies;
    k->layout_count += layout == k->layout_count;
    k->layouts[tensor] = layout;
  }
  for (int layout = 0; layout < k->layout_count; layout++)
    FOR_EACH_BIT(dim, varies[layout])
      k->strides[layout][dim] = kernel_count(k, varies[layout] & ~ALL_AXES(dim + 1));
}

Value kernel_count(const CpuKernel *k, AxisSet dims) {
  return ir_product(k->b, k->sizes, dims);
}

Position position_origin(const CpuKernel *k) {
  Position origin = {0};
  Value zero = ir_index(k->b, 0);
  for (int layout = 0; layout < k->layout_count; layout++)
    origin.offsets[layout] = zero;
  return origin;
}

Position position_moved(const CpuKernel *k, Position from, int dim, Value steps) {
  for (int layout = 0; layout < k->layout_count; layout++)
    if (k->strides[layout][dim].ptr)
      from.offsets[layout] =
          ir_add(k->b, from.offsets[layout], ir_mul(k->b, steps, k->strides[layout][dim]));
  return from;
}

Position position_sum(const CpuKernel *k, Position a, Position b) {
  for (int layout = 0; layout < k->layout_count; layout++)
    a.offsets[layout] = ir_add(k->b, a.offsets[layout], b.offsets[layout]);
  return a;
}

Position position_difference(const CpuKernel *k, Position a, Position b) {
  for (int layout = 0; layout < k->layout_count; layout++)
    a.offsets[layout] = ir_sub(k->b, a.offsets[layout], b.offsets[layout]);
  return a;
}

Nest nest_open(const CpuKernel *k, Nest nest) {
  FOR_EACH_BIT(dim, nest.dims) {
    nest.loops[dim] = loop_open(k->b, (Loop){.end = nest.extents[dim], .carried = nest.carried});
    nest.at = position_moved(k, nest.at, dim, nest.loops[dim].index);
  }
  nest.is_open = true;
  return nest;
}

void nest_close(const CpuKernel *k, Nest *nest) {
  for (int dim = last_bit(nest->dims); dim >= 0; dim--)
    if (HAS_BIT(nest->dims, dim))
      loop_close(k->b, &nest->loops[dim]);
  nest->is_open = false;
}
