// Adds up the lanes of a vector from each row, into the row's entry of a table. Where a tile has
// enough rows, the vectors wait to be added up several at a time, which gives the same bits.
#ifndef NORM_KERNEL_CPU_LANE_SUMS_H
#define NORM_KERNEL_CPU_LANE_SUMS_H

#include "lib/kernel/cpu/tile.h"

typedef struct {
  const Tile *tile;
  Value table;
  // A power of two that each sum is multiplied by.
  double factor;
  // Null if they don't wait.
  Value waiting;
  int lanes;
} LaneSums;

// Borrows a table.
LaneSums lane_sums_open(const Tile *tile, Value table, int lanes, double factor);
void lane_sums_put(const LaneSums *sums, Value row, Value vector);
void lane_sums_close(const LaneSums *sums);

#endif
