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
// A cut inside an scf.while costs a copy on every turn. So a chain of this length is cut before it.
enum { CHAIN_BEFORE_WHILE = 6 };
// No cut keeps the time in proportion to the depth of loops and branches that yield tensors.
enum { MAX_DEPTH = 64 };

typedef struct {
  MlirRewriterBase rewriter;
  Aliases aliases;
  // How many ops with tensor results lie around the walk's place, and how many of them are whiles.
  int depth;
  int while_depth;
} Pass;

//===--- Long chains ---===//

// A tensor that comes from a buffer starts a new chain. Upstream still sees to it that the old one
// may be written and is not read again, but would let a later op use it as a destination.
static Value cut_chain(Builder *b, Value tensor, bool copies, bool is_view) {
  MlirOpOperand first_use = mlirValueGetFirstUse(tensor);
  Value buffer = ir_to_buffer(b, copies ? ir_copy_tensor(b, tensor) : tensor, is_view && !copies);
  mlirOperationRemoveAttributeByName(defining_op(buffer), string_ref("read_only"));
  Value fresh = ir_to_tensor(b, buffer, true);
  FOR_EACH_USE_FROM(use, first_use)
    set_use(use, fresh);
  return fresh;
}

static int length_to_cut_at(const Pass *pass, Value tensor) {
  if (pass->while_depth)
    return LONGEST_CHAIN;
  return op_is(only_user(tensor), "scf.while") ? CHAIN_BEFORE_WHILE : LONG_CHAIN;
}

// `next` is the op after the definition, and `block_start` the time at which its block began.
static void define(Pass *pass, Value tensor, MlirOperation next, int block_start) {
  if (!mlirTypeIsATensor(type_of(tensor)))
    return;
  Alias alias = aliases_define(&pass->aliases, tensor);
  if (alias.length < length_to_cut_at(pass, tensor) || !alias.is_written || !next.ptr ||
      !is_used(tensor) || !has_shape(type_of(tensor)) ||
      mlirRankedTensorTypeGetEncoding(type_of(tensor)).ptr)
    return;
  bool is_free = aliases_is_last(&pass->aliases, tensor, block_start);
  if (!is_free && alias.length < LONGEST_CHAIN)
    return;
  Builder b = builder_before(pass->rewriter, next);
  aliases_define(&pass->aliases, cut_chain(&b, tensor, !is_free, alias.is_view));
}

//===--- Loops ---===//

// Upstream takes each tensor that a loop carries to have a buffer of its own, which it may write.
// It doesn't copy one that comes from outside an scf.while, nor every view from outside an scf.for.
static void separate_yields(Pass *pass, MlirOperation yield, int block_start) {
  MlirOperation loop = mlirOperationGetParentOperation(yield);
  if (!op_is(loop, "scf.for") && !op_is(loop, "scf.while"))
    return;
  Builder b = builder_before(pass->rewriter, yield);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(yield); i++) {
    Value tensor = op_operand(yield, i);
    if (mlirTypeIsARankedTensor(type_of(tensor)) &&
        !aliases_claim(&pass->aliases, tensor, yield, block_start))
      mlirOperationSetOperand(yield, i, ir_copy_tensor(&b, tensor));
  }
}

// If a loop starts from an empty tensor or a view of one, upstream sees no conflict with a write to
// that tensor in the loop's body, which then destroys what the loop carries.
static void separate_starts(Pass *pass, MlirOperation loop, int body_start) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(loop); i++) {
    Value tensor = op_operand(loop, i);
    if (!aliases_is_written(&pass->aliases, tensor, body_start))
      continue;
    Builder b = builder_before(pass->rewriter, loop);
    Value own = op_is(defining_op(tensor), "tensor.empty")
                    ? op_result(mlirRewriterBaseClone(b.rewriter, defining_op(tensor)), 0)
                    : ir_copy_tensor(&b, tensor);
    aliases_define(&pass->aliases, own);
    mlirOperationSetOperand(loop, i, own);
  }
}

// These inserts take effect together, but upstream makes them one after another.
static void separate_inserts(Pass *pass, MlirOperation in_parallel) {
  Builder b = builder_before(pass->rewriter, in_parallel);
  MlirBlock inserts = op_body(in_parallel, 0);
  FOR_EACH_OP(insert, inserts) {
    Value source = op_operand(insert, 0);
    bool is_overwritten = false;
    for (MlirOperation earlier = mlirBlockGetFirstOperation(inserts); earlier.ptr != insert.ptr;
         earlier = mlirOperationGetNextInBlock(earlier))
      is_overwritten |= aliases_may_share(&pass->aliases, source, op_operand(earlier, 1));
    if (is_overwritten && op_is(insert, "tensor.parallel_insert_slice"))
      mlirOperationSetOperand(insert, 0, ir_copy_tensor(&b, source));
  }
}

//===--- The walk ---===//

static bool visit_block(Pass *pass, MlirBlock block);

static bool visit_regions(Pass *pass, MlirOperation op) {
  bool yields_tensor = false;
  for (intptr_t i = 0; mlirOperationGetNumRegions(op) && i < mlirOperationGetNumResults(op); i++)
    yields_tensor |= op_is_of(op, "scf") && mlirTypeIsATensor(type_of(op_result(op, i)));
  bool is_while = yields_tensor && op_is(op, "scf.while");
  int start = aliases_now(&pass->aliases);
  pass->depth += yields_tensor;
  pass->while_depth += is_while;
  bool ok = pass->depth <= MAX_DEPTH ||
            op_error(op, "lies inside %d loops and branches that yield tensors, which is the limit",
                     MAX_DEPTH);
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    for (MlirBlock block = op_body(op, (int)i); block.ptr; block = mlirBlockGetNextInRegion(block))
      ok = ok && visit_block(pass, block);
  if (yields_tensor)
    separate_starts(pass, op, start);
  pass->depth -= yields_tensor;
  pass->while_depth -= is_while;
  return ok;
}

static bool visit_block(Pass *pass, MlirBlock block) {
  int start = aliases_now(&pass->aliases);
  MlirOperation op = mlirBlockGetFirstOperation(block);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
    define(pass, mlirBlockGetArgument(block, i), op, start);
  for (MlirOperation next; op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    aliases_note_uses(&pass->aliases, op);
    if (op_is(op, "scf.yield"))
      separate_yields(pass, op, start);
    if (op_is(op, "scf.forall.in_parallel"))
      separate_inserts(pass, op);
    if (!visit_regions(pass, op))
      return false;
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
      define(pass, op_result(op, i), next, start);
  }
  return true;
}

static bool run(MlirOperation module, const void *values) {
  (void)values;
  Pass pass = {mlirIRRewriterCreate(mlirOperationGetContext(module))};
  bool ok = visit_block(&pass, op_body(module, 0)) &&
            (!pass.aliases.failed || error_out_of_memory(mlirOperationGetLocation(module)));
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
