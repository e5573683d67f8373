// Builds ops for the library's users, whose specifications may be anything.
#include "lib/api/ops.h"

#include "dialect/attributes.h"
#include "dialect/build.h"
#include "dialect/dialect.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <string.h>

_Static_assert((int)NormScaleShift == OP_SCALE_SHIFT && (int)NormBatchNorm == OP_BATCH_NORM,
               "the kinds agree");
_Static_assert((int)NormActivationLeakyReLU == ACTIVATION_LEAKY_RELU &&
                   (int)NormGateAtInput == GATE_AT_INPUT &&
                   (int)NormEpsilonAtFloor == EPSILON_AT_FLOOR,
               "the choices agree");
_Static_assert(sizeof(NormActivation) == sizeof(int) && sizeof(NormGateAt) == sizeof(int) &&
                   sizeof(NormEpsilonAt) == sizeof(int),
               "choices are copied as bytes");

_Static_assert(RESULT_INPUT_GRAD + NormOperandGate == RESULT_GATE_GRAD, "the gradients agree");

// Where a NormOpSpec has each operand.
static const size_t OPERAND_FIELDS[OPERAND_COUNT] = {
    [OPERAND_INPUT] = offsetof(NormOpSpec, input),
    [OPERAND_SCALE] = offsetof(NormOpSpec, scale),
    [OPERAND_BIAS] = offsetof(NormOpSpec, bias),
    [OPERAND_MEAN] = offsetof(NormOpSpec, mean),
    [OPERAND_VARIANCE] = offsetof(NormOpSpec, variance),
    [OPERAND_RESIDUAL] = offsetof(NormOpSpec, residual),
    [OPERAND_SKIP] = offsetof(NormOpSpec, skip),
    [OPERAND_GATE] = offsetof(NormOpSpec, gate),
    [OPERAND_QUANT_SCALE] = offsetof(NormOpSpec, quantScale),
    [OPERAND_ZERO_POINT] = offsetof(NormOpSpec, zeroPoint),
};

// Where it has the attributes whose fields have the types of NormOp's. That leaves out axes, which
// may count from the end here.
static const size_t ATTRIBUTE_FIELDS[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_ACTIVATION] = offsetof(NormOpSpec, activation),
    [ATTRIBUTE_EPSILON] = offsetof(NormOpSpec, epsilon),
    [ATTRIBUTE_EPSILON_AT] = offsetof(NormOpSpec, epsilonAt),
    [ATTRIBUTE_GATE_ACTIVATION] = offsetof(NormOpSpec, gateActivation),
    [ATTRIBUTE_GATE_AT] = offsetof(NormOpSpec, gateAt),
    [ATTRIBUTE_MOMENTUM] = offsetof(NormOpSpec, momentum),
    [ATTRIBUTE_NEGATIVE_SLOPE] = offsetof(NormOpSpec, negativeSlope),
    [ATTRIBUTE_NUM_GROUPS] = offsetof(NormOpSpec, numGroups),
    [ATTRIBUTE_RETURN_SUM] = offsetof(NormOpSpec, returnSum),
    [ATTRIBUTE_SUBTRACT_MEAN] = offsetof(NormOpSpec, subtractMean),
    [ATTRIBUTE_TRAINING] = offsetof(NormOpSpec, training),
    [ATTRIBUTE_UNBIASED] = offsetof(NormOpSpec, unbiased),
};

NormOpSpec spec_of(const NormOp *op) {
  NormOpSpec spec = {(NormOpKind)op->kind, op->operands[OPERAND_INPUT],
                     .channelAxis = op->channel_axis};
  for (OpAttribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
    const AttributeInfo *info = attribute_info(attribute);
    if (ATTRIBUTE_FIELDS[attribute])
      memcpy((char *)&spec + ATTRIBUTE_FIELDS[attribute], (const char *)op + info->offset,
             info->size);
  }
  return spec;
}

NormOpSpec normOpSpecDefaults(NormOpKind kind, MlirValue input) {
  NormOpSpec spec = spec_of((NormOp[]){norm_op_defaults((OpKind)kind, NO_VALUE)});
  spec.input = input;
  return spec;
}

Operand dialect_operand(NormOperand operand) {
  static const Operand OPERANDS[NormNumOperands] = {
      OPERAND_INPUT,       OPERAND_SCALE,      OPERAND_BIAS, OPERAND_RESIDUAL,
      OPERAND_SKIP,        OPERAND_GATE,       OPERAND_MEAN, OPERAND_VARIANCE,
      OPERAND_QUANT_SCALE, OPERAND_ZERO_POINT, OPERAND_GRAD, OPERAND_SUM_GRAD};
  return OPERANDS[operand];
}

// As a bit set of OpAttribute.
static uint64_t changed_attributes(const NormOpSpec *spec, const NormOp *op) {
  NormOp usual = norm_op_defaults(op->kind, spec->input);
  return differing_attributes(op, &usual) | (spec->axes ? BIT(ATTRIBUTE_AXES) : 0) |
         (spec->channelAxis != usual.channel_axis ? BIT(ATTRIBUTE_CHANNEL_AXIS) : 0);
}

// What must hold before the fields can be read.
static bool check_fields(const NormOpSpec *spec, MlirLocation location) {
  if (!spec)
    return error_at(location, "the NormOpSpec is null");
  if ((unsigned)spec->kind >= OP_KIND_COUNT)
    return error_at(location, "unknown NormOpKind %d", (int)spec->kind);
  const NormActivation activations[] = {spec->activation, spec->gateActivation};
  for (int i = 0; i < COUNT_OF(activations); i++)
    if ((unsigned)activations[i] >= ACTIVATION_COUNT)
      return error_at(location, "unknown NormActivation %d", (int)activations[i]);
  if ((unsigned)spec->gateAt >= GATE_AT_COUNT)
    return error_at(location, "unknown NormGateAt %d", (int)spec->gateAt);
  if ((unsigned)spec->epsilonAt >= EPSILON_AT_COUNT)
    return error_at(location, "unknown NormEpsilonAt %d", (int)spec->epsilonAt);
  bool is_byte =
      (unsigned)spec->outputType < ELEMENT_COUNT && is_quantized((Element)spec->outputType);
  if (((unsigned)spec->outputType > NormElementF64 && !is_byte) ||
      (unsigned)spec->sumType > NormElementF64)
    return error_at(location, "outputType and sumType must be float types, or the default; "
                              "outputType may also have 8 bits");
  if (spec->sumType && !spec->returnSum)
    return error_at(location, "sumType is set, but returnSum is not");
  const char *name = op_info((OpKind)spec->kind)->name;
  if (!spec->input.ptr)
    return error_at(location, "'%s' op needs an input", name);
  if (spec->numAxes < 0 || (spec->numAxes > 0 && !spec->axes))
    return error_at(location, "'%s' op needs as many axes as numAxes says", name);
  return true;
}

static bool is_foreign(Value value, MlirLocation location) {
  return value.ptr &&
         !mlirContextEqual(mlirValueGetContext(value), mlirLocationGetContext(location));
}

// What can't be put into an op at all. The verifier finds the rest.
static bool check_spec(const NormOpSpec *spec, const NormOp *op, const MlirValue *outs,
                       MlirLocation location) {
  const OpInfo *info = norm_op_info(op);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (is_foreign(op->operands[operand], location))
      return error_at(location, "'%s' op has its %s in another context than its location",
                      info->name, operand_name(operand));
  FOR_EACH_BIT(result, outs ? result_set(norm_op_results(op)) : 0)
    if (!op->destinations[result].ptr || is_foreign(op->destinations[result], location))
      return error_at(location, "'%s' op needs outs of its location's context for its %s",
                      info->name, result_info(result)->name);
  FOR_EACH_BIT(attribute, changed_attributes(spec, op) & ~info->attributes)
    return error_at(location, "'%s' op has no attribute '%s'", info->name,
                    attribute_name(attribute));
  FOR_EACH_BIT(operand, ALL_AXES(OPERAND_COUNT) & ~info->operands)
    if (op->operands[operand].ptr)
      return error_at(location, "'%s' op has no operand '%s'", info->name, operand_name(operand));
  if (norm_op_finds_scale(op) && !has_shape(type_of(spec->input)))
    return error_at(location, "'%s' op needs a ranked input to find a scale", info->name);
  if (!op->return_statistics)
    return true;
  if (!HAS_BIT(info->results, RESULT_VARIANCE))
    return error_at(location, "'%s' op returns no statistics", info->name);
  MlirType type = type_of(spec->input);
  if (op->kind == OP_BATCH_NORM ? !spec->mean.ptr || !spec->variance.ptr : !has_shape(type))
    return error_at(location, "'%s' op needs %s to return statistics", info->name,
                    op->kind == OP_BATCH_NORM ? "mean and variance" : "a ranked input");
  return true;
}

static NormOp op_of_spec(const NormOpSpec *spec) {
  NormOp op = norm_op_defaults((OpKind)spec->kind, spec->input);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (OPERAND_FIELDS[operand])
      memcpy(&op.operands[operand], (const char *)spec + OPERAND_FIELDS[operand], sizeof(Value));
  for (OpAttribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
    const AttributeInfo *info = attribute_info(attribute);
    if (ATTRIBUTE_FIELDS[attribute])
      memcpy((char *)&op + info->offset, (const char *)spec + ATTRIBUTE_FIELDS[attribute],
             info->size);
  }
  int rank = last_bit(op.axes) + 1;
  if (spec->axes)
    op.axes = 0;
  for (intptr_t i = 0; spec->axes && i < spec->numAxes; i++)
    if (spec->axes[i] >= -rank && spec->axes[i] < rank)
      op.axes |= BIT(spec->axes[i] < 0 ? spec->axes[i] + rank : spec->axes[i]);
  op.return_statistics = spec->returnStatistics;
  op.output_element = (Element)spec->outputType;
  op.sum_element = (Element)spec->sumType;
  // The header promises that only a leaky ReLU reads this field.
  if (!norm_op_uses_activation(&op, ACTIVATION_LEAKY_RELU))
    op.negative_slope = attribute_info(ATTRIBUTE_NEGATIVE_SLOPE)->usual;
  return op;
}

static MlirOperation create(const NormOpSpec *spec, NormOp op, const MlirValue *outs,
                            MlirLocation location) {
  if (outs && outs[0].ptr && !op.is_gradient)
    op.output_element = element_in(outs[0]);
  ResultList results = norm_op_results(&op);
  for (int i = 0; outs && i < results.count; i++)
    op.destinations[results.items[i]] = outs[i];
  MlirContext context = mlirLocationGetContext(location);
  if (!check_spec(spec, &op, outs, location) || !bridge_load_dialect(context, &NORM_DIALECT).ptr)
    return (MlirOperation){0};
  Builder b = {mlirIRRewriterCreate(context), context, location};
  ir_norm_op(&b, &op);
  mlirIRRewriterDestroy(b.rewriter);

  // As the caller wrote them, so that the verifier can quote one that is wrong.
  if (spec->axes)
    op_set_attribute(op.operation, attribute_name(ATTRIBUTE_AXES),
                     mlirDenseI64ArrayGet(context, spec->numAxes, spec->axes));
  if (HAS_BIT(changed_attributes(spec, &op), ATTRIBUTE_CHANNEL_AXIS))
    op_set_attribute(op.operation, attribute_name(ATTRIBUTE_CHANNEL_AXIS),
                     ir_integer_attribute(&b, 64, spec->channelAxis));
  if (NORM_DIALECT.verify(op.operation))
    return op.operation;
  mlirOperationDestroy(op.operation);
  return (MlirOperation){0};
}

MlirOperation normOpCreate(const NormOpSpec *spec, MlirLocation location) {
  if (mlirLocationIsNull(location) || !check_fields(spec, location))
    return (MlirOperation){0};
  return create(spec, op_of_spec(spec), spec->outs, location);
}

NormGradSpec normGradSpecDefaults(MlirValue grad) {
  return (NormGradSpec){grad};
}

static bool add_gradient(NormOp *op, const NormGradSpec *spec, MlirLocation location) {
  if (!spec)
    return error_at(location, "the NormGradSpec is null");
  op->is_gradient = true;
  op->return_statistics = false;
  op->operands[OPERAND_GRAD] = spec->grad;
  op->operands[OPERAND_SUM_GRAD] = spec->sumGrad;
  const char *name = norm_op_info(op)->name;
  if (spec->wrt ? spec->numWrt < 1 || spec->numWrt > MAX_RESULTS : spec->numWrt != 0)
    return error_at(location, "'%s' op needs 1 to %d names in wrt, and as many as numWrt says",
                    name, MAX_RESULTS);
  if (spec->wrt)
    op->wrt = (ResultList){(int)spec->numWrt};
  for (intptr_t i = 0; i < spec->numWrt; i++) {
    if ((unsigned)spec->wrt[i] >= MAX_RESULTS)
      return error_at(location, "unknown NormOperand %d", (int)spec->wrt[i]);
    op->wrt.items[i] = (Result)(RESULT_INPUT_GRAD + spec->wrt[i]);
    Operand operand = result_info(op->wrt.items[i])->of;
    if (!op->operands[operand].ptr)
      return error_at(location, "'%s' op wrt names \"%s\", but the op has no such operand", name,
                      operand_name(operand));
  }
  return true;
}

MlirOperation normGradOpCreate(const NormOpSpec *forward, const NormGradSpec *spec,
                               MlirLocation location) {
  if (mlirLocationIsNull(location) || !check_fields(forward, location))
    return (MlirOperation){0};
  NormOp op = op_of_spec(forward);
  return add_gradient(&op, spec, location) ? create(forward, op, spec->outs, location)
                                           : (MlirOperation){0};
}

MlirOperation create_layer_op(const NormLayer *layer, const MlirValue operands[OPERAND_COUNT],
                              MlirLocation location) {
  NormOpSpec spec = layer->op;
  spec.outs = NULL;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (OPERAND_FIELDS[operand])
      memcpy((char *)&spec + OPERAND_FIELDS[operand], &operands[operand], sizeof(Value));
  NormGradSpec grad = {operands[OPERAND_GRAD], operands[OPERAND_SUM_GRAD], layer->wrt,
                       layer->numWrt};
  return grad.grad.ptr || grad.sumGrad.ptr || grad.wrt ? normGradOpCreate(&spec, &grad, location)
                                                       : normOpCreate(&spec, location);
}
