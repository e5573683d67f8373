// A worker's loop over its tasks, and the order of the phases on a task's tile. tile.h has the
// phases themselves.
//
// Split reductions take several rounds of workers. Round r merges the parts of the reductions
// before the r-th, and saves its own part of that one. The last round maps the elements.
#ifndef NORM_KERNEL_CPU_TASKS_H
#define NORM_KERNEL_CPU_TASKS_H

#include "lib/kernel/cpu/schedule.h"

// What a worker takes after the kernel's own arguments. It takes the last only if there are sums.
enum { THREADS, THREAD, ROUND, SCRATCH, SUMS, WORKER_ARGUMENT_COUNT };

Value last_round(const CpuKernel *k);
Value has_parts_to_merge(const CpuKernel *k, const Schedule *schedule);
// Of the scratch buffer that the parts are saved in.
Value parts_length(const CpuKernel *k, const Schedule *schedule);
void emit_tasks(CpuKernel k, const Value *worker);

#endif
