// The work on one tile. statistics.c has the skeleton, which rows.c and columns.c fill in.
#ifndef NORM_KERNEL_CPU_TILE_H
#define NORM_KERNEL_CPU_TILE_H

#include "lib/kernel/cpu/tasks.h"

// A Linear whose members are tables, or null.
typedef Linear LineTables;

typedef struct {
  const Kernel *k;
  const Tasks *tasks;
  Task task;
  // The number of statistics.
  Value count;
  // Tables with an entry for each statistic. They hold its sums, and then its Statistics.
  Value hi;
  Value sums[SUM_COUNT];
} Tile;

typedef struct {
  // Fills `hi` with the mean of a sample.
  void (*estimate)(const Tile *tile);
  // Whether that can be far from the mean.
  bool (*may_misjudge)(const Tile *tile);
  // Fills `sums` with those of the deviations from `hi`.
  void (*accumulate)(const Tile *tile);
  // Writes the output. In a pipelined plan, it accumulates `next` in the same loops.
  void (*apply)(const Tile *tile, LineTables lines, const Tile *next);
} Walker;

extern const Walker ROW_WALKER;
extern const Walker COLUMN_WALKER;

Tile tile_for(const Kernel *k, const Tasks *tasks, Value task_index);
const Walker *tile_walker(const Tile *tile);
// How many of the sums the problem needs.
int tile_sum_count(const Tile *tile);
// Sample `index` of `count`, spread evenly along `dims`.
Position tile_sample(const Tile *tile, Position from, AxisSet dims, Value index, Value count);
Linear load_line(const Kernel *k, LineTables lines, Value offset, int lanes);
void store_line(const Kernel *k, Linear line, LineTables lines, const Lanes *at);

// These three leave the statistics in the tile's tables, or take them from there. `partials` has
// room for PARTIAL_FIELDS values for each part of each statistic.
enum { PARTIAL_FIELDS = 3 };
// Where `is_summed` holds, applying the tile before has left the sums there already.
void tile_measure(const Tile *tile, Value is_summed);
void tile_save_part(const Tile *tile, Value partials);
void tile_merge_parts(const Tile *tile, Value partials);

// Writes the statistics that are results, and gives the line of each.
LineTables tile_finish(const Tile *tile);
// The statistics of an empty tensor: NaN, or the running values as they were.
void emit_empty_statistics(const Kernel *k);

#endif
