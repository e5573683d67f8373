// A WGSL function loaded onto a WebGPU device, with the buffers of one call.
#ifndef NORM_RUN_WEBGPU_EXECUTABLE_H
#define NORM_RUN_WEBGPU_EXECUTABLE_H

#include "lib/targets/wgsl/program.h"
#include "tools/norm-run/device.h"

// Loads the program's first function, whose steps have `values` for this call. The result needs
// neither of them afterwards. Returns null on failure.
Executable *load_wgsl_program(const WgslProgram *program, const int64_t *values, const Call *call);

#endif
