#include "lib/bridge/bridge.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Rewrite.h>
#include <mlir/Rewrite/PatternApplicator.h>

void bridge_apply_patterns_everywhere(MlirOperation root, MlirFrozenRewritePatternSet patterns) {
  mlir::PatternApplicator applicator(*unwrap(patterns));
  applicator.applyDefaultCostModel();
  mlir::PatternRewriter rewriter(unwrap(root)->getContext());
  unwrap(root)->walk([&](mlir::Operation *op) {
    if (op != unwrap(root))
      (void)applicator.matchAndRewrite(op, rewriter);
  });
}
