// Runs pipelines on a caller's module.
#include <norm/norm.h>

#include "lib/api/options.h"
#include "lib/support/diagnostics.h"

static MlirLocation location_of(MlirModule module) {
  return mlirOperationGetLocation(mlirModuleGetOperation(module));
}

static void register_everything(MlirContext context) {
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
}

static MlirLogicalResult run(MlirModule module, const BridgePipeline *pipeline,
                             const void *values) {
  MlirContext context = mlirModuleGetContext(module);
  MlirOperation op = mlirModuleGetOperation(module);
  register_everything(context);

  MlirPassManager manager = mlirPassManagerCreateOnOperation(context, string_ref("builtin.module"));
  MlirLogicalResult result = mlirLogicalResultFailure();
  Text problem = {0};
  if (!pipeline->build(mlirPassManagerGetAsOpPassManager(manager), values, text_callback, &problem))
    error_at(location_of(module), "%s", text_string(&problem));
  // Passes trust their input.
  else if (mlirOperationVerify(op))
    result = mlirPassManagerRunOnOp(manager, op);
  text_deinit(&problem);
  mlirPassManagerDestroy(manager);
  return result;
}

MlirLogicalResult normOptimize(MlirModule module, const NormOptimizeOptions *options) {
  OptimizeOptions values;
  if (mlirModuleIsNull(module) || !read_optimize_options(options, location_of(module), &values))
    return mlirLogicalResultFailure();
  return run(module, &OPTIMIZE_PIPELINE, &values);
}

MlirLogicalResult normLowerToLLVM(MlirModule module, const NormLoweringOptions *options) {
  ToLlvmOptions values;
  if (mlirModuleIsNull(module) || !read_lowering_options(options, location_of(module), &values))
    return mlirLogicalResultFailure();
  return run(module, &TO_LLVM_PIPELINE, &values);
}

static bool build_from_text(MlirOpPassManager manager, const void *text, MlirStringCallback error,
                            void *error_data) {
  return mlirLogicalResultIsSuccess(
      mlirOpPassManagerAddPipeline(manager, string_ref(text), error, error_data));
}

MlirLogicalResult normRunPasses(MlirModule module, const char *passes) {
  static const BridgePipeline FROM_TEXT = {.build = build_from_text};
  if (mlirModuleIsNull(module))
    return mlirLogicalResultFailure();
  return run(module, &FROM_TEXT, passes ? passes : "");
}
