// --norm-mark-entry-points: gives public functions the calling convention of docs/tools.md. It
// runs on tensors to protect the inputs, and again on buffers to check the results' sizes.
#include "lib/lowering/lowering.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/dialects.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Func.h>

// --buffer-results-to-out-params puts the caller's buffer in place of a returned allocation,
// whatever its sizes. These assertions then compare that buffer's with the ones that were wanted.
static void check_result_sizes(MlirRewriterBase rewriter, MlirOperation end, intptr_t index) {
  Value result = op_operand(end, index);
  if (!mlirTypeIsAMemRef(type_of(result)) || !has_shape(type_of(result)) ||
      mlirShapedTypeHasStaticShape(type_of(result)) || !has_identity_layout(result))
    return;
  Builder b = builder_before(rewriter, end);
  if (!op_is(defining_op(result), "memref.alloc")) {
    Extents extents = ir_extents(&b, result);
    Value copy = ir_alloc(&b, &extents, scalar_of(type_of(result)));
    ir_op(&b, "memref.copy", OPERANDS(result, copy));
    mlirOperationSetOperand(end, index, result = copy);
  }
  MlirOperation allocation = defining_op(result);
  ir_leave(&b, allocation);
  Shape shape = shape_of_value(result);
  for (int axis = 0, next = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] == DYNAMIC_SIZE)
      ir_assert(&b, ir_equal(&b, ir_dim_op(&b, result, axis), op_operand(allocation, next++)),
                "a result's buffer must have the sizes of the result");
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  MlirContext context = mlirOperationGetContext(module);
  MlirRewriterBase rewriter = mlirIRRewriterCreate(context);
  FOR_EACH_OP(function, op_body(module, 0)) {
    if (!is_public_function(function))
      continue;
    op_set_attribute(function, "llvm.emit_c_interface", mlirUnitAttrGet(context));
    // Bufferization would otherwise compute in the caller's inputs.
    MlirBlock body = op_body(function, 0);
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
      if (mlirTypeIsATensor(type_of(mlirBlockGetArgument(body, i))))
        mlirFuncSetArgAttr(function, i, string_ref("bufferization.writable"),
                           mlirBoolAttrGet(context, false));
    for (; body.ptr; body = mlirBlockGetNextInRegion(body)) {
      MlirOperation end = mlirBlockGetTerminator(body);
      for (intptr_t i = 0; op_is(end, "func.return") && i < mlirOperationGetNumOperands(end); i++)
        check_result_sizes(rewriter, end, i);
    }
  }
  mlirIRRewriterDestroy(rewriter);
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
