// The phases of a recipe on one tile. tile.c does all that is done once for each fiber, and rows.c,
// blocks.c and columns.c walk the elements.
#ifndef NORM_KERNEL_CPU_TILE_H
#define NORM_KERNEL_CPU_TILE_H

#include "lib/kernel/cpu/schedule.h"
#include "lib/kernel/cpu/sums.h"
#include "lib/kernel/cpu/tables.h"
#include "lib/kernel/reduction.h"

typedef struct {
  const CpuKernel *k;
  const Schedule *schedule;
  Task task;
  // The number of fibers.
  Value count;
  // With an entry for each fiber. A moment's table holds its sum first.
  Tables tables;
} Tile;

typedef struct {
  // Sets a centered reduction's pivots to the mean of a sample. Null if `add_up` does that, and
  // is never far off.
  void (*estimate_pivots)(const Tile *tile, const Phase *phase);

  // Leaves a reduction's sums in the tables of its moments.
  void (*reduce)(const Tile *tile, const Phase *phase);
  // Runs the map of elements. In a pipelined plan, the same loops add up the first phase of `next`.
  void (*map)(const Tile *tile, const Tile *next);
} TileLoops;

extern const TileLoops ROW_LOOPS;
extern const TileLoops COLUMN_LOOPS;
// In place of the row walker's, where the plan says so.
void reduce_short_rows(const Tile *tile, const Phase *phase);
void map_short_rows(const Tile *tile, const Tile *next);

Tile tile_for(const CpuKernel *k, const Schedule *schedule, Value task_index);
TileLoops tile_loops(const Tile *tile);

// Leaves a reduction's moments in their tables. Where `is_summed` holds, the map of the tile before
// has left the pivots and the sums there already.
// This and tile_merge_parts give whether a fiber needs a prescale.
Value tile_reduce(const Tile *tile, const Phase *phase, Value is_summed);
// For a split reduction: the first saves the moments of the task's part, and the second takes the
// place of tile_reduce once all parts have.
void tile_save_part(const Tile *tile, const Phase *phase, Value partials);
Value tile_merge_parts(const Tile *tile, const Phase *phase, Value partials);
// Runs the maps of fibers from `first` on, up to the next phase of another kind.
void tile_map_fibers(const Tile *tile, const Phase *first);
// Loads what a map of fibers reads, and runs its formula.
void evaluate_fiber_map(const CpuKernel *k, const Phase *phase, Place place, Env *env);
// In place of all tiles, for a grid without elements. Its moments are NaN.
void map_empty_fibers(const CpuKernel *k);

// For a plan of rows, whose recent sums outlive a tile. `done` counts the thread's tasks so far,
// and `next` is the number of the task after this one.
void flush_row_partials(const Tile *tile, Value done, Value is_last, Value next);

// For the walkers.

// Sample `index` of `count`, spread evenly along `dims`.
Position tile_sample(const Tile *tile, Position from, AxisSet dims, Value index, Value count);
// The variables that a reduction's sums need: those of its formula, and its pivot.
VariableSet variables_to_reduce(const Phase *phase);
// Null unless the reduction is centered.
Value pivot_in(const Env *env, const Phase *phase);
Value tile_accumulator_table(const Tile *tile, const Phase *phase, int sum);
// A negative zero, which the first add folds away.
Value empty_sum(const CpuKernel *k, int lanes);
void add_to_total(const CpuKernel *k, const Phase *phase, Value term, Value *total,
                  Value *compensation);

#endif
