// The six norm ops and their gradients, decoded into one plain struct. docs/ops.md specifies them.
#ifndef NORM_DIALECT_OP_H
#define NORM_DIALECT_OP_H

#include "lib/support/shape.h"

enum { NO_AXIS = -1 };

typedef enum {
  OP_LAYER_NORM,
  OP_RMS_NORM,
  OP_INSTANCE_NORM,
  OP_GROUP_NORM,
  OP_BATCH_NORM,
  OP_SCALE_SHIFT,
  OP_KIND_COUNT
} OpKind;

typedef enum {
  OPERAND_INPUT,
  OPERAND_SCALE,
  OPERAND_BIAS,
  OPERAND_MEAN,
  OPERAND_VARIANCE,
  OPERAND_RESIDUAL,
  OPERAND_SKIP,
  OPERAND_GATE,
  OPERAND_QUANT_SCALE,
  OPERAND_ZERO_POINT,
  OPERAND_GRAD,
  OPERAND_SUM_GRAD,
  OPERAND_COUNT
} Operand;

typedef enum {
  RESULT_OUTPUT,
  // For batch_norm, these two are the new running values.
  RESULT_MEAN,
  RESULT_VARIANCE,
  RESULT_SUM,
  // The scale that an op finds for a quantized output.
  RESULT_QUANT_SCALE,
  RESULT_INPUT_GRAD,
  RESULT_SCALE_GRAD,
  RESULT_BIAS_GRAD,
  RESULT_RESIDUAL_GRAD,
  RESULT_SKIP_GRAD,
  RESULT_GATE_GRAD,
  RESULT_COUNT
} Result;

enum { MAX_RESULTS = RESULT_COUNT - RESULT_INPUT_GRAD };

// In the order of an op's own results. The unused items are zero.
typedef struct {
  int count;
  Result items[MAX_RESULTS];
} ResultList;

typedef enum {
  ACTIVATION_NONE,
  ACTIVATION_RELU,
  ACTIVATION_SILU,
  ACTIVATION_GELU,
  ACTIVATION_GELU_TANH,
  ACTIVATION_RELU6,
  ACTIVATION_HARDSWISH,
  ACTIVATION_SIGMOID,
  ACTIVATION_LEAKY_RELU,
  ACTIVATION_COUNT
} Activation;

typedef enum { GATE_AT_OUTPUT, GATE_AT_INPUT, GATE_AT_COUNT } GateAt;

typedef enum {
  EPSILON_AT_VARIANCE,
  EPSILON_AT_DEVIATION,
  EPSILON_AT_FLOOR,
  EPSILON_AT_COUNT
} EpsilonAt;

// dialect/attributes.c has a row for each.
typedef enum {
  ATTRIBUTE_ACTIVATION,
  ATTRIBUTE_AXES,
  ATTRIBUTE_CHANNEL_AXIS,
  ATTRIBUTE_EPSILON,
  ATTRIBUTE_EPSILON_AT,
  ATTRIBUTE_GATE_ACTIVATION,
  ATTRIBUTE_GATE_AT,
  ATTRIBUTE_MOMENTUM,
  ATTRIBUTE_NEGATIVE_SLOPE,
  ATTRIBUTE_NUM_GROUPS,
  ATTRIBUTE_RETURN_SUM,
  ATTRIBUTE_SUBTRACT_MEAN,
  ATTRIBUTE_TRAINING,
  ATTRIBUTE_UNBIASED,
  ATTRIBUTE_WRT,
  ATTRIBUTE_COUNT
} OpAttribute;

// What an op of one kind may have, as bit sets of Operand, Result and OpAttribute.
typedef struct {
  const char *name;
  uint64_t operands;
  uint64_t results;
  uint64_t attributes;
} OpInfo;

const OpInfo *op_info(OpKind kind);
const OpInfo *gradient_info(OpKind kind);

// What a full name such as norm.layer_norm_grad.into says.
typedef struct {
  // OP_KIND_COUNT if no op has that name.
  OpKind kind;
  bool is_gradient;
  bool is_dps;
  const OpInfo *info;
} OpName;

OpName read_op_name(MlirStringRef name);

// Where an operand enters the formula of docs/ops.md.
typedef enum {
  // It is part of s, the value that is normalized.
  STAGE_SOURCE,
  // It stands in for a statistic of s.
  STAGE_STATISTIC,
  // It is applied to the normalized value.
  STAGE_OUTPUT,
  // It takes the output to 8 bits.
  STAGE_QUANTIZATION,
  // It is the gradient of a result.
  STAGE_GRADIENT,
} OperandStage;

const char *operand_name(Operand operand);

typedef struct {
  const char *name;
  // It has a value for each statistic, and not one for each element of the input.
  bool is_statistic;
  // It is the gradient of this operand, and has its type.
  bool is_gradient;
  Operand of;
} ResultInfo;

const ResultInfo *result_info(Result result);

// Null for ACTIVATION_NONE.
const char *activation_name(Activation activation);

// IRDL records which optional operands and results are there in these attributes.
#define OPERAND_SEGMENTS "operandSegmentSizes"
#define RESULT_SEGMENTS "resultSegmentSizes"
// Writes a 1 or a 0 for each possible member, and returns how many that is.
int segment_sizes(uint64_t possible, uint64_t present, int32_t *segments);

typedef struct {
  OpKind kind;
  bool is_gradient;
  // Null in an op that is yet to be built.
  MlirOperation operation;
  // Null where absent.
  MlirValue operands[OPERAND_COUNT];
  MlirValue results[RESULT_COUNT];
  // A DPS op has one for each result. On memrefs, they are its `results` too.
  MlirValue destinations[RESULT_COUNT];
  // Axes count from 0 here. Those of an unranked input are not decoded.
  AxisSet axes;
  int channel_axis;
  int64_t num_groups;
  double epsilon;
  double momentum;
  double negative_slope;
  Activation activation;
  Activation gate_activation;
  GateAt gate_at;
  EpsilonAt epsilon_at;
  // Of the output and the sum. ELEMENT_NONE stands for the input's.
  Element output_element;
  Element sum_element;
  ResultList wrt;
  bool subtract_mean;
  bool training;
  bool unbiased;
  bool return_sum;
  bool return_statistics;
} NormOp;

// An op on `input` with every attribute at its default.
NormOp norm_op_defaults(OpKind kind, MlirValue input);

const OpInfo *norm_op_info(const NormOp *op);

// The first holds only for a forward op without destinations. The second takes DPS forms and
// gradients too.
bool is_norm_op(MlirOperation operation);
bool is_any_norm_op(MlirOperation operation);
// Such an attribute belongs to someone else: it is allowed, and rewrites keep it.
bool has_dialect_prefix(MlirStringRef attribute_name);
// Reports segments that don't describe the operands and results. All else relies on them.
bool norm_op_check_segments(MlirOperation operation);
// Of an op or a DPS op. Reports an attribute that is unknown or invalid, which a verified one never
// has.
bool norm_op_decode(MlirOperation operation, NormOp *op);
// Decodes a verified op. False if it is no norm op, or has an unranked operand.
bool norm_op_match(MlirOperation operation, NormOp *op);
bool norm_op_match_any(MlirOperation operation, NormOp *op);

// The operands that an op of this kind may have at a stage, as a bit set of Operand.
uint64_t norm_op_stage(const NormOp *op, OperandStage stage);
// Whether s is more than the input.
bool norm_op_has_source_operands(const NormOp *op);
// The type that s is rounded to.
Element norm_op_source_element(const NormOp *op);
bool norm_op_uses_activation(const NormOp *op, Activation activation);

bool norm_op_is_dps(const NormOp *op);
bool norm_op_is_on_buffers(const NormOp *op);
// Whether the input and every parameter are ranked.
bool norm_op_is_ranked(const NormOp *op);
// Instance, group and batch norm.
bool norm_op_has_channels(const NormOp *op);
// False where the statistics are given, and for scale_shift.
bool norm_op_computes_statistics(const NormOp *op);
// Whether the output is quantized, and no scale is given for that.
bool norm_op_finds_scale(const NormOp *op);
// The axes of a ranked input that the op's own statistics are taken over. For group_norm these
// leave out the channels within a group.
AxisSet norm_op_reduced_axes(const NormOp *op);
// Which results an op has, by its attributes.
ResultList norm_op_results(const NormOp *op);
// As a bit set of Result.
uint64_t result_set(ResultList list);

// The axis of the input that a dimension of a parameter runs along.
int norm_op_parameter_axis(const NormOp *op, int parameter_rank, int dimension);
// The same for a result. NO_AXIS where it has size 1 for all of an axis.
int norm_op_result_axis(const NormOp *op, Result result, int dimension);
// Whether the operand is a running value that the op updates, and the axis is the channels. It then
// has one element for each channel, even if that is one.
bool norm_op_updates_along(const NormOp *op, Operand operand, int axis);
// Whether a DPS op's destination may be the very buffer of an operand.
bool may_overwrite(const NormOp *op, Result result, Operand operand);
// The axes of the input that a gradient is summed over, because its operand is broadcast along
// them. A value for each group counts as a sum over the channels.
AxisSet norm_op_summed_axes(const NormOp *op, Result result);
// Whether a parameter of group_norm has one value per group, and not one per channel.
bool norm_op_is_per_group(const NormOp *op, Operand operand);
// The dimension along which a result has one value per group, or NO_AXIS.
int norm_op_group_dimension(const NormOp *op, Result result);

#endif
