// ONNX's normalization ops, in every opset. docs/onnx.md lists them.
#include "lib/onnx/convert/node.h"

#include "dialect/build.h"
#include "lib/builder/arith.h"
#include "lib/kernel/formulas.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <math.h>
#include <mlir-c/BuiltinTypes.h>

static Element element_in(Value tensor) {
  return float_of(type_of(tensor));
}

static MlirType tensor_type(const Node *node, Shape shape, Element element) {
  return shape_tensor_type(&shape, ir_float_type(node->b, element));
}

static int rank_of(Value tensor) {
  return shape_of_value(tensor).rank;
}

// Reads the input and the epsilon. The op is not usable if the node has failed.
static NormOp start(Node *node, OpKind kind, int least_rank, double default_epsilon) {
  Value x = node_floats(node, 0, "X", false);
  if (!x.ptr)
    return (NormOp){0};
  if (rank_of(x) < least_rank || rank_of(x) >= MAX_RANK)
    node_fail(node, "input X must have rank %d to %d, but is %s", least_rank, MAX_RANK - 1,
              describe_type(type_of(x)).text);
  NormOp op = norm_op_defaults(kind, x);
  op.epsilon = node_real(node, "epsilon", default_epsilon);
  if (!(op.epsilon >= 0 && isfinite(op.epsilon)))
    node_fail(node, "epsilon must be finite and zero or more, but is %g", op.epsilon);
  return op;
}

// Reads a parameter that must have exactly these sizes.
static Value read_shaped(Node *node, int index, const char *name, const int64_t *sizes, int rank) {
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
              describe_type(tensor_type(node, expected, element_in(value))).text,
              describe_type(type_of(value)).text);
  return value;
}

// Reads a parameter that must broadcast onto X without widening it.
static Value read_broadcast(Node *node, int index, const char *name, bool is_optional, Value x) {
  Value value = node_floats(node, index, name, is_optional);
  Shape shape = value.ptr ? shape_of_value(value) : (Shape){0};
  Shape full = shape_of_value(x);
  bool agrees = shape.rank <= full.rank;
  for (int axis = 0; agrees && axis < shape.rank; axis++) {
    int64_t size = shape.sizes[axis];
    int64_t wanted = full.sizes[full.rank - shape.rank + axis];
    agrees = size == 1 || size == wanted || size == DYNAMIC_SIZE || wanted == DYNAMIC_SIZE;
  }
  if (!agrees)
    node_fail(node, "input %s %s does not broadcast onto %s", name,
              describe_type(type_of(value)).text, describe_type(type_of(x)).text);
  return value;
}

// Norm ops compute in f32 at least, whatever this asks for.
static Element read_stash_type(Node *node) {
  int64_t code = node_integer(node, "stash_type", 1);
  Element element = element_of_onnx_code(code);
  if (!element)
    node_fail(node, "stash_type %" PRId64 " is no float type", code);
  return element ? element : ELEMENT_F32;
}

static bool finish_simply(Node *node, NormOp *op, int operands) {
  node_expect(node, 0, type_of(op->operands[OPERAND_INPUT]));
  if (!node_finish(node, operands, 1))
    return false;
  ir_norm_op(node->b, op);
  node_replace(node, op->results);
  return true;
}

//===--- Batch norm ---===//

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
    Value running = batch->operands[OPERAND_MEAN + i];
    saved[i] = flatten_from(
        b, ir_convert_tensor(b, layer.results[RESULT_MEAN + i], element_in(running)), 0);
    saved[i] = ir_cast_tensor(b, saved[i], type_of(running));
  }
}

static bool convert_batch_norm(Node *node) {
  static const char *const NAMES[] = {"X", "scale", "B", "input_mean", "input_var"};
  NormOp op = start(node, OP_BATCH_NORM, 1, 1e-5);
  if (node->failed)
    return false;
  Value x = op.operands[OPERAND_INPUT];
  Shape shape = shape_of_value(x);
  op.training = read_training(node);
  op.momentum = node_real(node, "momentum", 0.9);
  if (!(op.momentum >= 0 && op.momentum <= 1))
    node_fail(node, "momentum must be between 0 and 1, but is %g", op.momentum);
  // Without `spatial`, each element of a sample is a channel of its own.
  bool is_per_element = node->opset <= 8 && !node_flag(node, "spatial", true) && shape.rank > 2;
  const int64_t *sizes = shape.rank > 1 ? shape.sizes + 1 : (int64_t[]){1};
  Value inputs[COUNT_OF(NAMES)] = {x};
  for (int i = 1; i < COUNT_OF(NAMES); i++) {
    // Before opset 7 the parameters are per channel whatever `spatial` says, which inference
    // ignores.
    Value operand = node_operand(node, i);
    if (i == 1 && node->opset < 7 && operand.ptr && has_shape(type_of(operand)) &&
        rank_of(operand) == 1 && !op.training)
      is_per_element = false;
    inputs[i] = read_shaped(node, i, NAMES[i], sizes, is_per_element ? shape.rank - 1 : 1);
  }
  int result_count = !op.training ? 1 : node->opset >= 14 ? 3 : 5;
  for (int result = 0; !node->failed && result < result_count; result++)
    node_expect(node, result,
                type_of(result == 0 ? x : inputs[result % 2 ? OPERAND_MEAN : OPERAND_VARIANCE]));
  for (int result = 1; !op.training && result < MAX_NODE_RESULTS; result++)
    if (node_wants(node, result))
      node_fail(node,
                "returns statistics only in training, but output %d is asked for in inference",
                result);
  if (!node_finish(node, COUNT_OF(NAMES), result_count))
    return false;

  Builder *b = node->b;
  for (int i = 0; i < COUNT_OF(NAMES); i++)
    op.operands[i] = is_per_element ? flatten_from(b, inputs[i], i == 0) : inputs[i];
  if (shape.rank == 1) {
    Extents column = ir_extents(b, x);
    column.shape.sizes[column.shape.rank++] = 1;
    op.operands[OPERAND_INPUT] = ir_expand(b, x, &column, BIT(0));
  }
  op.return_statistics = node_wants(node, 1) || node_wants(node, 2);
  ir_norm_op(b, &op);
  Value results[MAX_NODE_RESULTS] = {op.results[RESULT_OUTPUT], op.results[RESULT_MEAN],
                                     op.results[RESULT_VARIANCE]};
  if (node_wants(node, 3) || node_wants(node, 4))
    emit_saved_statistics(b, &op, results + 3);
  results[0] = shape.rank == 1 ? flatten_from(b, results[0], 0) : unflatten_like(b, results[0], x);
  for (int result = 1; result < MAX_NODE_RESULTS; result++)
    results[result] =
        unflatten_like(b, results[result], inputs[result % 2 ? OPERAND_MEAN : OPERAND_VARIANCE]);
  node_replace(node, results);
  return true;
}

//===--- Instance and group norm ---===//

static void read_scale_and_bias(Node *node, NormOp *op, int64_t size) {
  op->operands[OPERAND_SCALE] = read_shaped(node, 1, "scale", &size, 1);
  op->operands[OPERAND_BIAS] = read_shaped(node, 2, "bias", &size, 1);
}

static int64_t channels_of(const NormOp *op) {
  return shape_of_value(op->operands[OPERAND_INPUT]).sizes[op->channel_axis];
}

static bool convert_instance_norm(Node *node) {
  NormOp op = start(node, OP_INSTANCE_NORM, 2, 1e-5);
  if (!node->failed)
    read_scale_and_bias(node, &op, channels_of(&op));
  return !node->failed && finish_simply(node, &op, 3);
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
  NormOp op = start(node, OP_GROUP_NORM, 2, 1e-5);
  if (!node->failed)
    read_groups(node, &op, "num_groups");
  if (node->failed)
    return false;
  read_stash_type(node);
  bool is_per_group = has_parameters_per_group(node, op.num_groups);
  read_scale_and_bias(node, &op, is_per_group ? op.num_groups : channels_of(&op));
  node_expect(node, 0, type_of(op.operands[OPERAND_INPUT]));
  if (!node_finish(node, 3, 1))
    return false;
  // A dynamic size would mean one value for each channel.
  for (Operand operand = OPERAND_SCALE; is_per_group && operand <= OPERAND_BIAS; operand++) {
    MlirType type =
        tensor_type(node, (Shape){1, {op.num_groups}}, element_in(op.operands[operand]));
    op.operands[operand] = ir_cast_tensor(node->b, op.operands[operand], type);
  }
  return finish_simply(node, &op, 3);
}

static bool convert_runtime_group_norm(Node *node) {
  NormOp op = start(node, OP_GROUP_NORM, 2, 1e-5);
  if (node->failed)
    return false;
  if (node_flag(node, "channels_last", true))
    op.channel_axis = rank_of(op.operands[OPERAND_INPUT]) - 1;
  op.activation = node_flag(node, "activation", false) ? ACTIVATION_SILU : ACTIVATION_NONE;
  read_groups(node, &op, "groups");
  read_scale_and_bias(node, &op, channels_of(&op));
  return !node->failed && finish_simply(node, &op, 3);
}

//===--- Layer and RMS norm ---===//

// The variants differ in what their inputs and outputs are. -1 is for one that a variant lacks.
typedef struct {
  OpKind kind;
  int scale, bias, skip, skip_bias;
  int mean, inverse_deviation, sum;
  bool takes_scale_type;
} Variant;

static Value map_tensor(Builder *b, Value variance, Element element,
                        Value (*formula)(Builder *, Value, double), double epsilon) {
  Generic map;
  Value value =
      ir_convert(b, formula(b, generic_open_map(b, &map, variance, element), epsilon), element);
  generic_close(b, &map, &value);
  return value;
}

static Value inverse_deviation(Builder *b, Value variance, double epsilon) {
  return formula_normalizer(b, (Statistics){.variance = variance}, epsilon,
                            float_of(type_of(variance)))
      .slope;
}

// In f32 at least, so that the sum with the input is rounded only once more.
static Value add_skip_bias(Builder *b, Value skip, Value bias) {
  Extents extents = ir_extents(b, skip);
  Element element = element_for_arithmetic(element_in(skip), element_in(bias));
  Generic add = {.rank = extents.shape.rank};
  int skip_handle = generic_input(&add, skip, NULL);
  int bias_handle = generic_broadcast_input(&add, bias);
  generic_output(&add, ir_empty(b, &extents, ir_float_type(b, element)), NULL);
  generic_open(b, &add);
  Value sum =
      formula_skip_sum(b, generic_element(&add, skip_handle), generic_element(&add, bias_handle));
  generic_close(b, &add, &sum);
  return sum;
}

static int most(int a, int b) {
  return a > b ? a : b;
}

static bool wants(const Node *node, int result) {
  return result >= 0 && node_wants(node, result);
}

static bool convert_variant(Node *node, Variant v) {
  bool has_skip = v.skip >= 0;
  NormOp op = start(node, v.kind, 1, has_skip ? 1e-12 : 1e-5);
  if (node->failed)
    return false;
  Value x = op.operands[OPERAND_INPUT];
  Shape shape = shape_of_value(x);
  int axis = has_skip ? shape.rank - 1
                      : node_axis(node, "axis", node_integer(node, "axis", -1), shape.rank);
  op.axes = ALL_AXES(shape.rank) & ~bits_below(axis);
  Element stash = has_skip ? ELEMENT_F32 : read_stash_type(node);
  op.operands[OPERAND_SCALE] = read_broadcast(node, v.scale, "scale", false, x);
  op.operands[OPERAND_BIAS] = v.bias < 0 ? NO_VALUE : read_broadcast(node, v.bias, "bias", true, x);
  Value skip = has_skip ? read_broadcast(node, v.skip, "skip", false, x) : NO_VALUE;
  Value skip_bias = skip.ptr ? read_broadcast(node, v.skip_bias, "bias", true, skip) : NO_VALUE;
  if (node->failed)
    return false;

  Element output = element_in(v.takes_scale_type ? op.operands[OPERAND_SCALE] : x);
  node_expect(node, 0, tensor_type(node, shape, output));
  for (int result = 1; result <= most(v.inverse_deviation, v.sum); result++)
    node_expect(node, result,
                result == v.sum ? type_of(x)
                                : tensor_type(node, shape_reduced(&shape, op.axes), stash));
  if (!node_finish(node, 1 + most(most(v.scale, v.bias), v.skip_bias),
                   1 + most(most(v.inverse_deviation, v.sum), 0)))
    return false;

  Builder *b = node->b;
  if (output != element_in(x))
    op.operands[OPERAND_INPUT] =
        ir_convert_tensor(b, x, element_for_arithmetic(output, element_in(x)));
  op.operands[OPERAND_SKIP] = skip_bias.ptr ? add_skip_bias(b, skip, skip_bias) : skip;
  op.return_statistics = wants(node, v.mean) || wants(node, v.inverse_deviation);
  op.return_sum = wants(node, v.sum);
  // This gives a mean of zero where an RMS norm is asked for one.
  if (wants(node, v.mean))
    op.kind = OP_LAYER_NORM;
  ir_norm_op(b, &op);

  Value results[MAX_NODE_RESULTS] = {ir_convert_tensor(b, op.results[RESULT_OUTPUT], output)};
  if (wants(node, v.mean))
    results[v.mean] = ir_convert_tensor(b, op.results[RESULT_MEAN], stash);
  if (wants(node, v.inverse_deviation))
    results[v.inverse_deviation] =
        map_tensor(b, op.results[RESULT_VARIANCE], stash, inverse_deviation, op.epsilon);
  if (wants(node, v.sum))
    results[v.sum] = op.results[RESULT_SUM];
  node_replace(node, results);
  return true;
}

static bool convert_layer_norm(Node *node) {
  return convert_variant(node, (Variant){OP_LAYER_NORM, 1, 2, -1, -1, 1, 2, -1, false});
}

static bool convert_rms_norm(Node *node) {
  return convert_variant(node, (Variant){OP_RMS_NORM, 1, -1, -1, -1, -1, -1, -1, true});
}

static bool convert_simplified_layer_norm(Node *node) {
  return convert_variant(node, (Variant){OP_RMS_NORM, 1, -1, -1, -1, -1, 1, -1, true});
}

static bool convert_rms_layer_norm(Node *node) {
  return convert_variant(node, (Variant){OP_RMS_NORM, 1, 2, -1, -1, -1, 1, -1, false});
}

static bool convert_skip_layer_norm(Node *node) {
  return convert_variant(node, (Variant){OP_LAYER_NORM, 2, 3, 1, 4, 1, 2, 3, false});
}

static bool convert_skip_simplified_layer_norm(Node *node) {
  return convert_variant(node, (Variant){OP_RMS_NORM, 2, -1, 1, 3, 1, 2, 3, false});
}

//===--- MeanVarianceNormalization ---===//

// What turns 1 / sqrt(variance + epsilon) into 1 / (sqrt(variance) + 1e-9).
static Value moved_epsilon(Builder *b, Value variance, double epsilon) {
  Value inside = ir_unary(b, "math.sqrt", ir_with(b, ir_add, variance, epsilon));
  return ir_div(b, inside, ir_with(b, ir_add, ir_unary(b, "math.sqrt", variance), (double)1e-9F));
}

static bool convert_mean_variance_norm(Node *node) {
  Value x = node_floats(node, 0, "X", false);
  int64_t axes[MAX_RANK] = {0, 2, 3};
  int count = node_integers(node, "axes", axes);
  if (x.ptr && rank_of(x) == 0)
    node_fail(node, "input X must have rank 1 or more");
  if (node->failed)
    return false;
  NormOp op = norm_op_defaults(OP_LAYER_NORM, x);
  // An empty list means every axis, as it does for the ReduceMean that defines this op.
  op.axes =
      count == 0 ? ALL_AXES(rank_of(x)) : node_axes(node, axes, count < 0 ? 3 : count, rank_of(x));
  node_expect(node, 0, type_of(x));
  if (!node_finish(node, 1, 1))
    return false;

  // Any epsilon would do that keeps a constant input finite.
  op.epsilon = 0x1p-100;
  op.return_statistics = true;
  ir_norm_op(node->b, &op);
  Value variance = op.results[RESULT_VARIANCE];
  NormOp correction = norm_op_defaults(OP_SCALE_SHIFT, op.results[RESULT_OUTPUT]);
  correction.operands[OPERAND_SCALE] =
      map_tensor(node->b, variance, element_in(variance), moved_epsilon, op.epsilon);
  ir_norm_op(node->b, &correction);
  node_replace(node, correction.results);
  return true;
}

const NodeKind NORM_NODES[] = {
    {NULL, "BatchNormalization", convert_batch_norm, 1},
    {NULL, "InstanceNormalization", convert_instance_norm, 1},
    {NULL, "GroupNormalization", convert_group_norm, 18},
    {NULL, "LayerNormalization", convert_layer_norm, 1},
    {NULL, "RMSNormalization", convert_rms_norm, 23},
    {NULL, "MeanVarianceNormalization", convert_mean_variance_norm, 9},
    // ONNX Runtime's. It also has LayerNormalization before ONNX's opset 17.
    {NULL, "SimplifiedLayerNormalization", convert_simplified_layer_norm, 1},
    {"com.microsoft", "SkipLayerNormalization", convert_skip_layer_norm, 1},
    {"com.microsoft", "SkipSimplifiedLayerNormalization", convert_skip_simplified_layer_norm, 1},
    {"com.microsoft", "GroupNorm", convert_runtime_group_norm, 1},
    // onnx-mlir's.
    {NULL, "BatchNormalizationInferenceMode", convert_batch_norm, 1},
    {NULL, "GroupNormalizationV18", convert_group_norm, 1},
    {NULL, "RMSLayerNormalization", convert_rms_layer_norm, 1},
    {0},
};
