// The patterns and the pipelines, for the library's users.
#include <norm/norm.h>

#include "lib/builder/patterns.h"
#include "lib/conversions/conversions.h"
#include "lib/support/diagnostics.h"
#include "lib/transforms/transforms.h"

#include <stdio.h>

static MlirLogicalResult result_of(bool succeeded) {
  return succeeded ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

NormOptimizeOptions normOptimizeOptionsDefaults(void) {
  return (NormOptimizeOptions){OPTIMIZE_DEFAULTS.remarks, OPTIMIZE_DEFAULTS.into_weights,
                               OPTIMIZE_DEFAULTS.max_mean};
}

NormLoweringOptions normLoweringOptionsDefaults(void) {
  return (NormLoweringOptions){.threads = 1};
}

static OptimizeOptions optimize_options(const NormOptimizeOptions *options) {
  return options ? (OptimizeOptions){options->remarks, options->intoWeights, options->maxMean}
                 : OPTIMIZE_DEFAULTS;
}

void normLoadPatternDialects(MlirContext context) {
  load_tensor_dialects(context);
  bridge_load_dialect(context, &NORM_DIALECT);
}

MlirLogicalResult normPopulateFromONNXPatterns(MlirRewritePatternSet patterns,
                                               MlirContext context) {
  normLoadPatternDialects(context);
  return result_of(add_from_onnx_patterns(patterns, context));
}

MlirLogicalResult normPopulateRaisePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                            const NormOptimizeOptions *options) {
  normLoadPatternDialects(context);
  return result_of(
      add_raise_patterns(patterns, context, (OptimizeOptions[]){optimize_options(options)}));
}

MlirLogicalResult normPopulateFoldPatterns(MlirRewritePatternSet patterns, MlirContext context,
                                           const NormOptimizeOptions *options) {
  normLoadPatternDialects(context);
  return result_of(
      add_fold_patterns(patterns, context, (OptimizeOptions[]){optimize_options(options)}));
}

MlirLogicalResult normPopulateFusePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                           const NormOptimizeOptions *options) {
  normLoadPatternDialects(context);
  return result_of(
      add_fuse_patterns(patterns, context, (OptimizeOptions[]){optimize_options(options)}));
}

MlirLogicalResult normPopulateDecomposePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                                uint32_t keep) {
  normLoadPatternDialects(context);
  return result_of(add_decompose_patterns(patterns, context, keep));
}

MlirLogicalResult normPopulateToLinalgPatterns(MlirRewritePatternSet patterns,
                                               MlirContext context) {
  normLoadPatternDialects(context);
  return result_of(add_to_linalg_patterns(patterns, context));
}

// Runs the passes of `pipeline` with these option values, or with a null one, those of the text.
static bool run(MlirModule module, const BridgePipeline *pipeline, const void *values_or_text) {
  MlirContext context = mlirModuleGetContext(module);
  MlirOperation op = mlirModuleGetOperation(module);
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);

  MlirPassManager manager = mlirPassManagerCreateOnOperation(context, string_ref("builtin.module"));
  MlirOpPassManager passes = mlirPassManagerGetAsOpPassManager(manager);
  Text problem = {0};
  bool is_built = pipeline ? pipeline->build(passes, values_or_text, text_callback, &problem)
                           : mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
                                 passes, string_ref(values_or_text), text_callback, &problem));
  bool succeeded = is_built ? mlirOperationVerify(op) &&
                                  mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op))
                            : error_at(mlirOperationGetLocation(op), "%s", text_string(&problem));
  text_deinit(&problem);
  mlirPassManagerDestroy(manager);
  return succeeded;
}

MlirLogicalResult normOptimize(MlirModule module, const NormOptimizeOptions *options) {
  return result_of(run(module, &OPTIMIZE_PIPELINE, (OptimizeOptions[]){optimize_options(options)}));
}

MlirLogicalResult normLowerToLLVM(MlirModule module, const NormLoweringOptions *options) {
  NormLoweringOptions given = options ? *options : normLoweringOptionsDefaults();
  ToLlvmOptions values = {.cpu = {given.threads, given.vectorBits}};
  snprintf(values.lowering, sizeof values.lowering, "%s", given.useLinalg ? "linalg" : "simd");
  snprintf(values.cpu.target, sizeof values.cpu.target, "%s", given.target ? given.target : "");
  snprintf(values.cpu.cpu, sizeof values.cpu.cpu, "%s", given.cpu ? given.cpu : "");
  return result_of(run(module, &TO_LLVM_PIPELINE, &values));
}

MlirLogicalResult normRunPasses(MlirModule module, const char *passes) {
  return result_of(run(module, NULL, passes ? passes : ""));
}
