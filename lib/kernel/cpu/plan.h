// The planner makes every tuning decision of a CPU kernel, and the other files only emit what it
// has decided. This half is plain C on static sizes. schedule.h decides what depends on run-time
// sizes.
//
// The innermost kept dimension is cut into tiles. A kernel runs all phases on one tile, so that the
// map finds the elements in cache where the reduction left them. The dimensions are, in memory
// order,
//
//   outer and height, in any order | tile | inner
//
// where the outer ones are kept, and the height and the inner ones are reduced. A layer norm has
// only tile and inner dimensions, and an NCHW batch norm has N for its height.
#ifndef NORM_KERNEL_CPU_PLAN_H
#define NORM_KERNEL_CPU_PLAN_H

#include "lib/kernel/cpu/target.h"
#include "lib/kernel/recipe.h"

// With OVERSUBSCRIBED, the workers probably outnumber the cores, and a runtime shares them out.
typedef enum { SERIAL, THREADED, OVERSUBSCRIBED } Parallelism;

Parallelism parallelism_of(const CpuMachine *machine);
// 0 if only run time can tell.
int most_threads(const CpuMachine *machine);

// Vectors always run along memory, whichever dimensions are reduced.
typedef enum {
  // All lanes belong to one fiber, which is a row.
  STRUCTURE_ROWS,
  // The lanes run across the tile. Each fiber owns a few neighbouring columns, its members: one for
  // each element of the inner dimension, if there is one.
  STRUCTURE_COLUMNS,
} Structure;

// What a loop does with the elements that are left after its last whole vector. See sweep.c.
typedef enum {
  // Narrower vectors for a static length, and a scalar loop for a dynamic one.
  REMAINDER_NARROW,
  // One more whole vector, shifted back to end where the loop does. A shorter loop narrows.
  REMAINDER_OVERLAP,
  // The same, for a loop that is known to be a vector or more.
  REMAINDER_OVERLAP_ALWAYS,
} Remainder;

typedef enum {
  // Over the elements of tensors.
  LOOP_ELEMENTS,
  // Over tables, with a body that may run twice on an entry, or with one that must run just once.
  LOOP_TABLES,
  LOOP_UPDATES,
  // Over rows, in tiles or in vectors.
  LOOP_ROWS,
  LOOP_KIND_COUNT
} LoopKind;

// How the map goes through a tile of rows.
typedef enum {
  ORDER_BY_ROW,
  // A few vectors go down all the rows before the next do.
  ORDER_INTERCHANGED,
  // Short static rows make one run of elements.
  ORDER_FLAT,
} MapOrder;

enum {
  MAX_PLANS = 2,
  // Vectors in flight, which hides the latency of an add.
  UNROLL = 4,
  CACHE_LINE_BYTES = 64,
  // The least size of a non-temporal store, and the alignment that it needs, in bytes.
  STREAM_ALIGNMENT = 16,
  // An interchanged map holds each in registers.
  MAX_INTERCHANGED_SUMS = 2,
  // The loads of a row's sample are unrolled too.
  MAX_SAMPLE_LOADS = 8,
  // The most rows whose lanes are combined together.
  MAX_ROW_BATCH = 8,
};

typedef struct {
  // A reduction's independent sets of accumulators, which neighbouring vectors take in turn.
  int chains;
  // Whether the unrolled vectors become one wide one.
  bool joins_vectors;
} PhasePlan;

typedef struct {
  Structure structure;
  int tile_dim;
  AxisSet outer;
  AxisSet height;
  AxisSet inner;

  // The sizes that the plan is for. Dynamic ones are tested at run time.
  struct {
    // Of the last dimension, or 0 for any.
    int64_t max_inner;
    // Columns: the least height. Any above 1 will do for a last dimension up to `max_inner_if_low`.
    int64_t min_height;
    int64_t max_inner_if_low;
  } applies;

  struct {
    int lanes;
    // 0 for the least code.
    int unroll;
    // Rows: the numbers of lanes that the map chooses among for a dynamic length, added up.
    int widths;
    // For bf16: a vector has its even elements and then its odd ones.
    bool interleaves;
    // Columns: whether one vector may span several positions of the height.
    bool joins_stripes;
    Remainder remainders[LOOP_KIND_COUNT];
  } vector;

  // A tile has about `elements` along `span`, within `max_fibers`, and starts at a multiple of
  // `granule`.
  struct {
    AxisSet span;
    int64_t elements;
    int64_t max_fibers;
    int64_t granule;
    // Rows: whether the loop that maps a tile also reduces the next one.
    bool is_pipelined;
  } tile;

  struct {
    // How many terms a lane adds before its sum goes into a compensated total. The second figure is
    // for the moments of columns and of longer rows, whose last block may be twice as long.
    int64_t chain_length;
    int64_t block_length;
    // The rest is for rows. The inner dimensions that one loop reduces, and a bound on the length
    // of a row, or DYNAMIC_SIZE.
    AxisSet run;
    int64_t longest_row;
    // The elements whose mean is the pivot.
    int sample_size;
    // Rows up to this long, if any, each get a lane of their own. Others take one of `widths`.
    int64_t max_transposed;
    int widths;
    // Whether the first reduction stores the prologue's result, which later phases then read.
    bool saves_prologue;
    // Whether the last one leaves the recipe's costly value in its holder, for columns too.
    bool holds_costly;
  } reduce;

  struct {
    // Folded into variables ahead of the inner loop.
    TensorSet absorbed;
    // Rows: converted once for each call, into a table that every row reads.
    TensorSet staged;
    MapOrder order;
    // Columns: whether it takes two stripes at a time.
    bool pairs_stripes;
    // Summed tensors take a compensated add for each vector, but for these two kinds. The first are
    // summed in registers along a row. The second get plain adds in memory, and are flushed to
    // their totals after each block of rows or stripes.
    TensorSet register_sums;
    TensorSet block_partials;
  } map;

  PhasePlan phases[MAX_PHASES];

  struct {
    // A thread is worth starting for this many elements.
    int64_t min_elements;
    bool are_oversubscribed;
    // The reduced dimension that threads share when there are too few tiles, or NO_DIM, and the
    // multiple that their parts start at.
    int split_dim;
    int64_t split_granule;
  } threads;

  // From so many elements, or never for 0, a kernel prefetches, a reduction of narrow columns does,
  // and one result is written with non-temporal stores.
  struct {
    int64_t prefetch_elements;
    int64_t block_prefetch_elements;
    int64_t streaming_elements;
    int streamed_tensor;
  } memory;
} Plan;

// The same with the least code, for what seldom runs. It adds up in another order.
Plan compact_plan(Plan plan);

// Fills in the plans, and returns their number. A kernel follows the first that applies to its
// sizes, and the last applies to any.
int plan_kernel(const Recipe *recipe, const CpuTarget *target, Parallelism parallelism,
                Plan plans[MAX_PLANS]);

#endif
