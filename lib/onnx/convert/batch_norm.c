// BatchNormalization, in every opset.
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/norm_node.h"
#include "lib/support/inspect.h"

// In the node's order.
static const struct {
  const char *name;
  Operand operand;
} INPUTS[] = {{"X", OPERAND_INPUT},
              {"scale", OPERAND_SCALE},
              {"B", OPERAND_BIAS},
              {"input_mean", OPERAND_MEAN},
              {"input_var", OPERAND_VARIANCE}};

// The operand whose type an output has. After Y, means and variances take turns.
static Operand model_of_output(int output) {
  return output == 0 ? OPERAND_INPUT : output % 2 ? OPERAND_MEAN : OPERAND_VARIANCE;
}

// Each range of opsets has its own way to ask for training.
static bool read_training(Node *node) {
  bool has_statistics = false;
  for (int result = 1; result < MAX_NODE_RESULTS; result++)
    has_statistics |= node_wants(node, result);
  int64_t opset = node->opset;
  if (op_is(node->op, "onnx.BatchNormalizationInferenceMode"))
    return false;
  if (opset ? opset <= 6 : node_attribute(node, "is_test").ptr != NULL)
    return node_integer(node, "is_test", 0) == 0;
  if (opset ? opset >= 14 : node_attribute(node, "training_mode").ptr != NULL)
    return node_flag(node, "training_mode", false);
  // An output that a model names counts even if nothing uses it or records its type.
  return has_statistics || (opset && mlirOperationGetNumResults(node->op) > 1);
}

static Value flatten_from(Builder *b, Value tensor, int first) {
  Shape shape = shape_of_value(tensor);
  Shape flat = shape;
  flat.rank = first + 1;
  flat.sizes[first] = shape_count(&shape, ALL_AXES(shape.rank) & ~ALL_AXES(first));
  return ir_collapse(b, tensor, &flat, ALL_AXES(first + 1));
}

static Value unflatten_like(Builder *b, Value flat, Value model) {
  if (!flat.ptr || rank_of(flat) == rank_of(model))
    return flat;
  Extents extents = ir_extents(b, model);
  return ir_expand(b, flat, &extents, ALL_AXES(rank_of(flat)));
}

// The batch's own mean and variance, which opsets before 14 can return too.
static void emit_saved_statistics(Builder *b, const NormOp *batch, Value *saved) {
  NormOp layer = norm_op_defaults(OP_LAYER_NORM, batch->operands[OPERAND_INPUT]);
  layer.axes = norm_op_reduced_axes(batch);
  layer.return_statistics = true;
  ir_norm_op(b, &layer);
  for (int i = 0; i < 2; i++) {
    Value running = batch->operands[i == 0 ? OPERAND_MEAN : OPERAND_VARIANCE];
    Value own = layer.results[i == 0 ? RESULT_MEAN : RESULT_VARIANCE];
    saved[i] = flatten_from(b, ir_convert_tensor(b, own, float_in(running)), 0);
    saved[i] = ir_cast_tensor(b, saved[i], type_of(running));
  }
}

static bool convert_batch_norm(Node *node) {
  NormOp op = start_norm(node, OP_BATCH_NORM, 1, 1e-5);
  if (node->failed)
    return false;
  Value x = op.operands[OPERAND_INPUT];
  Shape shape = shape_of_value(x);
  op.training = read_training(node);
  op.return_statistics = op.training && (node_wants(node, 1) || node_wants(node, 2));
  double momentum = node_real(node, "momentum", 0.9);
  // Only the running values depend on it.
  if (op.return_statistics || (momentum >= 0 && momentum <= 1))
    op.momentum = momentum;
  if (!(op.momentum >= 0 && op.momentum <= 1))
    node_fail(node, "momentum must be between 0 and 1, but is %g", op.momentum);
  // Without `spatial`, each element of a sample is a channel of its own.
  bool is_per_element = node->opset <= 8 && !node_flag(node, "spatial", true) && shape.rank > 2;
  const int64_t *sizes = shape.rank > 1 ? shape.sizes + 1 : (int64_t[]){1};
  Value inputs[OPERAND_COUNT] = {[OPERAND_INPUT] = x};
  for (int i = 1; i < COUNT_OF(INPUTS); i++) {
    // Before opset 7 the parameters are per channel whatever `spatial` says, which inference
    // ignores.
    Value operand = node_operand(node, i);
    if (i == 1 && node->opset < 7 && operand.ptr && has_shape(type_of(operand)) &&
        rank_of(operand) == 1 && !op.training)
      is_per_element = false;
    inputs[INPUTS[i].operand] =
        read_shaped(node, i, INPUTS[i].name, sizes, is_per_element ? shape.rank - 1 : 1);
  }
  int result_count = !op.training ? 1 : node->opset >= 14 ? 3 : 5;
  for (int result = 0; !node->failed && result < result_count; result++)
    node_expect(node, result, type_of(inputs[model_of_output(result)]));
  for (int result = 1; !op.training && result < MAX_NODE_RESULTS; result++)
    if (node_wants(node, result))
      node_fail(node,
                "returns statistics only in training, but output %d is asked for in inference",
                result);
  if (!node_finish(node, COUNT_OF(INPUTS), result_count))
    return false;

  Builder *b = node->b;
  for (int i = 0; i < COUNT_OF(INPUTS); i++) {
    Value input = inputs[INPUTS[i].operand];
    op.operands[INPUTS[i].operand] = is_per_element ? flatten_from(b, input, i == 0) : input;
  }
  if (shape.rank == 1) {
    Extents column = ir_extents(b, x);
    column.shape.sizes[column.shape.rank++] = 1;
    op.operands[OPERAND_INPUT] = ir_expand(b, x, &column, BIT(0));
  }
  ir_norm_op(b, &op);
  Value results[MAX_NODE_RESULTS] = {op.results[RESULT_OUTPUT], op.results[RESULT_MEAN],
                                     op.results[RESULT_VARIANCE]};
  if (node_wants(node, 3) || node_wants(node, 4))
    emit_saved_statistics(b, &op, results + 3);
  results[0] = shape.rank == 1 ? flatten_from(b, results[0], 0) : unflatten_like(b, results[0], x);
  for (int result = 1; result < MAX_NODE_RESULTS; result++)
    results[result] = unflatten_like(b, results[result], inputs[model_of_output(result)]);
  node_replace(node, results);
  return true;
}

const NodeKind BATCH_NORM_NODES[] = {
    {NULL, "BatchNormalization", convert_batch_norm, 1},
    // onnx-mlir's.
    {NULL, "BatchNormalizationInferenceMode", convert_batch_norm, 1},
    {0},
};
