// The GPUs that kernels are planned for.
#ifndef NORM_KERNEL_GPU_TARGET_H
#define NORM_KERNEL_GPU_TARGET_H

#include <stdbool.h>

// In place of a subgroup size: there are no shuffles, or only the running kernel knows the size.
enum { NO_SUBGROUPS = 1, ANY_SUBGROUP_SIZE = 0, MAX_SUBGROUP_SIZE = 128 };

typedef struct {
  const char *name;
  // Invocations in a workgroup, a power of two.
  int workgroup_size;
  // Workgroups along one dimension of a launch.
  int max_workgroups;
  // Buffers that one kernel may use.
  int max_bindings;
  // Workgroup memory that one kernel may use.
  int shared_bytes;
  // Of the widest load.
  int load_bytes;
  // So many workgroups keep a large GPU of this kind busy.
  int busy_workgroups;
  // The registers of an invocation that a long fiber may take, so that it is read only once.
  int tile_registers;
  int subgroup_size;
  bool has_f64;
  // Whether its compiler may reassociate float arithmetic, and hide an overflow.
  bool may_reassociate;
  // Whether kernels get pointers into memory that the host code allocates on the device. Otherwise
  // they get whole buffers, which the host that runs them creates.
  bool has_pointers;
} GpuTarget;

// The limits that every WebGPU adapter has.
enum {
  WEBGPU_WORKGROUP_SIZE = 256,
  WEBGPU_MAX_WORKGROUPS = 65535,
  WEBGPU_MAX_BINDINGS = 8,
  WEBGPU_SHARED_BYTES = 16384
};

// Null if there is none of that name.
const GpuTarget *gpu_target(const char *name);

#endif
