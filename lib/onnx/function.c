#include "lib/onnx/function.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

MlirOperation append_function(MlirRewriterBase rewriter, MlirModule module, MlirStringRef name,
                              MlirLocation location) {
  Builder b = builder_at_end(rewriter, mlirModuleGetBody(module), location);
  mlirContextGetOrLoadDialect(b.context, string_ref("func"));
  return ir_op(&b, "func.func", .region_count = 1,
               ATTRIBUTES({"sym_name", mlirStringAttrGet(b.context, name)}));
}

bool set_function_type(MlirOperation function) {
  MlirBlock body = op_body(function, 0);
  MlirOperation terminator = mlirBlockGetTerminator(body);
  intptr_t arguments = mlirBlockGetNumArguments(body);
  intptr_t results = mlirOperationGetNumOperands(terminator);
  MlirType *types = calloc((size_t)(arguments + results) + 1, sizeof *types);
  if (!types)
    return error_out_of_memory(mlirOperationGetLocation(function));
  for (intptr_t i = 0; i < arguments; i++)
    types[i] = type_of(mlirBlockGetArgument(body, i));
  for (intptr_t i = 0; i < results; i++)
    types[arguments + i] = type_of(op_operand(terminator, i));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), arguments, types, results,
                                      types + arguments);
  op_set_attribute(function, "function_type", mlirTypeAttrGet(type));
  free(types);
  return true;
}
