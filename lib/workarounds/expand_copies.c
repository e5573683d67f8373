// --norm-expand-copies: upstream lowers a strided memref.copy to a call into MLIR's runtime
// library, which compiled code must not need.
#include "lib/workarounds/passes.h"

#include "dialect/patterns.h"
#include "lib/builder/buffer.h"

// Upstream calls memcpy for these, but for an empty one.
static bool is_contiguous(Value buffer) {
  Shape shape = shape_of_value(buffer);
  return has_identity_layout(buffer) && shape_count(&shape, ALL_AXES(shape.rank)) != 0;
}

static bool expand_copy(Builder *b, MlirOperation copy, const void *options) {
  (void)options;
  Value source = op_operand(copy, 0);
  Value target = op_operand(copy, 1);
  if (!has_shape(type_of(source)) || !has_shape(type_of(target)) ||
      (is_contiguous(source) && is_contiguous(target)))
    return false;
  Generic loops = {.rank = rank_of(source)};
  int handle = generic_input(&loops, source, NULL);
  generic_output(&loops, target, NULL);
  generic_open(b, &loops);
  generic_close(b, &loops, (Value[]){generic_element(&loops, handle)});
  mlirRewriterBaseEraseOp(b->rewriter, copy);
  return true;
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return patterns_apply_once(root, &(Pattern){"memref.copy", expand_copy}, 1, NULL, 0);
}

const BridgePass EXPAND_COPIES_PASS = {
    .name = "norm-expand-copies",
    .description = "Rewrite strided memref.copy as linalg.generic (a step of norm-to-llvm)",
    .insert_dependent_dialects = insert_tensor_dialects,
    .run = run,
};
