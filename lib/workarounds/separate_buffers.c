// --norm-separate-buffers: gives a tensor a buffer of its own where bufferization would take two
// tensors that share one for unrelated, or would take too long over a chain of them.
#include "lib/workarounds/passes.h"

#include "lib/builder/buffer.h"
#include "lib/builder/dialects.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/aliases.h"
#include "lib/workarounds/ops.h"

#include <mlir-c/BuiltinTypes.h>

// Upstream's time grows with the cube of a chain's length, and doubles with each loop or branch in
// it. A chain is cut at the first length if that needs no copy, and else at the second.
enum { LONG_CHAIN = 24, LONGEST_CHAIN = 48 };

typedef struct {
  MlirRewriterBase rewriter;
  Aliases aliases;
} Pass;

//===--- Long chains ---===//

// A tensor that comes from a buffer starts a new chain. Upstream still sees to it that the old one
// may be written and is not read again, but would let a later op use it as a destination.
static Value cut_chain(Builder *b, Value tensor, bool copies, bool is_view) {
  MlirOpOperand first_use = mlirValueGetFirstUse(tensor);
  Value buffer = ir_to_buffer(b, copies ? ir_copy_tensor(b, tensor) : tensor, is_view && !copies);
  mlirOperationRemoveAttributeByName(defining_op(buffer), string_ref("read_only"));
  MlirAttribute unit = ir_unit_attribute(b);
  Value fresh = ir_value(b, "bufferization.to_tensor", OPERANDS(buffer), RESULTS(type_of(tensor)),
                         ATTRIBUTES({"restrict", unit}, {"writable", unit}));
  FOR_EACH_USE_FROM(use, first_use)
    set_use(use, fresh);
  return fresh;
}

// `next` is the op after the definition, and `block_start` the time at which its block began.
static void define(Pass *pass, Value tensor, MlirOperation next, int block_start) {
  if (!mlirTypeIsATensor(type_of(tensor)))
    return;
  Alias alias = aliases_define(&pass->aliases, tensor);
  if (alias.length < LONG_CHAIN || !alias.is_written || !next.ptr || !is_used(tensor) ||
      !has_shape(type_of(tensor)) || mlirRankedTensorTypeGetEncoding(type_of(tensor)).ptr)
    return;
  bool is_free = aliases_is_last(&pass->aliases, tensor, block_start);
  if (!is_free && alias.length < LONGEST_CHAIN)
    return;
  Builder b = builder_before(pass->rewriter, next);
  aliases_define(&pass->aliases, cut_chain(&b, tensor, !is_free, alias.is_view));
}

//===--- Loops ---===//

// Upstream takes each tensor that a loop carries to have a buffer of its own, which it may write.
// It copies one that comes from outside an scf.for, but not from outside an scf.while.
static void separate_yields(Pass *pass, MlirOperation yield, int block_start) {
  MlirOperation loop = mlirOperationGetParentOperation(yield);
  if (!op_is(loop, "scf.for") && !op_is(loop, "scf.while"))
    return;
  int since = op_is(loop, "scf.for") ? 0 : block_start;
  Builder b = builder_before(pass->rewriter, yield);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(yield); i++) {
    Value tensor = mlirOperationGetOperand(yield, i);
    if (mlirTypeIsARankedTensor(type_of(tensor)) &&
        !aliases_claim(&pass->aliases, tensor, yield, since))
      mlirOperationSetOperand(yield, i, ir_copy_tensor(&b, tensor));
  }
}

//===--- The walk ---===//

static void visit_block(Pass *pass, MlirBlock block) {
  int start = aliases_now(&pass->aliases);
  MlirOperation op = mlirBlockGetFirstOperation(block);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
    define(pass, mlirBlockGetArgument(block, i), op, start);
  for (MlirOperation next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    aliases_note_uses(&pass->aliases, op);
    if (op_is(op, "scf.yield"))
      separate_yields(pass, op, start);
    for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
      for (MlirBlock inner = op_body(op, (int)i); inner.ptr;
           inner = mlirBlockGetNextInRegion(inner))
        visit_block(pass, inner);
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      define(pass, mlirOperationGetResult(op, i), next, start);
  }
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  Pass pass = {mlirIRRewriterCreate(mlirOperationGetContext(module))};
  visit_block(&pass, op_body(module, 0));
  bool ok = !pass.aliases.failed || error_out_of_memory(mlirOperationGetLocation(module));
  aliases_deinit(&pass.aliases);
  mlirIRRewriterDestroy(pass.rewriter);
  return ok;
}

const BridgePass SEPARATE_BUFFERS_PASS = {
    .name = "norm-separate-buffers",
    .description = "Part tensors that bufferization must not relate (a step of norm-to-llvm)",
    .anchor = "builtin.module",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
