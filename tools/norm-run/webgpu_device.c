// Runs a program as WGSL shaders. What needs wgpu-native's headers is in webgpu/.
#include "tools/common/program.h"
#include "tools/common/report.h"
#include "tools/norm-run/device.h"
#include "tools/norm-run/webgpu/advice.h"
#include "tools/norm-run/webgpu/runner.h"

static bool check_options(const NormLoweringOptions *options) {
  const char *flag = options->useLinalg      ? "--lowering"
                     : options->threads != 1 ? "--threads"
                     : options->cpu          ? "--cpu"
                     : options->vectorBits   ? "--vector-bits"
                                             : NULL;
  return !flag ||
         report_error("%s is for the CPU, and can't be combined with --device webgpu", flag);
}

static Runner *prepare(MlirModule module, const NormCompileOptions *options, const Call *call) {
  NormShaders *shaders = NULL;
  NormGPUPlan *plan = NULL;
  Runner *runner = NULL;
  if (check_options(&options->lowering) && succeeded(normCompileWGSL(module, options, &shaders)) &&
      succeeded(normGPUPlanCreate(shaders, options->function, call->tensors, call->argument_count,
                                  &plan))) {
#ifdef WGPU_LIBRARY_PATH
    runner = load_shaders(normShadersSource(shaders), plan, call);
#else
    report_error(
        "--device webgpu needs wgpu-native: this norm-run was built without it. " HOW_TO_GET_WGPU);
#endif
  }
  normGPUPlanDestroy(plan);
  normShadersDestroy(shaders);
  return runner;
}

const Device WEBGPU_DEVICE = {
    .prepare = prepare, .f32_bound = 1e-4, .has_callbacks = false, .has_copy = true};
