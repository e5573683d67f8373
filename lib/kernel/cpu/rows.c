// Tiles whose vectors run along a reduced dimension.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"

static int last_dim(const Tile *tile) {
  return tile->k->problem->rank - 1;
}

static Position row_start(const Tile *tile, Position from, Value row) {
  return position_moved(tile->k, from, tile->k->plan->tile_dim, row);
}

static Value extent_of(const Tile *tile, AxisSet dims) {
  return ir_product(tile->k->b, tile->task.extents, dims);
}

// No row is longer than this. DYNAMIC_SIZE if there is no telling.
static int64_t longest_row(const Tile *tile) {
  const Kernel *k = tile->k;
  AxisSet reduced = problem_reduced(k->problem);
  int64_t known = static_value(extent_of(tile, reduced));
  bool is_bounded = reduced == BIT(last_dim(tile)) && k->plan->max_inner;
  return known == DYNAMIC_SIZE && is_bounded ? k->plan->max_inner : known;
}

//===--- The estimate ---===//

// The mean of m of n values is within sqrt(n / m - 1) deviations of the mean of all, and one
// outlier moves it by less than sqrt(n) / m.
static int sample_vectors(int64_t row_length, int lanes) {
  int wanted = 16;
  if (row_length != DYNAMIC_SIZE && row_length <= 192)
    wanted = row_length <= 4 * (int64_t)lanes ? lanes : 8;
  else if (row_length > 1024)
    wanted = 32;
  int vectors = (wanted + lanes - 1) / lanes;
  return vectors < 8 ? vectors : 8;
}

static Value mean_of_sample(const Tile *tile, Position row, Value length, int lanes) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  int vectors = sample_vectors(longest_row(tile), lanes);
  AxisSet between_runs = problem_reduced(k->problem) & ~k->plan->run;
  Value count = ir_index(b, vectors);
  Value slack = ir_with(b, ir_sub, ir_with(b, ir_div, length, lanes), 1);
  Value sum = empty_sum(k, lanes);
  for (int i = 0; i < vectors; i++) {
    Position run = tile_sample(tile, row, between_runs, ir_index(b, i), count);
    Value vector = ir_with(b, ir_div, ir_with(b, ir_mul, slack, 2 * i + 1), 2 * vectors);
    Lanes at = {ir_with(b, ir_mul, vector, lanes), lanes};
    sum = ir_add(b, sum, load_input(k, (Span){&run, last_dim(tile), &at}));
  }
  return ir_with(b, ir_mul, ir_lane_sum(b, sum), 1.0 / (vectors * lanes));
}

// About the first element, so that it is exact for a constant row, which may get no second pass.
static Value mean_of_run(const Tile *tile, Position row, Value length) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  Value first = load_input(k, (Span){&row});
  Value sum = empty_sum(k, 1);
  IR_FOR(b, loop, .start = ir_index(b, 1), .end = length, CARRY(sum)) {
    Value s = load_input(k, (Span){&row, last_dim(tile), &(Lanes){loop.index, 1}});
    sum = ir_add(b, sum, ir_sub(b, s, first));
  }
  return ir_fma(b, sum, formula_share(b, length, k->problem->element), first);
}

static void estimate(const Tile *tile) {
  Builder *b = tile->k->b;
  const Plan *plan = tile->k->plan;
  Value length = extent_of(tile, plan->run);
  int lanes = sweep_lanes(length, plan->lanes);
  IR_IF_ELSE(b, is_short,
             plan->fills_vector ? ir_bool(b, false) : ir_with(b, ir_less, length, lanes)) {
    IR_FOR(b, rows, .end = tile->count) {
      Position row = row_start(tile, tile->task.origin, rows.index);
      Value hi = is_short.holds ? mean_of_run(tile, row, length)
                                : mean_of_sample(tile, row, length, lanes);
      store_table(tile->k, hi, tile->hi, &(Lanes){rows.index, 1});
    }
  }
}

static bool may_misjudge(const Tile *tile) {
  int64_t longest = longest_row(tile);
  int lanes = sweep_lanes(extent_of(tile, tile->k->plan->run), tile->k->plan->lanes);
  return longest == DYNAMIC_SIZE || longest > 4 * (int64_t)lanes;
}

//===--- The walk ---===//

// One pass over a row, which applies the row of one tile, sums that of another, or does both.
typedef struct {
  const Tile *tile;
  const Kernel *k;
  // The dimensions that are swept as one, their length, and the reduced ones that lead from one
  // such run to the next.
  AxisSet run;
  Value length;
  AxisSet between_runs;
  int lanes;

  // Null unless the walk applies.
  const LineTables *lines;
  Linear line;

  // Null unless the walk sums. `ahead` leads from a position in the applied tile to that in this.
  const Tile *summed;
  Position ahead;
  Value hi;
  // Each chain has sums of its own, so that the adds of neighbouring vectors overlap.
  int chain_count;
  int sum_count;
  Value chains[UNROLL * SUM_COUNT];
} Walk;

static Carried carry_chains(Walk *w) {
  return (Carried){w->chains, w->chain_count * w->sum_count};
}

static Value *chain_sums(Walk *w, ptrdiff_t chain) {
  return &w->chains[chain * w->sum_count];
}

static void clear_chains(Walk *w) {
  Value zero = empty_sum(w->k, w->lanes);
  for (int i = 0; i < COUNT_OF(w->chains); i++)
    w->chains[i] = zero;
}

// Into the first chain.
static void join_chains(Walk *w) {
  for (int half = w->chain_count / 2; half >= 1; half /= 2)
    for (int i = 0; i < half * w->sum_count; i++)
      w->chains[i] = ir_add(w->k->b, w->chains[i], chain_sums(w, half)[i]);
}

static void add_vector(Walk *w, Span span, int chain) {
  Builder *b = w->k->b;
  Value s = load_input(w->k, span);
  // A lane with no element of its own holds hi, which adds nothing.
  if (span.lanes->is_new.ptr || span.lanes->lanes < w->lanes) {
    Value filler = w->hi.ptr ? ir_broadcast(b, w->hi, w->lanes) : empty_sum(w->k, w->lanes);
    s = span.lanes->is_new.ptr
            ? ir_select(b, in_lane_order(w->k, span, span.lanes->is_new), s, filler)
            : ir_insert(b, s, filler, 0);
  }
  formula_accumulate(b, s, w->hi, chain_sums(w, chain));
}

// A scale and a bias that are the same all along the run join its line.
static Composed compose_for_run(const Walk *w, const Position *start) {
  const Kernel *k = w->k;
  const AxisSet *varies = k->problem->varies;
  Composed composed = {.has_scale = !(varies[OPERAND_SCALE] & w->run)};
  composed.has_bias = composed.has_scale && !(varies[OPERAND_BIAS] & w->run);
  Value scale = composed.has_scale ? load_operand(k, OPERAND_SCALE, (Span){start}) : NO_VALUE;
  Value bias = composed.has_bias ? load_operand(k, OPERAND_BIAS, (Span){start}) : NO_VALUE;
  composed.line = formula_compose(k->b, w->line, scale, bias);
  return composed;
}

static void walk_run(Walk *w, Position start, Value length) {
  const Kernel *k = w->k;
  int dim = last_dim(w->tile);
  Position summed = w->lines && w->summed ? position_sum(k, start, w->ahead) : start;
  Composed composed = w->lines ? compose_for_run(w, &start) : (Composed){0};
  // A row that is measured is walked down its height, with jumps that no hardware foresees.
  int jump_dim = w->summed ? last_bit(k->plan->height) : NO_AXIS;
  IR_SWEEP(k->b, sweep, length, w->lanes, k->plan->unroll, .may_overlap = true,
           .fills_vector = k->plan->fills_vector, .carried = carry_chains(w)) {
    prefetch_input(k, &sweep, &summed, jump_dim, NO_VALUE);
    if (w->lines)
      prefetch_output(k, &sweep, &start, jump_dim, NO_VALUE);
    FOR_EACH_VECTOR(at, sweep) {
      if (w->summed)
        add_vector(w, (Span){&summed, dim, at}, (int)(at - sweep.vectors) % w->chain_count);
      if (w->lines)
        emit_output(k, composed, (Span){&start, dim, at});
    }
  }
}

// Whether no chain gets longer than CHAIN_LENGTH if a row is summed in one go.
static bool has_short_rows(const Walk *w) {
  int64_t row = longest_row(w->tile);
  if (row == DYNAMIC_SIZE)
    return false;
  int64_t run = w->between_runs ? static_value(w->length) : row;
  int64_t stride = (int64_t)w->chain_count * w->lanes;
  return row / run * ((run - 1) / stride + 1) <= CHAIN_LENGTH;
}

// A sum's total is followed, `sum_count` places on, by what it has lost.
static void flush_chains(Walk *w, Value *totals) {
  join_chains(w);
  for (int sum = 0; sum < w->sum_count; sum++)
    add_to_total(w->k, w->chains[sum], &totals[sum], &totals[w->sum_count + sum]);
}

// In blocks, whose sums go into compensated totals. The last block of a run takes what is left, and
// that of a lone run needs no flush. Leaves the sums in the first chain.
static void walk_long_row(Walk *w, Position row) {
  const Kernel *k = w->k;
  Builder *b = k->b;
  Value block = ir_index(b, (int64_t)CHAIN_LENGTH * w->chain_count * w->lanes);
  Value leading_blocks = ir_with(b, ir_sub, ir_with(b, ir_max, ir_div(b, w->length, block), 1), 1);
  Value leading = ir_mul(b, leading_blocks, block);
  Value zero = empty_sum(k, w->lanes);
  Value totals[2 * SUM_COUNT] = {zero, zero, zero, zero};
  Carried carried = {totals, 2 * w->sum_count};
  IR_NEST(k, runs, w->between_runs, w->tile->task.extents, row, carried) {
    IR_FOR(b, blocks, .end = leading, .step = static_value(block), .carried = carried) {
      clear_chains(w);
      walk_run(w, position_moved(k, runs.at, last_dim(w->tile), blocks.index), block);
      flush_chains(w, totals);
    }
    clear_chains(w);
    Position rest = position_moved(k, runs.at, last_dim(w->tile), leading);
    walk_run(w, rest, ir_sub(b, w->length, leading));
    if (w->between_runs)
      flush_chains(w, totals);
    else
      join_chains(w);
  }
  for (int sum = 0; sum < w->sum_count; sum++)
    w->chains[sum] = w->between_runs ? totals[sum] : ir_add(b, totals[sum], w->chains[sum]);
}

static void walk_row(Walk *w, Position row) {
  if (w->summed && !has_short_rows(w)) {
    walk_long_row(w, row);
    return;
  }
  clear_chains(w);
  IR_NEST(w->k, runs, w->between_runs, w->tile->task.extents, row, carry_chains(w))
    walk_run(w, runs.at, w->length);
  join_chains(w);
}

// Short rows overlap with one another, and a pipeline has other work to overlap with.
static int count_chains(const Walk *w) {
  int chains = w->k->plan->unroll / (w->k->plan->is_pipelined ? 2 : 1);
  int64_t row = longest_row(w->tile);
  while (row != DYNAMIC_SIZE && chains > 1 && row < (int64_t)4 * chains * w->lanes)
    chains /= 2;
  return chains;
}

static void walk_tile(const Tile *tile, const LineTables *lines, const Tile *summed) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  // A pipeline sums in one order, whether or not it applies too, so that a row's result does not
  // depend on its place.
  AxisSet run = lines || k->plan->is_pipelined ? BIT(last_dim(tile)) : k->plan->run;
  Walk w = {tile, k, run, .lines = lines, .summed = summed};
  w.length = extent_of(tile, w.run);
  w.lanes = sweep_lanes(w.length, k->plan->lanes);
  // With nothing to sum, the walk can keep to the order of memory.
  AxisSet above_rows = summed ? 0 : k->plan->height;
  w.between_runs = problem_reduced(k->problem) & ~w.run & ~above_rows;
  if (summed) {
    w.ahead = position_difference(k, summed->task.origin, tile->task.origin);
    w.sum_count = tile_sum_count(summed);
    w.chain_count = count_chains(&w);
  }
  IR_NEST(k, above, above_rows, tile->task.extents, tile->task.origin) {
    IR_FOR(b, rows, .end = tile->count) {
      if (lines)
        w.line = load_line(k, *lines, rows.index, 1);
      if (summed)
        w.hi = load_table(k, summed->hi, rows.index, 1);
      walk_row(&w, row_start(tile, above.at, rows.index));
      for (int sum = 0; summed && sum < w.sum_count; sum++)
        store_table(k, ir_lane_sum(b, w.chains[sum]), summed->sums[sum], &(Lanes){rows.index, 1});
    }
  }
}

static void accumulate(const Tile *tile) {
  walk_tile(tile, NULL, tile);
}

static void apply(const Tile *tile, LineTables lines, const Tile *next) {
  walk_tile(tile, &lines, next);
}

const Walker ROW_WALKER = {estimate, may_misjudge, accumulate, apply};
