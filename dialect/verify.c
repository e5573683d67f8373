// The verifier. The labels are those of the constraints in docs/ops.md; decode.c has those on
// single attributes.
#include "dialect/dialect.h"

#include "dialect/attributes.h"
#include "dialect/sizes.h"
#include "lib/builder/buffer.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/BuiltinTypes.h>

static Description describe_value(MlirValue value) {
  return describe_type(type_of(value));
}

// C17
static const char *dps_type_problem(MlirOperation operation, MlirType type, bool has_element) {
  bool is_on_tensors = mlirTypeIsATensor(type_of(op_operand(operation, 0)));
  if (!(mlirTypeIsARankedTensor(type) || mlirTypeIsAMemRef(type)) || !has_element)
    return "be a ranked tensor or memref of f16, bf16, f32 or f64";
  if (mlirTypeIsATensor(type) != is_on_tensors)
    return is_on_tensors ? "be a tensor, as the input is" : "be a memref, as the input is";
  if (!is_on_tensors && has_shape(type) && !has_strides(type))
    return "have a strided layout";
  return NULL;
}

// An si8 is not among them.
static bool has_quantized_element(MlirType type) {
  Element element = element_of(type);
  return is_quantized(element) &&
         mlirTypeEqual(scalar_of(type), element_type(mlirTypeGetContext(type), element));
}

// C1, C2. verify_quantization sees to it that only the right tensors have 8 bits.
static const char *type_problem(MlirOperation operation, MlirType type) {
  bool is_dps = read_op_name(op_name(operation)).is_dps;
  bool has_element = float_of(type) || has_quantized_element(type);
  const char *problem = is_dps ? dps_type_problem(operation, type, has_element) : NULL;
  if (problem)
    return problem;
  if (!is_dps && (!mlirTypeIsATensor(type) || !has_element))
    return "be a tensor of f16, bf16, f32 or f64";
  if (mlirTypeIsAUnrankedTensor(type))
    return NULL;
  if (mlirTypeIsATensor(type) && mlirRankedTensorTypeGetEncoding(type).ptr)
    return "have no encoding";
  if (!has_shape(type))
    return "have rank 32 at most";
  return shape_is_within_limit((Shape[]){shape_of(type)}) ? NULL : "have 2^48 elements at most";
}

static bool verify_tensor(MlirOperation operation, const char *role, intptr_t position,
                          MlirValue value) {
  const char *problem = type_problem(operation, type_of(value));
  MlirType type = type_of(value);
  bool may_be_meant = mlirTypeIsAShaped(type) && !float_of(type) && !has_quantized_element(type);
  return !problem ||
         op_error(operation, "%s #%" PRIdPTR " must %s, but is %s%s", role, position, problem,
                  describe_type(type).text,
                  may_be_meant ? "; a quantized output may be i8, ui8, f8E4M3FN or f8E5M2" : "");
}

static bool verify_tensors(MlirOperation operation) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(operation); i++)
    if (!verify_tensor(operation, "operand", i, op_operand(operation, i)))
      return false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(operation); i++)
    if (!verify_tensor(operation, "result", i, op_result(operation, i)))
      return false;
  return true;
}

// C2. A group norm decomposes into a layer norm of one more axis.
static bool verify_rank(MlirOperation operation) {
  MlirType input = type_of(op_operand(operation, 0));
  if (!has_shape(input))
    return true;
  OpKind kind = read_op_name(op_name(operation)).kind;
  int least = kind == OP_INSTANCE_NORM || kind == OP_GROUP_NORM ? 2 : 1;
  int most = kind == OP_GROUP_NORM ? MAX_RANK - 1 : MAX_RANK;
  int rank = shape_of(input).rank;
  return (rank >= least && rank <= most) ||
         op_error(operation, "input must have rank %d to %d, but %s has rank %d", least, most,
                  describe_type(input).text, rank);
}

// C8
static bool verify_required_attributes(const NormOp *op) {
  FOR_EACH_BIT(attribute, norm_op_info(op)->attributes)
    if (attribute_info(attribute)->is_required &&
        !op_attribute(op->operation, attribute_name(attribute)).ptr)
      return op_error(op->operation, "requires attribute '%s'", attribute_name(attribute));
  return true;
}

// C8, even where the number of channels is unknown.
static bool verify_group_count(const NormOp *op) {
  if (op->kind != OP_GROUP_NORM)
    return true;
  if (op->num_groups <= 0)
    return op_error(op->operation, "num_groups %" PRId64 " must be positive", op->num_groups);
  MlirType input = type_of(op->operands[OPERAND_INPUT]);
  Shape grouped = has_shape(input) ? shape_of(input) : (Shape){.rank = 2};
  grouped.sizes[op->channel_axis] = op->num_groups;
  return shape_is_within_limit(&grouped) ||
         op_error(op->operation, "num_groups %" PRId64 " implies more than 2^48 elements",
                  op->num_groups);
}

// C19
static bool verify_dependent_attributes(const NormOp *op) {
  FOR_EACH_BIT(attribute, BIT(ATTRIBUTE_GATE_AT) | BIT(ATTRIBUTE_GATE_ACTIVATION))
    if (!op->operands[OPERAND_GATE].ptr &&
        op_attribute(op->operation, attribute_name(attribute)).ptr)
      return op_error(op->operation, "has attribute '%s', but no gate operand",
                      attribute_name(attribute));
  return norm_op_uses_activation(op, ACTIVATION_LEAKY_RELU) ||
         !op_attribute(op->operation, attribute_name(ATTRIBUTE_NEGATIVE_SLOPE)).ptr ||
         op_error(op->operation, "has attribute 'negative_slope', but neither activation nor "
                                 "gate_activation is \"leaky_relu\"");
}

// C10
static bool verify_given_statistics(const NormOp *op) {
  bool mean = op->operands[OPERAND_MEAN].ptr;
  bool variance = op->operands[OPERAND_VARIANCE].ptr;
  if (mean != variance)
    return op_error(op->operation, "takes mean and variance together, but has only %s",
                    mean ? "mean" : "variance");
  if (op->kind == OP_BATCH_NORM && !op->training && !mean)
    return op_error(op->operation, "needs mean and variance unless training = true");
  if (op->kind != OP_LAYER_NORM || !mean)
    return true;
  if (op_attribute(op->operation, attribute_name(ATTRIBUTE_AXES)).ptr)
    return op_error(op->operation, "takes no axes when mean and variance are given");
  if (!op->subtract_mean)
    return op_error(op->operation, "takes no mean and variance when subtract_mean = false");
  return !op->return_statistics ||
         op_error(op->operation, "returns no statistics when mean and variance are given");
}

// C1
static bool verify_float(const NormOp *op, const char *name, Value tensor) {
  return !tensor.ptr || float_in(tensor) ||
         op_error(op->operation,
                  "%s must be a tensor of f16, bf16, f32 or f64, but is %s; only a forward op's "
                  "output and its zero_point can have 8 bits",
                  name, describe_value(tensor).text);
}

static bool verify_quantization(const NormOp *op) {
  FOR_EACH_BIT(operand, ALL_AXES(OPERAND_COUNT) & ~BIT(OPERAND_ZERO_POINT))
    if (!verify_float(op, operand_name(operand), op->operands[operand]))
      return false;
  for (Result result = RESULT_OUTPUT + 1; result < RESULT_COUNT; result++)
    if (!verify_float(op, describe("the result %s", result_info(result)->name).text,
                      op->results[result]))
      return false;
  // C23
  const char *output = element_name(op->output_element);
  Value zero_point = op->operands[OPERAND_ZERO_POINT];
  FOR_EACH_BIT(operand, norm_op_stage(op, STAGE_QUANTIZATION))
    if (op->operands[operand].ptr && !is_quantized(op->output_element))
      return op_error(op->operation,
                      "has %s, so its output must be i8, ui8, f8E4M3FN or f8E5M2, but is %s",
                      operand_name(operand), output);
  if (zero_point.ptr && element_in(zero_point) != op->output_element)
    return op_error(op->operation, "zero_point must have the output's element type %s, but is %s",
                    output, describe_value(zero_point).text);
  // C24
  if (!norm_op_finds_scale(op))
    return !op->results[RESULT_QUANT_SCALE].ptr ||
           op_error(op->operation, "returns a scale only for an 8-bit output without quant_scale");
  if (!norm_op_computes_statistics(op))
    return op_error(op->operation,
                    "needs quant_scale(...): it computes no statistics, and so can find no scale");
  if (op->output_element == ELEMENT_UI8 || zero_point.ptr)
    return op_error(op->operation,
                    "needs quant_scale(...) for %s: a scale that it finds is symmetric about zero",
                    zero_point.ptr ? "a zero_point" : "an output of ui8");
  return op->results[RESULT_QUANT_SCALE].ptr ||
         op_error(op->operation,
                  "needs quant_scale(...) for an output of %s, or a last result for the scale that "
                  "it finds",
                  output);
}

// A DPS op's may know other sizes than `expected` does, since canonicalization folds casts into it
// one by one. The size requirements compare them.
static bool has_type(const NormOp *op, Result result, MlirType expected) {
  MlirType type = type_of(op->results[result]);
  if (!norm_op_is_dps(op))
    return mlirTypeEqual(type, expected);
  Shape shape = shape_of(type);
  bool fits = element_of(type) == element_of(expected) && shape.rank == shape_of(expected).rank;
  for (int dimension = 0; fits && dimension < shape.rank; dimension++)
    fits = shape.sizes[dimension] == 1 || op->is_gradient ||
           norm_op_result_axis(op, result, dimension) != NO_AXIS;
  return fits;
}

static bool verify_gradients(const NormOp *op) {
  // C20
  if (!op->operands[OPERAND_GRAD].ptr)
    return op_error(op->operation, "needs grad(...), the gradient of the output");
  if (op->operands[OPERAND_SUM_GRAD].ptr && !norm_op_has_source_operands(op))
    return op_error(op->operation,
                    "needs a skip operand for sum_grad, or a gate with gate_at = \"input\"");
  // C21, C22
  FOR_EACH_BIT(result, result_set(op->wrt)) {
    Operand of = result_info(result)->of;
    if (!op->operands[of].ptr)
      return op_error(op->operation, "wrt names \"%s\", but the op has no such operand",
                      operand_name(of));
    if (!has_type(op, result, type_of(op->operands[of])))
      return op_error(op->operation, "the gradient of %s must have its type %s, but is %s",
                      operand_name(of), describe_value(op->operands[of]).text,
                      describe_value(op->results[result]).text);
  }
  return true;
}

static bool verify_results(const NormOp *op) {
  // C12
  if (op->return_sum && !norm_op_has_source_operands(op))
    return op_error(
        op->operation,
        "needs a skip operand for return_sum = true, or a gate with gate_at = \"input\"");
  if (op->is_gradient)
    return verify_gradients(op);
  // C13. Only the generic form can get this wrong.
  uint64_t expected = result_set(norm_op_results(op));
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (HAS_BIT(expected, result) != (op->results[result].ptr != NULL))
      return op_error(op->operation, "has results that don't match return_sum = %s: %s is %s",
                      op->return_sum ? "true" : "false", RESULT_SEGMENTS,
                      describe_attribute(op_attribute(op->operation, RESULT_SEGMENTS)).text);
  // C14
  MlirValue input = op->operands[OPERAND_INPUT];
  FOR_EACH_BIT(result, expected & (BIT(RESULT_OUTPUT) | BIT(RESULT_SUM)))
    if (!has_type(op, result, norm_op_result_type(op, result)))
      return op_error(op->operation, "%s must have the shape of the input %s, but is %s",
                      result == RESULT_SUM ? "the sum" : "the output", describe_value(input).text,
                      describe_value(op->results[result]).text);
  return true;
}

// C15
static bool verify_computed_statistic(const NormOp *op, Result result) {
  const char *name = result == RESULT_MEAN ? "mean" : "variance";
  MlirType type = type_of(op->results[result]);
  MlirType input = type_of(op->operands[OPERAND_INPUT]);
  Element least = element_for_arithmetic(float_of(input), ELEMENT_F32);
  if (element_bytes(float_of(type)) < element_bytes(least))
    return op_error(op->operation, "the %s result must be at least %s, but is %s", name,
                    element_name(least), describe_type(type).text);
  if (!has_shape(input))
    return true;
  Shape shape = shape_of(norm_op_result_type(op, result));
  MlirType expected = shape_tensor_type(&shape, mlirShapedTypeGetElementType(type));
  return has_type(op, result, expected) ||
         op_error(op->operation, "the %s result must be %s, but is %s", name,
                  describe_type(expected).text, describe_type(type).text);
}

static bool has_one_value_per_channel(const NormOp *op, MlirValue parameter) {
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  Shape shape = shape_of_value(parameter);
  // A DPS op has the channels checked at run time, so a size of 1 is no broadcast.
  int64_t along_channels = 1;
  for (int dimension = 0; dimension < shape.rank; dimension++) {
    if (norm_op_parameter_axis(op, shape.rank, dimension) == op->channel_axis)
      along_channels = norm_op_is_dps(op) && input.sizes[op->channel_axis] == DYNAMIC_SIZE
                           ? DYNAMIC_SIZE
                           : shape.sizes[dimension];
    else if (shape.sizes[dimension] != 1)
      return false;
  }
  return along_channels != 1 || input.sizes[op->channel_axis] == 1;
}

// C16
static bool verify_running_statistic(const NormOp *op, Result result) {
  Operand operand = norm_op_result_source(op, result).operand;
  MlirValue old = op->operands[operand];
  if (!op->training)
    return op_error(op->operation, "returns running statistics only with training = true");
  if (!old.ptr)
    return op_error(op->operation, "needs mean and variance to return the running statistics");
  if (!has_type(op, result, norm_op_result_type(op, result)))
    return op_error(op->operation, "the running %s must have its operand's type %s, but is %s",
                    operand_name(operand), describe_value(old).text,
                    describe_value(op->results[result]).text);
  return !norm_op_is_ranked(op) || has_one_value_per_channel(op, old) ||
         op_error(op->operation, "the running %s %s must have one value per channel of %s",
                  operand_name(operand), describe_value(old).text,
                  describe_value(op->operands[OPERAND_INPUT]).text);
}

// C25
static bool verify_found_scale(const NormOp *op) {
  Value scale = op->results[RESULT_QUANT_SCALE];
  if (!scale.ptr)
    return true;
  MlirType expected = norm_op_result_type(op, RESULT_QUANT_SCALE);
  return (has_shape(expected) ? has_type(op, RESULT_QUANT_SCALE, expected)
                              : float_in(scale) == ELEMENT_F32) ||
         op_error(op->operation, "the scale that it finds must be %s, but is %s",
                  describe_type(expected).text, describe_value(scale).text);
}

static bool verify_statistics(const NormOp *op) {
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++)
    if (op->results[result].ptr && !(norm_op_result_source(op, result).is_computed_statistic
                                         ? verify_computed_statistic(op, result)
                                         : verify_running_statistic(op, result)))
      return false;
  return true;
}

// Of the static sizes. ir_check_sizes covers the others.
static bool verify_requirement(const NormOp *op, const SizeRequirement *required) {
  MlirValue input = op->operands[OPERAND_INPUT];
  MlirValue tensor = required->tensor;
  int64_t size = shape_of_value(tensor).sizes[required->dimension];
  if (size == DYNAMIC_SIZE)
    return true;
  // C22
  if (required->input_axis == NO_AXIS)
    return size == required->groups ||
           op_error(op->operation, "outs %s has size %" PRId64 " where its operand has %" PRId64,
                    describe_value(tensor).text, size, required->groups);
  int64_t full = shape_of_value(input).sizes[required->input_axis];
  // C9
  if (full != DYNAMIC_SIZE && size != full)
    return op_error(op->operation,
                    "%s %s does not %s %s: it has size %" PRId64 " where axis %d has %" PRId64,
                    required->name, describe_value(tensor).text,
                    required->operand == OPERAND_COUNT ? "fit" : "broadcast onto",
                    describe_value(input).text, size, required->input_axis, full);
  // C8
  if (required->groups > 0 && size % required->groups == 0)
    return true;
  if (required->operand == OPERAND_INPUT)
    return op_error(op->operation,
                    "num_groups %" PRId64 " must be positive and divide the %" PRId64 " channels",
                    required->groups, size);
  return op_error(op->operation,
                  "num_groups %" PRId64 " must divide the %" PRId64 " channels of %s",
                  required->groups, size, required->name);
}

static bool verify_requirements(const NormOp *op) {
  SizeRequirements all = norm_op_size_requirements(op);
  for (int i = 0; i < all.count; i++)
    if (!verify_requirement(op, &all.items[i]))
      return false;
  return true;
}

static bool verify_shapes(const NormOp *op) {
  if (!has_shape(type_of(op->operands[OPERAND_INPUT])))
    return true;
  // C7
  if ((op->kind == OP_INSTANCE_NORM || op->kind == OP_GROUP_NORM) && op->channel_axis == 0)
    return op_error(op->operation, "channel_axis must not be 0, which is the batch");
  // C9
  int rank = rank_of(op->operands[OPERAND_INPUT]);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    MlirValue tensor = op->operands[operand];
    if (tensor.ptr && has_shape(type_of(tensor)) && rank_of(tensor) > rank)
      return op_error(op->operation, "%s %s has rank %d, more than the input's %d",
                      operand_name(operand), describe_value(tensor).text, rank_of(tensor), rank);
  }
  // The destinations have their turn once their ranks are known to be right.
  NormOp without_destinations = *op;
  fill_values(without_destinations.destinations, RESULT_COUNT, NO_VALUE);
  return verify_requirements(&without_destinations);
}

// C17, C18
static bool verify_destinations(const NormOp *op) {
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value destination = op->destinations[result];
    if (!destination.ptr)
      continue;
    if (!mlirTypeEqual(type_of(op->results[result]), type_of(destination)))
      return op_error(op->operation, "returns %s for outs of type %s",
                      describe_value(op->results[result]).text, describe_value(destination).text);
    for (Operand operand = OPERAND_INPUT; norm_op_is_on_buffers(op) && operand < OPERAND_COUNT;
         operand++)
      if (op->operands[operand].ptr == destination.ptr && !may_overwrite(op, result, operand))
        return op_error(op->operation, "can't write a %s over its %s",
                        op->is_gradient ? "summed gradient" : "statistic", operand_name(operand));
  }
  return !norm_op_is_dps(op) || verify_requirements(op);
}

bool dialect_verify(MlirOperation operation) {
  NormOp op;
  return norm_op_check_segments(operation) && verify_tensors(operation) && verify_rank(operation) &&
         norm_op_decode(operation, &op) && verify_required_attributes(&op) &&
         verify_dependent_attributes(&op) && verify_given_statistics(&op) &&
         verify_quantization(&op) && verify_shapes(&op) && verify_group_count(&op) &&
         verify_results(&op) && verify_statistics(&op) && verify_found_scale(&op) &&
         verify_destinations(&op);
}
