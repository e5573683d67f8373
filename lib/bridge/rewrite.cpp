#include "lib/bridge/bridge.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Rewrite.h>
#include <mlir/IR/Dominance.h>
#include <mlir/Rewrite/PatternApplicator.h>
#include <mlir/Transforms/CSE.h>

void bridge_apply_patterns_everywhere(MlirOperation root, MlirFrozenRewritePatternSet patterns) {
  mlir::PatternApplicator applicator(*unwrap(patterns));
  applicator.applyDefaultCostModel();
  mlir::PatternRewriter rewriter(unwrap(root)->getContext());
  unwrap(root)->walk([&](mlir::Operation *op) {
    if (op != unwrap(root))
      (void)applicator.matchAndRewrite(op, rewriter);
  });
}

void bridge_eliminate_common_subexpressions(MlirOperation root) {
  mlir::IRRewriter rewriter(unwrap(root)->getContext());
  mlir::DominanceInfo dominance;
  mlir::eliminateCommonSubExpressions(rewriter, dominance, unwrap(root));
}
