// From an operation to a NormOp. The labels are those of the constraints in docs/ops.md.
#include "dialect/attributes.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

// An attribute being read.
typedef struct {
  MlirOperation operation;
  const char *name;
  MlirAttribute value;
} Field;

// C3
static bool must_be(Field field, const char *what) {
  return op_error(field.operation, "attribute '%s' must be %s, but is %s", field.name, what,
                  describe_attribute(field.value).text);
}

static bool read_flag(Field field, bool *flag) {
  if (!mlirAttributeIsABool(field.value))
    return must_be(field, "true or false");
  *flag = mlirBoolAttrGetValue(field.value);
  return true;
}

static bool read_integer(Field field, int64_t *integer) {
  if (!mlirAttributeIsAInteger(field.value))
    return must_be(field, "an integer");
  MlirType type = mlirAttributeGetType(field.value);
  unsigned width = mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 64;
  if (width < 2 || width > 64 || (mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type)))
    return must_be(field, "a signed integer of at most 64 bits");
  bool is_signed = mlirTypeIsAInteger(type) && mlirIntegerTypeIsSigned(type);
  *integer = is_signed ? mlirIntegerAttrGetValueSInt(field.value)
                       : mlirIntegerAttrGetValueInt(field.value);
  return true;
}

// C4, C11
static bool read_real(Field field, const AttributeInfo *info, double *real) {
  if (!mlirAttributeIsAFloat(field.value))
    return must_be(field, "a float");
  *real = mlirFloatAttrGetValueDouble(field.value);
  return (isfinite(*real) && *real >= info->least && *real <= info->most) ||
         must_be(field, info->range);
}

// C5
static bool read_choice(Field field, const AttributeInfo *info, int *choice) {
  int first = !info->choices[0];
  if (mlirAttributeIsAString(field.value))
    for (*choice = first; *choice < info->choice_count; ++*choice)
      if (string_is(mlirStringAttrGetValue(field.value), info->choices[*choice]))
        return true;
  Text names = {0};
  for (int known = first; known < info->choice_count; known++) {
    const char *separator = known + 1 < info->choice_count ? ", " : " or ";
    text_printf(&names, "%s\"%s\"", names.length ? separator : "", info->choices[known]);
  }
  must_be(field, text_string(&names));
  text_deinit(&names);
  return false;
}

// C6, C7
static bool resolve_axis(MlirOperation operation, const char *what, int rank, int64_t written,
                         int *axis) {
  if (written < -rank || written >= rank)
    return op_error(operation, "%s %" PRId64 " is out of range for an input of rank %d", what,
                    written, rank);
  *axis = (int)(written < 0 ? written + rank : written);
  return true;
}

// C6. A rank of -1 is an unranked input, where only an axis written twice is known to be wrong.
static bool read_axes(Field field, int rank, AxisSet *axes) {
  if (!mlirAttributeIsADenseI64Array(field.value))
    return must_be(field, "an array<i64: ...>");
  uint64_t seen = 0;
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(field.value); i++) {
    int64_t written = mlirDenseI64ArrayGetElement(field.value, i);
    int axis = 0;
    if (!resolve_axis(field.operation, "axis", rank < 0 ? MAX_RANK : rank, written, &axis))
      return false;
    int bit = rank < 0 && written < 0 ? axis + MAX_RANK : axis;
    if (HAS_BIT(seen, bit))
      return op_error(field.operation, "axis %" PRId64 " is repeated in %s",
                      rank < 0 ? written : axis, describe_attribute(field.value).text);
    seen |= BIT(bit);
  }
  *axes = rank < 0 ? 0 : seen;
  return true;
}

static Result gradient_named(MlirAttribute name) {
  for (Result result = RESULT_INPUT_GRAD; mlirAttributeIsAString(name) && result < RESULT_COUNT;
       result++)
    if (string_is(mlirStringAttrGetValue(name), operand_name(result_info(result)->of)))
      return result;
  return RESULT_COUNT;
}

// C21
static bool read_gradients(Field field, ResultList *list) {
  if (!mlirAttributeIsAArray(field.value) || mlirArrayAttrGetNumElements(field.value) == 0)
    return must_be(field, "a list of one name or more, such as [\"input\"]");
  *list = (ResultList){0};
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(field.value); i++) {
    MlirAttribute name = mlirArrayAttrGetElement(field.value, i);
    Result result = gradient_named(name);
    if (result == RESULT_COUNT)
      return op_error(field.operation,
                      "wrt names %s, but takes only \"input\", \"scale\", \"bias\", \"residual\", "
                      "\"skip\" and \"gate\"",
                      describe_attribute(name).text);
    if (HAS_BIT(result_set(*list), result))
      return op_error(field.operation, "wrt names %s twice", describe_attribute(name).text);
    list->items[list->count++] = result;
  }
  return true;
}

// An axis is left as it is written, in `axis`.
static bool read_attribute(Field field, const AttributeInfo *info, int rank, NormOp *op,
                           int64_t *axis) {
  void *value = (char *)op + info->offset;
  switch (info->form) {
  case FORM_FLAG:
    return read_flag(field, value);
  case FORM_INTEGER:
    return read_integer(field, value);
  case FORM_REAL:
    return read_real(field, info, value);
  case FORM_CHOICE:
    return read_choice(field, info, value);
  case FORM_AXIS:
    return read_integer(field, axis);
  case FORM_AXES:
    return read_axes(field, rank, value);
  case FORM_GRADIENTS:
    return read_gradients(field, value);
  }
  return false;
}

// C3
static bool unknown_attribute(const NormOp *op, MlirStringRef name) {
  Text known = {0};
  FOR_EACH_BIT(attribute, norm_op_info(op)->attributes)
    text_printf(&known, "%s%s", known.length ? ", " : "", attribute_name(attribute));
  op_error(op->operation, "has unknown attribute '%.*s'; it takes %s", (int)name.length, name.data,
           text_string(&known));
  text_deinit(&known);
  return false;
}

static OpAttribute find_attribute(const NormOp *op, MlirStringRef name) {
  FOR_EACH_BIT(attribute, norm_op_info(op)->attributes)
    if (string_is(name, attribute_name(attribute)))
      return attribute;
  return ATTRIBUTE_COUNT;
}

bool has_dialect_prefix(MlirStringRef name) {
  return name.length > 1 && memchr(name.data + 1, '.', name.length - 1);
}

// What --one-shot-bufferize=test-analysis-only writes on ops, such as __inplace_operands_attr__
// and, for a conflict, C_0[READ: 1].
static bool is_analysis_note(MlirStringRef name) {
  return name.length > 2 && (memcmp(name.data, "__", 2) == 0 || memcmp(name.data, "C_", 2) == 0);
}

static bool read_attributes(NormOp *op) {
  MlirType input = type_of(op->operands[OPERAND_INPUT]);
  int rank = has_shape(input) ? shape_of(input).rank : -1;
  int64_t axes[ATTRIBUTE_COUNT];
  for (OpAttribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
    axes[attribute] = (int64_t)attribute_info(attribute)->usual;
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op->operation); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op->operation, i);
    MlirStringRef name = mlirIdentifierStr(named.name);
    if (has_dialect_prefix(name) || is_analysis_note(name) || string_is(name, OPERAND_SEGMENTS) ||
        string_is(name, RESULT_SEGMENTS))
      continue;
    OpAttribute attribute = find_attribute(op, name);
    if (attribute == ATTRIBUTE_COUNT)
      return unknown_attribute(op, name);
    Field field = {op->operation, attribute_name(attribute), named.attribute};
    if (!read_attribute(field, attribute_info(attribute), rank, op, &axes[attribute]))
      return false;
  }
  FOR_EACH_BIT(attribute, rank < 0 ? 0 : norm_op_info(op)->attributes) {
    const AttributeInfo *info = attribute_info(attribute);
    void *axis = (char *)op + info->offset;
    if (info->form == FORM_AXIS &&
        !resolve_axis(op->operation, info->name, rank, axes[attribute], axis))
      return false;
  }
  return true;
}

// IRDL checks no DPS op's segments, nor those of which only one is optional. Returns how many
// values they count, or reports and returns 0.
static int count_segments(MlirOperation operation, const char *attribute, const char *noun,
                          uint64_t possible, intptr_t present) {
  MlirAttribute segments = op_attribute(operation, attribute);
  if (!segments.ptr)
    return op_error(operation, "'%s' attribute is expected but not provided", attribute);
  int count = count_bits(possible);
  bool fits = mlirAttributeIsADenseI32Array(segments) &&
              mlirDenseArrayGetNumElements(segments) == count &&
              mlirDenseI32ArrayGetElement(segments, 0) == 1;
  int sum = 0;
  for (int i = 0; fits && i < count; i++) {
    int32_t size = mlirDenseI32ArrayGetElement(segments, i);
    fits = size == 0 || size == 1;
    sum += size == 1;
  }
  if (fits && (read_op_name(op_name(operation)).is_dps || sum == present))
    return sum;
  return must_be(
      (Field){operation, attribute, segments},
      describe("an array<i32: ...> with 1 for each %s that is present, and else 0", noun).text);
}

// Returns the position after the last value that it reads.
static intptr_t read_segments(MlirOperation operation, const char *attribute, uint64_t possible,
                              MlirValue (*get)(MlirOperation, intptr_t), intptr_t position,
                              MlirValue *values) {
  MlirAttribute segments = op_attribute(operation, attribute);
  intptr_t segment = 0;
  FOR_EACH_BIT(member, possible)
    if (mlirDenseI32ArrayGetElement(segments, segment++))
      values[member] = get(operation, position++);
  return position;
}

// C17
static bool check_dps_counts(MlirOperation operation, int operands, int results) {
  if (mlirOperationGetNumOperands(operation) != operands + results)
    return op_error(operation, "has %" PRIdPTR " operands, but its segments count %d and %d outs",
                    mlirOperationGetNumOperands(operation), operands, results);
  if (!mlirTypeIsATensor(type_of(op_operand(operation, 0))))
    return !mlirOperationGetNumResults(operation) ||
           op_error(operation, "returns nothing on memrefs");
  return mlirOperationGetNumResults(operation) == results ||
         op_error(operation, "must return a tensor for each of its %d outs, but returns %" PRIdPTR,
                  results, mlirOperationGetNumResults(operation));
}

bool norm_op_check_segments(MlirOperation operation) {
  OpName name = read_op_name(op_name(operation));
  int operands = count_segments(operation, OPERAND_SEGMENTS, "operand", name.info->operands,
                                mlirOperationGetNumOperands(operation));
  int results = operands ? count_segments(operation, RESULT_SEGMENTS, "result", name.info->results,
                                          mlirOperationGetNumResults(operation))
                         : 0;
  return results && (!name.is_dps || check_dps_counts(operation, operands, results));
}

// The segments of a gradient count places in its wrt. This gives each value the name there.
static void name_gradients(const ResultList *wrt, MlirValue values[RESULT_COUNT]) {
  MlirValue listed[MAX_RESULTS];
  int count = 0;
  for (Result result = RESULT_INPUT_GRAD; result < RESULT_COUNT; result++) {
    if (values[result].ptr)
      listed[count++] = values[result];
    values[result] = (MlirValue){0};
  }
  for (int i = 0; i < count && i < wrt->count; i++)
    values[wrt->items[i]] = listed[i];
}

// C21
static bool read_gradient_results(NormOp *op) {
  int count = 0;
  for (Result result = RESULT_INPUT_GRAD; result < RESULT_COUNT; result++)
    count += op->results[result].ptr != NULL;
  if (count != op->wrt.count)
    return op_error(op->operation, "has %d result%s, but wrt names %d", count,
                    count == 1 ? "" : "s", op->wrt.count);
  name_gradients(&op->wrt, op->results);
  name_gradients(&op->wrt, op->destinations);
  return true;
}

bool norm_op_decode(MlirOperation operation, NormOp *op) {
  OpName name = read_op_name(op_name(operation));
  *op = norm_op_defaults(name.kind, op_operand(operation, 0));
  op->is_gradient = name.is_gradient;
  op->operation = operation;
  intptr_t end =
      read_segments(operation, OPERAND_SEGMENTS, name.info->operands, op_operand, 0, op->operands);
  if (name.is_dps)
    read_segments(operation, RESULT_SEGMENTS, name.info->results, op_operand, end,
                  op->destinations);
  if (mlirOperationGetNumResults(operation))
    read_segments(operation, RESULT_SEGMENTS, name.info->results, op_result, 0, op->results);
  else
    memcpy(op->results, op->destinations, sizeof op->results);
  if (op->is_gradient)
    return read_attributes(op) && read_gradient_results(op);
  op->return_statistics = op->results[RESULT_VARIANCE].ptr;
  op->output_element = element_in(op->results[RESULT_OUTPUT]);
  if (op->results[RESULT_SUM].ptr)
    op->sum_element = float_in(op->results[RESULT_SUM]);
  return read_attributes(op);
}

bool norm_op_match(MlirOperation operation, NormOp *op) {
  return is_norm_op(operation) && norm_op_match_any(operation, op);
}

bool norm_op_match_any(MlirOperation operation, NormOp *op) {
  return is_any_norm_op(operation) && norm_op_decode(operation, op) && norm_op_is_ranked(op);
}
