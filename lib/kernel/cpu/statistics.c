// What rows and columns share: all that is done once for each statistic.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"

#include <math.h>

// A sweep of the tile's statistics, which may update their tables in place.
#define IR_STATISTICS(tile, at, carries)                                                           \
  IR_SWEEP((tile)->k->b, sweep, .length = (tile)->count, .lanes = (tile)->k->plan->lanes, carries) \
    FOR_EACH_VECTOR(at, sweep)

static bool has_correction(const Problem *problem) {
  if (problem->source == STATISTICS_GIVEN)
    return element_bytes(problem->operands[OPERAND_MEAN]) > element_bytes(problem->element);
  return problem->subtract_mean;
}

Tile tile_for(const Kernel *k, const Tasks *tasks, Value task_index) {
  Tile tile = {k, tasks, task_at(k, tasks, task_index)};
  tile.count = tile.task.extents[k->plan->tile_dim];
  if (k->problem->subtract_mean)
    tile.hi = allocate_table(k, tasks->capacity);
  if (k->problem->source != STATISTICS_NONE)
    tile.sums[SUM_SQUARES] = allocate_table(k, tasks->capacity);
  if (has_correction(k->problem))
    tile.sums[SUM_DEVIATIONS] = allocate_table(k, tasks->capacity);
  return tile;
}

const Walker *tile_walker(const Tile *tile) {
  return tile->k->plan->structure == STRUCTURE_ROWS ? &ROW_WALKER : &COLUMN_WALKER;
}

int tile_sum_count(const Tile *tile) {
  return tile->hi.ptr ? SUM_COUNT : 1;
}

Position tile_sample(const Tile *tile, Position from, AxisSet dims, Value index, Value count) {
  Builder *b = tile->k->b;
  Value numerator = ir_with(b, ir_add, ir_add(b, index, index), 1);
  Value denominator = ir_add(b, count, count);
  FOR_EACH_BIT(dim, dims) {
    Value steps = ir_div(b, ir_mul(b, tile->task.extents[dim], numerator), denominator);
    from = position_moved(tile->k, from, dim, steps);
  }
  return from;
}

Linear load_line(const Kernel *k, LineTables lines, Value offset, int lanes) {
  Linear line = {.shift = load_table(k, lines.shift, offset, lanes)};
  line.slope = load_table(k, lines.slope, offset, lanes);
  line.intercept = load_table(k, lines.intercept, offset, lanes);
  return line;
}

void store_line(const Kernel *k, Linear line, LineTables lines, const Lanes *at) {
  store_table(k, line.shift, lines.shift, at);
  store_table(k, line.slope, lines.slope, at);
  store_table(k, line.intercept, lines.intercept, at);
}

static LineTables tables_of(const Tile *tile) {
  return (LineTables){tile->hi, tile->sums[SUM_SQUARES], tile->sums[SUM_DEVIATIONS]};
}

static Statistics load_statistics(const Tile *tile, const Lanes *at) {
  Linear fields = load_line(tile->k, tables_of(tile), at->offset, at->lanes);
  return (Statistics){fields.shift, fields.intercept, fields.slope};
}

static void store_statistics(const Tile *tile, Statistics statistics, const Lanes *at) {
  store_line(tile->k, (Linear){statistics.hi, statistics.variance, statistics.lo}, tables_of(tile),
             at);
}

// Turns sums into statistics. Where `may_move` holds, it moves each hi that was far from its mean
// onto it, and returns whether there was one.
static Value settle(const Tile *tile, Value share, Value may_move) {
  Builder *b = tile->k->b;
  Value moved = ir_bool(b, false);
  IR_STATISTICS(tile, at, CARRY(moved)) {
    Statistics fields = load_statistics(tile, at);
    Statistics statistics =
        formula_statistics(b, fields.hi, (Value[]){fields.variance, fields.lo}, share);
    if (static_value(may_move) != 0) {
      Value is_far = formula_is_far(b, statistics, tile->k->problem->epsilon);
      is_far = ir_and(b, is_far, may_move);
      Value mean = ir_add(b, statistics.hi, statistics.lo);
      statistics.hi = ir_select(b, is_far, mean, statistics.hi);
      moved = ir_or(b, moved, ir_any_lane(b, is_far));
    }
    store_statistics(tile, statistics, at);
  }
  return moved;
}

// One pass over the data is nearly always enough. Data that misleads the sample gets a second.
void tile_measure(const Tile *tile, Value is_summed) {
  Builder *b = tile->k->b;
  const Problem *problem = tile->k->problem;
  const Walker *walker = tile_walker(tile);
  Value share = formula_share(b, ir_product(b, tile->task.extents, problem_reduced(problem)),
                              problem->element);
  Value is_fresh = ir_with(b, ir_equal, is_summed, 0);
  if (tile->hi.ptr) {
    IR_IF(b, fresh, is_fresh)
      walker->estimate(tile);
  }
  bool may_repeat = tile->hi.ptr && walker->may_misjudge(tile);
  Value is_needed = ir_bool(b, true);
  IR_FOR(b, pass, .end = ir_index(b, may_repeat ? 2 : 1), CARRY(is_needed)) {
    IR_IF(b, needed, is_needed, CARRY(is_needed)) {
      IR_IF(b, unsummed, ir_or(b, is_fresh, ir_with(b, ir_not_equal, pass.index, 0)))
        walker->accumulate(tile);
      is_needed =
          settle(tile, share, may_repeat ? ir_with(b, ir_equal, pass.index, 0) : ir_bool(b, false));
    }
  }
}

static Value partial_offset(const Tile *tile, Value part, int field, const Lanes *at) {
  Builder *b = tile->k->b;
  Value row = ir_with(b, ir_add, ir_with(b, ir_mul, part, PARTIAL_FIELDS), field);
  Value start = ir_mul(b, row, ir_product(b, tile->k->sizes, tile->k->problem->kept));
  return ir_add(b, ir_add(b, start, tile->task.origin.offsets[LAYOUT_STATISTICS]), at->offset);
}

void tile_save_part(const Tile *tile, Value partials) {
  IR_STATISTICS(tile, at, NO_CARRY) {
    Statistics own = load_statistics(tile, at);
    Value fields[PARTIAL_FIELDS] = {own.variance, own.hi, own.lo};
    for (int field = 0; field < PARTIAL_FIELDS && fields[field].ptr; field++)
      ir_store(tile->k->b, fields[field], partials,
               partial_offset(tile, tile->task.part, field, at));
  }
}

static Statistics load_part(const Tile *tile, Value partials, Value part, const Lanes *at) {
  Value fields[PARTIAL_FIELDS] = {0};
  for (int field = 0; field < (tile->hi.ptr ? PARTIAL_FIELDS : 1); field++)
    fields[field] = ir_load(tile->k->b, partials, partial_offset(tile, part, field, at), at->lanes);
  return (Statistics){fields[1], fields[2], fields[0]};
}

// The parts' means of the deviations from `hi`, and of their squares, weighted by their lengths.
static Statistics merge_about(const Tile *tile, Value partials, Value hi, const Lanes *at) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  Element element = k->problem->element;
  Value zero = ir_constant(b, ir_lanes_type(ir_float_type(b, element), at->lanes), 0);
  Value sums[SUM_COUNT] = {zero, zero};
  IR_FOR(b, parts, .end = tile->tasks->parts, .carried = {sums, tile_sum_count(tile)}) {
    Statistics part = load_part(tile, partials, parts.index, at);
    Value weight = ir_index_to_float(b, part_range(k, tile->tasks, parts.index).length, element);
    formula_accumulate_part(b, part, hi, weight, sums);
  }
  return formula_statistics(b, hi, sums, formula_share(b, k->sizes[k->plan->split_dim], element));
}

// Every part merges in the same order, so all get the same statistics.
void tile_merge_parts(const Tile *tile, Value partials) {
  Builder *b = tile->k->b;
  IR_STATISTICS(tile, at, NO_CARRY) {
    Value hi = load_part(tile, partials, ir_index(b, 0), at).hi;
    if (hi.ptr)
      hi = formula_mean(b, merge_about(tile, partials, hi, at), tile->k->problem->element);
    store_statistics(tile, merge_about(tile, partials, hi, at), at);
  }
}

static void store_statistic_results(const Kernel *k, Statistics statistics, Span span) {
  Builder *b = k->b;
  const Problem *problem = k->problem;
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++) {
    if (!k->results[result].ptr)
      continue;
    Element wide = element_for_arithmetic(problem->element, problem->results[result]);
    Value value = result == RESULT_MEAN ? formula_mean(b, statistics, wide) : statistics.variance;
    if (problem->updates_running) {
      Value old = load_exact(k, result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE, span);
      Value count = ir_product(b, k->sizes, problem_reduced(problem));
      value = formula_running(b, (RunningRule){problem->momentum, problem->unbiased}, result, old,
                              value, count);
    }
    store_result(k, result, span, value);
  }
}

LineTables tile_finish(const Tile *tile) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  const Problem *problem = k->problem;
  if (problem->source == STATISTICS_NONE)
    return (LineTables){0};
  // The lines take the place of the statistics, unless the next tile's are to go there.
  LineTables lines = tables_of(tile);
  Value *tables[] = {&lines.shift, &lines.slope, &lines.intercept};
  for (int i = 0; k->plan->is_pipelined && i < COUNT_OF(tables); i++)
    if (tables[i]->ptr)
      *tables[i] = allocate_table(k, tile->tasks->capacity);
  IR_STATISTICS(tile, at, NO_CARRY) {
    Span span = {&tile->task.origin, k->plan->tile_dim, at};
    Statistics statistics;
    if (problem->source == STATISTICS_GIVEN) {
      Value mean = load_exact(k, OPERAND_MEAN, span);
      statistics = formula_given_statistics(b, mean, load_exact(k, OPERAND_VARIANCE, span),
                                            problem->element);
    } else {
      statistics = load_statistics(tile, at);
    }
    if (k->results[RESULT_VARIANCE].ptr) {
      IR_IF(b, first_part, ir_with(b, ir_equal, tile->task.part, 0))
        store_statistic_results(k, statistics, span);
    }
    store_line(k, formula_normalizer(b, statistics, problem->epsilon, problem->element), lines, at);
  }
  return lines;
}

void emit_empty_statistics(const Kernel *k) {
  Builder *b = k->b;
  if (!k->results[RESULT_VARIANCE].ptr)
    return;
  Value nan = ir_constant(b, ir_float_type(b, k->problem->element), NAN);
  Value mean = k->problem->subtract_mean ? nan : NO_VALUE;
  Position origin = position_origin(k);
  IR_FOR(b, loop, .end = ir_product(b, k->sizes, k->problem->kept))
    store_statistic_results(k, (Statistics){mean, mean, nan},
                            (Span){&origin, last_bit(k->problem->kept), &(Lanes){loop.index, 1}});
}
