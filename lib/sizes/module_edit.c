#include "lib/sizes/module_edit.h"

#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static void add_attribute(MlirOperationState *state, const char *name, MlirAttribute value) {
  MlirIdentifier identifier = mlirIdentifierGet(mlirAttributeGetContext(value), string_ref(name));
  mlirOperationStateAddAttributes(state, 1, &(MlirNamedAttribute){identifier, value});
}

// An op of a dialect that isn't loaded would be created as an unregistered one.
static MlirOperationState start_op(const char *name, MlirLocation location) {
  size_t dialect_length = 0;
  while (name[dialect_length] != '.')
    dialect_length++;
  mlirContextGetOrLoadDialect(mlirLocationGetContext(location),
                              mlirStringRefCreate(name, dialect_length));
  return mlirOperationStateGet(string_ref(name), location);
}

MlirValue insert_before(MlirOperation anchor, NewOp op) {
  MlirOperationState state = start_op(op.name, mlirOperationGetLocation(anchor));
  if (op.operand_count > 0)
    mlirOperationStateAddOperands(&state, op.operand_count, op.operands);
  if (op.result.ptr)
    mlirOperationStateAddResults(&state, 1, &op.result);
  if (op.attribute_name)
    add_attribute(&state, op.attribute_name, op.attribute);
  MlirOperation created = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(anchor), anchor, created);
  return op.result.ptr ? mlirOperationGetResult(created, 0) : (MlirValue){0};
}

MlirValue insert_integer_before(MlirOperation anchor, MlirType type, int64_t value) {
  return insert_before(anchor, (NewOp){.name = "arith.constant",
                                       .result = type,
                                       .attribute_name = "value",
                                       .attribute = mlirIntegerAttrGet(type, value)});
}

MlirValue insert_size_before(MlirOperation anchor, MlirValue tensor, int axis) {
  MlirType index = mlirIndexTypeGet(mlirOperationGetContext(anchor));
  MlirValue operands[] = {tensor, insert_integer_before(anchor, index, axis)};
  return insert_before(anchor, (NewOp){"tensor.dim", operands, 2, index});
}

MlirOperation declare_function(MlirModule module, const char *name, const MlirType *arguments,
                               int count) {
  MlirContext context = mlirModuleGetContext(module);
  MlirOperationState state = start_op("func.func", mlirLocationUnknownGet(context));
  add_attribute(&state, "sym_name", mlirStringAttrGet(context, string_ref(name)));
  add_attribute(&state, "sym_visibility", mlirStringAttrGet(context, string_ref("private")));
  add_attribute(&state, "function_type",
                mlirTypeAttrGet(mlirFunctionTypeGet(context, count, arguments, 0, NULL)));
  MlirRegion body = mlirRegionCreate();
  mlirOperationStateAddOwnedRegions(&state, 1, &body);
  MlirOperation function = mlirOperationCreate(&state);
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(module), function);
  return function;
}

void insert_call_before(MlirOperation anchor, const char *callee, const MlirValue *arguments,
                        int count) {
  MlirAttribute symbol =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(anchor), string_ref(callee));
  insert_before(anchor, (NewOp){.name = "func.call",
                                .operands = arguments,
                                .operand_count = count,
                                .attribute_name = "callee",
                                .attribute = symbol});
}
