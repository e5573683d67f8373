// The one place that reads, writes and converts a CPU kernel's tensors.
#ifndef NORM_KERNEL_CPU_ACCESS_H
#define NORM_KERNEL_CPU_ACCESS_H

#include "lib/kernel/cpu/sweep.h"

// A vector of elements, `at.offset` steps from `start` along `dim`. It runs on through the
// dimensions that the plan collapses with that one. Without `at`, the one element at `start`.
typedef struct {
  const Position *start;
  int dim;
  Lanes at;
} Place;

// Where a tensor has the place: in a single lane, if it is broadcast along it.
Lanes lanes_in(const CpuKernel *k, int tensor, Place place);
void load_tensors(const CpuKernel *k, TensorSet tensors, Place place, Env *env);
void store_tensors(const CpuKernel *k, TensorSet tensors, Place place, const Env *env);
// For each cache line of a sweep, prefetches the one that is `steps` along `dim` ahead (one step if
// null), or with NO_DIM the schedule's distance ahead in memory.
void prefetch_tensors(const CpuKernel *k, TensorSet tensors, const Sweep *sweep, const Position *at,
                      int dim, Value steps);

// A reduction's first term then takes its prescale, if the recipe has one.
void run_formula(const Phase *phase, Env *env);

// These take an Env with the variables that the phase uses, and give it back with more.

// Loads what a phase reads, and runs its formula.
Env evaluate_at(const CpuKernel *k, const Phase *phase, Place place, Env env);
// The copies of the prologue that the first reduction stores.
TensorSet saved_tensors(const CpuKernel *k);
// Once a reduction has been evaluated, stores those or the costly value, if the plan says so.
void save_for_later(const CpuKernel *k, const Phase *phase, Place place, Env env);
// Folds some of the plan's absorbed tensors into the variables.
Env absorb_tensors(const CpuKernel *k, TensorSet tensors, Place place, Env env);
// After all of those, runs the map of elements and stores its results, but for the summed ones.
// It loads no tensor that the Env has.
Env map_elements(const CpuKernel *k, Place place, Env env);

#endif
