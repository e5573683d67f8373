#include "dialect/sizes.h"

#include "lib/builder/arith.h"

#include <inttypes.h>
#include <mlir-c/BuiltinTypes.h>

static int64_t groups_along(const NormOp *op, int input_axis) {
  return op->kind == OP_GROUP_NORM && input_axis == op->channel_axis ? op->num_groups : 1;
}

SizeRequirements norm_op_size_requirements(const NormOp *op) {
  SizeRequirements all = {0};
  if (groups_along(op, op->channel_axis) != 1)
    all.items[all.count++] = (SizeRequirement){OPERAND_INPUT,
                                               operand_name(OPERAND_INPUT),
                                               op->operands[OPERAND_INPUT],
                                               op->channel_axis,
                                               op->channel_axis,
                                               op->num_groups};
  for (Operand operand = OPERAND_INPUT + 1; operand < OPERAND_COUNT; operand++) {
    Value parameter = op->operands[operand];
    if (!parameter.ptr || !has_shape(type_of(parameter)) || norm_op_is_per_group(op, operand))
      continue;
    Shape shape = shape_of_value(parameter);
    for (int dimension = 0; dimension < shape.rank; dimension++) {
      int axis = norm_op_parameter_axis(op, shape.rank, dimension);
      if (shape.sizes[dimension] != 1 ||
          (norm_op_updates_along(op, operand, axis) && norm_op_is_dps(op)))
        all.items[all.count++] = (SizeRequirement){
            operand, operand_name(operand), parameter, dimension, axis, groups_along(op, axis)};
    }
  }
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value destination = op->destinations[result];
    for (int dimension = 0; destination.ptr && dimension < rank_of(destination); dimension++) {
      int axis = norm_op_result_axis(op, result, dimension);
      SizeRequirement required = {OPERAND_COUNT, "outs", destination,
                                  dimension,     axis,   groups_along(op, axis)};
      const ResultInfo *info = result_info(result);
      if (dimension == norm_op_group_dimension(op, result))
        required = (SizeRequirement){OPERAND_COUNT, "outs",  destination,
                                     dimension,     NO_AXIS, op->num_groups};
      if (axis != NO_AXIS || info->is_gradient)
        all.items[all.count++] = required;
    }
  }
  return all;
}

ResultSource norm_op_result_source(const NormOp *op, Result result) {
  if (result_info(result)->is_gradient)
    return (ResultSource){result_info(result)->of};
  if (!result_info(result)->is_statistic)
    return (ResultSource){OPERAND_INPUT};
  if (op->kind == OP_BATCH_NORM && result != RESULT_QUANT_SCALE)
    return (ResultSource){result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE};
  return (ResultSource){OPERAND_INPUT, .is_computed_statistic = true};
}

Element norm_op_result_element(const NormOp *op, Result result) {
  ResultSource source = norm_op_result_source(op, result);
  Element element = float_in(op->operands[source.operand]);
  if (result == RESULT_QUANT_SCALE)
    return ELEMENT_F32;
  if (result == RESULT_SUM)
    return norm_op_source_element(op);
  if (result == RESULT_OUTPUT && op->output_element)
    return op->output_element;
  if (!source.is_computed_statistic)
    return element;
  Value old = op->results[result];
  return element_for_arithmetic(element, old.ptr ? float_in(old) : ELEMENT_F32);
}

static Shape result_shape(const NormOp *op, Result result) {
  ResultSource source = norm_op_result_source(op, result);
  Shape shape = shape_of_value(op->operands[source.operand]);
  if (source.is_computed_statistic && op->kind == OP_GROUP_NORM)
    shape.sizes[op->channel_axis] = op->num_groups;
  return shape_reduced(&shape, source.is_computed_statistic ? norm_op_reduced_axes(op) : 0);
}

MlirType norm_op_result_type(const NormOp *op, Result result) {
  ResultSource source = norm_op_result_source(op, result);
  MlirType type = type_of(op->operands[source.operand]);
  Element element = norm_op_result_element(op, result);
  if (!source.is_computed_statistic && (element == float_of(type) || !mlirTypeIsAShaped(type)))
    return type;
  MlirType scalar = element_type(mlirTypeGetContext(type), element);
  if (!has_shape(type))
    return mlirUnrankedTensorTypeGet(scalar);
  return shape_tensor_type((Shape[]){result_shape(op, result)}, scalar);
}

static bool needs_check(const NormOp *op, const SizeRequirement *required) {
  Value input = op->operands[OPERAND_INPUT];
  if (required->operand != OPERAND_COUNT && !layer_view_uses(op, required->operand))
    return false;
  if (required->input_axis == NO_AXIS)
    return shape_of_value(required->tensor).sizes[required->dimension] == DYNAMIC_SIZE;
  if (required->operand != OPERAND_INPUT && mlirValueEqual(required->tensor, input))
    return false;
  return shape_of_value(required->tensor).sizes[required->dimension] == DYNAMIC_SIZE ||
         shape_of_value(input).sizes[required->input_axis] == DYNAMIC_SIZE;
}

bool norm_op_needs_no_checks(const NormOp *op) {
  SizeRequirements all = norm_op_size_requirements(op);
  for (int i = 0; i < all.count; i++)
    if (needs_check(op, &all.items[i]))
      return false;
  return true;
}

static void check_requirement(Builder *b, const NormOp *op, const SizeRequirement *required) {
  Value input = op->operands[OPERAND_INPUT];
  const char *name = norm_op_info(op)->name;
  if (required->input_axis == NO_AXIS) {
    Value size = ir_dim(b, required->tensor, required->dimension);
    ir_assert(b, ir_with(b, ir_equal, size, (double)required->groups),
              describe("%s: dimension %d of %s must have size %" PRId64, name, required->dimension,
                       required->name, required->groups)
                  .text);
    return;
  }
  Value full = ir_dim(b, input, required->input_axis);
  if (required->operand == OPERAND_INPUT) {
    Value left = ir_with(b, ir_rem, full, (double)required->groups);
    ir_assert(
        b, ir_with(b, ir_equal, left, 0),
        describe("%s: num_groups %" PRId64 " must divide the channels", name, required->groups)
            .text);
  } else {
    ir_assert(b, ir_equal(b, ir_dim(b, required->tensor, required->dimension), full),
              describe("%s: dimension %d of %s must have the size of the input's axis %d", name,
                       required->dimension, required->name, required->input_axis)
                  .text);
  }
}

void ir_check_sizes(Builder *b, const NormOp *op) {
  SizeRequirements all = norm_op_size_requirements(op);
  for (int i = 0; i < all.count; i++)
    if (needs_check(op, &all.items[i]))
      check_requirement(b, op, &all.items[i]);
}

Extents ir_result_extents(Builder *b, const NormOp *op, Result result) {
  if (op->destinations[result].ptr)
    return ir_extents(b, op->destinations[result]);
  Extents extents = ir_extents(b, op->operands[norm_op_result_source(op, result).operand]);
  extents.shape = result_shape(op, result);
  return extents;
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
