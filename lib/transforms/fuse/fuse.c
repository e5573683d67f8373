// --norm-fuse: the adds, multiplies, activations, casts and quantizations next to a norm op.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fuse/absorb.h"
#include "lib/transforms/fuse/magnitude.h"
#include "lib/transforms/fuse/patterns.h"
#include "lib/transforms/fuse/prologue.h"
#include "lib/transforms/fuse/quantizer.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"

//===--- Epilogues ---===//

// Returns the place for the fused op, or null.
static MlirOperation match_epilogue(const NormOp *op, Epilogue *epilogue, const char **why_not) {
  EpilogueOperands trial;
  if (!find_epilogue(op, epilogue, why_not))
    return (MlirOperation){0};
  *why_not = "its scale, bias, residual or gate is taken, and too large to combine with another";
  if (!absorb_epilogue(&trial, NULL, op, epilogue))
    return (MlirOperation){0};
  *why_not = "its bias or residual may cancel a large input, so it must be added first";
  FOR_EACH_BIT(operand, trial.changed & (BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL)))
    if (may_cancel_input(op, operand, &epilogue->factor, epilogue->factor_offset))
      return (MlirOperation){0};
  *why_not = "its other results are needed before the operands of the op after it";
  Value operands[] = {epilogue->factor.tensor, epilogue->addends[0].tensor,
                      epilogue->addends[1].tensor};
  return place_for_fused_op(op, root_op(epilogue->root), operands, COUNT_OF(operands));
}

static void report_epilogue(const NormOp *op, const Epilogue *epilogue, uint64_t changed) {
  Text what = {0};
  FOR_EACH_BIT(operand, changed)
    text_printf(&what, "%s%s", what.length ? ", " : "", operand_name(operand));
  Activation activation =
      epilogue->activation.kind ? epilogue->activation.kind : epilogue->factor_activation.kind;
  if (activation)
    text_printf(&what, "%s%s", what.length ? ", " : "", activation_name(activation));
  remark_at(mlirOperationGetLocation(root_op(epilogue->root)), "fused into %s as %s",
            op_info(op->kind)->name, what.length ? text_string(&what) : "nothing");
  text_deinit(&what);
}

// activation(norm(x) * factor + addend) and norm(x) * activation(gate) each become one op.
static bool fuse_epilogue(Builder *b, const NormOp *op, const void *options) {
  Epilogue epilogue;
  const char *why_not = NULL;
  MlirOperation place = match_epilogue(op, &epilogue, &why_not);
  if (!place.ptr)
    return false;
  Value stand_in = ir_stand_in_for_output(b, op);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  EpilogueOperands o;
  absorb_epilogue(&o, b, op, &epilogue);
  if (((const OptimizeOptions *)options)->remarks)
    report_epilogue(op, &epilogue, o.changed);

  NormOp fused = *op;
  set_activation(&fused, &fused.activation, epilogue.activation);
  set_activation(&fused, &fused.gate_activation, epilogue.factor_activation);
  FOR_EACH_BIT(operand, o.changed)
    fused.operands[operand] = ir_parameter(b, &o.space, op, &o.parameters[operand]);
  ir_norm_op(b, &fused);
  Value output = fused.results[RESULT_OUTPUT];
  fused.results[RESULT_OUTPUT] = stand_in;
  ir_replace_norm_op(b, op, fused.results);
  if (is_norm_op(root_op(epilogue.root)))
    ir_replace_op(b, root_op(epilogue.root), output);
  else
    ir_replace_root(b, &o.space, epilogue.root, output);
  return true;
}

//===--- Prologues ---===//

// Whether the op has a place from which it can give the sum to its other users, if it has any.
static bool find_place_for_prologue(const NormOp *op, const Prologue *prologue,
                                    MlirOperation *place) {
  *place = op->operation;
  for (int i = 0; i < prologue->link_count; i++) {
    // A reshape that has other users stays where it is, so the fused op must give the sum before
    // it.
    bool may_outlive = prologue->is_shared && i + 1 < prologue->link_count;
    FOR_EACH_USE(use, prologue->links[i]) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (is_other_use(op, prologue, i, use) ? may_outlive || is_no_later(user, op->operation)
                                             : may_outlive && op_is(user, "tensor.dim"))
        *place = defining_op(prologue->sum);
    }
  }
  FOR_EACH_BIT(operand, op_info(op->kind)->operands & ~BIT(OPERAND_INPUT))
    if (place->ptr != op->operation.ptr && !is_defined_before(op->operands[operand], *place))
      return false;
  return true;
}

// norm(x * activation(gate) + skip) becomes one op.
static bool fuse_prologue(Builder *b, const NormOp *op, const void *options) {
  Prologue prologue;
  MlirOperation place;
  if (!find_prologue(op, &prologue) || !find_place_for_prologue(op, &prologue, &place))
    return false;
  const Product *product = &prologue.product;
  Value input = prologue.space.input;
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(mlirValueGetLocation(prologue.sum), "fused into %s as %s", op_info(op->kind)->name,
              !product->factor.is_present  ? "skip"
              : product->addend.is_present ? "skip, gate"
                                           : "gate");
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, place);
  NormOp fused = *op;
  fused.operands[OPERAND_INPUT] = ir_in_shape_of(b, input, op->operands[OPERAND_INPUT]);
  if (product->addend.is_present)
    fused.operands[OPERAND_SKIP] = ir_parameter(b, &prologue.space, op, &product->addend);
  if (product->factor.is_present) {
    fused.operands[OPERAND_GATE] = ir_parameter(b, &prologue.space, op, &product->factor);
    fused.gate_at = GATE_AT_INPUT;
    set_activation(&fused, &fused.gate_activation, product->factor_activation);
  }
  fused.return_sum |= prologue.is_shared;
  keep_source_element(&fused, op->operands[OPERAND_SKIP].ptr ? norm_op_source_element(op)
                                                             : float_in(prologue.sum));
  ir_norm_op(b, &fused);
  Value sum = fused.results[RESULT_SUM];
  if (prologue.is_shared)
    sum = ir_reshape_as(b, &prologue.space, sum, prologue.space.sizes, input);
  ir_replace_norm_op(b, op, fused.results);
  ask_sizes_of(b, prologue.sum, input);
  if (prologue.is_shared && prologue.link_count > 1)
    erase_unused_producers(b, prologue.links, 1);
  if (prologue.is_shared)
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, prologue.sum, sum);
  erase_unused_producers(b, prologue.is_shared ? &prologue.sum : prologue.links, 1);
  return true;
}

//===--- The pass ---===//

// In the order in which they are tried. A quantization goes before an epilogue, which would take
// its scale. An epilogue goes before the statistics, whose users move behind the op, and a prologue
// after them, since it changes what they are taken of.
static const Pattern PATTERNS[] = {
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_transposes},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_quantization},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_epilogue},
    {.kinds = BIT(OP_BATCH_NORM), .rewrite_norm = fuse_running_update},
    {.kinds = ALL_KINDS & ~BIT(OP_BATCH_NORM), .rewrite_norm = fuse_statistics},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_prologue},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_casts},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_constants},
    {.kinds = ALL_KINDS, .rewrite_norm = fuse_inverted_quantization},
};

bool add_fuse_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options) {
  return patterns_add(set, context, PATTERNS, COUNT_OF(PATTERNS), options, sizeof *options);
}

static void report_near_misses(MlirOperation operation, const OptimizeOptions *unused) {
  (void)unused;
  NormOp op;
  Epilogue epilogue;
  Prologue prologue;
  const char *why_not = NULL;
  if (!norm_op_match(operation, &op))
    return;
  if (!match_epilogue(&op, &epilogue, &why_not).ptr && why_not)
    remark_at(mlirOperationGetLocation(operation), "not fused: %s", why_not);
  Quantizer quantizer;
  if (find_quantizer(&op, &quantizer, &why_not) || why_not)
    remark_at(mlirOperationGetLocation(operation), "not fused: %s",
              why_not ? why_not : "its other results are needed before the scale after it");
  if (find_prologue(&op, &prologue))
    remark_at(mlirOperationGetLocation(operation),
              "not fused: the sum before it is needed before its other operands");
}

static bool run(MlirOperation root, const void *options) {
  return rewrite_and_explain(root, PATTERNS, COUNT_OF(PATTERNS), options, report_near_misses);
}

const BridgePass FUSE_PASS = {
    .name = "norm-fuse",
    .description =
        "Fuse neighbouring adds, multiplies, activations, casts and quantizations into norm ops",
    .options = {(const BridgeOption *const[]){&REMARKS_OPTION, NULL}, &(const OptimizeOptions){0},
                sizeof(OptimizeOptions)},
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
