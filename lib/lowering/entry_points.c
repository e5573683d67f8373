// --norm-mark-entry-points: gives public functions the calling convention of docs/tools.md.
#include "lib/lowering/lowering.h"

#include "dialect/patterns.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Func.h>

static bool run(MlirOperation module, const void *values) {
  (void)values;
  MlirContext context = mlirOperationGetContext(module);
  FOR_EACH_OP(function, op_body(module, 0)) {
    if (!is_public_function(function))
      continue;
    mlirOperationSetAttributeByName(function, string_ref("llvm.emit_c_interface"),
                                    mlirUnitAttrGet(context));
    // Bufferization would otherwise compute in the caller's inputs.
    MlirBlock body = op_body(function, 0);
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
      if (mlirTypeIsATensor(type_of(mlirBlockGetArgument(body, i))))
        mlirFuncSetArgAttr(function, i, string_ref("bufferization.writable"),
                           mlirBoolAttrGet(context, false));
  }
  return true;
}

const BridgePass MARK_ENTRY_POINTS_PASS = {
    .name = "norm-mark-entry-points",
    .description =
        "Give public functions a C interface and read-only inputs (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
