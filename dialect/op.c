// What each op may have, and the shape rules that follow from a decoded op.
#include "dialect/op.h"

#include "dialect/attributes.h"
#include "lib/bridge/bridge.h"
#include "lib/support/inspect.h"
#include "lib/support/text.h"

#include <mlir-c/BuiltinTypes.h>
#include <string.h>

#define GIVEN_STATISTICS (BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE))
#define OPERANDS (ALL_AXES(OPERAND_COUNT) & ~GIVEN_STATISTICS)
#define RESULTS (BIT(RESULT_OUTPUT) | BIT(RESULT_SUM))
#define STATISTICS (BIT(RESULT_MEAN) | BIT(RESULT_VARIANCE))
#define ELEMENTWISE (BIT(ATTRIBUTE_ACTIVATION) | BIT(ATTRIBUTE_NEGATIVE_SLOPE) | BIT(ATTRIBUTE_GATE_AT) | BIT(ATTRIBUTE_GATE_ACTIVATION) | BIT(ATTRIBUTE_RETURN_SUM))
#define OVER_AXES (ELEMENTWISE | BIT(ATTRIBUTE_EPSILON) | BIT(ATTRIBUTE_AXES))
#define BY_CHANNEL (ELEMENTWISE | BIT(ATTRIBUTE_EPSILON) | BIT(ATTRIBUTE_CHANNEL_AXIS))

static const OpInfo OPS[OP_KIND_COUNT] = {
    [OP_LAYER_NORM] = {"norm.layer_norm", OPERANDS | GIVEN_STATISTICS, RESULTS | STATISTICS,
                       OVER_AXES | BIT(ATTRIBUTE_SUBTRACT_MEAN)},
    [OP_RMS_NORM] = {"norm.rms_norm", OPERANDS, RESULTS | BIT(RESULT_VARIANCE), OVER_AXES},
    [OP_INSTANCE_NORM] = {"norm.instance_norm", OPERANDS, RESULTS, BY_CHANNEL},
    [OP_GROUP_NORM] = {"norm.group_norm", OPERANDS, RESULTS,
                       BY_CHANNEL | BIT(ATTRIBUTE_NUM_GROUPS)},
    [OP_BATCH_NORM] = {"norm.batch_norm", OPERANDS | GIVEN_STATISTICS, RESULTS | STATISTICS,
                       BY_CHANNEL | BIT(ATTRIBUTE_TRAINING) | BIT(ATTRIBUTE_MOMENTUM) |
                           BIT(ATTRIBUTE_UNBIASED)},
    [OP_SCALE_SHIFT] = {"norm.scale_shift", OPERANDS, RESULTS, ELEMENTWISE},
};

const OpInfo *op_info(OpKind kind) {
  return &OPS[kind];
}

OpKind op_kind_named(MlirStringRef name) {
  OpKind kind = OP_LAYER_NORM;
  while (kind < OP_KIND_COUNT && !string_is(name, OPS[kind].name))
    kind++;
  return kind;
}

OpKind op_kind_of(MlirOperation operation) {
  MlirStringRef name = op_name(operation);
  size_t suffix = strlen(BRIDGE_TWIN_SUFFIX);
  if (name.length > suffix && !memcmp(name.data + name.length - suffix, BRIDGE_TWIN_SUFFIX, suffix))
    name.length -= suffix;
  return op_kind_named(name);
}

static const struct {
  const char *name;
  OperandStage stage;
} OPERAND_TABLE[OPERAND_COUNT] = {
    [OPERAND_INPUT] = {"input", STAGE_SOURCE},
    [OPERAND_SCALE] = {"scale", STAGE_OUTPUT},
    [OPERAND_BIAS] = {"bias", STAGE_OUTPUT},
    [OPERAND_MEAN] = {"mean", STAGE_STATISTIC},
    [OPERAND_VARIANCE] = {"variance", STAGE_STATISTIC},
    [OPERAND_RESIDUAL] = {"residual", STAGE_OUTPUT},
    [OPERAND_SKIP] = {"skip", STAGE_SOURCE},
    [OPERAND_GATE] = {"gate", STAGE_OUTPUT},
};

const char *operand_name(Operand operand) {
  return OPERAND_TABLE[operand].name;
}

uint64_t norm_op_stage(const NormOp *op, OperandStage stage) {
  uint64_t operands = 0;
  FOR_EACH_BIT(operand, OPS[op->kind].operands) {
    bool gates_input = operand == OPERAND_GATE && op->gate_at == GATE_AT_INPUT;
    operands |= (gates_input ? STAGE_SOURCE : OPERAND_TABLE[operand].stage) == stage ? BIT(operand) : 0;
  }
  return operands;
}

bool norm_op_has_source_operands(const NormOp *op) {
  FOR_EACH_BIT(operand, norm_op_stage(op, STAGE_SOURCE) & ~BIT(OPERAND_INPUT))
    if (op->operands[operand].ptr)
      return true;
  return false;
}

Element norm_op_source_element(const NormOp *op) {
  return op->return_sum && op->sum_element ? op->sum_element
                                           : float_of(mlirValueGetType(op->operands[OPERAND_INPUT]));
}

bool norm_op_uses_activation(const NormOp *op, Activation activation) {
  return op->activation == activation || op->gate_activation == activation;
}

const ResultInfo *result_info(Result result) {
  static const ResultInfo RESULT_TABLE[RESULT_COUNT] = {
      [RESULT_OUTPUT] = {"output"},
      [RESULT_MEAN] = {"new_mean", .is_statistic = true},
      [RESULT_VARIANCE] = {"new_variance", .is_statistic = true},
      [RESULT_SUM] = {"sum"},
  };
  return &RESULT_TABLE[result];
}

const char *activation_name(Activation activation) {
  return attribute_info(ATTRIBUTE_ACTIVATION)->choices[activation];
}

int segment_sizes(uint64_t possible, uint64_t present, int32_t *segments) {
  int count = 0;
  FOR_EACH_BIT(member, possible)
    segments[count++] = HAS_BIT(present, member);
  return count;
}

NormOp norm_op_defaults(OpKind kind, MlirValue input) {
  int rank = input.ptr && has_shape(mlirValueGetType(input)) ? shape_of_value(input).rank : 0;
  NormOp op = {.kind = kind, .operands[OPERAND_INPUT] = input};
  set_default_attributes(&op, rank);
  op.subtract_mean &= kind != OP_RMS_NORM;
  return op;
}

bool is_norm_op(MlirOperation operation) {
  return operation.ptr && op_kind_named(op_name(operation)) != OP_KIND_COUNT;
}

bool is_norm_op_or_twin(MlirOperation operation) {
  return operation.ptr && op_kind_of(operation) != OP_KIND_COUNT;
}

bool norm_op_is_twin(const NormOp *op) {
  return op->destinations[RESULT_OUTPUT].ptr;
}

bool norm_op_is_on_buffers(const NormOp *op) {
  return mlirTypeIsAMemRef(mlirValueGetType(op->operands[OPERAND_INPUT]));
}

bool norm_op_is_ranked(const NormOp *op) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (op->operands[operand].ptr && !has_shape(mlirValueGetType(op->operands[operand])))
      return false;
  return true;
}

bool norm_op_has_channels(const NormOp *op) {
  return HAS_BIT(OPS[op->kind].attributes, ATTRIBUTE_CHANNEL_AXIS);
}

bool norm_op_computes_statistics(const NormOp *op) {
  if (op->kind == OP_BATCH_NORM)
    return op->training;
  return op->kind != OP_SCALE_SHIFT && !op->operands[OPERAND_MEAN].ptr;
}

AxisSet norm_op_reduced_axes(const NormOp *op) {
  if (!norm_op_computes_statistics(op))
    return 0;
  if (!norm_op_has_channels(op))
    return op->axes;
  AxisSet kept = BIT(op->channel_axis) | (op->kind == OP_BATCH_NORM ? 0 : BIT(0));
  return ALL_AXES(shape_of_value(op->operands[OPERAND_INPUT]).rank) & ~kept;
}

uint64_t norm_op_result_set(OpKind kind, bool return_statistics, bool return_sum) {
  uint64_t wanted = BIT(RESULT_OUTPUT) | (return_statistics ? STATISTICS : 0) |
                    (return_sum ? BIT(RESULT_SUM) : 0);
  return wanted & OPS[kind].results;
}

int norm_op_parameter_axis(const NormOp *op, int parameter_rank, int dimension) {
  if (parameter_rank == 1 && norm_op_has_channels(op))
    return op->channel_axis;
  return shape_of_value(op->operands[OPERAND_INPUT]).rank - parameter_rank + dimension;
}

int norm_op_result_axis(const NormOp *op, Result result, int dimension) {
  if (!result_info(result)->is_statistic)
    return dimension;
  int axis = norm_op_parameter_axis(op, shape_of_value(op->results[result]).rank, dimension);
  return HAS_BIT(norm_op_reduced_axes(op), axis) ? NO_AXIS : axis;
}

// Statistics are written before the operands of the later stages are read.
bool may_overwrite(Result result, Operand operand) {
  return !result_info(result)->is_statistic || OPERAND_TABLE[operand].stage == STAGE_STATISTIC;
}

bool norm_op_is_per_group(const NormOp *op, Operand operand) {
  Shape shape = shape_of_value(op->operands[operand]);
  return op->kind == OP_GROUP_NORM && shape.rank == 1 && shape.sizes[0] == op->num_groups;
}
