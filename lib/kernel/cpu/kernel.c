#include "lib/kernel/cpu/kernel.h"

#include "lib/builder/arith.h"

#include <string.h>

// `jumps` has the strides that are not dense, or is null.
static int add_layout(CpuKernel *k, AxisSet varies, const Value *dynamic_strides) {
  Value *strides = k->strides[k->layout_count];
  int inner = NO_DIM;
  for (int dim = last_bit(varies); dim >= 0; dim = last_bit(varies & bits_below(dim))) {
    if (dynamic_strides && dynamic_strides[dim].ptr)
      strides[dim] = dynamic_strides[dim];
    else
      strides[dim] =
          inner == NO_DIM ? ir_index(k->b, 1) : ir_mul(k->b, strides[inner], k->sizes[inner]);
    inner = dim;
  }
  return k->layout_count++;
}

static int dense_layout(CpuKernel *k, int tensor) {
  const KernelTensor *rows = k->recipe->tensors;
  if (rows[tensor].varies == k->recipe->kept)
    return FIBER_LAYOUT;
  FOR_EACH_BIT(earlier, recipe_tensors(k->recipe) & bits_below(tensor))
    if (!rows[earlier].is_view && rows[earlier].varies == rows[tensor].varies)
      return k->layouts[earlier];
  return add_layout(k, rows[tensor].varies, NULL);
}

void kernel_init(CpuKernel *k, Builder *b, const Recipe *recipe, MlirBlock entry) {
  *k = (CpuKernel){.b = b, .recipe = recipe, .entry = entry};
  KernelArguments arguments = read_kernel_arguments(b, recipe, entry);
  memcpy(k->buffers, arguments.buffers, sizeof k->buffers);
  memcpy(k->sizes, arguments.sizes, sizeof k->sizes);
  add_layout(k, recipe->kept, NULL);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    const KernelTensor *row = &recipe->tensors[tensor];
    k->layouts[tensor] = row->is_view ? add_layout(k, row->varies, arguments.strides[tensor])
                                      : dense_layout(k, tensor);
    k->starts[k->layouts[tensor]] = arguments.offsets[tensor];
  }
}

Value kernel_count(const CpuKernel *k, AxisSet dims) {
  return ir_product(k->b, k->sizes, dims);
}

Position position_origin(const CpuKernel *k) {
  Position origin = {0};
  Value zero = ir_index(k->b, 0);
  for (int layout = 0; layout < k->layout_count; layout++)
    origin.offsets[layout] = k->starts[layout].ptr ? k->starts[layout] : zero;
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
