// --norm-separate-reads: bufferization compares each use of a tensor with every other. A tensor
// that has many gets a read-only name for each, over one buffer. An empty one is repeated.
#include "lib/workarounds/passes.h"

#include "lib/builder/buffer.h"
#include "lib/builder/dialects.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/ops.h"

#include <mlir-c/BuiltinTypes.h>

enum { MANY_USES = 64 };

static bool has_many_uses(Value value) {
  int count = 0;
  FOR_EACH_USE(use, value)
    if (++count > MANY_USES)
      return true;
  return false;
}

// `b` emits where the tensor has just been defined. Nothing may write to the buffer that the new
// names share, so a tensor that is not read-only is copied first.
static void separate_reads(Builder b, Value tensor, bool is_read_only) {
  MlirType type = type_of(tensor);
  if (!mlirTypeIsARankedTensor(type) || !has_shape(type) ||
      mlirRankedTensorTypeGetEncoding(type).ptr || !element_of(type) || !has_many_uses(tensor))
    return;
  MlirOpOperand first_use = mlirValueGetFirstUse(tensor);
  Value buffer = ir_to_buffer(&b, is_read_only ? tensor : ir_copy_tensor(&b, tensor), false);
  FOR_EACH_USE_FROM(use, first_use) {
    b = builder_before(b.rewriter, mlirOpOperandGetOwner(use));
    set_use(use, ir_to_tensor(&b, buffer, false));
  }
}

// Its users only write, so they need not agree on a buffer. They share one in groups.
static void separate_writes(Builder b, MlirOperation empty) {
  Value shared = NO_VALUE;
  int count = 0;
  FOR_EACH_USE_FROM(use, mlirValueGetFirstUse(op_result(empty, 0))) {
    if (++count % MANY_USES == 0)
      shared = op_result(mlirRewriterBaseClone(b.rewriter, empty), 0);
    if (shared.ptr)
      set_use(use, shared);
  }
}

// Canonicalization has left the constants in the first block, where a copy is made only once. A
// tensor that stands for a buffer of the program's own must stay in that.
static void separate_in(MlirRewriterBase rewriter, MlirOperation function) {
  FOR_EACH_NESTED_OP(op, function)
    if (op_is(op, "tensor.empty"))
      separate_writes(builder_before(rewriter, op), op);
  MlirBlock body = op_body(function, 0);
  for (intptr_t i = 0; is_public_function(function) && i < mlirBlockGetNumArguments(body); i++)
    separate_reads(builder_before(rewriter, mlirBlockGetFirstOperation(body)),
                   mlirBlockGetArgument(body, i), true);
  FOR_EACH_OP(op, body)
    for (intptr_t i = 0; !op_is_of(op, "bufferization") && i < mlirOperationGetNumResults(op); i++)
      separate_reads(builder_before(rewriter, mlirOperationGetNextInBlock(op)), op_result(op, i),
                     op_is(op, "arith.constant"));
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
    .description = "Give each use of a much-used tensor its own name (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
