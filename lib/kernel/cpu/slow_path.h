// The rare cases. The usual loops run the recipe without prescales, and leave a tile to a second
// copy of themselves if one of its fibers needs one.
#ifndef NORM_KERNEL_CPU_SLOW_PATH_H
#define NORM_KERNEL_CPU_SLOW_PATH_H

#include "lib/kernel/cpu/tile.h"

// False unless the recipe starts with a map of fibers that defines a prescale.
Value first_map_needs_prescale(const Tile *tile);
// Runs the rest of the recipe on the whole of each fiber. One that needs no prescale gets the
// results that it would in any other tile. `from` is that map, which has not run yet, or a
// reduction whose moments are in the tile's tables.
void tile_finish_prescaled(Tile tile, const Phase *from);
// In place of all tiles, for a grid without elements.
void map_empty_fibers(const CpuKernel *k);

#endif
