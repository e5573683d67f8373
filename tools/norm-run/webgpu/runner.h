// Shaders loaded onto a WebGPU device, with the buffers of one call.
#ifndef NORM_RUN_WEBGPU_RUNNER_H
#define NORM_RUN_WEBGPU_RUNNER_H

#include "tools/norm-run/device.h"

// The Runner needs neither the source nor the plan afterwards. Null on failure.
Runner *load_shaders(const char *source, const NormGPUPlan *plan, const Call *call);

#endif
