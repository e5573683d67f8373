// The phases of a recipe on one tile. tile.c does all that is done once for each fiber, and rows.c,
// short_rows.c, interchanged.c and columns.c have the loops over the elements.
#ifndef NORM_KERNEL_CPU_TILE_H
#define NORM_KERNEL_CPU_TILE_H

#include "lib/kernel/cpu/schedule.h"
#include "lib/kernel/cpu/sums.h"
#include "lib/kernel/cpu/tables.h"

typedef struct {
  const CpuKernel *k;
  const Schedule *schedule;
  Task task;
  // The number of fibers.
  Value count;
  // The variables, with an entry for each fiber. A reduction's tables first hold its accumulators.
  Tables tables;
} Tile;

Tile tile_for(const CpuKernel *k, const Schedule *schedule, Value task_index);

// Leaves a reduction's results in their tables, and gives whether some fiber needs a prescale.
// Where `is_accumulated` holds, the map of the tile before has left the pivots and accumulators
// there.
Value tile_reduce(const Tile *tile, const Phase *phase, Value is_accumulated);
// For a split reduction: the first saves the results of the task's part, and the second takes the
// place of tile_reduce once all parts have.
void tile_save_part(const Tile *tile, const Phase *phase, Value partials);
Value tile_merge_parts(const Tile *tile, const Phase *phase, Value partials);
// Runs the maps of fibers from `first` on, up to the next phase of another kind.
void tile_map_fibers(const Tile *tile, const Phase *first);

// Runs the map of elements. With a `next` tile, it also accumulates the first phase of that.
void tile_map_elements(const Tile *tile, const Tile *next);

typedef struct {
  // Sets a centered reduction's pivots to the mean of a sample. Null if `accumulate` does that.
  void (*estimate_pivots)(const Tile *tile, const Phase *phase);
  // Leaves a reduction's accumulators in their tables.
  void (*accumulate)(const Tile *tile, const Phase *phase);
} Reducer;

extern const Reducer ROW_REDUCER, TRANSPOSED_REDUCER, COLUMN_REDUCER;
void map_rows(const Tile *tile, const Tile *next);
void map_interchanged(const Tile *tile);
void map_flat(const Tile *tile);
void map_columns(const Tile *tile);
// For a plan of rows, whose block partials outlive a tile. `done` counts the thread's tasks so far,
// and `next` is the index of the task after this one.
void flush_row_partials(const Tile *tile, Value done, Value is_last, Value next);

// What those loops share.

// Sample `index` of `count`, spread evenly along `dims`.
Position tile_sample(const Tile *tile, Position from, AxisSet dims, Value index, Value count);
// Those of a reduction's formula, and its pivot.
VariableSet variables_to_reduce(const Phase *phase);
// Null unless the reduction is centered.
Value pivot_in(const Env *env, const Phase *phase);
Value accumulator_table(const Tile *tile, const Phase *phase, int i);
Value identity_of(const CpuKernel *k, const Combiner *combiner, int lanes);
// What an idle lane holds: the identity, or the pivot, which leaves zero once it is subtracted.
Value idle_term(const CpuKernel *k, const Reduction *reduction, int term, Value pivot, int lanes);
// A chain takes the terms of one block with plain ops. The totals take chains, with compensation if
// they need it.
Accumulators start_chain(const CpuKernel *k, const Phase *phase, int lanes);
Accumulators start_totals(const CpuKernel *k, const Phase *phase, int lanes);

#endif
