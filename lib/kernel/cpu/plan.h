// How a CPU kernel walks its recipe. Planning is plain C, and emits nothing.
//
// The innermost kept dimension is cut into tiles. A kernel runs all phases on one tile, while that
// is still in cache. Its dimensions are, in the order of memory,
//
//   outer and height, in any order | tile | inner
//
// where the outer ones are kept, and the height and the inner ones are reduced.
#ifndef NORM_KERNEL_CPU_PLAN_H
#define NORM_KERNEL_CPU_PLAN_H

#include "lib/kernel/cpu/target.h"
#include "lib/kernel/recipe.h"

typedef enum {
  // Vectors run along the inner dimensions, and all lanes belong to one fiber.
  STRUCTURE_ROWS,
  // Vectors run across the tile. Each fiber owns a few neighbouring columns, its members: one
  // for each element of the inner dimension, if there is one.
  STRUCTURE_COLUMNS,
} Structure;

enum {
  MAX_PLANS = 2,
  // Vectors in flight, each with its own accumulators.
  UNROLL = 4,
  CACHE_LINE_BYTES = 64,
  PREFETCH_BYTES = 2048,
  // The least size of a non-temporal store, and the alignment that it needs, in bytes.
  STREAM_ALIGNMENT = 16,
  // The widest tile of columns, for a recipe with few tables.
  MAX_COLUMNS = 1024,
  // The elements of all staged tensors together.
  MAX_STAGED = 8192,
  // The longest rows that go in blocks.
  MAX_SHORT_ROW = 32,
};

typedef struct {
  Structure structure;
  // 1 where a tensor has gaps between the elements that a vector would hold.
  int lanes;
  int unroll;
  // How many terms a lane adds before they go into a total.
  int64_t chain_length;
  // The same for the moments of columns, and of longer rows, whose last block may be twice as long.
  int64_t block_length;

  int tile_dim;
  AxisSet outer;
  AxisSet height;
  AxisSet inner;
  // Rows: the last of the inner dimensions, which are summed as one run.
  AxisSet run;

  // A tile has about `tile_elements` along `tile_span`, within `max_tile` fibers, and starts at
  // a multiple of `tile_granule`.
  AxisSet tile_span;
  int64_t tile_elements;
  int64_t max_tile;
  int64_t tile_granule;

  // The plan is for a last dimension up to `max_inner` (0 for any) and, in columns, a height from
  // `min_height`. Dynamic sizes are tested at run time.
  int64_t max_inner;
  int64_t min_height;
  // Columns: any height above 1 will do up to this last dimension, which rows would walk in
  // scalars.
  int64_t max_inner_if_low;
  // Rows: whether the last dimension is sure to be a vector or more.
  bool fills_vector;
  // For bf16: a vector fills two registers, with its even elements and then its odd ones, which
  // convert with no shuffle.
  bool interleaves;
  // Rows: whether the loops that map a tile also sum the next, so that memory is read and written
  // at once, as in a copy.
  bool is_pipelined;
  // Rows: the tensors that every row reads, and that are widened and put in lane order just once.
  TensorSet staged;
  // Rows: whether the first reduction writes the prologue's copy, which the map then reads.
  bool saves_prologue;
  // Short rows: whether the reductions, and whether the map, take a block of rows at a time.
  bool transposes_rows;
  bool maps_flat;
  // How many of the map's absorbable tensors are merged into variables ahead of its inner loop.
  int absorbed;
  // Columns: whether neighbouring stripes can be joined.
  bool joins_stripes;

  // Summed tensors get a compensated add for each vector, but for two faster kinds. Rows: those
  // that stay put along the last dimension are added up in registers. And those that every row or
  // stripe adds to in the same places get plain adds, which are flushed now and then.
  TensorSet register_sums;
  TensorSet block_partials;

  // The reduced dimension that threads share when there are too few tiles, or NO_DIM, and the
  // multiple that their parts start at.
  int split_dim;
  int64_t split_granule;
  // A thread is worth starting for this many elements.
  int64_t elements_per_thread;

  // From this many elements, the map's first full tensor is written past the caches. 0 for never.
  int streamed_tensor;
  int64_t streaming_elements;
  // From this many elements, memory is prefetched. 0 for never.
  int64_t prefetch_elements;
} Plan;

// Fills in the plans, and returns their number. A kernel follows the first that suits its sizes,
// and the last suits any.
int plan_kernel(const Recipe *recipe, const CpuTarget *target, bool is_threaded,
                Plan plans[MAX_PLANS]);

#endif
