#include "lib/kernel/gpu/target.h"

const GpuTarget WEBGPU_TARGET = {
    .name = "WebGPU",
    .workgroup_size = WEBGPU_WORKGROUP_SIZE,
    .max_workgroups = WEBGPU_MAX_WORKGROUPS,
    .max_bindings = WEBGPU_MAX_BINDINGS,
    .vector_width = 4,
    .may_reassociate = true,
};
