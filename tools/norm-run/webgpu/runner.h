// Shaders loaded onto a WebGPU device, with the buffers of one call.
#ifndef NORM_RUN_WEBGPU_RUNNER_H
#define NORM_RUN_WEBGPU_RUNNER_H

#include "tools/norm-run/device.h"

// Opens the device, with subgroups if `subgroups` allows them, and leaves there whether it has
// them. Null on failure.
Runner *open_gpu_runner(const Call *call, bool *subgroups);
// The Runner needs neither the source nor the plan afterwards.
bool load_shaders(Runner *base, const char *source, const NormGPUPlan *plan);

#endif
