// --convert-norm-to-linalg: the portable lowering, on tensors. lib/kernel/linalg emits it.
#include "lib/lowering/lowering.h"

#include "dialect/sizes.h"
#include "lib/kernel/linalg/generics.h"
#include "lib/kernel/norm/forward.h"
#include "lib/transforms/transforms.h"

static void lower_layer(Builder *b, NormOp *op) {
  LayerView view = layer_view(op);
  Recipe recipe = forward_recipe(op, &view);
  Value tensors[MAX_TENSORS] = {0};
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    tensors[operand] = op->operands[operand];
  emit_linalg(b, &recipe, tensors);
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    op->results[result] = tensors[RESULT_TENSOR(result)];
}

static bool lower(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  ir_check_sizes(b, op);
  decompose_with(b, op, lower_layer);
  return true;
}

static const Pattern PATTERN = {.kinds = ALL_KINDS, .rewrite_norm = lower};

bool add_to_linalg_patterns(MlirRewritePatternSet set, MlirContext context) {
  return patterns_add(set, context, &PATTERN, 1, NULL, 0);
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return check_ranked(root) && patterns_apply_everywhere(root, &PATTERN, 1, NULL, 0);
}

const BridgePass TO_LINALG_PASS = {
    .name = "convert-norm-to-linalg",
    .description = "Lower norm ops to linalg on tensors, for any back end",
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
