// The one place that reads, writes and converts a CPU kernel's tensors.
#ifndef NORM_KERNEL_CPU_ACCESS_H
#define NORM_KERNEL_CPU_ACCESS_H

#include "lib/kernel/cpu/kernel.h"
#include "lib/kernel/cpu/sweep.h"

// A vector of elements that follow one another along `dim`, and on through the dimensions that the
// plan walks as one with it. Without `lanes`, the one element at `start`.
typedef struct {
  const Position *start;
  int dim;
  const Lanes *lanes;
  // Whether its lanes are interleaved if the plan's are.
  bool may_interleave;
} Place;

// Puts a vector that is in the order of memory into the order that the place's loads give.
Value in_lane_order(const CpuKernel *k, Place place, Value vector);
// Undoes that.
Value in_memory_order(const CpuKernel *k, Place place, Value vector);
// Where a tensor has the place's first element.
Value offset_at(const CpuKernel *k, int tensor, Place place);

// With no tensors and no variables.
Env empty_env(const CpuKernel *k);
// A tensor that is broadcast along the place gives a scalar.
void load_tensors(const CpuKernel *k, TensorSet tensors, Place place, Env *env);
// Elements that follow one another in the tensor, from `offset` past the position on, in the order
// of memory.
Value load_in_order(const CpuKernel *k, int tensor, const Position *from, Value offset, int lanes);
void store_tensors(const CpuKernel *k, TensorSet tensors, Place place, const Env *env);

// These take a env that has the variables which the phase uses.

// Gives the env with a reduction's terms.
Env load_terms(const CpuKernel *k, const Phase *phase, Place place, Env env);
// What the first reduction writes, and how it does so with that env.
TensorSet saved_tensors(const CpuKernel *k);
void save_prologue(const CpuKernel *k, Place place, Env env);
// Gives the env after the map of elements has absorbed its first `count` tensors.
Env absorb_tensors(const CpuKernel *k, int count, Place place, Env env);
// Runs that map on a env that has absorbed so many. Gives the env with the terms of the summed
// tensors, which are left to the caller.
Env map_elements(const CpuKernel *k, int absorbed, Place place, Env env);

// For each cache line of a sweep, prefetches the one that is `steps` along `dim` ahead (one step if
// null), or with NO_DIM a fixed way ahead in memory.
void prefetch_tensors(const CpuKernel *k, TensorSet tensors, const Sweep *sweep, const Position *at,
                      int dim, Value steps);

#endif
