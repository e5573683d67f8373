// Adds each pass's patterns to a caller's set.
#include <norm/norm.h>

#include "lib/api/options.h"
#include "lib/onnx/convert/pass.h"
#include "lib/support/diagnostics.h"

#include <inttypes.h>

void normLoadPatternDialects(MlirContext context) {
  if (mlirContextIsNull(context))
    return;
  load_gpu_dialects(context);
  bridge_load_dialect(context, &NORM_DIALECT);
}

static bool prepare(MlirRewritePatternSet patterns, MlirContext context) {
  if (mlirContextIsNull(context))
    return false;
  if (!patterns.ptr)
    return error_at(mlirLocationUnknownGet(context), "the pattern set is null");
  load_tensor_dialects(context);
  bridge_load_dialect(context, &NORM_DIALECT);
  return true;
}

static MlirLogicalResult
populate(bool (*add)(MlirRewritePatternSet, MlirContext, const OptimizeOptions *),
         MlirRewritePatternSet patterns, MlirContext context, const NormOptimizeOptions *options) {
  OptimizeOptions values;
  bool added = prepare(patterns, context) &&
               read_optimize_options(options, mlirLocationUnknownGet(context), &values) &&
               add(patterns, context, &values);
  return added ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

static MlirLogicalResult populate_plain(bool (*add)(MlirRewritePatternSet, MlirContext),
                                        MlirRewritePatternSet patterns, MlirContext context) {
  return prepare(patterns, context) && add(patterns, context) ? mlirLogicalResultSuccess()
                                                              : mlirLogicalResultFailure();
}

MlirLogicalResult normPopulateFromONNXPatterns(MlirRewritePatternSet patterns,
                                               MlirContext context) {
  return populate_plain(add_from_onnx_patterns, patterns, context);
}

MlirLogicalResult normPopulateRaisePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                            const NormOptimizeOptions *options) {
  return populate(add_raise_patterns, patterns, context, options);
}

MlirLogicalResult normPopulateFoldPatterns(MlirRewritePatternSet patterns, MlirContext context,
                                           const NormOptimizeOptions *options) {
  return populate(add_fold_patterns, patterns, context, options);
}

MlirLogicalResult normPopulateFusePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                           const NormOptimizeOptions *options) {
  return populate(add_fuse_patterns, patterns, context, options);
}

static bool check_kinds(uint32_t kinds, MlirContext context) {
  return kinds >> OP_KIND_COUNT == 0 ||
         error_at(mlirLocationUnknownGet(context),
                  "keep is 0x%" PRIx32 ", with a bit that is no NormOpKind", kinds);
}

MlirLogicalResult normPopulateDecomposePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                                uint32_t keep) {
  bool added = prepare(patterns, context) && check_kinds(keep, context) &&
               add_decompose_patterns(patterns, context, keep);
  return added ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

MlirLogicalResult normPopulateToLinalgPatterns(MlirRewritePatternSet patterns,
                                               MlirContext context) {
  return populate_plain(add_to_linalg_patterns, patterns, context);
}

MlirLogicalResult normPopulateToAffinePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                               const NormLoweringOptions *options) {
  if (!prepare(patterns, context))
    return mlirLogicalResultFailure();
  load_gpu_dialects(context);
  MlirLocation location = mlirLocationUnknownGet(context);
  ToLlvmOptions values;
  bool added =
      read_lowering_options(options, location, &values) &&
      (!options || !options->useLinalg ||
       error_at(location, "useLinalg is set; call normPopulateToLinalgPatterns for that")) &&
      add_to_affine_patterns(patterns, context, &values.cpu, options && options->denseArguments);
  return added ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

MlirLogicalResult normPopulateToGPUPatterns(MlirRewritePatternSet patterns, MlirContext context) {
  if (!prepare(patterns, context))
    return mlirLogicalResultFailure();
  load_gpu_dialects(context);
  return add_to_gpu_patterns(patterns, context) ? mlirLogicalResultSuccess()
                                                : mlirLogicalResultFailure();
}
