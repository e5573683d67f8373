// InstanceNormalization, GroupNormalization and ONNX Runtime's GroupNorm and SkipGroupNorm.
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/norm_node.h"
#include "lib/onnx/convert/regroup.h"
#include "lib/onnx/convert/sizes.h"
#include "lib/support/inspect.h"

#include <inttypes.h>

// Each of these nodes takes X, a scale and a bias, and gives one output.
static bool replace_with_norm(Node *node, NormOp *op) {
  if (!node_finish_with(node, 3, type_of(op->operands[OPERAND_INPUT])))
    return false;
  Value regrouped = op->kind == OP_INSTANCE_NORM ? emit_as_group_norm(node->b, op) : NO_VALUE;
  if (!regrouped.ptr)
    ir_norm_op(node->b, op);
  return node_replace_with(node, regrouped.ptr ? regrouped : op->results[RESULT_OUTPUT]);
}

static void read_scale_and_bias(Node *node, NormOp *op, int64_t size) {
  op->operands[OPERAND_SCALE] = read_shaped(node, 1, "scale", &size, 1);
  op->operands[OPERAND_BIAS] = read_shaped(node, 2, "bias", &size, 1);
}

static int64_t channels_of(const NormOp *op) {
  return shape_of_value(op->operands[OPERAND_INPUT]).sizes[op->channel_axis];
}

static bool convert_instance_norm(Node *node) {
  NormOp op = start_norm(node, OP_INSTANCE_NORM, 2, 1e-5);
  if (!node->failed)
    read_scale_and_bias(node, &op, channels_of(&op));
  return !node->failed && replace_with_norm(node, &op);
}

static void read_groups(Node *node, NormOp *op, const char *name) {
  int64_t channels = channels_of(op);
  if (!node_attribute(node, name).ptr)
    node_fail(node, "needs attribute '%s'", name);
  op->num_groups = node_integer(node, name, 1);
  if (op->num_groups <= 0 || op->num_groups > INT32_MAX)
    node_fail(node, "%s %" PRId64 " must be positive and under 2^31", name, op->num_groups);
  else if (channels != DYNAMIC_SIZE && channels % op->num_groups != 0)
    node_fail(node, "%s %" PRId64 " must divide the %" PRId64 " channels", name, op->num_groups,
              channels);
}

static bool has_parameters_per_group(const Node *node, int64_t groups) {
  if (node->opset || op_is(node->op, "onnx.GroupNormalizationV18"))
    return node->opset < 21;
  // onnx-mlir once printed both kinds under one name.
  Value scale = node_operand(node, 1);
  return scale.ptr && has_shape(type_of(scale)) && rank_of(scale) == 1 &&
         shape_of_value(scale).sizes[0] == groups;
}

static bool convert_group_norm(Node *node) {
  NormOp op = start_norm(node, OP_GROUP_NORM, 2, 1e-5);
  if (!node->failed)
    read_groups(node, &op, "num_groups");
  if (node->failed)
    return false;
  read_stash_type(node, false);
  bool is_per_group = has_parameters_per_group(node, op.num_groups);
  read_scale_and_bias(node, &op, is_per_group ? op.num_groups : channels_of(&op));
  if (!node_finish_with(node, 3, type_of(op.operands[OPERAND_INPUT])))
    return false;
  uint64_t per_group = is_per_group ? BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS) : 0;
  // A dynamic size would mean one value for each channel.
  FOR_EACH_BIT(operand, per_group) {
    MlirType type =
        float_tensor_type(node, (Shape){1, {op.num_groups}}, float_in(op.operands[operand]));
    op.operands[operand] = ir_cast_tensor(node->b, op.operands[operand], type);
  }
  return replace_with_norm(node, &op);
}

static NormOp read_runtime_group_norm(Node *node) {
  NormOp op = start_norm(node, OP_GROUP_NORM, 2, 1e-5);
  if (node->failed)
    return op;
  if (node_flag(node, "channels_last", true))
    op.channel_axis = rank_of(op.operands[OPERAND_INPUT]) - 1;
  op.activation = node_flag(node, "activation", false) ? ACTIVATION_SILU : ACTIVATION_NONE;
  read_groups(node, &op, "groups");
  read_scale_and_bias(node, &op, channels_of(&op));
  return op;
}

static bool convert_runtime_group_norm(Node *node) {
  NormOp op = read_runtime_group_norm(node);
  return !node->failed && replace_with_norm(node, &op);
}

// Gives a tensor that runs along the channels, and perhaps the batch before them, the op's rank.
static Value with_spatial_axes(Builder *b, Value tensor, const NormOp *op) {
  int rank = rank_of(op->operands[OPERAND_INPUT]);
  if (!tensor.ptr || rank_of(tensor) == rank)
    return tensor;
  Extents own = ir_origin_extents(b, tensor);
  Extents full = {shape_reduced(&(Shape){rank}, ALL_AXES(rank))};
  for (int i = 0; i < own.shape.rank; i++) {
    int axis = i == own.shape.rank - 1 ? op->channel_axis : 0;
    full.shape.sizes[axis] = own.shape.sizes[i];
    full.sizes[axis] = own.sizes[i];
  }
  return ir_expand(b, tensor, &full, ALL_AXES(own.shape.rank));
}

// The skip has the input's rank, or is a matrix of the batch by the channels.
static Value read_group_skip(Node *node, const NormOp *op) {
  Value x = op->operands[OPERAND_INPUT];
  Value skip = node_floats(node, 3, "skip", false);
  if (!skip.ptr)
    return skip;
  if (rank_of(skip) == rank_of(x))
    return read_broadcast(node, 3, "skip", false, x);
  return read_shaped(node, 3, "skip", (int64_t[]){shape_of_value(x).sizes[0], channels_of(op)}, 2);
}

static bool convert_skip_group_norm(Node *node) {
  NormOp op = read_runtime_group_norm(node);
  Value skip = node->failed ? NO_VALUE : read_group_skip(node, &op);
  if (node->failed)
    return false;
  Value x = op.operands[OPERAND_INPUT];
  int64_t channels = shape_of_value(skip).sizes[rank_of(skip) == 2 ? 1 : op.channel_axis];
  Value bias = node_floats(node, 4, "bias", true).ptr ? read_shaped(node, 4, "bias", &channels, 1)
                                                      : NO_VALUE;
  node_expect(node, 0, type_of(x));
  node_expect(node, 1, type_of(x));
  if (!node_finish(node, 5, 2))
    return false;
  op.return_sum = node_wants(node, 1);
  skip = with_spatial_axes(node->b, skip, &op);
  set_skip(node, &op, skip, with_spatial_axes(node->b, bias, &op));
  ir_norm_op(node->b, &op);
  Value sum = node_wants(node, 1) ? emit_rounded_sum(node, &op) : NO_VALUE;
  node_replace(node, (Value[MAX_NODE_RESULTS]){op.results[RESULT_OUTPUT], sum});
  return true;
}

const NodeKind GROUP_NORM_NODES[] = {
    {NULL, "InstanceNormalization", convert_instance_norm, 1},
    {NULL, "GroupNormalization", convert_group_norm, 18},
    {RUNTIME_DOMAIN, "GroupNorm", convert_runtime_group_norm, 1},
    {RUNTIME_DOMAIN, "SkipGroupNorm", convert_skip_group_norm, 1},
    // onnx-mlir's.
    {NULL, "GroupNormalizationV18", convert_group_norm, 1},
    {0},
};
