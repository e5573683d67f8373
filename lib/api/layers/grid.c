#include "lib/api/layers/grid.h"

#include "dialect/view.h"

// The stride of an axis of size 1 says nothing, so that goes to the front. An input that repeats or
// reverses its elements must be copied anyway, and counts as row-major.
static void sort_axes(const Shape *shape, const int64_t *strides, int *order) {
  for (int axis = 0; axis < shape->rank; axis++)
    strides = strides && (strides[axis] > 0 || shape->sizes[axis] == 1) ? strides : NULL;
  for (int axis = 0; axis < shape->rank; axis++) {
    int at = axis;
    for (; strides && at > 0 && shape->sizes[order[at - 1]] != 1; at--) {
      if (shape->sizes[axis] != 1 && strides[order[at - 1]] >= strides[axis])
        break;
      order[at] = order[at - 1];
    }
    order[at] = axis;
  }
}

static void add_axis(Grid *grid, const LayerView *view, int axis, bool is_static) {
  int last = grid->sizes.rank - 1;
  bool joins = last >= 0 && HAS_BIT(grid->reduced, last) == HAS_BIT(view->reduced, axis);
  for (int i = 0; joins && i < OPERAND_COUNT; i++)
    joins = HAS_BIT(grid->varies[i], last) == HAS_BIT(view->varies[i], axis);
  if (!joins) {
    grid->declared.rank = grid->sizes.rank = ++last + 1;
    grid->declared.sizes[last] = grid->sizes.sizes[last] = 1;
    grid->reduced |= HAS_BIT(view->reduced, axis) ? BIT(last) : 0;
    for (int i = 0; i < OPERAND_COUNT; i++)
      grid->varies[i] |= HAS_BIT(view->varies[i], axis) ? BIT(last) : 0;
  }
  grid->sizes.sizes[last] *= view->shape.sizes[axis];
  is_static &= grid->declared.sizes[last] != DYNAMIC_SIZE;
  grid->declared.sizes[last] = is_static ? grid->sizes.sizes[last] : DYNAMIC_SIZE;
}

Grid grid_of(const NormOp *op, const int64_t *strides, bool per_sample) {
  Grid grid = {0};
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  LayerView view = layer_view(op);
  view.reduced &= per_sample ? ~BIT(0) : ALL_AXES(view.shape.rank);
  sort_axes(&input, strides, grid.order);
  // The kernel gives the batch's statistics, and the running values are updated after it.
  if (op->training)
    view.varies[OPERAND_MEAN] = view.varies[OPERAND_VARIANCE] = 0;
  // A batch of one stays an axis, so that it needs no kernel of its own.
  for (int i = 0; input.sizes[0] == 1 && i < OPERAND_COUNT; i++) {
    bool is_parameter = i >= OPERAND_SCALE && i <= OPERAND_VARIANCE;
    if (op->operands[i].ptr && !is_parameter &&
        shape_equal(&input, (Shape[]){shape_of_value(op->operands[i])}))
      view.varies[i] |= BIT(0);
  }
  for (int i = 0; i < input.rank; i++) {
    int own = grid.order[i];
    for (int axis = layer_view_axis(&view, own); axis < layer_view_axis(&view, own + 1); axis++) {
      // A row's length and the groups are the layer's own, and static ones are faster. The size of
      // a group matters only where the vectors run along it.
      bool is_row = !norm_op_has_channels(op) && HAS_BIT(view.reduced, axis);
      bool is_last_group =
          view.split_axis >= 0 && axis == view.split_axis + 1 && i == input.rank - 1;
      if (view.shape.sizes[axis] != 1 || axis == 0)
        add_axis(&grid, &view, axis, is_row || is_last_group || axis == view.split_axis);
    }
  }
  return grid;
}
