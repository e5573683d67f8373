// Runs a program as WGSL shaders. What needs wgpu-native's headers is in webgpu/.
#include "tools/common/report.h"
#include "tools/norm-run/device.h"
#include "tools/norm-run/webgpu/advice.h"
#include "tools/norm-run/webgpu/executable.h"

#include <stdlib.h>

static bool check_options(const CodegenOptions *options) {
  const char *flag = options->lowering != LOWERING_SIMD ? "--lowering"
                     : options->threads != 1            ? "--threads"
                     : options->cpu                     ? "--cpu"
                     : options->vector_bits             ? "--vector-bits"
                                                        : NULL;
  return !flag ||
         report_error("%s is for the CPU, and can't be combined with --device webgpu", flag);
}

static Executable *load(const WgslProgram *program, const Call *call) {
  const WgslFunction *function = &program->functions[0];
  Shape *shapes = allocate((size_t)call->interface->argument_count, sizeof *shapes);
  int64_t *values = allocate((size_t)function->interface.rules.step_count, sizeof *values);
  for (int i = 0; shapes && i < call->interface->argument_count; i++)
    shapes[i] = call->arguments[i].shape;
  Executable *executable = NULL;
  if (shapes && values && wgsl_function_evaluate(function, shapes, values)) {
#ifdef WGPU_LIBRARY_PATH
    executable = load_wgsl_program(program, values, call);
#else
    report_error(
        "--device webgpu needs wgpu-native: this norm-run was built without it. " HOW_TO_GET_WGPU);
#endif
  }
  free(shapes);
  free(values);
  return executable;
}

static Executable *prepare(MlirModule module, const Call *call, const CodegenOptions *options,
                           Callbacks callbacks) {
  (void)callbacks;
  if (!check_options(options))
    return NULL;
  WgslProgram program;
  Executable *executable = wgsl_program_init(&program, module) ? load(&program, call) : NULL;
  wgsl_program_deinit(&program);
  return executable;
}

const Device WEBGPU_DEVICE = {.prepare = prepare, .f32_bound = 1e-4, .has_callbacks = false};
