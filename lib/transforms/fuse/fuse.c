// --norm-fuse: the adds, multiplies and activations next to a norm op, as its operands.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/absorb.h"
#include "lib/transforms/fuse/casts.h"
#include "lib/transforms/fuse/magnitude.h"
#include "lib/transforms/splice.h"

#include <stdlib.h>

//===--- Where the fused op can stand ---===//

// Whether the op, or one that holds it, comes before `place` or is it.
static bool is_no_later(MlirOperation op, MlirOperation place) {
  while (op.ptr && !mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(place)))
    op = mlirOperationGetParentOperation(op);
  return op.ptr && (op.ptr == place.ptr || mlirOperationIsBeforeInBlock(op, place));
}

// For a value that some later op of the block can use.
static bool is_defined_before(Value value, MlirOperation place) {
  MlirOperation op = value.ptr ? defining_op(value) : (MlirOperation){0};
  return !op.ptr || !mlirBlockEqual(mlirOperationGetBlock(op), mlirOperationGetBlock(place)) ||
         mlirOperationIsBeforeInBlock(op, place);
}

// Before the tail's root, unless the op's other results are needed sooner. Null if there is
// nowhere.
static MlirOperation place_for_tail(const NormOp *op, const Tail *tail) {
  bool is_needed_sooner = false;
  FOR_EACH_BIT(result, op_info(op->kind)->results & ~BIT(RESULT_OUTPUT)) {
    if (op->results[result].ptr) {
      FOR_EACH_USE(use, op->results[result])
        is_needed_sooner |= is_no_later(mlirOpOperandGetOwner(use), tail->root.op);
    }
  }
  if (!is_needed_sooner)
    return tail->root.op;
  bool can_stay = is_defined_before(tail->factor.tensor, op->operation);
  for (int i = 0; i < COUNT_OF(tail->addends); i++)
    can_stay &= is_defined_before(tail->addends[i].tensor, op->operation);
  return can_stay ? op->operation : (MlirOperation){0};
}

//===--- Tails ---===//

// Returns the place for the fused op, or null.
static MlirOperation match_tail(const NormOp *op, Tail *tail, const char **why_not) {
  Lifter *lifter = calloc(1, sizeof *lifter);
  *why_not = NULL;
  bool is_found = lifter && find_tail(lifter, op, tail, why_not);
  free(lifter);
  TailOperands trial;
  if (!is_found)
    return (MlirOperation){0};
  *why_not = "its scale, bias or residual is taken, and too large to combine with another";
  if (!absorb_tail(&trial, NULL, op, tail))
    return (MlirOperation){0};
  *why_not = "its bias or residual may cancel a large input, so it must be added first";
  FOR_EACH_BIT(operand, trial.changed & ~BIT(OPERAND_SCALE))
    if (may_cancel_input(op, operand, &tail->factor))
      return (MlirOperation){0};
  *why_not = "its other results are needed before the operands of the op after it";
  return place_for_tail(op, tail);
}

static void report_tail(const NormOp *op, const Tail *tail, uint64_t changed) {
  Text what = {0};
  FOR_EACH_BIT(operand, changed)
    text_printf(&what, "%s%s", what.length ? ", " : "", operand_name(operand));
  if (tail->activation)
    text_printf(&what, "%s%s", what.length ? ", " : "", activation_name(tail->activation));
  remark_at(mlirOperationGetLocation(tail->root.op), "fused into %s as %s", op_info(op->kind)->name,
            what.length ? text_string(&what) : "nothing");
  text_deinit(&what);
}

// activation(norm(x) * factor + addend) becomes one op.
static bool fuse_tail(Builder *b, const NormOp *op, const void *options) {
  Tail tail;
  const char *why_not = NULL;
  MlirOperation place = match_tail(op, &tail, &why_not);
  if (!place.ptr)
    return false;
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  TailOperands o;
  absorb_tail(&o, b, op, &tail);
  if (((const OptimizeOptions *)options)->remarks)
    report_tail(op, &tail, o.changed);

  NormOp fused = *op;
  fused.activation = tail.activation;
  FOR_EACH_BIT(operand, o.changed)
    fused.operands[operand] = ir_parameter(b, &o.frame, op, &o.parameters[operand]);
  ir_norm_op(b, &fused);
  // Only questions about its sizes are left to the old output, and the input answers those.
  Value output = fused.results[RESULT_OUTPUT];
  fused.results[RESULT_OUTPUT] = op->operands[OPERAND_INPUT];
  ir_replace_norm_op(b, op, fused.results);
  if (is_norm_op(tail.root.op))
    mlirRewriterBaseReplaceOpWithValues(b->rewriter, tail.root.op, 1, &output);
  else
    ir_replace_root(b, &o.frame, tail.root, output);
  return true;
}

//===--- Skips ---===//

// Whether the op has a place from which it can give the sum to its other users, if it has any.
static bool find_place_for_skip(const NormOp *op, MlirOperation *place, bool *returns_sum) {
  Value sum = op->operands[OPERAND_INPUT];
  *place = op->operation;
  *returns_sum = false;
  FOR_EACH_USE(use, sum) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (op_is(user, "tensor.dim") ||
        (user.ptr == op->operation.ptr && mlirOpOperandGetOperandNumber(use) == 0))
      continue;
    *returns_sum = true;
    if (is_no_later(user, op->operation))
      *place = defining_op(sum);
  }
  FOR_EACH_BIT(operand, op_info(op->kind)->operands & ~BIT(OPERAND_INPUT))
    if (place->ptr != op->operation.ptr && !is_defined_before(op->operands[operand], *place))
      return false;
  return true;
}

static bool match_skip(const NormOp *op, Value *input, LiftedParameter *skip) {
  Lifter *lifter = calloc(1, sizeof *lifter);
  bool is_found = lifter && find_skip(lifter, op, input, skip);
  free(lifter);
  return is_found;
}

// norm(x + skip) becomes one op.
static bool fuse_skip(Builder *b, const NormOp *op, const void *options) {
  NormOp fused = *op;
  LiftedParameter skip;
  MlirOperation place;
  if (!match_skip(op, &fused.operands[OPERAND_INPUT], &skip) ||
      !find_place_for_skip(op, &place, &fused.return_sum))
    return false;
  Value sum = op->operands[OPERAND_INPUT];
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(mlirValueGetLocation(sum), "fused into %s as skip", op_info(op->kind)->name);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  Frame frame = frame_of(&fused);
  fused.operands[OPERAND_SKIP] = ir_parameter(b, &frame, op, &skip);
  ir_norm_op(b, &fused);
  ir_replace_norm_op(b, op, fused.results);
  ask_sizes_of(b, sum, frame.input);
  if (fused.return_sum)
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, sum, fused.results[RESULT_SUM]);
  erase_if_unused(b, defining_op(sum));
  return true;
}

//===--- The pass ---===//

static const Pattern PATTERNS[] = {
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_tail},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_skip},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_casts},
};

bool add_fuse_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options) {
  return patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), options, sizeof *options);
}

static MlirWalkResult report_near_misses(MlirOperation operation, void *unused) {
  (void)unused;
  NormOp op;
  Tail tail;
  Value input;
  LiftedParameter skip;
  const char *why_not = NULL;
  if (!norm_op_match(operation, &op))
    return MlirWalkResultAdvance;
  if (!match_tail(&op, &tail, &why_not).ptr && why_not)
    remark_at(mlirOperationGetLocation(operation), "not fused: %s", why_not);
  if (match_skip(&op, &input, &skip))
    remark_at(mlirOperationGetLocation(operation),
              "not fused: the sum before it is needed before its other operands");
  return MlirWalkResultAdvance;
}

static bool run(MlirOperation root, const void *options) {
  return rewrite_and_explain(root, PATTERNS, COUNT_OF(PATTERNS), options, report_near_misses);
}

const BridgePass FUSE_PASS = {
    .name = "norm-fuse",
    .description = "Fuse neighbouring adds, multiplies and activations into norm ops",
    .options = {(const BridgeOption *const[]){&REMARKS_OPTION, NULL}, &(const OptimizeOptions){0},
                sizeof(OptimizeOptions)},
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
