#include "dialect/patterns.h"

#include "lib/bridge/bridge.h"
#include "lib/support/diagnostics.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Pattern pattern;
  max_align_t options[];
} Closure;

static MlirLogicalResult match_and_rewrite(MlirRewritePattern pattern, MlirOperation root,
                                           MlirPatternRewriter rewriter, void *user_data) {
  (void)pattern;
  const Closure *closure = user_data;
  Builder b = builder_before(mlirPatternRewriterAsBase(rewriter), root);
  NormOp op;
  bool applied = closure->pattern.rewrite
                     ? closure->pattern.rewrite(&b, root, closure->options)
                     : norm_op_match_any(root, &op) &&
                           closure->pattern.rewrite_norm(&b, &op, closure->options);
  return applied ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

static bool add(MlirRewritePatternSet set, MlirContext context, const char *root, Pattern pattern,
                const void *options, size_t options_size) {
  Closure *closure = malloc(sizeof *closure + options_size);
  if (!closure)
    return error_at(mlirLocationUnknownGet(context), "out of memory");
  closure->pattern = pattern;
  if (options_size)
    memcpy(closure->options, options, options_size);
  MlirRewritePatternCallbacks callbacks = {.destruct = free, .matchAndRewrite = match_and_rewrite};
  mlirRewritePatternSetAdd(set, mlirOpRewritePatternCreate(string_ref(root), 1 + pattern.goes_first,
                                                           context, callbacks, closure, 0, NULL));
  return true;
}

bool patterns_add(MlirRewritePatternSet set, MlirContext context, const Pattern *patterns,
                  int count, const void *options, size_t options_size) {
  bool added = true;
  for (const Pattern *pattern = patterns; pattern < patterns + count; pattern++) {
    if (pattern->root)
      added = added && add(set, context, pattern->root, *pattern, options, options_size);
    FOR_EACH_BIT(kind, pattern->kinds)
      for (int is_gradient = 0; is_gradient <= pattern->takes_gradients; is_gradient++)
        for (int is_dps = 0; is_dps <= pattern->takes_dps; is_dps++) {
          Description name = describe("%s%s", (is_gradient ? gradient_info : op_info)(kind)->name,
                                      is_dps ? BRIDGE_DPS_SUFFIX : "");
          added = added && add(set, context, name.text, *pattern, options, options_size);
        }
  }
  return added;
}

static void apply_greedily(MlirOperation root, MlirFrozenRewritePatternSet patterns) {
  MlirGreedyRewriteDriverConfig config = mlirGreedyRewriteDriverConfigCreate();
  mlirGreedyRewriteDriverConfigSetUseTopDownTraversal(config, true);
  mlirGreedyRewriteDriverConfigEnableFolding(config, false);
  mlirGreedyRewriteDriverConfigEnableConstantCSE(config, false);
  mlirGreedyRewriteDriverConfigSetRegionSimplificationLevel(
      config, MLIR_GREEDY_SIMPLIFY_REGION_LEVEL_DISABLED);
  // Stopping short of a fixed point leaves valid IR.
  mlirApplyPatternsAndFoldGreedilyWithOp(root, patterns, config);
  mlirGreedyRewriteDriverConfigDestroy(config);
}

static bool apply(void (*driver)(MlirOperation, MlirFrozenRewritePatternSet), MlirOperation root,
                  const Pattern *patterns, int count, const void *options, size_t options_size) {
  MlirContext context = mlirOperationGetContext(root);
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(context);
  bool added = patterns_add(set, context, patterns, count, options, options_size);
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  if (added)
    driver(root, frozen);
  mlirFrozenRewritePatternSetDestroy(frozen);
  mlirRewritePatternSetDestroy(set);
  return added;
}

bool patterns_apply_once(MlirOperation root, const Pattern *patterns, int count,
                         const void *options, size_t options_size) {
  return apply(bridge_apply_patterns_everywhere, root, patterns, count, options, options_size);
}

bool patterns_apply_repeatedly(MlirOperation root, const Pattern *patterns, int count,
                               const void *options, size_t options_size) {
  return apply(apply_greedily, root, patterns, count, options, options_size);
}
