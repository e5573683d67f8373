#include "lib/transforms/raise/gradient/grid.h"

bool grid_init(Grid *grid, const SpelledNorm *norm) {
  *grid = (Grid){{norm->input, sizes_of(norm->input, norm->input)}};
  RelativeSizes *sizes = &grid->space.sizes;
  bool is_split = parts_refine(&norm->reduced, sizes);
  FOR_EACH_BIT(operand, SCALE_AND_BIAS)
    is_split = is_split && parts_refine(&norm->parameters[operand].parts, sizes);
  for (int axis = 0; axis < sizes->rank; axis++)
    grid->all |= size_is_unit(sizes->sizes[axis]) ? 0 : BIT(axis);
  return is_split && parts_axes(&norm->reduced, sizes, &grid->reduced) && grid->reduced;
}

static AxisSet dynamic_axes(const Shape *shape) {
  AxisSet axes = 0;
  for (int axis = 0; axis < shape->rank; axis++)
    axes |= shape->sizes[axis] == DYNAMIC_SIZE ? BIT(axis) : 0;
  return axes;
}

// False if the tensor's sizes don't fit the axes. A dynamic size of unknown origin is taken to fit:
// the ops that join the tensor to the input require that.
static bool layout_of(Layout *layout, const Grid *grid, Value tensor, AxisSet axes) {
  if (!is_plain_tensor(tensor))
    return false;
  const RelativeSizes *grid_sizes = &grid->space.sizes;
  Shape shape = shape_of_value(tensor);
  RelativeSizes sizes = sizes_of(tensor, grid->space.input);
  *layout = (Layout){sizes.rank};
  for (int axis = 0; axis < sizes.rank; axis++) {
    RelativeSize size = sizes.sizes[axis];
    if (!size_is_known(size)) {
      RelativeSize later = sizes_count(&sizes, ~ALL_AXES(axis + 1));
      size = size_is_known(later) ? size_over(sizes_count(grid_sizes, axes), later)
                                  : sizes_count(grid_sizes, axes & -axes);
      if (!size.dynamic || shape.sizes[axis] != DYNAMIC_SIZE)
        return false;
    }
    while (!size_equal(sizes_count(grid_sizes, layout->axes[axis]), size)) {
      if (!axes)
        return false;
      layout->axes[axis] |= axes & -axes;
      axes &= axes - 1;
    }
  }
  return !axes;
}

bool grid_fits(const Grid *grid, Value tensor, AxisSet axes) {
  return layout_of(&(Layout){0}, grid, tensor, axes);
}

RelativeSizes grid_sizes_of(const Grid *grid, Value tensor, AxisSet axes) {
  Layout layout = {0};
  layout_of(&layout, grid, tensor, axes);
  RelativeSizes sizes = {layout.rank};
  for (int axis = 0; axis < layout.rank; axis++)
    sizes.sizes[axis] = sizes_count(&grid->space.sizes, layout.axes[axis]);
  return sizes;
}

// Gives the `open` loops the axes that the operand has there. The other loops must agree with it.
static bool place_loops(Layout *loops, AxisSet open, const Grid *grid,
                        const IndexedOperand *operand, AxisSet axes) {
  Layout own;
  if (!layout_of(&own, grid, operand->value, axes))
    return false;
  for (int axis = 0; axis < own.rank; axis++) {
    int loop = (int)operand->loops[axis];
    if (loop >= 0 && HAS_BIT(open, loop))
      loops->axes[loop] = own.axes[axis];
    else if (own.axes[axis] != (loop >= 0 ? loops->axes[loop] : 0))
      return false;
  }
  return true;
}

bool layout_of_loops(Layout *loops, const Grid *grid, const StructuredOp *structured,
                     AxisSet axes) {
  enum { MAX_TRIES = 64 };
  *loops = (Layout){structured->loop_count};
  const IndexedOperand *result = &structured->operands[structured->input_count];
  if (!place_loops(loops, UINT64_MAX, grid, result, axes))
    return false;
  if (!structured->reduced)
    return true;
  const IndexedOperand *summed = structured->operands;
  while (summed < result && operand_loops(summed) != (operand_loops(result) | structured->reduced))
    summed++;
  // All the other axes first, and then each subset of them.
  AxisSet others = grid->all & ~axes, chosen = others;
  for (int i = 0; summed < result && i < MAX_TRIES; i++) {
    if (place_loops(loops, structured->reduced, grid, summed, axes | chosen))
      return true;
    chosen = (chosen - others) & others;
    if (chosen == others)
      break;
  }
  return false;
}

bool operand_axes(const Grid *grid, const Layout *loops, const IndexedOperand *operand,
                  AxisSet *axes) {
  *axes = 0;
  FOR_EACH_BIT(loop, operand_loops(operand))
    *axes |= loops->axes[loop];
  Layout copy = *loops;
  return place_loops(&copy, 0, grid, operand, *axes);
}

static bool has_known_sizes(const Grid *grid, Value tensor) {
  RelativeSizes sizes = sizes_of(tensor, grid->space.input);
  return size_is_known(sizes_count(&sizes, UINT64_MAX));
}

bool keeps_layout(const Grid *grid, MlirOperation op) {
  Reshape reshape;
  reshape_read(&reshape, op);
  Shape source = shape_of_value(reshape.source), result = shape_of_value(reshape.result);
  bool is_settled = reshape.kind == RESHAPE_CAST || reshape_has_groups(&reshape) ||
                    count_bits(dynamic_axes(&result)) <= 1;
  AxisSet dynamic = dynamic_axes(source.rank > result.rank ? &source : &result);
  for (int i = 0; reshape_has_groups(&reshape) && i < reshape.group_count; i++)
    is_settled &= count_bits(dynamic & reshape.groups[i]) <= 1;
  return is_settled ||
         (has_known_sizes(grid, reshape.source) && has_known_sizes(grid, reshape.result));
}
