#include "lib/onnx/read/functions.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

bool out_of_memory(MlirLocation location) {
  return error_at(location, "out of memory");
}

void add_attribute(MlirOperationState *state, const char *name, MlirAttribute value) {
  MlirIdentifier identifier = mlirIdentifierGet(mlirAttributeGetContext(value), string_ref(name));
  mlirOperationStateAddAttributes(state, 1, &(MlirNamedAttribute){identifier, value});
}

MlirOperation append_op(MlirBlock block, MlirOperationState *state) {
  MlirOperation op = mlirOperationCreate(state);
  mlirBlockAppendOwnedOperation(block, op);
  return op;
}

MlirOperation append_function(MlirModule module, MlirStringRef name, MlirLocation location) {
  MlirContext context = mlirModuleGetContext(module);
  mlirContextGetOrLoadDialect(context, string_ref("func"));
  MlirOperationState state = mlirOperationStateGet(string_ref("func.func"), location);
  add_attribute(&state, "sym_name", mlirStringAttrGet(context, name));
  mlirOperationStateAddOwnedRegions(&state, 1, (MlirRegion[]){mlirRegionCreate()});
  return append_op(mlirModuleGetBody(module), &state);
}

bool set_function_type(MlirOperation function) {
  MlirBlock body = op_body(function, 0);
  MlirOperation terminator = mlirBlockGetTerminator(body);
  intptr_t arguments = mlirBlockGetNumArguments(body);
  intptr_t results = mlirOperationGetNumOperands(terminator);
  MlirType *types = calloc((size_t)(arguments + results) + 1, sizeof *types);
  if (!types)
    return out_of_memory(mlirOperationGetLocation(function));
  for (intptr_t i = 0; i < arguments; i++)
    types[i] = mlirValueGetType(mlirBlockGetArgument(body, i));
  for (intptr_t i = 0; i < results; i++)
    types[arguments + i] = mlirValueGetType(mlirOperationGetOperand(terminator, i));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), arguments, types, results,
                                      types + arguments);
  mlirOperationSetAttributeByName(function, string_ref("function_type"), mlirTypeAttrGet(type));
  free(types);
  return true;
}
