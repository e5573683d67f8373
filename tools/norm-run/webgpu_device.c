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

typedef struct {
  NormShaders *shaders;
  NormGPUPlan *plan;
} Program;

static void program_deinit(Program *program) {
  normGPUPlanDestroy(program->plan);
  normShadersDestroy(program->shaders);
  *program = (Program){0};
}

static bool compile(Program *program, MlirModule module, NormCompileOptions options,
                    const Call *call, bool subgroups) {
  program_deinit(program);
  options.useSubgroups = subgroups;
  return succeeded(normCompileWGSL(module, &options, &program->shaders)) &&
         succeeded(normGPUPlanCreate(program->shaders, options.function, call->tensors,
                                     call->argument_count, &program->plan));
}

// The errors of a program come first, and need no adapter.
static Runner *prepare(MlirModule module, const NormCompileOptions *options, const Call *call) {
  Program program = {0};
  Runner *runner = NULL;
  if (check_options(&options->lowering) && compile(&program, module, *options, call, false)) {
#ifdef WGPU_LIBRARY_PATH
    bool subgroups = options->useSubgroups;
    runner = open_gpu_runner(call, &subgroups);
    if (runner && !((!subgroups || compile(&program, module, *options, call, true)) &&
                    load_shaders(runner, normShadersSource(program.shaders), program.plan))) {
      runner->destroy(runner);
      runner = NULL;
    }
#else
    report_error(
        "--device webgpu needs wgpu-native: this norm-run was built without it. " HOW_TO_GET_WGPU);
#endif
  }
  program_deinit(&program);
  return runner;
}

const Device WEBGPU_DEVICE = {
    .prepare = prepare, .f32_bound = 1e-4, .has_callbacks = false, .has_copy = true};
