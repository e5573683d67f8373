// The planner's second half: the decisions that depend on sizes which may be known only at run
// time. These functions emit index arithmetic, which folds to constants where the sizes are static.
#ifndef NORM_KERNEL_CPU_SCHEDULE_H
#define NORM_KERNEL_CPU_SCHEDULE_H

#include "lib/kernel/cpu/sweep.h"

// How the grid is cut into tasks for threads to share. A task is a tile, or one part of a tile
// whose reductions are split.
typedef struct {
  Value threads;
  // Along the tile dimension, and how many rows each has in a plan of rows.
  Value tiles;
  Value rows;
  Value parts;
  Value count;
  // No tile has more fibers.
  int64_t capacity;
} Schedule;

Value plan_applies(const CpuKernel *k, const Plan *plan);
Value useful_threads(const CpuKernel *k, Value available, int64_t elements_for_each);
Schedule schedule_for(const CpuKernel *k, Value available_threads);

typedef struct {
  Position origin;
  // The grid's sizes, with those of the tile and of the part.
  Value extents[MAX_DIMS];
  Value part;
  // The map of elements starts at this fiber, so that none is added to a summed tensor twice.
  Value first_new;
} Task;

Task task_at(const CpuKernel *k, const Schedule *schedule, Value index);
// Piece `index` of `total` elements in `count` nearly equal pieces, which start at multiples of
// `granule`. There must be one piece, or a granule for each.
Piece even_piece(Builder *b, Value total, Value count, Value index, int64_t granule);
// How much of the split dimension a part covers.
Piece part_piece(const CpuKernel *k, const Schedule *schedule, Value part);

Value should_prefetch(const CpuKernel *k);
// In elements of the tensor.
Value prefetch_distance(const CpuKernel *k, int tensor);
Value should_stream(const CpuKernel *k, const Schedule *schedule);

// Rows: whether reductions give each lane a row of its own, for how many rows at a time the lanes
// of accumulators this wide are combined, and how many runs of this length go into the same chains.
Value should_transpose(const CpuKernel *k);
int rows_per_batch(const Schedule *schedule, int lanes);
Value runs_per_block(const CpuKernel *k, Value length, int lanes);
// Columns: how many stripes become one, how many give the pivots, and how many of this width a
// phase takes before it updates its totals. The last is null for all.
Value stripes_to_join(const CpuKernel *k);
Value stripes_to_sample(const CpuKernel *k, Value height);
Value stripes_per_block(const CpuKernel *k, const Phase *phase, Value width);
Value are_blocks_prefetched_in_order(const CpuKernel *k, const Schedule *schedule, Value width);
// How many stripes the map takes at a time, 1 or 2.
int stripes_together(const CpuKernel *k);

#endif
