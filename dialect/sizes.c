#include "dialect/sizes.h"

#include "lib/builder/arith.h"

#include <inttypes.h>
#include <stdio.h>

static void check_parameter(Builder *b, const NormOp *op, Operand operand) {
  Value input = op->operands[OPERAND_INPUT];
  Shape shape = shape_of_value(op->operands[operand]);
  for (int dimension = 0; dimension < shape.rank; dimension++) {
    int axis = norm_op_parameter_axis(op, shape.rank, dimension);
    int64_t size = shape.sizes[dimension];
    if (size == 1 || (size != DYNAMIC_SIZE && shape_of_value(input).sizes[axis] != DYNAMIC_SIZE))
      continue;
    char message[128];
    snprintf(message, sizeof message,
             "%s: dimension %d of %s must have the size of the input's axis %d",
             op_info(op->kind)->name, dimension, operand_name(operand), axis);
    Value full = ir_dim(b, input, axis);
    ir_assert(b, ir_equal(b, ir_dim(b, op->operands[operand], dimension), full), message);
  }
}

void ir_check_sizes(Builder *b, const NormOp *op) {
  Value input = op->operands[OPERAND_INPUT];
  if (op->kind == OP_GROUP_NORM && op->num_groups > 1 &&
      shape_of_value(input).sizes[op->channel_axis] == DYNAMIC_SIZE) {
    char message[128];
    snprintf(message, sizeof message, "%s: num_groups %" PRId64 " must divide the channels",
             op_info(op->kind)->name, op->num_groups);
    Value left = ir_with(b, ir_rem, ir_dim(b, input, op->channel_axis), (double)op->num_groups);
    ir_assert(b, ir_with(b, ir_equal, left, 0), message);
  }
  for (Operand operand = OPERAND_SCALE; operand < OPERAND_COUNT; operand++)
    if (layer_view_uses(op, operand) && !norm_op_is_per_group(op, operand))
      check_parameter(b, op, operand);
}

Extents ir_view_extents(Builder *b, const NormOp *op, const LayerView *view) {
  Extents extents = {.shape = view->shape};
  for (int axis = 0; axis < view->shape.rank; axis++) {
    if (view->shape.sizes[axis] != DYNAMIC_SIZE)
      continue;
    int input_axis = layer_view_input_axis(view, axis);
    extents.sizes[axis] = ir_dim(b, op->operands[OPERAND_INPUT], input_axis);
    if (input_axis == view->split_axis)
      extents.sizes[axis] = ir_with(b, ir_div, extents.sizes[axis], (double)op->num_groups);
  }
  return extents;
}
