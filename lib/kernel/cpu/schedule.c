#include "lib/kernel/cpu/schedule.h"

#include "lib/builder/arith.h"

#include <string.h>

Range split_range(Builder *b, Value total, Value pieces, Value index, int64_t granule) {
  if (static_value(pieces) == 1)
    return (Range){ir_index(b, 0), total};
  Value size = ir_index(b, granule);
  Value granules = ir_div(b, total, size);
  Value each = ir_div(b, granules, pieces);
  Value start = ir_mul(b, index, each);
  Value length = each;
  // The first pieces take one granule more, and the last takes what is short of a granule.
  Value longer = ir_rem(b, granules, pieces);
  if (static_value(longer) != 0) {
    start = ir_add(b, start, ir_min(b, index, longer));
    Value one_more = ir_with(b, ir_add, each, 1);
    length = ir_select(b, ir_less(b, index, longer), one_more, each);
  }
  Range range = {ir_mul(b, start, size)};
  range.length = ir_mul(b, length, size);
  Value left = ir_rem(b, total, size);
  if (static_value(left) != 0) {
    Value with_left = ir_add(b, range.length, left);
    Value is_last = ir_equal(b, ir_with(b, ir_add, index, 1), pieces);
    range.length = ir_select(b, is_last, with_left, range.length);
  }
  return range;
}

static Value at_least_one(Builder *b, Value count) {
  return ir_with(b, ir_max, count, 1);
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
  // Rows are shared out before any is split.
  Value per_outer = ir_ceil_div(b, threads, outer);
  tiles = ir_min(b, ir_mul(b, ir_ceil_div(b, tiles, per_outer), per_outer), size);

  // Whole vectors of fibers have no tail, and many tiles can afford the last one's overlap.
  Value most = ir_ceil_div(b, size, tiles);
  Value whole = ir_sub(b, most, ir_with(b, ir_rem, most, k->plan->lanes));
  Value has_many = ir_with(b, ir_greater, tiles, 16);
  return ir_select(b, ir_and(b, has_many, ir_with(b, ir_not_equal, whole, 0)), whole, most);
}

static void cut_into_tiles(const CpuKernel *k, Schedule *schedule, Value outer) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Value size = k->sizes[plan->tile_dim];
  Value span = kernel_count(k, plan->tile_span);
  Value fitting = at_least_one(b, ir_div(b, ir_index(b, plan->tile_elements), span));
  Value tiles = ir_ceil_div(b, size, ir_with(b, ir_min, fitting, (double)plan->max_tile));
  if (plan->structure == STRUCTURE_COLUMNS) {
    schedule->tiles = prefer_even_tiles(b, size, tiles, plan->tile_granule);
    return;
  }
  // Long rows give static tiles, however many rows there are.
  schedule->rows =
      static_value(fitting) == 1 ? fitting : count_rows(k, tiles, schedule->threads, outer);
  schedule->tiles = ir_ceil_div(b, size, schedule->rows);
}

// Tiles of rows all have one size, so that loops over one serve the next too. The last may overlap
// the one before it, and writes the same values there. In place it can't, and is shorter.
static Range tile_range(const CpuKernel *k, const Schedule *schedule, Value tile) {
  Builder *b = k->b;
  Value size = k->sizes[k->plan->tile_dim];
  if (k->plan->structure == STRUCTURE_COLUMNS)
    return split_range(b, size, schedule->tiles, tile, k->plan->tile_granule);
  Range range = {ir_mul(b, tile, schedule->rows), schedule->rows};
  if (static_value(ir_rem(b, size, schedule->rows)) == 0)
    return range;
  if (k->recipe->is_in_place)
    range.length = ir_min(b, range.length, ir_sub(b, size, range.start));
  else
    range.start = ir_min(b, range.start, ir_sub(b, size, schedule->rows));
  return range;
}

// Splitting costs a second round of the threads, so it must spare them a long wait.
static Value count_parts(const CpuKernel *k, Value threads, Value tiles) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Value one = ir_index(b, 1);
  if (plan->split_dim == NO_DIM || static_value(threads) == 1)
    return one;
  Value slots = ir_mul(b, ir_ceil_div(b, tiles, threads), threads);
  Value idle = ir_with(b, ir_mul, ir_sub(b, slots, tiles), 5);
  Value most = ir_with(b, ir_div, k->sizes[plan->split_dim], (double)plan->split_granule);
  Value parts = ir_min(b, threads, at_least_one(b, most));
  return ir_select(b, ir_greater(b, idle, slots), parts, one);
}

static int64_t most_fibers(const CpuKernel *k, const Schedule *schedule) {
  const Plan *plan = k->plan;
  if (plan->structure == STRUCTURE_ROWS)
    return static_value(schedule->rows) == DYNAMIC_SIZE ? plan->max_tile
                                                        : static_value(schedule->rows);
  int64_t size = k->recipe->sizes[plan->tile_dim];
  int64_t tiles = static_value(schedule->tiles);
  int64_t slack = 2 * (plan->tile_granule - 1);
  if (size == DYNAMIC_SIZE || tiles == DYNAMIC_SIZE)
    return plan->max_tile + slack;
  return tiles == 1 ? size : (size - 1) / tiles + 1 + slack;
}

Schedule schedule_for(const CpuKernel *k, Value available_threads) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Schedule schedule = {.threads = available_threads};
  if (static_value(available_threads) != 1) {
    Value elements = kernel_count(k, ALL_AXES(k->recipe->rank));
    Value useful = at_least_one(b, ir_with(b, ir_div, elements, (double)plan->elements_per_thread));
    schedule.threads = ir_min(b, available_threads, useful);
  }
  Value outer = kernel_count(k, plan->outer);
  cut_into_tiles(k, &schedule, outer);
  Value all_tiles = ir_mul(b, outer, schedule.tiles);
  schedule.parts = count_parts(k, schedule.threads, all_tiles);
  schedule.count = ir_mul(b, all_tiles, schedule.parts);
  schedule.capacity = most_fibers(k, &schedule);
  return schedule;
}

Range part_range(const CpuKernel *k, const Schedule *schedule, Value part) {
  return split_range(k->b, k->sizes[k->plan->split_dim], schedule->parts, part,
                     k->plan->split_granule);
}

// Takes the last digit, in base `base`, off a number.
static Value take_digit(Builder *b, Value *number, Value base, bool is_first) {
  Value digit = is_first ? *number : ir_rem(b, *number, base);
  *number = ir_div(b, *number, base);
  return digit;
}

static void narrow_to(const CpuKernel *k, Task *task, int dim, Range range) {
  task->origin = position_moved(k, task->origin, dim, range.start);
  task->extents[dim] = range.length;
}

Task task_at(const CpuKernel *k, const Schedule *schedule, Value index) {
  Builder *b = k->b;
  const Plan *plan = k->plan;
  Task task = {.origin = position_origin(k)};
  memcpy(task.extents, k->sizes, sizeof task.extents);
  task.part = take_digit(b, &index, schedule->parts, false);
  if (plan->split_dim != NO_DIM)
    narrow_to(k, &task, plan->split_dim, part_range(k, schedule, task.part));
  Value tile = take_digit(b, &index, schedule->tiles, !plan->outer);
  Range range = tile_range(k, schedule, tile);
  narrow_to(k, &task, plan->tile_dim, range);
  bool may_repeat = plan->structure == STRUCTURE_ROWS && recipe_summed(k->recipe) &&
                    !k->recipe->is_in_place &&
                    static_value(ir_rem(b, k->sizes[plan->tile_dim], schedule->rows)) != 0 &&
                    static_value(schedule->rows) != 1;
  task.first_new =
      may_repeat ? ir_sub(b, ir_mul(b, tile, schedule->rows), range.start) : ir_index(b, 0);
  for (int dim = last_bit(plan->outer); dim >= 0; dim--) {
    if (!HAS_BIT(plan->outer, dim))
      continue;
    Value digit = take_digit(b, &index, k->sizes[dim], dim == next_bit(plan->outer, 0));
    task.origin = position_moved(k, task.origin, dim, digit);
  }
  return task;
}
