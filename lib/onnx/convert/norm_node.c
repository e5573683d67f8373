#include "lib/onnx/convert/norm_node.h"

#include "lib/onnx/convert/broadcast.h"
#include "lib/onnx/convert/sizes.h"
#include "lib/transforms/plain_op.h"

#include <inttypes.h>
#include <math.h>

MlirType float_tensor_type(const Node *node, Shape shape, Element element) {
  return shape_tensor_type(&shape, ir_element_type(node->b, element));
}

double read_epsilon(Node *node, double otherwise) {
  double epsilon = node_real(node, "epsilon", otherwise);
  if (!(epsilon >= 0 && isfinite(epsilon)))
    node_fail(node, "epsilon must be finite and zero or more, but is %g", epsilon);
  return epsilon;
}

NormOp start_norm(Node *node, OpKind kind, int least_rank, double default_epsilon) {
  Value x = node_floats(node, 0, "X", false);
  if (!x.ptr)
    return (NormOp){0};
  if (rank_of(x) < least_rank || rank_of(x) >= MAX_RANK)
    node_fail(node, "input X must have rank %d to %d, but is %s", least_rank, MAX_RANK - 1,
              describe_type(type_of(x)).text);
  NormOp op = norm_op_defaults(kind, x);
  op.epsilon = read_epsilon(node, default_epsilon);
  return op;
}

Value read_shaped(Node *node, int index, const char *name, const int64_t *sizes, int rank) {
  Value value = node_floats(node, index, name, false);
  Shape expected = {.rank = rank};
  bool agrees = value.ptr && rank_of(value) == rank;
  for (int axis = 0; axis < rank; axis++) {
    int64_t size = agrees ? shape_of_value(value).sizes[axis] : DYNAMIC_SIZE;
    expected.sizes[axis] = sizes[axis];
    agrees = agrees && (size == sizes[axis] || size == DYNAMIC_SIZE || sizes[axis] == DYNAMIC_SIZE);
  }
  if (value.ptr && !agrees)
    node_fail(node, "input %s must be %s, but is %s", name,
              describe_type(float_tensor_type(node, expected, float_in(value))).text,
              describe_type(type_of(value)).text);
  return value;
}

Value read_broadcast(Node *node, int index, const char *name, bool is_optional, Value x) {
  Value value = node_floats(node, index, name, is_optional);
  if (value.ptr && !broadcasts_onto(value, x))
    node_fail(node, "input %s %s does not broadcast onto %s", name,
              describe_type(type_of(value)).text, describe_type(type_of(x)).text);
  return value;
}

Element read_stash_type(Node *node, bool is_returned) {
  int64_t code = node_integer(node, "stash_type", 1);
  Element element = onnx_float_element(code);
  if (!element && is_returned)
    node_fail(node, "stash_type %" PRId64 " is no float type", code);
  return element ? element : ELEMENT_F32;
}

Value add_unrounded(Node *node, Value x, Value y) {
  if (!y.ptr)
    return x;
  y = broadcast_onto(node, y, x);
  Extents extents = ir_origin_extents(node->b, x);
  return ir_add_tensors(node->b, x, y, &extents, element_for_arithmetic(float_in(x), float_in(y)));
}

void set_skip(Node *node, NormOp *op, Value skip, Value bias) {
  Value x = op->operands[OPERAND_INPUT];
  Element wide = element_for_arithmetic(float_in(x), ELEMENT_F32);
  op->output_element = float_in(x);
  if (bias.ptr && wide != float_in(x)) {
    // An input in f32 keeps the sum in f32, so the op need not store it for that.
    op->operands[OPERAND_INPUT] = add_unrounded(node, x, skip);
    op->operands[OPERAND_SKIP] = broadcast_onto(node, bias, x);
  } else {
    op->operands[OPERAND_SKIP] = add_unrounded(node, broadcast_onto(node, skip, x), bias);
  }
  keep_source_element(op, wide);
}

Value emit_rounded_sum(Node *node, const NormOp *op) {
  Value sum = op->results[RESULT_SUM];
  // A norm op runs on every back end, but the extraction would take it for a layer.
  if (float_in(sum) == op->output_element || node->options->is_for_extraction)
    return ir_convert_tensor(node->b, sum, op->output_element);
  NormOp rounding = norm_op_defaults(OP_SCALE_SHIFT, sum);
  rounding.output_element = op->output_element;
  ir_norm_op(node->b, &rounding);
  return rounding.results[RESULT_OUTPUT];
}
