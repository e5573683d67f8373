#include "dialect/build.h"

#include "dialect/attributes.h"
#include "dialect/sizes.h"
#include "lib/bridge/bridge.h"
#include "lib/support/inspect.h"

#include <string.h>

static MlirAttribute real_attribute(Builder *b, double value) {
  Element element = (double)(float)value == value ? ELEMENT_F32 : ELEMENT_F64;
  return mlirFloatAttrDoubleGet(b->context, ir_element_type(b, element), value);
}

static MlirAttribute axes_attribute(Builder *b, AxisSet axes) {
  int64_t list[MAX_RANK];
  int count = 0;
  FOR_EACH_BIT(axis, axes)
    list[count++] = axis;
  return mlirDenseI64ArrayGet(b->context, count, list);
}

static MlirAttribute names_attribute(Builder *b, const ResultList *gradients) {
  MlirAttribute names[MAX_RESULTS];
  for (int i = 0; i < gradients->count; i++)
    names[i] = ir_string_attribute(b, operand_name(result_info(gradients->items[i])->of));
  return mlirArrayAttrGet(b->context, gradients->count, names);
}

static MlirAttribute encode(Builder *b, const NormOp *op, const AttributeInfo *info) {
  const void *value = (const char *)op + info->offset;
  switch (info->form) {
  case FORM_FLAG:
    return ir_bool_attribute(b, *(const bool *)value);
  case FORM_INTEGER:
    return ir_integer_attribute(b, 64, *(const int64_t *)value);
  case FORM_REAL:
    return real_attribute(b, *(const double *)value);
  case FORM_CHOICE:
    return ir_string_attribute(b, info->choices[*(const int *)value]);
  case FORM_AXIS:
    return ir_integer_attribute(b, 64, *(const int *)value);
  case FORM_AXES:
    return axes_attribute(b, *(const AxisSet *)value);
  case FORM_GRADIENTS:
    return names_attribute(b, value);
  }
  return (MlirAttribute){0};
}

// As a bit set of OpAttribute.
static uint64_t attributes_to_write(const NormOp *op) {
  const NormOp usual = norm_op_defaults(op->kind, op->operands[OPERAND_INPUT]);
  uint64_t written = differing_attributes(op, &usual) & ~BIT(ATTRIBUTE_AXES);
  // The axes are written even at their default, since they are what a reader looks for.
  if (norm_op_computes_statistics(op) && (op->axes || usual.axes))
    written |= BIT(ATTRIBUTE_AXES);
  for (OpAttribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
    written |= attribute_info(attribute)->is_required ? BIT(attribute) : 0;
  return written & norm_op_info(op)->attributes;
}

static Attribute segments_attribute(Builder *b, const char *name, uint64_t possible,
                                    uint64_t present) {
  int32_t sizes[OPERAND_COUNT];
  int count = segment_sizes(possible, present, sizes);
  return (Attribute){name, mlirDenseI32ArrayGet(b->context, count, sizes)};
}

static void copy_foreign_attributes(MlirOperation from, MlirOperation to) {
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(from); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(from, i);
    if (has_dialect_prefix(mlirIdentifierStr(named.name)))
      mlirOperationSetAttributeByName(to, mlirIdentifierStr(named.name), named.attribute);
  }
}

void ir_norm_op(Builder *b, NormOp *op) {
  const OpInfo *info = norm_op_info(op);
  Value operands[OPERAND_COUNT + RESULT_COUNT];
  MlirType types[RESULT_COUNT];
  Attribute attributes[ATTRIBUTE_COUNT + 2];
  Description name = describe("%s%s", info->name, norm_op_is_dps(op) ? BRIDGE_DPS_SUFFIX : "");
  OpSpec spec = {name.text, .operands = operands, .results = types, .attributes = attributes};

  uint64_t present = 0;
  FOR_EACH_BIT(operand, info->operands) {
    if (op->operands[operand].ptr) {
      operands[spec.operand_count++] = op->operands[operand];
      present |= BIT(operand);
    }
  }
  ResultList results = norm_op_results(op);
  for (int i = 0; i < results.count; i++) {
    Result result = results.items[i];
    Value destination = op->destinations[result];
    if (destination.ptr)
      operands[spec.operand_count++] = destination;
    if (!norm_op_is_on_buffers(op))
      types[spec.result_count++] =
          destination.ptr ? type_of(destination) : norm_op_result_type(op, result);
  }
  uint64_t written = attributes_to_write(op);
  FOR_EACH_BIT(attribute, written)
    attributes[spec.attribute_count++] =
        (Attribute){attribute_name(attribute), encode(b, op, attribute_info(attribute))};
  attributes[spec.attribute_count++] =
      segments_attribute(b, OPERAND_SEGMENTS, info->operands, present);
  attributes[spec.attribute_count++] =
      op->is_gradient
          ? segments_attribute(b, RESULT_SEGMENTS, ALL_AXES(MAX_RESULTS), ALL_AXES(results.count))
          : segments_attribute(b, RESULT_SEGMENTS, info->results, result_set(results));

  MlirOperation created = ir_create(b, &spec);
  if (op->operation.ptr)
    copy_foreign_attributes(op->operation, created);
  op->operation = created;
  memcpy(op->results, op->destinations, sizeof op->results);
  for (int i = 0; i < spec.result_count; i++)
    op->results[results.items[i]] = op_result(created, i);
}

void ir_replace_norm_op(Builder *b, const NormOp *op, const Value results[RESULT_COUNT]) {
  Value values[MAX_RESULTS];
  ResultList list = norm_op_is_on_buffers(op) ? (ResultList){0} : norm_op_results(op);
  for (int i = 0; i < list.count; i++)
    values[i] = ir_cast_tensor(b, results[list.items[i]], type_of(op->results[list.items[i]]));
  mlirRewriterBaseReplaceOpWithValues(b->rewriter, op->operation, list.count, values);
}
