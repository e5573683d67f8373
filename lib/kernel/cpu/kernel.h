// A CPU kernel that is being emitted, and positions in its tensors.
#ifndef NORM_KERNEL_CPU_KERNEL_H
#define NORM_KERNEL_CPU_KERNEL_H

#include "lib/builder/control.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/cpu/plan.h"
#include "lib/kernel/reduction.h"

// Dense tensors with the same strides share a layout, and so their offsets. The first is that of
// one with an element for each fiber. Each view has its own.
enum { FIBER_LAYOUT, MAX_LAYOUTS = 1 + MAX_TENSORS };

enum { MAX_SPARE_TABLES = MAX_VARIABLES + 2 * MAX_ACCUMULATORS };

// The tables that one walk of a tile needs, and the next walk can have again.
typedef struct {
  Value tables[MAX_SPARE_TABLES];
  int in_use;
} SpareTables;

typedef struct {
  Builder *b;
  // The loops run the first, which lacks the prescales of the second.
  const Recipe *recipe;
  const Recipe *with_prescales;
  const Plan *plan;
  MlirBlock entry;
  Value buffers[MAX_TENSORS];
  Value sizes[MAX_DIMS];
  int layouts[MAX_TENSORS];
  int layout_count;
  // Null but for a view.
  Value starts[MAX_LAYOUTS];
  // Null along the dimensions that a layout is broadcast along.
  Value strides[MAX_LAYOUTS][MAX_DIMS];
  // The tables of the plan's staged tensors, once they have been filled.
  Value staged[MAX_TENSORS];
  SpareTables *spare_tables;
  // The scratch buffer of the summed tensors, and where this thread's share of it starts.
  Value sums;
  Value own_sums;
  Value prefetches;
  // Whether the stores that are being emitted bypass the caches.
  bool is_streaming;
} CpuKernel;

// Reads the kernel's arguments off a function's entry block.
void kernel_init(CpuKernel *k, Builder *b, const Recipe *recipe, MlirBlock entry);
// The product of the sizes.
Value kernel_count(const CpuKernel *k, AxisSet dims);

// An element, by its offset in each layout.
typedef struct {
  Value offsets[MAX_LAYOUTS];
} Position;

Position position_origin(const CpuKernel *k);
Position position_moved(const CpuKernel *k, Position from, int dim, Value steps);
Position position_sum(const CpuKernel *k, Position a, Position b);
Position position_difference(const CpuKernel *k, Position a, Position b);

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
