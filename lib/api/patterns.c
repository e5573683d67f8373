// Adds each pass's patterns to a caller's set.
#include "lib/api/options.h"
#include "lib/onnx/convert/pass.h"
#include "lib/support/diagnostics.h"

#include <inttypes.h>
#include <norm/norm.h>

void normLoadPatternDialects(MlirContext context) {
  if (mlirContextIsNull(context))
    return;
  load_gpu_dialects(context);
  bridge_load_dialect(context, &NORM_DIALECT);
}

static bool prepare(MlirRewritePatternSet patterns, MlirContext context,
                    void (*load_dialects)(MlirContext)) {
  if (mlirContextIsNull(context))
    return false;
  load_dialects(context);
  bridge_load_dialect(context, &NORM_DIALECT);
  return patterns.ptr || error_at(mlirLocationUnknownGet(context), "the pattern set is null");
}

static MlirLogicalResult
populate(bool (*add)(MlirRewritePatternSet, MlirContext, const OptimizeOptions *),
         MlirRewritePatternSet patterns, MlirContext context, const NormOptimizeOptions *options) {
  OptimizeOptions values;
  return result_of(prepare(patterns, context, load_tensor_dialects) &&
                   read_optimize_options(options, mlirLocationUnknownGet(context), &values) &&
                   add(patterns, context, &values));
}

MlirLogicalResult normPopulateFromONNXPatterns(MlirRewritePatternSet patterns,
                                               MlirContext context) {
  return result_of(prepare(patterns, context, load_tensor_dialects) &&
                   add_from_onnx_patterns(patterns, context));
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

MlirLogicalResult normPopulateDecomposePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                                uint32_t keep) {
  return result_of(prepare(patterns, context, load_tensor_dialects) &&
                   (keep >> OP_KIND_COUNT == 0 ||
                    error_at(mlirLocationUnknownGet(context),
                             "keep is 0x%" PRIx32 ", with a bit that is no NormOpKind", keep)) &&
                   add_decompose_patterns(patterns, context, keep));
}

MlirLogicalResult normPopulateToLinalgPatterns(MlirRewritePatternSet patterns,
                                               MlirContext context) {
  return result_of(prepare(patterns, context, load_tensor_dialects) &&
                   add_to_linalg_patterns(patterns, context));
}

MlirLogicalResult normPopulateToAffinePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                               const NormLoweringOptions *options) {
  if (!prepare(patterns, context, load_gpu_dialects))
    return mlirLogicalResultFailure();
  MlirLocation location = mlirLocationUnknownGet(context);
  ToLlvmOptions values;
  return result_of(
      read_lowering_options(options, location, &values) &&
      (!options || !options->useLinalg ||
       error_at(location, "useLinalg is set; call normPopulateToLinalgPatterns for that")) &&
      add_to_affine_patterns(patterns, context, &values.cpu, options && options->denseArguments));
}

MlirLogicalResult normPopulateToGPUPatterns(MlirRewritePatternSet patterns, MlirContext context) {
  return result_of(prepare(patterns, context, load_gpu_dialects) &&
                   add_to_gpu_patterns(patterns, context));
}
