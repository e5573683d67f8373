#include "lib/onnx/convert/regroup.h"

#include "dialect/build.h"
#include "lib/match/reshape.h"
#include "lib/match/size_origin.h"
#include "lib/match/walk.h"
#include "lib/onnx/convert/reshapes.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

static const char SUPERSEDED[] = "onnx.superseded";

// The input of the node that reshaped it, whose ops all have that node's location.
static Value before_reshape(Value value) {
  MlirLocation node = mlirValueGetLocation(value);
  for (int step = 0; step < MAX_WALK && is_plain_reshape(defining_op(value)) &&
                     mlirLocationEqual(mlirValueGetLocation(value), node);
       step++)
    value = op_operand(defining_op(value), 0);
  return value;
}

// Null in place of a constant that is `neutral` throughout.
static Value unless_neutral(Value parameter, double neutral) {
  Constant constant;
  bool is_neutral = constant_of_value(parameter, &constant);
  int64_t count = constant.bytes ? shape_of_value(parameter).sizes[0] : 1;
  for (int64_t i = 0; is_neutral && i < count; i++)
    is_neutral = constant_at(&constant, i) == neutral;
  return is_neutral ? NO_VALUE : parameter;
}

Value emit_as_group_norm(Builder *b, const NormOp *instance) {
  Value split = instance->operands[OPERAND_INPUT];
  Value x = before_reshape(split);
  Value scale = instance->operands[OPERAND_SCALE];
  Value bias = instance->operands[OPERAND_BIAS];
  int64_t groups = shape_of_value(split).sizes[1];
  int64_t channels = rank_of(x) >= 2 && rank_of(x) < MAX_RANK ? shape_of_value(x).sizes[1] : 0;
  if (x.ptr == split.ptr || groups <= 0 || groups > INT32_MAX || channels <= 0 ||
      channels % groups != 0 ||
      !origins_are_equal(origin_of_axis(x, 0), origin_of_axis(split, 0)) ||
      shape_of_value(scale).sizes[0] != groups || shape_of_value(bias).sizes[0] != groups)
    return NO_VALUE;
  NormOp group = norm_op_defaults(OP_GROUP_NORM, x);
  group.num_groups = groups;
  group.epsilon = instance->epsilon;
  group.operands[OPERAND_SCALE] = unless_neutral(scale, 1);
  group.operands[OPERAND_BIAS] = unless_neutral(bias, 0);
  ir_norm_op(b, &group);
  return ir_reshape_like(b, group.results[RESULT_OUTPUT], split);
}

// Whether no op reads its elements but `reader`.
static bool is_read_only_by(Value value, MlirOperation reader) {
  ValueSet forms = descendants_of(value, mlirOperationGetBlock(reader), THROUGH_RESHAPES);
  value_set_add(&forms, value);
  for (const Value *form = forms.values; form < forms.values + forms.count; form++)
    FOR_EACH_USE(use, *form) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (user.ptr != reader.ptr &&
          !(is_plain_reshape(user) && value_set_has(&forms, op_result(user, 0))))
        return false;
    }
  return forms.count < MAX_WALK;
}

static bool runs_along_channels(Value parameter, const Shape *full) {
  Shape shape = shape_of_value(parameter);
  int channel = 1 - (full->rank - shape.rank);
  return channel >= 0 && channel <= 1 && full->sizes[1] > 0 &&
         shape.sizes[channel] == full->sizes[1] &&
         shape_count(&shape, ALL_AXES(shape.rank)) == full->sizes[1];
}

bool absorb_into_group_norm(Node *node, Operand operand) {
  int side = op_is(defining_op(node_operand(node, 1)), op_info(OP_GROUP_NORM)->name);
  Value y = node_operand(node, side);
  Value parameter = node_operand(node, !side);
  NormOp op;
  if (!op_is(defining_op(y), op_info(OP_GROUP_NORM)->name) || !norm_op_match(defining_op(y), &op) ||
      op.return_sum || op.channel_axis != 1 || op.activation || op.operands[operand].ptr ||
      op.operands[OPERAND_BIAS].ptr || op.operands[OPERAND_RESIDUAL].ptr ||
      !runs_along_channels(parameter, (Shape[]){shape_of_value(y)}) ||
      !is_read_only_by(y, node->op))
    return false;
  Builder *b = node->b;
  MlirOperation old = op.operation;
  b->location = mlirOperationGetLocation(old);
  op.operands[operand] =
      ir_collapse(b, parameter, &(Shape){1, {shape_of_value(y).sizes[1]}}, BIT(0));
  ir_norm_op(b, &op);
  ir_set_attribute(b, old, SUPERSEDED, ir_unit_attribute(b));
  return node_replace_with(node, op.results[RESULT_OUTPUT]);
}

bool is_superseded(MlirOperation op) {
  return is_norm_op(op) && op_attribute(op, SUPERSEDED).ptr;
}
