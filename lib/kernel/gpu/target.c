#include "lib/kernel/gpu/target.h"

#include "lib/kernel/recipe.h"

#include <string.h>

#define WEBGPU                                                                                     \
  .workgroup_size = WEBGPU_WORKGROUP_SIZE, .max_workgroups = WEBGPU_MAX_WORKGROUPS,                \
  .max_bindings = WEBGPU_MAX_BINDINGS, .shared_bytes = WEBGPU_SHARED_BYTES, .load_bytes = 16,      \
  .busy_workgroups = 256, .tile_registers = 96, .may_reassociate = true

static const GpuTarget TARGETS[] = {
    {"webgpu", WEBGPU, .subgroup_size = NO_SUBGROUPS},
    {"webgpu-subgroups", WEBGPU, .subgroup_size = ANY_SUBGROUP_SIZE},
    {
        "nvidia",
        .workgroup_size = 256,
        .max_workgroups = INT32_MAX,
        .max_bindings = MAX_TENSORS + 2,
        .shared_bytes = 32768,
        .load_bytes = 16,
        // Two for each of an H100's multiprocessors.
        .busy_workgroups = 264,
        .tile_registers = 160,
        .subgroup_size = 32,
        .has_f64 = true,
        .has_pointers = true,
    },
};

const GpuTarget *gpu_target(const char *name) {
  for (int i = 0; i < COUNT_OF(TARGETS); i++)
    if (strcmp(TARGETS[i].name, name) == 0)
      return &TARGETS[i];
  return NULL;
}
