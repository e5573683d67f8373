// The bodies of GPU kernels.
#ifndef NORM_KERNEL_GPU_KERNELS_H
#define NORM_KERNEL_GPU_KERNELS_H

#include "lib/kernel/gpu/geometry.h"

typedef enum {
  // Where there are no statistics to compute: one vector for each invocation.
  ROLE_ELEMENTWISE,
  // The whole norm.
  ROLE_NORMALIZE,
  // A split reduction: the statistics of each part; then, from those, the output of each part and
  // the statistics that are results.
  ROLE_MEASURE,
  ROLE_APPLY,
  ROLE_REPORT,
} Role;

// For each part of each statistic: the variance, hi and lo.
enum { PARTIAL_VALUES = 3 };

// What a kernel works on, as the host sees it or as the kernel does. Buffers that it has no use for
// are null.
typedef struct {
  Value operands[OPERAND_COUNT];
  Value results[RESULT_COUNT];
  Value partials;
  Value sizes[MAX_DIMS];
  Geometry geometry;
} Bindings;

// Floats of workgroup memory. 0 if the kernel needs none.
int shared_memory_size(const Problem *problem, Role role, const Geometry *geometry);
void emit_gpu_body(Builder *b, const Problem *problem, Role role, const Bindings *bindings,
                   Value shared_memory);

#endif
