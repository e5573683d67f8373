#include "lib/builder/ir.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

Builder builder_before(MlirRewriterBase rewriter, MlirOperation op) {
  mlirRewriterBaseSetInsertionPointBefore(rewriter, op);
  return (Builder){rewriter, mlirOperationGetContext(op), mlirOperationGetLocation(op)};
}

Builder builder_at_end(MlirRewriterBase rewriter, MlirBlock block, MlirLocation location) {
  mlirRewriterBaseSetInsertionPointToEnd(rewriter, block);
  return (Builder){rewriter, mlirLocationGetContext(location), location};
}

MlirOperation ir_create(Builder *b, const OpSpec *spec) {
  MlirOperationState state = mlirOperationStateGet(string_ref(spec->name), b->location);
  if (spec->operand_count)
    mlirOperationStateAddOperands(&state, spec->operand_count, spec->operands);
  if (spec->result_count)
    mlirOperationStateAddResults(&state, spec->result_count, spec->results);
  for (int i = 0; i < spec->attribute_count; i++) {
    Attribute attribute = spec->attributes[i];
    MlirNamedAttribute named = {mlirIdentifierGet(b->context, string_ref(attribute.name)),
                                attribute.value};
    if (attribute.value.ptr)
      mlirOperationStateAddAttributes(&state, 1, &named);
  }
  for (int i = 0; i < spec->region_count; i++)
    mlirOperationStateAddOwnedRegions(&state, 1, (MlirRegion[]){mlirRegionCreate()});
  return mlirRewriterBaseInsert(b->rewriter, mlirOperationCreate(&state));
}

MlirBlock ir_enter(Builder *b, MlirOperation op, int region, const MlirType *arguments, int count) {
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  for (int i = 0; i < count; i++)
    mlirBlockAddArgument(block, arguments[i], b->location);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(op, region), block);
  mlirRewriterBaseSetInsertionPointToEnd(b->rewriter, block);
  return block;
}

void ir_leave(Builder *b, MlirOperation op) {
  mlirRewriterBaseSetInsertionPointAfter(b->rewriter, op);
}

void ir_set_operand(Builder *b, MlirOperation op, intptr_t index, Value value) {
  mlirRewriterBaseStartOpModification(b->rewriter, op);
  mlirOperationSetOperand(op, index, value);
  mlirRewriterBaseFinalizeOpModification(b->rewriter, op);
}

void ir_set_attribute(Builder *b, MlirOperation op, const char *name, MlirAttribute value) {
  mlirRewriterBaseStartOpModification(b->rewriter, op);
  op_set_attribute(op, name, value);
  mlirRewriterBaseFinalizeOpModification(b->rewriter, op);
}

bool ir_replace_op(Builder *b, MlirOperation op, Value value) {
  mlirRewriterBaseReplaceOpWithValues(b->rewriter, op, 1, &value);
  return true;
}

void fill_values(Value *values, int count, Value value) {
  for (int i = 0; i < count; i++)
    values[i] = value;
}

MlirType ir_index_type(Builder *b) {
  return mlirIndexTypeGet(b->context);
}

MlirType ir_integer_type(Builder *b, int bits) {
  return mlirIntegerTypeGet(b->context, (unsigned)bits);
}

MlirType ir_element_type(Builder *b, Element element) {
  return element_type(b->context, element);
}

MlirType ir_lanes_type(MlirType scalar, int lanes) {
  return lanes == 1 ? scalar : mlirVectorTypeGet(1, (int64_t[]){lanes}, scalar);
}

MlirType ir_flat_buffer_type(MlirType element, int64_t size) {
  return mlirMemRefTypeContiguousGet(element, 1, &size, mlirAttributeGetNull());
}

MlirAttribute ir_bool_attribute(Builder *b, bool value) {
  return mlirBoolAttrGet(b->context, value);
}

MlirAttribute ir_integer_attribute(Builder *b, int bits, int64_t value) {
  return mlirIntegerAttrGet(ir_integer_type(b, bits), value);
}

MlirAttribute ir_string_attribute(Builder *b, const char *value) {
  return mlirStringAttrGet(b->context, string_ref(value));
}

MlirAttribute ir_unit_attribute(Builder *b) {
  return mlirUnitAttrGet(b->context);
}

MlirAttribute ir_parse_attribute(Builder *b, const char *text) {
  return mlirAttributeParseGet(b->context, string_ref(text));
}
