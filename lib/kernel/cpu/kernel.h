// A CPU kernel that is being emitted, and positions in its tensors.
#ifndef NORM_KERNEL_CPU_KERNEL_H
#define NORM_KERNEL_CPU_KERNEL_H

#include "lib/builder/control.h"
#include "lib/kernel/cpu/plan.h"
#include "lib/kernel/reduction.h"

// Stands for a dense tensor with one element for each fiber.
enum { FIBER_TENSOR = MAX_TENSORS };

// An element of the grid, by its offset in each tensor.
typedef struct {
  Value offsets[MAX_TENSORS + 1];
} Position;

// The tables that one pass over a tile borrows, and the next can have again.
typedef struct {
  Value tables[MAX_VARIABLES + 2 * MAX_ACCUMULATORS];
  int in_use;
} SpareTables;

typedef struct {
  Builder *b;
  // The usual loops run the first, which lacks the prescales of the second.
  const Recipe *recipe;
  const Recipe *with_prescales;
  const Plan *plan;

  MlirBlock entry;
  Value buffers[MAX_TENSORS];
  Value sizes[MAX_DIMS];
  Position origin;
  // Null along the dimensions that a tensor is broadcast along.
  Value strides[MAX_TENSORS + 1][MAX_DIMS];
  // The tables of the plan's staged tensors, once they have been filled.
  Value staged[MAX_TENSORS];
  SpareTables *spare_tables;
  // The scratch buffer of the summed tensors, and where this thread's share of it starts.
  Value sums;
  Value own_sums;
  // Whether the loops that are being emitted prefetch, and whether their stores bypass the caches.
  Value prefetches;
  bool is_streaming;
} CpuKernel;

// A kernel like `model`, on the arguments of a function's entry block.
CpuKernel kernel_in(const CpuKernel *model, MlirBlock entry);
// The product of the sizes.
Value kernel_count(const CpuKernel *k, AxisSet dims);
const PhasePlan *phase_plan(const CpuKernel *k, const Phase *phase);

Position position_moved(const CpuKernel *k, Position from, int dim, Value steps);
// Moves `at` as far as `to` is from `from`.
Position position_shifted(const CpuKernel *k, Position at, const Position *from,
                          const Position *to);
// The same position, for the start of a loop, in a form that LLVM can't follow. With dynamic
// strides, it would else give each address of each inner loop a counter in every loop around it.
Position position_opaque(const CpuKernel *k, Position at);

// Nested loops over the dimensions `dims`, up to `extents`. The block finds itself at `nest.at`.
typedef struct {
  AxisSet dims;
  const Value *extents;
  Position at;
  Carried carried;

  Loop loops[MAX_DIMS];
  bool is_open;
} Nest;

#define IR_NEST(k, nest, ...)                                                                      \
  for (Nest nest = nest_open(k, (Nest){__VA_ARGS__}); (nest).is_open; nest_close(k, &(nest)))
Nest nest_open(const CpuKernel *k, Nest nest);
void nest_close(const CpuKernel *k, Nest *nest);

#endif
