// The tensors that the map of elements sums. Each thread adds to compensated totals of its own, and
// those of all threads are added in their order at the end, so that a run repeats bit for bit.
#ifndef NORM_KERNEL_CPU_SUMS_H
#define NORM_KERNEL_CPU_SUMS_H

#include "lib/kernel/cpu/access.h"

// Null if the recipe sums nothing.
Value allocate_sums(const CpuKernel *k, Value threads);
void enter_sums(CpuKernel *k, Value sums, Value thread);
void clear_sums(const CpuKernel *k);
// Stores the summed tensors. With a null `sums`, they are zero.
void write_sums(const CpuKernel *k, Value sums, Value threads);

// What the place adds to a tensor, in the order of memory: zero in lanes that are not new.
Value term_at(const CpuKernel *k, int tensor, Place place, const Env *env);
// `offset` is in the tensor.
void add_to_sum(const CpuKernel *k, int tensor, Value offset, Value term);
void add_to_sums(const CpuKernel *k, TensorSet tensors, Place place, const Env *env);

// Plain sums, which must be flushed before they are much longer than the plan's chains.
typedef struct {
  Value buffer;
  Value start;
} BlockPartials;

// For a plan of rows. It lies as the tensor does, from `offset` on.
BlockPartials partials_in_scratch(const CpuKernel *k, int tensor, Value offset);
void add_to_partials(const CpuKernel *k, BlockPartials partials, const Lanes *at, Value term);
// Moves `length` of them to the tensor's totals at `offset`.
void flush_partials(const CpuKernel *k, int tensor, BlockPartials partials, Value offset,
                    Value length);

#endif
