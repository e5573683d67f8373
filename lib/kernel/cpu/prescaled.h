// The slow path of a CPU kernel. Its loops run the recipe without prescales, and leave a tile to
// this if one of its fibers needs one.
#ifndef NORM_KERNEL_CPU_PRESCALED_H
#define NORM_KERNEL_CPU_PRESCALED_H

#include "lib/kernel/cpu/tile.h"

// `phase` is a reduction whose moments are in the tile's tables, or the first phase and a map of
// fibers that has not run yet.
Value tile_needs_prescale(const Tile *tile, const Phase *phase);
// Runs the rest of the recipe in scalars, on the whole of each fiber. One that needs no prescale
// gets the results that the loops would give it.
void tile_finish_prescaled(const Tile *tile, const Phase *phase);

#endif
