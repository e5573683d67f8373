#include "dialect/view.h"

int layer_view_axis(const LayerView *view, int input_axis) {
  return input_axis + (view->split_axis != NO_AXIS && input_axis > view->split_axis);
}

int layer_view_input_axis(const LayerView *view, int axis) {
  return axis - (view->split_axis != NO_AXIS && axis > view->split_axis);
}

bool layer_view_uses(const NormOp *op, Operand operand) {
  bool is_statistic = HAS_BIT(norm_op_stage(op, STAGE_STATISTIC), operand);
  return op->operands[operand].ptr && !(is_statistic && op->training && !op->return_statistics);
}

static void append_size(Shape *shape, int64_t size) {
  shape->sizes[shape->rank++] = size;
}

// Appends the sizes of the groups and of their members, for a dimension along the channels.
static void append_split(Shape *shape, int64_t channels, int64_t groups) {
  append_size(shape, channels == 1 ? 1 : groups);
  append_size(shape, channels == 1 || channels == DYNAMIC_SIZE ? channels : channels / groups);
}

Shape layer_view_operand_shape(const LayerView *view, const NormOp *op, Operand operand) {
  Shape written = shape_of_value(op->operands[operand]);
  Shape shape = {0};
  int axis = NO_AXIS;
  for (int dimension = 0; dimension < written.rank; dimension++) {
    axis = norm_op_parameter_axis(op, written.rank, dimension);
    if (axis == view->split_axis)
      append_split(&shape, written.sizes[dimension], op->num_groups);
    else
      append_size(&shape, written.sizes[dimension]);
  }
  // A single value broadcasts from anywhere.
  if (shape_count(&written, ALL_AXES(written.rank)) == 1 && operand != OPERAND_INPUT &&
      written.rank <= 1)
    return written;
  for (int later = layer_view_axis(view, axis + 1); later < view->shape.rank; later++)
    append_size(&shape, 1);
  return shape;
}

static AxisSet varying_axes(const LayerView *view, const NormOp *op, Operand operand) {
  Shape shape = layer_view_operand_shape(view, op, operand);
  AxisSet axes = 0;
  for (int axis = view->shape.rank - 1, own = shape.rank - 1; axis >= 0 && own >= 0; axis--, own--)
    axes |= shape.sizes[own] != 1 ? BIT(axis) : 0;
  return axes;
}

LayerView layer_view(const NormOp *op) {
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  LayerView view = {.split_axis = NO_AXIS};
  // One group is a layer norm as it stands, and one channel per group an instance norm.
  bool pools_channels =
      op->kind == OP_GROUP_NORM && input.sizes[op->channel_axis] != op->num_groups;
  if (pools_channels && op->num_groups > 1)
    view.split_axis = op->channel_axis;

  for (int axis = 0; axis < input.rank; axis++) {
    if (axis == view.split_axis)
      append_split(&view.shape, input.sizes[axis], op->num_groups);
    else
      append_size(&view.shape, input.sizes[axis]);
  }
  FOR_EACH_BIT(axis, norm_op_reduced_axes(op))
    view.reduced |= BIT(layer_view_axis(&view, axis));
  if (pools_channels)
    view.reduced |= BIT(layer_view_axis(&view, op->channel_axis + 1) - 1);

  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (layer_view_uses(op, operand))
      view.varies[operand] = varying_axes(&view, op, operand);
  return view;
}
