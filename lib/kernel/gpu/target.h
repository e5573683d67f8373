// The GPU that kernels are planned for.
#ifndef NORM_KERNEL_GPU_TARGET_H
#define NORM_KERNEL_GPU_TARGET_H

#include <stdbool.h>

typedef struct {
  const char *name;
  // Invocations in a workgroup, a power of two.
  int workgroup_size;
  // Workgroups along one dimension of a launch.
  int max_workgroups;
  // Storage buffers that one kernel may use.
  int max_bindings;
  // Elements that one load can read, a power of two.
  int vector_width;
  bool has_f64;
  // Whether its compiler may reassociate float arithmetic, and hide an overflow.
  bool may_reassociate;
} GpuTarget;

// The limits that every WebGPU adapter has, for where a constant expression is needed.
enum { WEBGPU_WORKGROUP_SIZE = 256, WEBGPU_MAX_WORKGROUPS = 65535, WEBGPU_MAX_BINDINGS = 8 };

extern const GpuTarget WEBGPU_TARGET;

#endif
