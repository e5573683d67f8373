#include "lib/support/passes.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

bool run_pipeline(MlirModule module, const BridgePipeline *pipeline, const void *values) {
  MlirOperation op = mlirModuleGetOperation(module);
  MlirPassManager manager =
      mlirPassManagerCreateOnOperation(mlirModuleGetContext(module), string_ref("builtin.module"));
  // Verifying our own kernels after every pass would take a fifth of their compile time.
  bridge_verify_except(manager, is_kernel);
  Text problem = {0};
  bool ok =
      pipeline->build(mlirPassManagerGetAsOpPassManager(manager), values, text_callback, &problem)
          ? mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op))
          : error_at(mlirOperationGetLocation(op), "%s", text_string(&problem));
  text_deinit(&problem);
  mlirPassManagerDestroy(manager);
  return ok;
}

bool add_passes(MlirOpPassManager manager, Text *passes, MlirStringCallback error,
                void *error_data) {
  bool built = !passes->failed && mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
                                      manager, text_ref(passes), error, error_data));
  text_deinit(passes);
  return built;
}

static bool build_from_text(MlirOpPassManager manager, const void *text, MlirStringCallback error,
                            void *error_data) {
  return mlirLogicalResultIsSuccess(
      mlirOpPassManagerAddPipeline(manager, string_ref(text), error, error_data));
}

bool run_passes(MlirModule module, const char *passes) {
  return run_pipeline(module, &(BridgePipeline){.build = build_from_text}, passes);
}

MlirModule module_if(bool ok, MlirModule module) {
  if (!ok && module.ptr)
    mlirModuleDestroy(module);
  return ok ? module : (MlirModule){0};
}
