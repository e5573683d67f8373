// --norm-fold: an inference batch norm is the linear map x * slope + intercept, which goes into a
// neighbour's weights or else into a norm.scale_shift.
#include "lib/transforms/transforms.h"

#include "dialect/patterns.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/kernel/norm/activation.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/fold/folding.h"
#include "lib/transforms/fold/weights.h"

//===--- The pattern ---===//

// A scale_shift has no channel axis, so an operand of rank 1 must say where it lies.
static Value broadcast_as_in_numpy(Builder *b, const NormOp *op, Operand operand) {
  Value tensor = op->operands[operand];
  if (!tensor.ptr || rank_of(tensor) != 1)
    return tensor;
  LayerView view = layer_view(op);
  Extents expanded = ir_extents(b, tensor);
  expanded.shape = layer_view_operand_shape(&view, op, operand);
  return ir_expand(b, tensor, &expanded, BIT(0));
}

static void replace_with_scale_shift(Builder *b, const NormOp *op, Folding *folding) {
  Value linear[2];
  ir_slope_and_intercept(b, op, folding, linear);
  NormOp folded = *op;
  folded.kind = OP_SCALE_SHIFT;
  folded.operands[OPERAND_SCALE] = linear[0];
  folded.operands[OPERAND_BIAS] = linear[1];
  folded.operands[OPERAND_MEAN] = folded.operands[OPERAND_VARIANCE] = NO_VALUE;
  FOR_EACH_BIT(operand, op_info(op->kind)->operands & ~(NORM_PARAMETERS | BIT(OPERAND_INPUT)))
    folded.operands[operand] = broadcast_as_in_numpy(b, op, operand);
  ir_norm_op(b, &folded);
  ir_replace_norm_op(b, op, folded.results);
}

// What is left of an op whose linear map a neighbour has taken.
static Value remaining_steps(Builder *b, const NormOp *op) {
  Value x = op->operands[OPERAND_INPUT];
  if (!op->activation && !op->operands[OPERAND_RESIDUAL].ptr && !op->operands[OPERAND_GATE].ptr)
    return ir_convert_tensor(b, x, op->output_element);
  Extents extents = ir_extents(b, x);
  Generic generic = {.rank = extents.shape.rank};
  int input = generic_input(&generic, x, NULL);
  int residual = parameter_input(&generic, op, OPERAND_RESIDUAL, 0);
  int gate = parameter_input(&generic, op, OPERAND_GATE, 0);
  generic_open_empty(b, &generic, &extents, ir_element_type(b, op->output_element));
  Value y = ir_convert(b, generic_element(&generic, input), arithmetic_of(op));
  if (op->operands[OPERAND_RESIDUAL].ptr)
    y = ir_add(b, y, ir_convert(b, generic_element(&generic, residual), arithmetic_of(op)));
  y = ir_activation(b, (ActivationFunction){op->activation, op->negative_slope}, y);
  if (op->operands[OPERAND_GATE].ptr) {
    ActivationFunction function = {op->gate_activation, op->negative_slope};
    Value factor = ir_convert(b, generic_element(&generic, gate), arithmetic_of(op));
    y = ir_mul(b, y, ir_activation(b, function, factor));
  }
  return generic_yield(b, &generic, ir_convert(b, y, op->output_element));
}

static void remove_norm(Builder *b, NormOp op) {
  // The input may have come from the add of a bias, which is gone.
  op.operands[OPERAND_INPUT] = op_operand(op.operation, 0);
  ir_replace_norm_op(b, &op, (Value[RESULT_COUNT]){remaining_steps(b, &op)});
}

static void describe_neighbour(Text *text, WeightFold fold, const char *side) {
  if (!fold.neighbour.ptr)
    return;
  MlirStringRef name = op_name(fold.neighbour);
  text_printf(text, "%s into the %.*s %s it", fold.obstacle ? "; not" : "", (int)name.length,
              name.data, side);
  if (fold.obstacle)
    text_printf(text, ": %s", fold.obstacle);
}

static void report_fold(const NormOp *op, bool is_known, WeightFold before, WeightFold after) {
  Text text = {0};
  if (!has_folded(before) && !has_folded(after))
    text_printf(&text, " to norm.scale_shift%s",
                is_known ? "" : ", at run time: its parameters are not all constant");
  if (!has_folded(after))
    describe_neighbour(&text, before, "before");
  describe_neighbour(&text, after, "after");
  remark_at(mlirOperationGetLocation(op->operation), "folded %s%s", op_info(op->kind)->name,
            text_string(&text));
  text_deinit(&text);
}

// Into the product before the op, or else the one after it, or else a scale_shift.
static bool fold(Builder *b, const NormOp *op, const void *values) {
  const OptimizeOptions *options = values;
  Folding folding;
  bool can_fold = folding_init(&folding, op, options->max_mean);
  if (can_fold) {
    // Check the parameters' sizes now, since folding removes the op that would.
    ir_check_sizes(b, op);
    WeightFold before = {0};
    WeightFold after = {0};
    if (options->into_weights && folding.is_known) {
      before = fold_into_producer(b, op, folding.linear);
      if (!has_folded(before))
        after = fold_into_consumer(b, op, folding.linear);
    }
    if (options->remarks)
      report_fold(op, folding.is_known, before, after);
    if (has_folded(before) || has_folded(after))
      remove_norm(b, *op);
    else
      replace_with_scale_shift(b, op, &folding);
  }
  folding_deinit(&folding);
  return can_fold;
}

static const Pattern FOLD = {.kinds = BIT(OP_BATCH_NORM) | BIT(OP_LAYER_NORM),
                             .rewrite_norm = fold};

bool add_fold_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options) {
  return patterns_add(set, context, &FOLD, 1, options, sizeof *options);
}

//===--- The pass ---===//

static void report_unfolded(MlirOperation operation, const OptimizeOptions *options) {
  NormOp op;
  if (norm_op_match(operation, &op) && (op.kind == OP_BATCH_NORM || has_given_statistics(&op))) {
    Folding folding;
    if (!folding_init(&folding, &op, options->max_mean))
      remark_at(mlirOperationGetLocation(operation), "did not fold %s: %s", op_info(op.kind)->name,
                folding.obstacle.text);
    folding_deinit(&folding);
  }
}

static bool run(MlirOperation root, const void *values) {
  const OptimizeOptions *options = values;
  if (!(options->max_mean >= 0))
    return error_at(mlirOperationGetLocation(root), "max-mean must be 0 or more, not %g",
                    options->max_mean);
  return rewrite_and_explain(root, &FOLD, 1, options, report_unfolded);
}

const BridgePass FOLD_PASS = {
    .name = "norm-fold",
    .description = "Fold inference batch norm into neighbouring weights, or to norm.scale_shift",
    .options = {OPTIMIZE_OPTIONS, &OPTIMIZE_DEFAULTS, sizeof(OptimizeOptions)},
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
