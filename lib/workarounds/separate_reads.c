// --norm-separate-reads: bufferization compares each use of a tensor with every other. A tensor
// that has many and is never written gets a name of its own for each, over the same buffer.
#include "lib/workarounds/passes.h"

#include "lib/builder/dialects.h"
#include "lib/builder/ir.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

enum { MANY_USES = 64 };

static bool has_many_uses(Value value) {
  int count = 0;
  FOR_EACH_USE(use, value)
    if (++count > MANY_USES)
      return true;
  return false;
}

// `b` emits where the tensor has just been defined.
static void separate_reads(Builder b, Value tensor) {
  MlirType type = type_of(tensor);
  if (!mlirTypeIsARankedTensor(type) || !has_shape(type) ||
      mlirRankedTensorTypeGetEncoding(type).ptr || !element_of(type) || !has_many_uses(tensor))
    return;
  Shape shape = shape_of(type);
  MlirOpOperand next = mlirValueGetFirstUse(tensor);
  Value buffer = ir_value(&b, "bufferization.to_buffer", OPERANDS(tensor),
                          RESULTS(mlirMemRefTypeContiguousGet(scalar_of(type), shape.rank,
                                                              shape.sizes, mlirAttributeGetNull())),
                          ATTRIBUTES({"read_only", ir_unit_attribute(&b)}));
  while (next.ptr) {
    MlirOpOperand use = next;
    next = mlirOpOperandGetNextUse(use);
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (mlirOperationEqual(user, defining_op(buffer)))
      continue;
    b = builder_before(b.rewriter, user);
    mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(use),
                            ir_value(&b, "bufferization.to_tensor", OPERANDS(buffer), RESULTS(type),
                                     ATTRIBUTES({"restrict", ir_unit_attribute(&b)})));
  }
}

// The arguments of a public function are read-only, and canonicalization has left the constants in
// the first block.
static void separate_in(MlirRewriterBase rewriter, MlirOperation function) {
  MlirBlock body = op_body(function, 0);
  for (intptr_t i = 0; is_public_function(function) && i < mlirBlockGetNumArguments(body); i++)
    separate_reads(builder_before(rewriter, mlirBlockGetFirstOperation(body)),
                   mlirBlockGetArgument(body, i));
  FOR_EACH_OP(op, body)
    if (op_is(op, "arith.constant"))
      separate_reads(builder_before(rewriter, mlirOperationGetNextInBlock(op)),
                     mlirOperationGetResult(op, 0));
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  MlirRewriterBase rewriter = mlirIRRewriterCreate(mlirOperationGetContext(module));
  FOR_EACH_OP(op, op_body(module, 0))
    if (is_defined_function(op))
      separate_in(rewriter, op);
  mlirIRRewriterDestroy(rewriter);
  return true;
}

const BridgePass SEPARATE_READS_PASS = {
    .name = "norm-separate-reads",
    .description = "Give each use of a much-read input its own tensor (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
