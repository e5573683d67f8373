// --norm-fuse: the adds, multiplies, activations and casts next to a norm op, as its operands.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/absorb.h"
#include "lib/transforms/fuse/casts.h"
#include "lib/transforms/fuse/constants.h"
#include "lib/transforms/fuse/head.h"
#include "lib/transforms/fuse/magnitude.h"
#include "lib/transforms/fuse/running.h"
#include "lib/transforms/plain_op.h"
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
  *why_not = "its scale, bias, residual or gate is taken, and too large to combine with another";
  if (!absorb_tail(&trial, NULL, op, tail))
    return (MlirOperation){0};
  *why_not = "its bias or residual may cancel a large input, so it must be added first";
  FOR_EACH_BIT(operand, trial.changed & (BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL)))
    if (may_cancel_input(op, operand, &tail->factor, tail->factor_offset))
      return (MlirOperation){0};
  *why_not = "its other results are needed before the operands of the op after it";
  return place_for_tail(op, tail);
}

static void report_tail(const NormOp *op, const Tail *tail, uint64_t changed) {
  Text what = {0};
  FOR_EACH_BIT(operand, changed)
    text_printf(&what, "%s%s", what.length ? ", " : "", operand_name(operand));
  Activation activation =
      tail->activation.kind ? tail->activation.kind : tail->factor_activation.kind;
  if (activation)
    text_printf(&what, "%s%s", what.length ? ", " : "", activation_name(activation));
  remark_at(mlirOperationGetLocation(tail->root.op), "fused into %s as %s", op_info(op->kind)->name,
            what.length ? text_string(&what) : "nothing");
  text_deinit(&what);
}

// activation(norm(x) * factor + addend) and norm(x) * activation(gate) each become one op.
static bool fuse_tail(Builder *b, const NormOp *op, const void *options) {
  Tail tail;
  const char *why_not = NULL;
  MlirOperation place = match_tail(op, &tail, &why_not);
  if (!place.ptr)
    return false;
  Value stand_in = ir_stand_in_for_output(b, op);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  TailOperands o;
  absorb_tail(&o, b, op, &tail);
  if (((const OptimizeOptions *)options)->remarks)
    report_tail(op, &tail, o.changed);

  NormOp fused = *op;
  set_activation(&fused, &fused.activation, tail.activation);
  set_activation(&fused, &fused.gate_activation, tail.factor_activation);
  FOR_EACH_BIT(operand, o.changed)
    fused.operands[operand] = ir_parameter(b, &o.frame, op, &o.parameters[operand]);
  ir_norm_op(b, &fused);
  Value output = fused.results[RESULT_OUTPUT];
  fused.results[RESULT_OUTPUT] = stand_in;
  ir_replace_norm_op(b, op, fused.results);
  if (is_norm_op(tail.root.op))
    mlirRewriterBaseReplaceOpWithValues(b->rewriter, tail.root.op, 1, &output);
  else
    ir_replace_root(b, &o.frame, tail.root, output);
  return true;
}

//===--- Heads ---===//

// Whether the op has a place from which it can give the sum to its other users, if it has any.
static bool find_place_for_head(const NormOp *op, const Head *head, MlirOperation *place) {
  *place = op->operation;
  for (int i = 0; i < head->link_count; i++) {
    // A link that outlives the op's use of it goes on reading the sum, from where it is.
    bool may_outlive = head->is_shared && i + 1 < head->link_count;
    FOR_EACH_USE(use, head->links[i]) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (is_other_use(op, head, i, use) ? may_outlive || is_no_later(user, op->operation)
                                         : may_outlive && op_is(user, "tensor.dim"))
        *place = defining_op(head->sum);
    }
  }
  FOR_EACH_BIT(operand, op_info(op->kind)->operands & ~BIT(OPERAND_INPUT))
    if (place->ptr != op->operation.ptr && !is_defined_before(op->operands[operand], *place))
      return false;
  return true;
}

static bool match_head(const NormOp *op, Head *head) {
  Lifter *lifter = calloc(1, sizeof *lifter);
  bool is_found = lifter && find_head(lifter, op, head);
  free(lifter);
  return is_found;
}

// norm(x * activation(gate) + skip) becomes one op.
static bool fuse_head(Builder *b, const NormOp *op, const void *options) {
  Head head;
  MlirOperation place;
  if (!match_head(op, &head) || !find_place_for_head(op, &head, &place))
    return false;
  const Product *product = &head.product;
  Value input = head.frame.input;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(mlirValueGetLocation(head.sum), "fused into %s as %s", op_info(op->kind)->name,
              !product->factor.is_present  ? "skip"
              : product->addend.is_present ? "skip, gate"
                                           : "gate");
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  NormOp fused = *op;
  fused.operands[OPERAND_INPUT] = ir_in_shape_of(b, input, op->operands[OPERAND_INPUT]);
  if (product->addend.is_present)
    fused.operands[OPERAND_SKIP] = ir_parameter(b, &head.frame, op, &product->addend);
  if (product->factor.is_present) {
    fused.operands[OPERAND_GATE] = ir_parameter(b, &head.frame, op, &product->factor);
    fused.gate_at = GATE_AT_INPUT;
    set_activation(&fused, &fused.gate_activation, product->factor_activation);
  }
  fused.return_sum |= head.is_shared;
  keep_source_element(&fused, op->operands[OPERAND_SKIP].ptr ? norm_op_source_element(op)
                                                             : float_of(type_of(head.sum)));
  ir_norm_op(b, &fused);
  Value sum = fused.results[RESULT_SUM];
  if (head.is_shared)
    sum = ir_reshape_as_source(b, &head.frame, sum);
  ir_replace_norm_op(b, op, fused.results);
  ask_sizes_of(b, head.sum, input);
  if (head.is_shared && head.link_count > 1)
    erase_if_unused(b, defining_op(head.links[0]));
  if (head.is_shared)
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, head.sum, sum);
  erase_if_unused(b, defining_op(head.is_shared ? head.sum : head.links[0]));
  return true;
}

//===--- Running values ---===//

static bool match_running_update(const NormOp *op, RunningUpdate *update) {
  Lifter *lifter = op->training ? calloc(1, sizeof *lifter) : NULL;
  bool is_found = lifter && find_running_update(lifter, op, update);
  free(lifter);
  for (int i = 0; is_found && i < 2; i++) {
    is_found = is_defined_before(update->old[i], op->operation);
    FOR_EACH_USE(use, update->updated[i])
      is_found &= !is_no_later(mlirOpOperandGetOwner(use), op->operation);
  }
  return is_found;
}

// A batch norm in training gives the running values that the program computes beside it.
static bool fuse_running_update(Builder *b, const NormOp *op, const void *options) {
  RunningUpdate update;
  if (!match_running_update(op, &update))
    return false;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "fused the update of the running values into %s",
              op_info(op->kind)->name);
  NormOp fused = *op;
  fused.operands[OPERAND_MEAN] = update.old[0];
  fused.operands[OPERAND_VARIANCE] = update.old[1];
  fused.momentum = update.momentum;
  fused.unbiased = update.unbiased;
  fused.return_statistics = true;
  ir_norm_op(b, &fused);
  ir_replace_norm_op(b, op, fused.results);
  for (int i = 0; i < 2; i++) {
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, update.updated[i],
                                       fused.results[i ? RESULT_VARIANCE : RESULT_MEAN]);
    erase_if_unused(b, defining_op(update.updated[i]));
  }
  return true;
}

//===--- The pass ---===//

static const Pattern PATTERNS[] = {
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_tail},
    {.kinds = BIT(OP_BATCH_NORM), .rewrite_norm = fuse_running_update},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_head},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_casts},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_constants},
};

bool add_fuse_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options) {
  return patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), options, sizeof *options);
}

static MlirWalkResult report_near_misses(MlirOperation operation, void *unused) {
  (void)unused;
  NormOp op;
  Tail tail;
  Head head;
  const char *why_not = NULL;
  if (!norm_op_match(operation, &op))
    return MlirWalkResultAdvance;
  if (!match_tail(&op, &tail, &why_not).ptr && why_not)
    remark_at(mlirOperationGetLocation(operation), "not fused: %s", why_not);
  if (match_head(&op, &head))
    remark_at(mlirOperationGetLocation(operation),
              "not fused: the sum before it is needed before its other operands");
  return MlirWalkResultAdvance;
}

static bool run(MlirOperation root, const void *options) {
  return rewrite_and_explain(root, PATTERNS, COUNT_OF(PATTERNS), options, report_near_misses);
}

const BridgePass FUSE_PASS = {
    .name = "norm-fuse",
    .description = "Fuse neighbouring adds, multiplies, activations and casts into norm ops",
    .options = {(const BridgeOption *const[]){&REMARKS_OPTION, NULL}, &(const OptimizeOptions){0},
                sizeof(OptimizeOptions)},
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
