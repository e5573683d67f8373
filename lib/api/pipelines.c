// Runs pipelines on a caller's module.
#include "lib/api/options.h"
#include "lib/api/registration.h"
#include "lib/support/diagnostics.h"
#include "lib/support/passes.h"

#include <norm/norm.h>

static MlirLocation location_of(MlirModule module) {
  return mlirOperationGetLocation(mlirModuleGetOperation(module));
}

// Passes trust their input.
static bool prepare(MlirModule module) {
  register_everything(mlirModuleGetContext(module));
  return mlirOperationVerify(mlirModuleGetOperation(module));
}

MlirLogicalResult normOptimize(MlirModule module, const NormOptimizeOptions *options) {
  OptimizeOptions values;
  return result_of(module.ptr && read_optimize_options(options, location_of(module), &values) &&
                   prepare(module) && run_pipeline(module, &OPTIMIZE_PIPELINE, &values));
}

MlirLogicalResult normLowerToLLVM(MlirModule module, const NormLoweringOptions *options) {
  ToLlvmOptions values;
  return result_of(module.ptr && read_lowering_options(options, location_of(module), &values) &&
                   prepare(module) && run_pipeline(module, &TO_LLVM_PIPELINE, &values));
}

MlirLogicalResult normRunPasses(MlirModule module, const char *passes) {
  return result_of(module.ptr && prepare(module) && run_passes(module, passes ? passes : ""));
}
