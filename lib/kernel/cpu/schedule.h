// Cuts the grid into tasks for threads to share. A task is a tile, or a part of a tile's
// reduction.
//
// These emit index arithmetic, which folds to constants where the sizes are static.
#ifndef NORM_KERNEL_CPU_SCHEDULE_H
#define NORM_KERNEL_CPU_SCHEDULE_H

#include "lib/kernel/cpu/kernel.h"

typedef struct {
  Value start;
  Value length;
} Range;

// Piece `index` of `total` elements in `pieces` nearly equal pieces, which start at multiples of
// `granule`. There must be one piece, or a granule for each.
Range split_range(Builder *b, Value total, Value pieces, Value index, int64_t granule);

typedef struct {
  // The threads that are worth using.
  Value threads;
  // Along the tile dimension, and how many rows each has in a plan of rows.
  Value tiles;
  Value rows;
  Value parts;
  Value count;
  // No tile has more fibers.
  int64_t capacity;
} Schedule;

Schedule schedule_for(const CpuKernel *k, Value available_threads);

typedef struct {
  Position origin;
  // The grid's sizes, with those of the tile and of the part.
  Value extents[MAX_DIMS];
  Value part;
  // The map of elements starts at this fiber. The tile before has added the others to the sums.
  Value first_new;
} Task;

Task task_at(const CpuKernel *k, const Schedule *schedule, Value index);
// How much of the split dimension a part covers.
Range part_range(const CpuKernel *k, const Schedule *schedule, Value part);

#endif
