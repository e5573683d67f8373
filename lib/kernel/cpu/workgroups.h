// A kernel for a runtime that has threads of its own, and offers neither a barrier nor a heap. The
// runtime calls the kernel once for each workgroup of a dispatch, and the dispatches in order.
#ifndef NORM_KERNEL_CPU_WORKGROUPS_H
#define NORM_KERNEL_CPU_WORKGROUPS_H

#include "lib/kernel/cpu/plan.h"

// The steps below these are the rounds of tasks.h. A lone workgroup takes all steps at once.
enum { STEP_SAMPLE = MAX_PHASES, STEP_ADD_UP, STEP_ALL, MAX_DISPATCHES = STEP_ALL };

// The kernel's last arguments. The scratch is a memref of bytes that all dispatches share.
typedef struct {
  Value step;
  Value index;
  Value scratch;
} Workgroup;

enum { WORKGROUP_ARGUMENT_COUNT = 3 };

typedef struct {
  Value step;
  // A dynamic number may be 0.
  Value workgroups;
} Dispatch;

typedef struct {
  Value scratch_bytes;
  Dispatch list[MAX_DISPATCHES];
  int count;
} Dispatches;

// Emits what the caller needs to know for a simplified recipe on a grid of these sizes.
Dispatches ir_dispatches(Builder *b, const Recipe *recipe, const CpuMachine *machine,
                         const Value *sizes);
// The scratch starts with so many bytes for the samplers of noise.h. The sums and the parts follow.
int64_t flag_bytes(const Recipe *recipe, const CpuMachine *machine);

#endif
