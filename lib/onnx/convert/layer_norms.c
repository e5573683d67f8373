// The layer and RMS norms of ONNX and of ONNX Runtime, and MeanVarianceNormalization.
#include "lib/builder/arith.h"
#include "lib/kernel/norm/formulas.h"
#include "lib/onnx/convert/broadcast.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/norm_node.h"

//===--- Layer and RMS norm ---===//

// The positions of a node's inputs and outputs. X and Y come first, so 0 marks one that it lacks.
typedef struct {
  OpKind kind;
  int scale, bias, skip, skip_bias;
  int mean, inverse_deviation, sum;
  bool takes_scale_type;
} Variant;

enum { LAYER, RMS, SIMPLIFIED, RMS_LAYER, SKIP_LAYER, SKIP_SIMPLIFIED };

static const Variant VARIANTS[] = {
    [LAYER] = {OP_LAYER_NORM, .scale = 1, .bias = 2, .mean = 1, .inverse_deviation = 2},
    [RMS] = {OP_RMS_NORM, .scale = 1, .takes_scale_type = true},
    [SIMPLIFIED] = {OP_RMS_NORM, .scale = 1, .inverse_deviation = 1, .takes_scale_type = true},
    [RMS_LAYER] = {OP_RMS_NORM, .scale = 1, .bias = 2, .inverse_deviation = 1},
    [SKIP_LAYER] = {OP_LAYER_NORM, .skip = 1, .scale = 2, .bias = 3, .skip_bias = 4, .mean = 1,
                    .inverse_deviation = 2, .sum = 3},
    [SKIP_SIMPLIFIED] = {OP_RMS_NORM, .skip = 1, .scale = 2, .skip_bias = 3, .mean = 1,
                         .inverse_deviation = 2, .sum = 3},
};

static Value inverse_deviation(Builder *b, Value variance, double epsilon, Element element) {
  Generic map;
  Value own = generic_open_map(b, &map, variance, element);
  Value inverse = formula_inverse_divisor(b, own, (Epsilon){epsilon}, float_in(own));
  return generic_yield(b, &map, ir_convert(b, inverse, element));
}

static int most(int a, int b) {
  return a > b ? a : b;
}

static bool wants(const Node *node, int result) {
  return result > 0 && node_wants(node, result);
}

// Before opset 17 LayerNormalization is ONNX Runtime's op, whose result has the scale's type,
// unless the file declares the input's.
static bool takes_scale_type(const Node *node) {
  Value x = node_operand(node, 0);
  return node->opset && node->opset < 17 && x.ptr &&
         !(node_wants(node, 0) && float_in(op_result(node->op, 0)) == float_in(x));
}

static bool convert_variant(Node *node) {
  Variant v = VARIANTS[node->kind->form];
  v.takes_scale_type |= node->kind->form == LAYER && takes_scale_type(node);
  bool has_skip = v.skip > 0;
  NormOp op = start_norm(node, v.kind, 1, has_skip ? 1e-12 : 1e-5);
  if (node->failed)
    return false;
  Value x = op.operands[OPERAND_INPUT];
  Shape shape = shape_of_value(x);
  int axis = has_skip ? shape.rank - 1
                      : node_axis(node, "axis", node_integer(node, "axis", -1), shape.rank);
  op.axes = ALL_AXES(shape.rank) & ~bits_below(axis);
  bool has_statistics = wants(node, v.mean) || wants(node, v.inverse_deviation);
  Element stash = has_skip ? ELEMENT_F32 : read_stash_type(node, has_statistics);
  op.operands[OPERAND_SCALE] = read_broadcast(node, v.scale, "scale", false, x);
  op.operands[OPERAND_BIAS] = v.bias ? read_broadcast(node, v.bias, "bias", true, x) : NO_VALUE;
  Value skip = has_skip ? read_broadcast(node, v.skip, "skip", false, x) : NO_VALUE;
  Value skip_bias = skip.ptr ? read_broadcast(node, v.skip_bias, "bias", true, skip) : NO_VALUE;
  if (node->failed)
    return false;

  Element output = float_in(v.takes_scale_type ? op.operands[OPERAND_SCALE] : x);
  node_expect(node, 0, float_tensor_type(node, shape, output));
  for (int result = 1; result <= most(v.inverse_deviation, v.sum); result++)
    node_expect(node, result,
                result == v.sum ? type_of(x)
                                : float_tensor_type(node, shape_reduced(&shape, op.axes), stash));
  if (!node_finish(node, 1 + most(most(v.scale, v.bias), v.skip_bias),
                   1 + most(v.inverse_deviation, v.sum)))
    return false;

  Builder *b = node->b;
  if (output != float_in(x))
    op.operands[OPERAND_INPUT] =
        ir_convert_tensor(b, x, element_for_arithmetic(output, float_in(x)));
  op.return_sum = wants(node, v.sum);
  if (has_skip)
    set_skip(node, &op, skip, skip_bias);
  FOR_EACH_BIT(operand, BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS))
    op.operands[operand] = broadcast_onto(node, op.operands[operand], x);
  op.return_statistics = has_statistics;
  // This gives a mean of zero where an RMS norm is asked for one.
  if (wants(node, v.mean))
    op.kind = OP_LAYER_NORM;
  ir_norm_op(b, &op);

  Value results[MAX_NODE_RESULTS] = {ir_convert_tensor(b, op.results[RESULT_OUTPUT], output)};
  if (wants(node, v.mean))
    results[v.mean] = ir_convert_tensor(b, op.results[RESULT_MEAN], stash);
  if (wants(node, v.inverse_deviation))
    results[v.inverse_deviation] =
        inverse_deviation(b, op.results[RESULT_VARIANCE], op.epsilon, stash);
  if (wants(node, v.sum))
    results[v.sum] = emit_rounded_sum(node, &op);
  node_replace(node, results);
  return true;
}

//===--- MeanVarianceNormalization ---===//

static bool convert_mean_variance_norm(Node *node) {
  Value x = node_floats(node, 0, "X", false);
  int64_t axes[MAX_RANK] = {0, 2, 3};
  int count = node_integers(node, "axes", axes);
  double epsilon = node->opset && node->opset < 29 ? (double)1e-9F : read_epsilon(node, 1e-9);
  if (x.ptr && rank_of(x) == 0)
    node_fail(node, "input X must have rank 1 or more");
  if (node->failed)
    return false;
  NormOp op = norm_op_defaults(OP_LAYER_NORM, x);
  // An empty list means every axis, as it does for the ReduceMean that defines this op.
  op.axes =
      count == 0 ? ALL_AXES(rank_of(x)) : node_axes(node, axes, count < 0 ? 3 : count, rank_of(x));
  if (!node_finish_with(node, 1, type_of(x)))
    return false;

  op.epsilon = epsilon;
  op.epsilon_at = EPSILON_AT_DEVIATION;
  ir_norm_op(node->b, &op);
  return node_replace_with(node, op.results[RESULT_OUTPUT]);
}

const NodeKind LAYER_NORM_NODES[] = {
    {NULL, "LayerNormalization", convert_variant, 1, LAYER},
    {NULL, "RMSNormalization", convert_variant, 23, RMS},
    {NULL, "MeanVarianceNormalization", convert_mean_variance_norm, 9},
    // ONNX Runtime's. It also has LayerNormalization before ONNX's opset 17.
    {NULL, "SimplifiedLayerNormalization", convert_variant, 1, SIMPLIFIED},
    {RUNTIME_DOMAIN, "SkipLayerNormalization", convert_variant, 1, SKIP_LAYER},
    {RUNTIME_DOMAIN, "SkipSimplifiedLayerNormalization", convert_variant, 1, SKIP_SIMPLIFIED},
    // onnx-mlir's.
    {NULL, "RMSLayerNormalization", convert_variant, 1, RMS_LAYER},
    {0},
};
