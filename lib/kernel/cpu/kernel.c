#include "lib/kernel/cpu/kernel.h"

#include "lib/kernel/arguments.h"

#include <string.h>

// Fills in the row-major strides, around the dynamic ones that are there already.
static void set_strides(CpuKernel *k, int tensor, AxisSet varies) {
  Value *strides = k->strides[tensor];
  Value dense = ir_index(k->b, 1);
  for (int dim = last_bit(varies); dim >= 0; dim = last_bit(varies & bits_below(dim))) {
    strides[dim] = strides[dim].ptr ? strides[dim] : dense;
    dense = ir_mul(k->b, strides[dim], k->sizes[dim]);
  }
}

CpuKernel kernel_in(const CpuKernel *model, MlirBlock entry) {
  const Recipe *recipe = model->recipe;
  CpuKernel k = {model->b, recipe, model->with_prescales, model->plan, entry};
  KernelArguments arguments = read_kernel_arguments(k.b, recipe, entry);
  memcpy(k.buffers, arguments.buffers, sizeof arguments.buffers);
  memcpy(k.sizes, arguments.sizes, sizeof arguments.sizes);
  memcpy(k.strides, arguments.strides, sizeof arguments.strides);
  Value zero = k.origin.offsets[FIBER_TENSOR] = ir_index(k.b, 0);
  set_strides(&k, FIBER_TENSOR, recipe->kept);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    k.origin.offsets[tensor] = recipe->tensors[tensor].is_view ? arguments.offsets[tensor] : zero;
    set_strides(&k, tensor, recipe->tensors[tensor].varies);
  }
  return k;
}

Value kernel_count(const CpuKernel *k, AxisSet dims) {
  return ir_product(k->b, k->sizes, dims);
}

const PhasePlan *phase_plan(const CpuKernel *k, const Phase *phase) {
  return &k->plan->phases[phase - k->recipe->phases];
}

Position position_moved(const CpuKernel *k, Position from, int dim, Value steps) {
  for (int i = 0; i <= FIBER_TENSOR; i++)
    if (k->strides[i][dim].ptr)
      from.offsets[i] = ir_add(k->b, from.offsets[i], ir_mul(k->b, steps, k->strides[i][dim]));
  return from;
}

Position position_shifted(const CpuKernel *k, Position at, const Position *from,
                          const Position *to) {
  FOR_EACH_BIT(i, recipe_tensors(k->recipe))
    at.offsets[i] = ir_add(k->b, at.offsets[i], ir_sub(k->b, to->offsets[i], from->offsets[i]));
  return at;
}

Position position_opaque(const CpuKernel *k, Position at) {
  FOR_EACH_BIT(i, recipe_tensors(k->recipe)) {
    bool is_static = true;
    FOR_EACH_BIT(dim, k->recipe->tensors[i].varies)
      is_static &= static_value(k->strides[i][dim]) != DYNAMIC_SIZE;
    if (is_static)
      continue;
    // No offset is this low, even under a negative stride.
    Value floor = ir_index(k->b, INT64_MIN / 2);
    at.offsets[i] =
        ir_value(k->b, "arith.maxsi", OPERANDS(at.offsets[i], floor), RESULTS(type_of(floor)));
  }
  return at;
}

Nest nest_open(const CpuKernel *k, Nest nest) {
  FOR_EACH_BIT(dim, nest.dims)
    if (static_value(nest.extents[dim]) == 0)
      return nest;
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
