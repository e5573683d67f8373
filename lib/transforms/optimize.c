// --norm-optimize: the pipeline of raise, fold and fuse, and the options that they share.
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/transforms/transforms.h"

const BridgeOption REMARKS_OPTION = {"remarks", "Report each rewrite and near miss as a remark",
                                     BRIDGE_BOOL, offsetof(OptimizeOptions, remarks)};

static const BridgeOption INTO_WEIGHTS = {
    "into-weights", "Fold batch norm into the weights of a neighbouring convolution or matmul",
    BRIDGE_BOOL, offsetof(OptimizeOptions, into_weights)};

static const BridgeOption MAX_MEAN = {
    "max-mean", "Leave a batch norm unfolded if a mean is more deviations than this from zero",
    BRIDGE_REAL, offsetof(OptimizeOptions, max_mean)};

const BridgeOption *const OPTIMIZE_OPTIONS[] = {&REMARKS_OPTION, &INTO_WEIGHTS, &MAX_MEAN, NULL};

// Rounding the slope and the intercept costs up to 2^-23 for each deviation: 7.6e-6 in all, which
// is within the accuracy that the ops have in f32.
const OptimizeOptions OPTIMIZE_DEFAULTS = {.into_weights = true, .max_mean = 64};

bool rewrite_and_explain(MlirOperation root, const Pattern *patterns, int count,
                         const OptimizeOptions *options,
                         void (*explain)(MlirOperation, const OptimizeOptions *)) {
  bool applied = patterns_apply_repeatedly(root, patterns, count, options, sizeof *options);
  if (options->remarks)
    FOR_EACH_NESTED_OP(op, root)
      explain(op, options);
  return applied;
}

static const char *flag(bool value) {
  return value ? "true" : "false";
}

static bool build(MlirOpPassManager manager, const void *values, MlirStringCallback error,
                  void *error_data) {
  const OptimizeOptions *options = values;
  const char *remarks = flag(options->remarks);
  Text text = {0};
  text_printf(&text,
              "norm-raise{remarks=%s},norm-fold{remarks=%s into-weights=%s max-mean=%.17g},"
              "norm-fuse{remarks=%s}",
              remarks, remarks, flag(options->into_weights), options->max_mean, remarks);
  return add_passes(manager, &text, error, error_data);
}

const BridgePipeline OPTIMIZE_PIPELINE = {
    .name = "norm-optimize",
    .description = "Raise spelled-out norms, fold batch norms, and fuse their neighbours into them",
    .options = {OPTIMIZE_OPTIONS, &OPTIMIZE_DEFAULTS, sizeof(OptimizeOptions)},
    .build = build,
};
