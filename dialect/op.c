// What each op may have, and the shape rules that follow from a decoded op.
#include "dialect/op.h"

#include "dialect/attributes.h"
#include "lib/bridge/bridge.h"
#include "lib/support/inspect.h"
#include "lib/support/text.h"

#include <mlir-c/BuiltinTypes.h>
#include <string.h>

#define GIVEN_STATISTICS (BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE))
#define QUANTIZATION (BIT(OPERAND_QUANT_SCALE) | BIT(OPERAND_ZERO_POINT))
#define OPERANDS (ALL_AXES(OPERAND_GRAD) & ~GIVEN_STATISTICS)
#define RESULTS (BIT(RESULT_OUTPUT) | BIT(RESULT_SUM) | BIT(RESULT_QUANT_SCALE))
#define STATISTICS (BIT(RESULT_MEAN) | BIT(RESULT_VARIANCE))
#define ELEMENTWISE                                                                                \
  (BIT(ATTRIBUTE_ACTIVATION) | BIT(ATTRIBUTE_NEGATIVE_SLOPE) | BIT(ATTRIBUTE_GATE_AT) |            \
   BIT(ATTRIBUTE_GATE_ACTIVATION) | BIT(ATTRIBUTE_RETURN_SUM))
#define NORMALIZING (ELEMENTWISE | BIT(ATTRIBUTE_EPSILON) | BIT(ATTRIBUTE_EPSILON_AT))
#define OVER_AXES (NORMALIZING | BIT(ATTRIBUTE_AXES))
#define BY_CHANNEL (NORMALIZING | BIT(ATTRIBUTE_CHANNEL_AXIS))

#define GRADIENTS (ALL_AXES(RESULT_COUNT) & ~ALL_AXES(RESULT_INPUT_GRAD))

// An op and its gradient.
#define PAIR(name, operands, results, attributes)                                                  \
  {                                                                                                \
    {name, operands, results, attributes}, {                                                       \
      name "_grad", ((operands) & ~QUANTIZATION) | BIT(OPERAND_GRAD) | BIT(OPERAND_SUM_GRAD),      \
          GRADIENTS, (attributes) | BIT(ATTRIBUTE_WRT)                                             \
    }                                                                                              \
  }

static const OpInfo OPS[OP_KIND_COUNT][2] = {
    [OP_LAYER_NORM] = PAIR("norm.layer_norm", OPERANDS | GIVEN_STATISTICS, RESULTS | STATISTICS,
                           OVER_AXES | BIT(ATTRIBUTE_SUBTRACT_MEAN)),
    [OP_RMS_NORM] = PAIR("norm.rms_norm", OPERANDS, RESULTS | BIT(RESULT_VARIANCE), OVER_AXES),
    [OP_INSTANCE_NORM] = PAIR("norm.instance_norm", OPERANDS, RESULTS, BY_CHANNEL),
    [OP_GROUP_NORM] =
        PAIR("norm.group_norm", OPERANDS, RESULTS, BY_CHANNEL | BIT(ATTRIBUTE_NUM_GROUPS)),
    [OP_BATCH_NORM] = PAIR("norm.batch_norm", OPERANDS | GIVEN_STATISTICS, RESULTS | STATISTICS,
                           BY_CHANNEL | BIT(ATTRIBUTE_TRAINING) | BIT(ATTRIBUTE_MOMENTUM) |
                               BIT(ATTRIBUTE_UNBIASED)),
    [OP_SCALE_SHIFT] = PAIR("norm.scale_shift", OPERANDS, RESULTS, ELEMENTWISE),
};

const OpInfo *op_info(OpKind kind) {
  return &OPS[kind][false];
}

const OpInfo *gradient_info(OpKind kind) {
  return &OPS[kind][true];
}

const OpInfo *norm_op_info(const NormOp *op) {
  return &OPS[op->kind][op->is_gradient];
}

OpName read_op_name(MlirStringRef name) {
  size_t suffix = strlen(BRIDGE_DPS_SUFFIX);
  bool is_dps =
      name.length > suffix && !memcmp(name.data + name.length - suffix, BRIDGE_DPS_SUFFIX, suffix);
  name.length -= is_dps ? suffix : 0;
  bool has_prefix = name.length > strlen("norm.") && !memcmp(name.data, "norm.", strlen("norm."));
  for (OpKind kind = OP_LAYER_NORM; has_prefix && kind < OP_KIND_COUNT; kind++)
    for (int is_gradient = 0; is_gradient < 2; is_gradient++)
      if (string_is(name, OPS[kind][is_gradient].name))
        return (OpName){kind, is_gradient, is_dps, &OPS[kind][is_gradient]};
  return (OpName){OP_KIND_COUNT};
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
    [OPERAND_QUANT_SCALE] = {"quant_scale", STAGE_QUANTIZATION},
    [OPERAND_ZERO_POINT] = {"zero_point", STAGE_QUANTIZATION},
    [OPERAND_GRAD] = {"grad", STAGE_GRADIENT},
    [OPERAND_SUM_GRAD] = {"sum_grad", STAGE_GRADIENT},
};

const char *operand_name(Operand operand) {
  return OPERAND_TABLE[operand].name;
}

uint64_t norm_op_stage(const NormOp *op, OperandStage stage) {
  uint64_t operands = 0;
  FOR_EACH_BIT(operand, norm_op_info(op)->operands) {
    bool gates_input = operand == OPERAND_GATE && op->gate_at == GATE_AT_INPUT;
    operands |=
        (gates_input ? STAGE_SOURCE : OPERAND_TABLE[operand].stage) == stage ? BIT(operand) : 0;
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
  if (op->operands[OPERAND_SUM_GRAD].ptr)
    return float_in(op->operands[OPERAND_SUM_GRAD]);
  return op->return_sum && op->sum_element ? op->sum_element
                                           : float_in(op->operands[OPERAND_INPUT]);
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
      [RESULT_QUANT_SCALE] = {"found_scale", .is_statistic = true},
      [RESULT_INPUT_GRAD] = {"input_grad", .is_gradient = true, OPERAND_INPUT},
      [RESULT_SCALE_GRAD] = {"scale_grad", .is_gradient = true, OPERAND_SCALE},
      [RESULT_BIAS_GRAD] = {"bias_grad", .is_gradient = true, OPERAND_BIAS},
      [RESULT_RESIDUAL_GRAD] = {"residual_grad", .is_gradient = true, OPERAND_RESIDUAL},
      [RESULT_SKIP_GRAD] = {"skip_grad", .is_gradient = true, OPERAND_SKIP},
      [RESULT_GATE_GRAD] = {"gate_grad", .is_gradient = true, OPERAND_GATE},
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
  int rank = input.ptr && has_shape(type_of(input)) ? rank_of(input) : 0;
  NormOp op = {.kind = kind, .operands[OPERAND_INPUT] = input};
  set_default_attributes(&op, rank);
  op.subtract_mean &= kind != OP_RMS_NORM;
  return op;
}

bool is_norm_op(MlirOperation operation) {
  OpName name = operation.ptr ? read_op_name(op_name(operation)) : (OpName){0};
  return name.info && !name.is_gradient && !name.is_dps;
}

bool is_any_norm_op(MlirOperation operation) {
  return operation.ptr && read_op_name(op_name(operation)).info;
}

bool norm_op_is_dps(const NormOp *op) {
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (op->destinations[result].ptr)
      return true;
  return false;
}

bool norm_op_is_on_buffers(const NormOp *op) {
  return mlirTypeIsAMemRef(type_of(op->operands[OPERAND_INPUT]));
}

bool norm_op_is_ranked(const NormOp *op) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (op->operands[operand].ptr && !has_shape(type_of(op->operands[operand])))
      return false;
  return true;
}

bool norm_op_has_channels(const NormOp *op) {
  return HAS_BIT(norm_op_info(op)->attributes, ATTRIBUTE_CHANNEL_AXIS);
}

bool norm_op_computes_statistics(const NormOp *op) {
  if (op->kind == OP_BATCH_NORM)
    return op->training;
  return op->kind != OP_SCALE_SHIFT && !op->operands[OPERAND_MEAN].ptr;
}

bool norm_op_finds_scale(const NormOp *op) {
  return !op->is_gradient && is_quantized(op->output_element) &&
         !op->operands[OPERAND_QUANT_SCALE].ptr;
}

AxisSet norm_op_reduced_axes(const NormOp *op) {
  if (!norm_op_computes_statistics(op))
    return 0;
  if (!norm_op_has_channels(op))
    return op->axes;
  AxisSet kept = BIT(op->channel_axis) | (op->kind == OP_BATCH_NORM ? 0 : BIT(0));
  return ALL_AXES(rank_of(op->operands[OPERAND_INPUT])) & ~kept;
}

ResultList norm_op_results(const NormOp *op) {
  if (op->is_gradient)
    return op->wrt;
  uint64_t wanted = BIT(RESULT_OUTPUT) | (op->return_statistics ? STATISTICS : 0) |
                    (op->return_sum ? BIT(RESULT_SUM) : 0) |
                    (norm_op_finds_scale(op) ? BIT(RESULT_QUANT_SCALE) : 0);
  ResultList list = {0};
  FOR_EACH_BIT(result, wanted & norm_op_info(op)->results)
    list.items[list.count++] = result;
  return list;
}

uint64_t result_set(ResultList list) {
  uint64_t set = 0;
  for (int i = 0; i < list.count; i++)
    set |= BIT(list.items[i]);
  return set;
}

int norm_op_parameter_axis(const NormOp *op, int parameter_rank, int dimension) {
  if (parameter_rank == 1 && norm_op_has_channels(op))
    return op->channel_axis;
  return rank_of(op->operands[OPERAND_INPUT]) - parameter_rank + dimension;
}

int norm_op_result_axis(const NormOp *op, Result result, int dimension) {
  const ResultInfo *info = result_info(result);
  if (info->is_gradient && info->of != OPERAND_INPUT) {
    Shape shape = shape_of_value(op->operands[info->of]);
    return shape.sizes[dimension] == 1 ? NO_AXIS
                                       : norm_op_parameter_axis(op, shape.rank, dimension);
  }
  if (!info->is_statistic)
    return dimension;
  int axis = norm_op_parameter_axis(op, rank_of(op->results[result]), dimension);
  return HAS_BIT(norm_op_reduced_axes(op), axis) ? NO_AXIS : axis;
}

bool norm_op_updates_along(const NormOp *op, Operand operand, int axis) {
  return op->training && op->return_statistics && axis == op->channel_axis &&
         OPERAND_TABLE[operand].stage == STAGE_STATISTIC;
}

AxisSet norm_op_summed_axes(const NormOp *op, Result result) {
  const ResultInfo *info = result_info(result);
  if (!info->is_gradient)
    return 0;
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  Shape own = shape_of_value(op->operands[info->of]);
  AxisSet axes = 0;
  for (int axis = 0; axis < input.rank; axis++)
    axes |= input.sizes[axis] != 1 ? BIT(axis) : 0;
  if (norm_op_is_per_group(op, info->of) && input.sizes[op->channel_axis] != op->num_groups)
    return axes;
  for (int dimension = 0; dimension < own.rank; dimension++)
    if (own.sizes[dimension] != 1)
      axes &= ~BIT(norm_op_parameter_axis(op, own.rank, dimension));
  return axes;
}

// Statistics are written before the operands of the later stages are read, and so are some sums.
bool may_overwrite(const NormOp *op, Result result, Operand operand) {
  if (result_info(result)->is_statistic)
    return result != RESULT_QUANT_SCALE && OPERAND_TABLE[operand].stage == STAGE_STATISTIC;
  return !norm_op_summed_axes(op, result);
}

bool norm_op_is_per_group(const NormOp *op, Operand operand) {
  Shape shape = shape_of_value(op->operands[operand]);
  return op->kind == OP_GROUP_NORM && shape.rank == 1 && shape.sizes[0] == op->num_groups;
}

int norm_op_group_dimension(const NormOp *op, Result result) {
  if (result == RESULT_QUANT_SCALE && op->kind == OP_GROUP_NORM)
    return op->channel_axis;
  const ResultInfo *info = result_info(result);
  return info->is_gradient && norm_op_is_per_group(op, info->of) ? 0 : NO_AXIS;
}
