// The tensors that the map of elements sums. Each thread adds to compensated totals of its own, and
// those of all threads are added in their order at the end, so that a run repeats bit for bit.
#ifndef NORM_KERNEL_CPU_SUMS_H
#define NORM_KERNEL_CPU_SUMS_H

#include "lib/kernel/cpu/access.h"

// Of the scratch buffer, in whole cache lines.
Value sums_length(const CpuKernel *k, Value threads);
void enter_sums(CpuKernel *k, Value sums, Value thread);
void clear_sums(const CpuKernel *k);
// Stores the summed tensors, which are zero for 0 threads.
void write_sums(const CpuKernel *k, Value sums, Value threads);

// Adds a term to the totals at these lanes of the tensor. A single lane gets the sum of a vector.
void add_to_sum(const CpuKernel *k, int tensor, Lanes at, Value term);
// Adds what the map has set the tensors to.
void add_to_sums(const CpuKernel *k, TensorSet tensors, Place place, const Env *env);

// Plain sums, which must be flushed before they are much longer than the plan's chains.
typedef struct {
  Value buffer;
  Value start;
} BlockPartials;

// For a plan of rows, which keeps them beside the totals. `offset` is in the tensor.
BlockPartials partials_in_scratch(const CpuKernel *k, int tensor, Value offset);
void add_to_partials(const CpuKernel *k, BlockPartials partials, Lanes at, Value term);
// Moves `length` of them to the tensor's totals at `offset`.
void flush_partials(const CpuKernel *k, int tensor, BlockPartials partials, Value offset,
                    Value length);

#endif
