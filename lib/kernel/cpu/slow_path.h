// The rare cases, one fiber at a time and in scalars. The vector loops run the recipe without
// prescales, and leave a tile to this if one of its fibers needs one.
#ifndef NORM_KERNEL_CPU_SLOW_PATH_H
#define NORM_KERNEL_CPU_SLOW_PATH_H

#include "lib/kernel/cpu/tile.h"

// False unless the recipe starts with a map of fibers that defines a prescale.
Value first_map_needs_prescale(const Tile *tile);
// Runs the rest of the recipe on the whole of each fiber. One that needs no prescale gets the
// results that the vector loops would give it. `phase` is that map, which has not run yet, or a
// reduction whose moments are in the tile's tables.
void tile_finish_prescaled(const Tile *tile, const Phase *phase);
// In place of all tiles, for a grid without elements.
void map_empty_fibers(const CpuKernel *k);

#endif
