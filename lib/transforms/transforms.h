// The rewrites between norm ops. docs/passes.md describes them.
#ifndef NORM_TRANSFORMS_TRANSFORMS_H
#define NORM_TRANSFORMS_TRANSFORMS_H

#include "dialect/build.h"
#include "dialect/dialect.h"
#include "dialect/patterns.h"

extern const BridgePass DECOMPOSE_PASS;
extern const BridgePass RAISE_PASS;
extern const BridgePass FOLD_PASS;
extern const BridgePass FUSE_PASS;
extern const BridgePipeline OPTIMIZE_PIPELINE;

// The options that norm-raise, norm-fold, norm-fuse and the pipeline of the three share.
typedef struct {
  bool remarks;
  bool into_weights;
  double max_mean;
} OptimizeOptions;

extern const BridgeOption REMARKS_OPTION;
extern const BridgeOption *const OPTIMIZE_OPTIONS[];
extern const OptimizeOptions OPTIMIZE_DEFAULTS;

// `keep` is a bit set of OpKind.
bool add_decompose_patterns(MlirRewritePatternSet set, MlirContext context, uint64_t keep);
// With `remarks` these report what they do. Only the passes say why an op stays.
bool add_raise_patterns(MlirRewritePatternSet set, MlirContext context,
                        const OptimizeOptions *options);
bool add_fuse_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options);
bool add_fold_patterns(MlirRewritePatternSet set, MlirContext context,
                       const OptimizeOptions *options);

// Applies the patterns until none does. With `remarks`, it then offers each op and the options to
// `explain`: not before, since the driver may try a pattern on an op many times.
bool rewrite_and_explain(MlirOperation root, const Pattern *patterns, int count,
                         const OptimizeOptions *options,
                         void (*explain)(MlirOperation, const OptimizeOptions *));

// Replaces any op with reshapes around a layer_norm, or a scale_shift, that `emit` builds or lowers
// at once, filling in its results. If `emit_updates`, a batch norm with running values stays one,
// so that a variance that overflows can still give its share.
void decompose_with(Builder *b, const NormOp *op, void (*emit)(Builder *b, NormOp *layer),
                    bool emit_updates);

#endif
