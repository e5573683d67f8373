// Tiles whose vectors run along a reduced dimension.
#include "lib/conversions/simd/tile.h"

#include "lib/builder/arith.h"

static int last_dim(const Tile *tile) {
  return tile->k->problem->rank - 1;
}

static Value run_length(const Tile *tile) {
  return ir_product(tile->k->b, tile->task.extents, tile->k->plan->run);
}

// The reduced dimensions that lead from one run of a row to the next.
static AxisSet between_runs(const Tile *tile) {
  return problem_reduced(tile->k->problem) & ~tile->k->plan->run;
}

static int64_t static_row_length(const Tile *tile) {
  return static_value(
      ir_product(tile->k->b, tile->task.extents, problem_reduced(tile->k->problem)));
}

static Position row_start(const Tile *tile, Position from, Value row) {
  return position_moved(tile->k, from, tile->k->plan->tile_dim, row);
}

static Value zeros(const Tile *tile, int lanes) {
  Builder *b = tile->k->b;
  // Adding to a negative zero changes nothing, so the first add folds away.
  return ir_constant(b, ir_lanes_type(ir_float_type(b, tile->k->problem->element), lanes), -0.0);
}

// The mean of m of n values is within sqrt(n / m - 1) deviations of the mean of all, and one
// outlier moves it by less than sqrt(n) / m.
static int sample_vectors(int64_t row_length, int lanes) {
  int wanted = 32;
  if (row_length != DYNAMIC_SIZE && row_length <= 1024)
    wanted = row_length <= 4 * (int64_t)lanes ? lanes : row_length <= 192 ? 8 : 16;
  int vectors = (wanted + lanes - 1) / lanes;
  return vectors < 8 ? vectors : 8;
}

static Value mean_of_sample(const Tile *tile, Position row, Value length, int lanes, int vectors) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  Value count = ir_index(b, vectors);
  Value slack = ir_with(b, ir_sub, ir_with(b, ir_div, length, lanes), 1);
  Value sum = zeros(tile, lanes);
  for (int i = 0; i < vectors; i++) {
    Position run = tile_sample(tile, row, between_runs(tile), ir_index(b, i), count);
    Value vector = ir_with(b, ir_div, ir_with(b, ir_mul, slack, 2 * i + 1), 2 * vectors);
    Lanes at = {ir_with(b, ir_mul, vector, lanes), lanes};
    sum = ir_add(b, sum, load_input(k, (Span){&run, last_dim(tile), &at}));
  }
  return ir_with(b, ir_mul, ir_lane_sum(b, sum), 1.0 / (vectors * lanes));
}

static Value mean_of_short_run(const Tile *tile, Position row, Value length) {
  Builder *b = tile->k->b;
  Value sum = zeros(tile, 1);
  IR_FOR(b, loop, .end = length, CARRY(sum))
    sum =
        ir_add(b, sum, load_input(tile->k, (Span){&row, last_dim(tile), &(Lanes){loop.index, 1}}));
  return ir_mul(b, sum, formula_share(b, length, tile->k->problem->element));
}

static bool estimate(const Tile *tile) {
  Builder *b = tile->k->b;
  Value length = run_length(tile);
  int lanes = sweep_lanes(length, tile->k->plan->lanes);
  int64_t row_length = static_row_length(tile);
  IR_IF_ELSE(b, is_short, ir_with(b, ir_less, length, lanes)) {
    IR_FOR(b, rows, .end = tile->count) {
      Position row = row_start(tile, tile->task.origin, rows.index);
      Value hi = is_short.holds
                     ? mean_of_short_run(tile, row, length)
                     : mean_of_sample(tile, row, length, lanes, sample_vectors(row_length, lanes));
      store_table(tile->k, hi, tile->hi, &(Lanes){rows.index, 1});
    }
  }
  return row_length == DYNAMIC_SIZE || row_length > 4 * (int64_t)lanes;
}

// Sums in flight. Each chain has its own, so that the adds of neighbouring vectors overlap.
typedef struct {
  int lanes;
  int chain_count;
  int sum_count;
  Value values[UNROLL * SUM_COUNT];
} Chains;

static Chains start_chains(const Tile *tile, Value length) {
  Chains chains = {sweep_lanes(length, tile->k->plan->lanes), UNROLL, tile_sum_count(tile)};
  // Short rows overlap with one another instead.
  int64_t known = static_row_length(tile);
  while (known != DYNAMIC_SIZE && chains.chain_count > 1 &&
         known < (int64_t)4 * chains.chain_count * chains.lanes)
    chains.chain_count /= 2;
  for (int i = 0; i < UNROLL * SUM_COUNT; i++)
    chains.values[i] = zeros(tile, chains.lanes);
  return chains;
}

static Carried carry_chains(Chains *chains) {
  return (Carried){chains->values, chains->chain_count * chains->sum_count};
}

static Value *chain_sum(Chains *chains, int chain, int sum) {
  return &chains->values[chain * chains->sum_count + sum];
}

static Value join_chains(Builder *b, Chains *chains, int sum) {
  for (int half = chains->chain_count / 2; half >= 1; half /= 2)
    for (int chain = 0; chain < half; chain++)
      *chain_sum(chains, chain, sum) =
          ir_add(b, *chain_sum(chains, chain, sum), *chain_sum(chains, chain + half, sum));
  return *chain_sum(chains, 0, sum);
}

static void add_run(const Tile *tile, Chains *chains, Position start, Value length, Value hi) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  IR_SWEEP(b, sweep, length, chains->lanes, UNROLL, .may_overlap = true,
           .carried = carry_chains(chains)) {
    prefetch_outputs(k, &sweep, &start);
    FOR_EACH_VECTOR(at, sweep) {
      Value s = load_input(k, (Span){&start, last_dim(tile), at});
      // A lane with no element of its own holds hi, which adds nothing.
      if (at->is_new.ptr || at->lanes < chains->lanes) {
        Value filler = hi.ptr ? ir_broadcast(b, hi, chains->lanes) : zeros(tile, chains->lanes);
        s = at->is_new.ptr ? ir_select(b, at->is_new, s, filler) : ir_insert(b, s, filler, 0);
      }
      int chain = (int)(at - sweep.vectors) % chains->chain_count;
      formula_accumulate(b, s, hi, chain_sum(chains, chain, 0));
    }
  }
}

static void sum_short_row(const Tile *tile, Position row, Value hi, Value sums[SUM_COUNT]) {
  Value length = run_length(tile);
  Chains chains = start_chains(tile, length);
  IR_NEST(tile->k, runs, between_runs(tile), tile->task.extents, row, carry_chains(&chains))
    add_run(tile, &chains, runs.at, length, hi);
  for (int sum = 0; sum < chains.sum_count; sum++)
    sums[sum] = join_chains(tile->k->b, &chains, sum);
}

// In blocks, whose sums go into compensated totals.
static void sum_long_row(const Tile *tile, Position row, Value hi, Value sums[SUM_COUNT]) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  Value length = run_length(tile);
  int lanes = sweep_lanes(length, k->plan->lanes);
  Value blocks = ir_with(b, ir_ceil_div, length, CHAIN_LENGTH * UNROLL * lanes);
  Value zero = zeros(tile, lanes);
  // Each total is followed by what it has lost.
  Value totals[2 * SUM_COUNT] = {zero, zero, zero, zero};
  Carried carried = {totals, 2 * tile_sum_count(tile)};
  IR_NEST(k, runs, between_runs(tile), tile->task.extents, row, carried) {
    IR_FOR(b, loop, .end = blocks, .carried = carried) {
      Range block = split_range(b, length, blocks, loop.index, (int64_t)UNROLL * lanes);
      Chains chains = start_chains(tile, length);
      add_run(tile, &chains, position_moved(k, runs.at, last_dim(tile), block.start), block.length,
              hi);
      for (ptrdiff_t sum = 0; sum < chains.sum_count; sum++)
        formula_add_compensated(b, join_chains(b, &chains, (int)sum), &totals[2 * sum],
                                &totals[2 * sum + 1]);
    }
  }
  for (ptrdiff_t sum = 0; sum < tile_sum_count(tile); sum++)
    sums[sum] = totals[2 * sum];
}

// Whether no chain would be longer than CHAIN_LENGTH without blocks.
static bool has_short_rows(const Tile *tile) {
  int64_t row = static_row_length(tile);
  if (row == DYNAMIC_SIZE)
    return false;
  Value length = run_length(tile);
  int64_t run = static_value(length);
  int64_t stride = (int64_t)UNROLL * sweep_lanes(length, tile->k->plan->lanes);
  return row / run * ((run - 1) / stride + 1) <= CHAIN_LENGTH;
}

static void accumulate(const Tile *tile) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  IR_FOR(b, rows, .end = tile->count) {
    Position row = row_start(tile, tile->task.origin, rows.index);
    Value hi = load_table(k, tile->hi, rows.index, 1);
    Value sums[SUM_COUNT];
    (has_short_rows(tile) ? sum_short_row : sum_long_row)(tile, row, hi, sums);
    for (int sum = 0; sum < tile_sum_count(tile); sum++)
      store_table(k, ir_lane_sum(b, sums[sum]), tile->sums[sum], &(Lanes){rows.index, 1});
  }
}

// A scale and a bias that are the same all along the run join its line.
static Composed compose_for_run(const Tile *tile, Line line, const Position *start) {
  const Kernel *k = tile->k;
  const AxisSet *varies = k->problem->varies;
  Composed composed = {.has_scale = !HAS_BIT(varies[OPERAND_SCALE], last_dim(tile))};
  composed.has_bias = composed.has_scale && !HAS_BIT(varies[OPERAND_BIAS], last_dim(tile));
  Value scale = composed.has_scale ? load_operand(k, OPERAND_SCALE, (Span){start}) : NO_VALUE;
  Value bias = composed.has_bias ? load_operand(k, OPERAND_BIAS, (Span){start}) : NO_VALUE;
  composed.line = formula_compose(k->b, line, scale, bias);
  return composed;
}

static void apply(const Tile *tile, LineTables lines) {
  const Kernel *k = tile->k;
  Builder *b = k->b;
  const Plan *plan = k->plan;
  int last = last_dim(tile);
  IR_NEST(k, above, plan->height, tile->task.extents, tile->task.origin) {
    IR_FOR(b, rows, .end = tile->count) {
      Line line = load_line(k, lines, rows.index, 1);
      IR_NEST(k, runs, plan->inner & ~BIT(last), tile->task.extents,
              row_start(tile, above.at, rows.index)) {
        Composed composed = compose_for_run(tile, line, &runs.at);
        IR_SWEEP(b, sweep, tile->task.extents[last], plan->lanes, UNROLL, .may_overlap = true) {
          if (k->problem->source == STATISTICS_COMPUTED)
            prefetch_inputs(k, &sweep, &runs.at, plan->tile_dim, tile->count);
          FOR_EACH_VECTOR(at, sweep)
            emit_output(k, composed, (Span){&runs.at, last, at});
        }
      }
    }
  }
}

const Walker ROW_WALKER = {estimate, accumulate, apply};
