#include "lib/kernel/cpu/schedule.h"

#include <string.h>

static Value at_most(Builder *b, Value size, int64_t most) {
  return ir_with(b, ir_less, size, (double)most + 1);
}

static Value at_least(Builder *b, Value size, int64_t least) {
  return ir_with(b, ir_greater, size, (double)least - 1);
}

Value plan_applies(const CpuKernel *k, const Plan *plan) {
  Builder *b = k->b;
  Value inner = k->sizes[k->recipe->rank - 1];
  Value is_short = at_most(b, inner, plan->applies.max_inner);
  if (plan->structure == STRUCTURE_ROWS)
    return is_short;
  Value height = kernel_count(k, plan->height);
  Value is_high = at_least(b, height, plan->applies.min_height);
  if (plan->applies.max_inner_if_low) {
    Value is_tiny = at_most(b, inner, plan->applies.max_inner_if_low);
    is_high = ir_or(b, is_high, ir_and(b, is_tiny, at_least(b, height, 2)));
  }
  return ir_and(b, is_short, is_high);
}

//===--- Tasks ---===//

Value useful_threads(const CpuKernel *k, Value available, int64_t elements_for_each) {
  if (static_value(available) == 1)
    return available;
  Value elements = kernel_count(k, ALL_AXES(k->recipe->rank));
  Value shares = ir_with(k->b, ir_div, elements, (double)elements_for_each);
  return ir_min(k->b, available, ir_with(k->b, ir_max, shares, 1));
}

// Tiles of one width let the loops be static, so a few more than are needed may be better.
static Value prefer_even_tiles(Builder *b, Value size, Value tiles, int64_t granule) {
  int64_t total = static_value(size);
  int64_t fewest = static_value(tiles);
  if (total == DYNAMIC_SIZE || fewest == DYNAMIC_SIZE || fewest == 1)
    return tiles;
  for (int64_t length = total / fewest; 3 * length >= 2 * (total / fewest) && length > 0; length--)
    if (total % length == 0 && length % granule == 0)
      return ir_index(b, total / length);
  return tiles;
}

static Value count_rows(const CpuKernel *k, Value tiles, Value threads, Value outer) {
  Builder *b = k->b;
  Value size = k->sizes[k->plan->tile_dim];
  // Every thread gets as many tiles, so that rows are shared out before any is split.
  Value per_outer = ir_ceil_div(b, threads, outer);
  tiles = ir_min(b, ir_mul(b, ir_ceil_div(b, tiles, per_outer), per_outer), size);
  // Whole vectors of fibers leave no remainder, if they divide the rows or there are so many tiles
  // that an uneven last one costs little.
  Value most = ir_ceil_div(b, size, tiles);
  Value whole = ir_sub(b, most, ir_with(b, ir_rem, most, k->plan->vector.lanes));
  whole = ir_select(b, ir_with(b, ir_equal, whole, 0), most, whole);
  Value is_even =
      ir_and(b, ir_with(b, ir_equal, threads, 1), ir_with(b, ir_equal, ir_rem(b, size, whole), 0));
  return ir_select(b, ir_or(b, is_even, at_least(b, tiles, 17)), whole, most);
}

static void cut_into_tiles(const CpuKernel *k, Schedule *s, Value outer) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Value size = k->sizes[plan->tile_dim];
  Value span = kernel_count(k, plan->tile.span);
  Value fitting = ir_with(b, ir_max, ir_div(b, ir_index(b, plan->tile.elements), span), 1);
  // A tile that holds half a batch of rows may as well hold one.
  if (plan->structure == STRUCTURE_ROWS)
    fitting = ir_select(b, at_least(b, fitting, MAX_ROW_BATCH / 2),
                        ir_with(b, ir_max, fitting, MAX_ROW_BATCH), fitting);
  Value tiles = ir_ceil_div(b, size, ir_with(b, ir_min, fitting, (double)plan->tile.max_fibers));
  if (plan->structure == STRUCTURE_ROWS) {
    // Long rows give static tiles, however many rows there are.
    s->rows = static_value(fitting) == 1 ? fitting : count_rows(k, tiles, s->threads, outer);
    s->tiles = ir_ceil_div(b, size, s->rows);
    s->capacity =
        static_value(s->rows) == DYNAMIC_SIZE ? plan->tile.max_fibers : static_value(s->rows);
    return;
  }
  s->tiles = prefer_even_tiles(b, size, tiles, plan->tile.granule);
  int64_t even = static_value(ir_ceil_div(b, size, s->tiles));
  int64_t slack = static_value(s->tiles) == 1 ? 0 : 2 * (plan->tile.granule - 1);
  s->capacity = (even == DYNAMIC_SIZE ? plan->tile.max_fibers : even) + slack;
}

// Splitting costs another round of the threads, so whole tiles must leave them idle for over a
// fifth of the time. Where threads outnumber cores, idle ones cost nothing, and 3 in 4 may be.
static Value count_parts(const CpuKernel *k, Value threads, Value tiles) {
  Builder *b = k->b;
  int dim = k->plan->threads.split_dim;
  Value one = ir_index(b, 1);
  if (dim == NO_DIM || static_value(threads) == 1)
    return one;
  Value slots = ir_mul(b, ir_ceil_div(b, tiles, threads), threads);
  Value idle = ir_with(b, ir_mul, ir_sub(b, slots, tiles), 5);
  Value most = ir_with(b, ir_div, k->sizes[dim], (double)k->plan->threads.split_granule);
  Value parts = ir_min(b, threads, ir_with(b, ir_max, most, 1));
  Value splits = k->plan->threads.are_oversubscribed
                     ? ir_less(b, ir_with(b, ir_mul, ir_with(b, ir_sub, tiles, 1), 4), threads)
                     : ir_greater(b, idle, slots);
  return ir_select(b, splits, parts, one);
}

Schedule schedule_for(const CpuKernel *k, Value available_threads) {
  Schedule s = {useful_threads(k, available_threads, k->plan->threads.min_elements)};
  // Each thread clears sums of its own, which must stay small beside its share of the elements.
  FOR_EACH_BIT(tensor, k->plan->threads.are_oversubscribed ? recipe_summed(k->recipe) : 0) {
    Value terms = kernel_count(k, ALL_AXES(k->recipe->rank) & ~k->recipe->tensors[tensor].varies);
    s.threads = ir_min(k->b, s.threads, ir_with(k->b, ir_ceil_div, terms, 32));
  }
  Value outer = kernel_count(k, k->plan->outer);
  cut_into_tiles(k, &s, outer);
  Value all_tiles = ir_mul(k->b, outer, s.tiles);
  s.parts = count_parts(k, s.threads, all_tiles);
  s.count = ir_mul(k->b, all_tiles, s.parts);
  return s;
}

Piece even_piece(Builder *b, Value total, Value count, Value index, int64_t granule) {
  if (static_value(count) == 1)
    return (Piece){ir_index(b, 0), total};
  Value size = ir_index(b, granule);
  Value granules = ir_div(b, total, size);
  Value each = ir_div(b, granules, count);
  Value start = ir_mul(b, index, each);
  Value length = each;
  // The first pieces take one granule more, and the last takes what is short of a granule.
  Value longer = ir_rem(b, granules, count);
  if (static_value(longer) != 0) {
    start = ir_add(b, start, ir_min(b, index, longer));
    Value one_more = ir_with(b, ir_add, each, 1);
    length = ir_select(b, ir_less(b, index, longer), one_more, each);
  }
  Piece piece = {ir_mul(b, start, size)};
  piece.length = ir_mul(b, length, size);
  Value left = ir_rem(b, total, size);
  if (static_value(left) != 0) {
    Value with_left = ir_add(b, piece.length, left);
    Value is_last = ir_equal(b, ir_with(b, ir_add, index, 1), count);
    piece.length = ir_select(b, is_last, with_left, piece.length);
  }
  return piece;
}

Piece part_piece(const CpuKernel *k, const Schedule *schedule, Value part) {
  return even_piece(k->b, k->sizes[k->plan->threads.split_dim], schedule->parts, part,
                    k->plan->threads.split_granule);
}

// Takes the last digit, in base `base`, off a number. The first digit needs no remainder taken.
static Value take_digit(Builder *b, Value *number, Value base, bool is_first) {
  Value digit = is_first ? *number : ir_rem(b, *number, base);
  *number = ir_div(b, *number, base);
  return digit;
}

static void narrow_to(const CpuKernel *k, Task *task, int dim, Piece piece) {
  task->origin = position_moved(k, task->origin, dim, piece.start);
  task->extents[dim] = piece.length;
}

// The digits of a task's index are its outer indices, its tile and its part.
Task task_at(const CpuKernel *k, const Schedule *schedule, Value index) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Task task = {k->origin, .part = take_digit(b, &index, schedule->parts, false)};
  memcpy(task.extents, k->sizes, sizeof task.extents);
  if (plan->threads.split_dim != NO_DIM)
    narrow_to(k, &task, plan->threads.split_dim, part_piece(k, schedule, task.part));
  Value tile = take_digit(b, &index, schedule->tiles, !plan->outer);
  Value size = k->sizes[plan->tile_dim];
  Piece piece = plan->structure == STRUCTURE_ROWS
                    ? cut_piece(b, plan->vector.remainders[LOOP_ROWS], size, schedule->rows, tile)
                    : even_piece(b, size, schedule->tiles, tile, plan->tile.granule);
  // The slow path adds up a split fiber in another order, so two tiles can't share one.
  if (piece.repeated.ptr && static_value(piece.repeated) != 0) {
    Value is_split = ir_with(b, ir_greater, schedule->parts, 1);
    Value shared = ir_select(b, is_split, piece.repeated, ir_index(b, 0));
    piece.start = ir_add(b, piece.start, shared);
    piece.length = ir_sub(b, piece.length, shared);
    piece.repeated = ir_sub(b, piece.repeated, shared);
  }
  narrow_to(k, &task, plan->tile_dim, piece);
  task.first_new = piece.repeated.ptr && recipe_summed(k->recipe) ? piece.repeated : ir_index(b, 0);
  for (int dim = last_bit(plan->outer); dim >= 0; dim = last_bit(plan->outer & bits_below(dim))) {
    Value digit = take_digit(b, &index, k->sizes[dim], dim == next_bit(plan->outer, 0));
    task.origin = position_moved(k, task.origin, dim, digit);
  }
  return task;
}

//===--- Memory ---===//

// A threshold of 0 elements is never reached.
static Value reaches(const CpuKernel *k, int64_t threshold) {
  Value elements = kernel_count(k, ALL_AXES(k->recipe->rank));
  return threshold ? at_least(k->b, elements, threshold) : ir_bool(k->b, false);
}

Value should_prefetch(const CpuKernel *k) {
  return reaches(k, k->plan->memory.prefetch_elements);
}

// 2 KiB covers the latency of memory. In a slice with short rows that is counted in whole rows, or
// the prefetches would land in the gaps between them.
Value prefetch_distance(const CpuKernel *k, int tensor) {
  Builder *b = k->b;
  const KernelTensor *row = &k->recipe->tensors[tensor];
  Value elements = ir_index(b, 2048 / element_bytes(row->element));
  int dim = last_bit(row->dynamic_strides);
  if (dim == NO_DIM)
    return elements;
  Value length = kernel_count(k, row->varies & ~ALL_AXES(dim + 1));
  Value across = ir_mul(b, ir_ceil_div(b, elements, length), k->strides[tensor][dim]);
  return ir_select(b, ir_less(b, length, ir_with(b, ir_mul, elements, 8)), across, elements);
}

static Value is_aligned(Builder *b, Value bytes) {
  return ir_with(b, ir_equal, ir_with(b, ir_rem, bytes, STREAM_ALIGNMENT), 0);
}

// Every non-temporal store must be aligned, so the start and all steps must be.
Value should_stream(const CpuKernel *k, const Schedule *schedule) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Value is_large = reaches(k, plan->memory.streaming_elements);
  if (static_value(is_large) == 0)
    return is_large;
  Value run = k->sizes[k->recipe->rank - 1];
  if (plan->structure == STRUCTURE_COLUMNS && plan->inner) {
    Value stripe = ir_mul(b, run, k->sizes[plan->tile_dim]);
    run = ir_select(b, ir_with(b, ir_equal, schedule->tiles, 1), stripe, run);
  }
  int tensor = plan->memory.streamed_tensor;
  const KernelTensor *row = &k->recipe->tensors[tensor];
  // Each run of a row with a height leaves a cache line part written.
  if (plan->structure == STRUCTURE_ROWS && plan->height)
    is_large = ir_and(b, is_large, at_least(b, run, 1024 / element_bytes(row->element)));
  Value steps = row->is_view ? ir_or(b, run, k->origin.offsets[tensor]) : run;
  FOR_EACH_BIT(dim, row->dynamic_strides)
    steps = ir_or(b, steps, k->strides[tensor][dim]);
  Value stays_aligned = is_aligned(b, ir_with(b, ir_mul, steps, element_bytes(row->element)));
  Value address = ir_value(b, "memref.extract_aligned_pointer_as_index",
                           OPERANDS(k->buffers[tensor]), RESULTS(ir_index_type(b)));
  Value starts_aligned = is_aligned(b, address);
  return ir_and(b, ir_and(b, is_large, stays_aligned), starts_aligned);
}

//===--- Rows and columns ---===//

Value should_transpose(const CpuKernel *k) {
  const Plan *plan = k->plan;
  bool is_bounded = plan->applies.max_inner && count_bits(plan->inner) == 1;
  if (!plan->reduce.max_transposed || is_bounded)
    return ir_bool(k->b, plan->reduce.max_transposed);
  return at_most(k->b, kernel_count(k, plan->inner), plan->reduce.max_transposed);
}

// Combining the lanes of several rows at once takes a third of the shuffles.
int rows_per_batch(const Schedule *schedule, int lanes) {
  int rows = lanes < MAX_ROW_BATCH ? lanes : MAX_ROW_BATCH;
  return rows <= schedule->capacity ? rows : 1;
}

// All the vectors of a short run may go into one chain.
Value runs_per_block(const CpuKernel *k, Value length, int lanes) {
  Value vectors = ir_with(k->b, ir_ceil_div, length, lanes);
  Value fitting = ir_div(k->b, ir_index(k->b, k->plan->reduce.block_length), vectors);
  return ir_with(k->b, ir_max, fitting, 1);
}

// The least power of two that makes whole vectors, and enough of them to unroll. The tables grow
// with it, so the stripes must be narrow, and there must be many of them to pay for that.
Value stripes_to_join(const CpuKernel *k) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  int lanes = plan->vector.lanes;
  Value width = kernel_count(k, dims_from(k->recipe, plan->tile_dim));
  Value joined = ir_index(b, 1);
  if (!plan->vector.joins_stripes)
    return joined;
  for (int64_t count = 1; count < (int64_t)UNROLL * lanes; count *= 2) {
    Value joined_width = ir_with(b, ir_mul, width, (double)count);
    Value is_ragged = ir_with(b, ir_not_equal, ir_with(b, ir_rem, joined_width, lanes), 0);
    Value is_poor = ir_or(b, is_ragged, ir_with(b, ir_less, joined_width, UNROLL * lanes));
    Value is_narrow = ir_with(b, ir_less, joined_width, (double)plan->tile.max_fibers / 4);
    Value is_tall =
        at_least(b, kernel_count(k, plan->height & ~bits_below(plan->tile_dim - 1)), 16 * count);
    Value doubles = ir_and(b, ir_and(b, is_poor, is_narrow), is_tall);
    joined = ir_select(b, doubles, ir_index(b, 2 * count), joined);
  }
  return joined;
}

// 16 elements of each fiber, as for a row. They come from four stripes at least, since neighbours
// tend to be alike.
Value stripes_to_sample(const CpuKernel *k, Value height) {
  Value members = kernel_count(k, k->plan->inner);
  Value count = ir_ceil_div(k->b, ir_index(k->b, 16), members);
  return ir_min(k->b, ir_with(k->b, ir_max, count, 4), height);
}

// Blocks that follow one another are prefetched in the order of memory, which is much faster than
// that of their loads. It pays from the last cache too, while two blocks fit in the first.
Value are_blocks_prefetched_in_order(const CpuKernel *k, const Schedule *schedule, Value width) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Value is_narrow =
      ir_and(b, at_most(b, width, 320), reaches(k, plan->memory.block_prefetch_elements));
  Value is_one_tile = ir_with(b, ir_equal, schedule->tiles, 1);
  Value follow = ir_and(b, is_one_tile, ir_bool(b, plan->memory.block_prefetch_elements));
  return ir_and(b, follow, ir_or(b, is_narrow, k->prefetches));
}

// Non-temporal stores that take turns between two cache lines are many times slower.
int stripes_together(const CpuKernel *k) {
  return k->plan->map.pairs_stripes && !k->is_streaming ? 2 : 1;
}

// A reduction goes down a block a few vectors at a time, so the block should stay in the first
// cache, and yet have enough stripes to pay for updating the totals.
Value stripes_per_block(const CpuKernel *k, const Phase *phase, Value width) {
  Builder *b = k->b;
  if (phase->kind == PHASE_MAP_ELEMENTS)
    return k->plan->map.block_partials
               ? ir_index(b, k->plan->reduce.chain_length * stripes_together(k))
               : NO_VALUE;
  Value fitting = ir_div(b, ir_index(b, 2048), width);
  Value enough = ir_with(b, ir_max, fitting, 16);
  return ir_with(b, ir_min, enough, (double)k->plan->reduce.block_length);
}
