// Tiles whose vectors run along a reduced dimension. Each fiber is a row.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"
#include "lib/kernel/cpu/lane_sums.h"

static int last_dim(const Tile *tile) {
  return tile->k->recipe->rank - 1;
}

static Position row_start(const Tile *tile, Position from, Value row) {
  return position_moved(tile->k, from, tile->k->plan->tile_dim, row);
}

static Value extent_of(const Tile *tile, AxisSet dims) {
  return ir_product(tile->k->b, tile->task.extents, dims);
}

// No row is longer than this. DYNAMIC_SIZE if there is no telling.
static int64_t longest_row(const Tile *tile) {
  const CpuKernel *k = tile->k;
  AxisSet reduced = recipe_reduced(k->recipe);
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

// A row whose pivot is wanted.
typedef struct {
  const Phase *phase;
  Position start;
  Env env;
} Row;

static Value first_term(const Tile *tile, const Row *row, Place place) {
  return load_terms(tile->k, row->phase, place, row->env).terms[0].high;
}

static Value sum_of_sample(const Tile *tile, const Row *row, Value length, int lanes, int vectors) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  AxisSet between_runs = recipe_reduced(k->recipe) & ~k->plan->run;
  Value count = ir_index(b, vectors);
  Value slack = ir_with(b, ir_sub, ir_with(b, ir_div, length, lanes), 1);
  Value sum = empty_sum(k, lanes);
  for (int i = 0; i < vectors; i++) {
    Position run = tile_sample(tile, row->start, between_runs, ir_index(b, i), count);
    Value vector = ir_with(b, ir_div, ir_with(b, ir_mul, slack, 2 * i + 1), 2 * vectors);
    Lanes at = {ir_with(b, ir_mul, vector, lanes), lanes};
    sum = ir_add(b, sum, first_term(tile, row, (Place){&run, last_dim(tile), &at, true}));
  }
  return sum;
}

static void estimate_pivots(const Tile *tile, const Phase *phase) {
  Builder *b = tile->k->b;
  const Plan *plan = tile->k->plan;
  Value length = extent_of(tile, plan->run);
  int widest = sweep_lanes(length, plan->lanes);
  IR_IF_ELSE(b, is_short,
             plan->fills_vector ? ir_bool(b, false) : ir_with(b, ir_less, length, widest)) {
    int lanes = is_short.holds ? 1 : widest;
    int vectors = is_short.holds ? 4 : sample_vectors(longest_row(tile), lanes);
    return_tables(tile->k);
    LaneSums means = lane_sums_open(tile, tile->tables.of[phase->reduction.pivot], lanes,
                                    1.0 / (vectors * lanes));
    IR_FOR(b, rows, .end = tile->count) {
      Row row = {phase, row_start(tile, tile->task.origin, rows.index)};
      row.env = load_variables(tile->k, &tile->tables, phase->uses, rows.index, 1);
      lane_sums_put(&means, rows.index, sum_of_sample(tile, &row, length, lanes, vectors));
    }
    lane_sums_close(&means);
  }
}

//===--- The walk ---===//

// One pass over a row, which maps the row of one tile, sums that of another, or does both.
typedef struct {
  const Tile *tile;
  const CpuKernel *k;
  // The dimensions that are swept as one, their length, and the reduced ones that lead from one
  // such run to the next.
  AxisSet run;
  Value length;
  AxisSet between_runs;
  int lanes;

  // The row's variables are in the two envs.
  bool maps;
  Env map_env;

  // Null unless the walk sums. `ahead` leads from a position in the mapped tile to that in this.
  const Tile *summed;
  const Phase *phase;
  Env reduce_env;
  Position ahead;
  // Each chain has sums of its own, so that the adds of neighbouring vectors overlap.
  int chain_count;
  int accumulator_count;
  // Within a run, the plan's register sums follow the last chain.
  Value chains[UNROLL * MAX_ACCUMULATORS + MAX_TENSORS];
} Walk;

static Carried carry_chains(Walk *w) {
  return (Carried){w->chains, w->chain_count * w->accumulator_count};
}

static Value *chain_sums(Walk *w, ptrdiff_t chain) {
  return &w->chains[chain * w->accumulator_count];
}

static void clear_chains(Walk *w) {
  fill_values(w->chains, COUNT_OF(w->chains), empty_sum(w->k, w->lanes));
}

// Into the first chain.
static void join_chains(Walk *w) {
  for (int half = w->chain_count / 2; half >= 1; half /= 2)
    for (int i = 0; i < half * w->accumulator_count; i++)
      w->chains[i] = ir_add(w->k->b, w->chains[i], chain_sums(w, half)[i]);
}

// One of the vectors that a sweep has joined.
static Value piece_of(const Walk *w, Value joined, int first) {
  return lanes_of(type_of(joined)) > w->lanes ? ir_slice(w->k->b, joined, joined, first, w->lanes)
                                              : joined;
}

static void add_vector(Walk *w, Place place, int chain) {
  Builder *b = w->k->b;
  const Reduction *reduction = &w->phase->reduction;
  const Lanes *at = place.lanes;
  Env env = load_terms(w->k, w->phase, place, w->reduce_env);
  if (w->phase == w->k->recipe->phases)
    save_prologue(w->k, place, env);
  Value pivot = pivot_in(&env, w->phase);
  // A lane with no element of its own holds the pivot or zero, which add nothing.
  for (int i = 0; (at->is_new.ptr || at->lanes < w->lanes) && i < reduction->term_count; i++) {
    Value filler =
        i == 0 && pivot.ptr ? ir_broadcast(b, pivot, w->lanes) : empty_sum(w->k, w->lanes);
    Value *term = &env.terms[i].high;
    *term = at->is_new.ptr ? ir_select(b, in_lane_order(w->k, place, at->is_new), *term, filler)
                           : ir_insert(b, *term, filler, 0);
  }
  for (int first = 0; first < at->lanes; first += w->lanes) {
    Env piece = env;
    for (int i = 0; i < reduction->term_count; i++)
      piece.terms[i].high = piece_of(w, env.terms[i].high, first);
    sums_add_terms(&piece, reduction, pivot, chain_sums(w, chain++ % w->chain_count));
  }
}

static TensorSet register_sums(const Walk *w) {
  return w->maps ? w->k->plan->register_sums : 0;
}

static Value *register_of(Walk *w, int tensor) {
  return chain_sums(w, w->chain_count) + count_bits(register_sums(w) & bits_below(tensor));
}

static void add_terms_of_map(Walk *w, Place place, const Env *env) {
  const CpuKernel *k = w->k;
  Builder *b = k->b;
  const Lanes *at = place.lanes;
  FOR_EACH_BIT(tensor, register_sums(w)) {
    Value term = ir_broadcast(b, env->tensors[tensor], at->lanes);
    Value zero = empty_sum(k, w->lanes);
    if (at->is_new.ptr)
      term = ir_select(b, in_lane_order(k, place, at->is_new), term, zero);
    else if (at->lanes < w->lanes)
      term = ir_insert(b, term, zero, 0);
    for (int first = 0; first < at->lanes; first += w->lanes)
      *register_of(w, tensor) = ir_add(b, *register_of(w, tensor), piece_of(w, term, first));
  }
  FOR_EACH_BIT(tensor, k->plan->block_partials) {
    BlockPartials partials =
        partials_in_scratch(k, tensor, place.start->offsets[k->layouts[tensor]]);
    add_to_partials(k, partials, at, term_at(k, tensor, place, env));
  }
  add_to_sums(k, recipe_summed(k->recipe) & ~register_sums(w) & ~k->plan->block_partials, place,
              env);
}

static void walk_run(Walk *w, Position start, Value length) {
  const CpuKernel *k = w->k;
  const Phase *last = recipe_element_map(k->recipe);
  int dim = last_dim(w->tile);
  Position summed = w->maps && w->summed ? position_sum(k, start, w->ahead) : start;
  int absorbed = w->maps ? k->plan->absorbed : 0;
  Env env = absorb_tensors(k, absorbed, (Place){&start}, w->map_env);
  TensorSet summed_tensors = w->summed ? w->phase->reads | saved_tensors(k) : 0;
  // A row that is summed is walked down its height, with jumps that no hardware foresees.
  int prefetch_dim = w->summed ? last_bit(k->plan->height) : NO_DIM;
  Carried carried = carry_chains(w);
  carried.count += count_bits(register_sums(w));
  FOR_EACH_BIT(tensor, register_sums(w))
    *register_of(w, tensor) = empty_sum(k, w->lanes);
  IR_SWEEP(k->b, sweep, length, w->lanes, k->plan->unroll, .may_overlap = true,
           .fills_vector = k->plan->fills_vector, .carried = carried,
           .joins = (w->maps && last->has_transcendental) ||
                    (w->summed && w->phase->has_transcendental)) {
    prefetch_tensors(k, summed_tensors, &sweep, &summed, prefetch_dim, NO_VALUE);
    if (w->maps)
      prefetch_tensors(k, (last->reads | last->writes) & ~summed_tensors, &sweep, &start,
                       prefetch_dim, NO_VALUE);
    FOR_EACH_VECTOR(at, sweep) {
      if (w->summed)
        add_vector(w, (Place){&summed, dim, at, true}, (int)(at - sweep.vectors));
      if (!w->maps)
        continue;
      Env mapped = map_elements(k, absorbed, (Place){&start, dim, at, true}, env);
      add_terms_of_map(w, (Place){&start, dim, at, true}, &mapped);
    }
  }
  FOR_EACH_BIT(tensor, register_sums(w))
    add_to_sum(k, tensor, start.offsets[k->layouts[tensor]],
               ir_lane_sum(k->b, *register_of(w, tensor)));
}

// Whether no chain gets longer than the plan's if a row is summed in one go.
static bool has_short_rows(const Walk *w) {
  int64_t row = longest_row(w->tile);
  if (row == DYNAMIC_SIZE)
    return false;
  int64_t run = w->between_runs ? static_value(w->length) : row;
  int64_t stride = (int64_t)w->chain_count * w->lanes;
  return row / run * ((run - 1) / stride + 1) <= w->k->plan->chain_length;
}

// A sum's total is followed, `accumulator_count` places on, by what it has lost.
static void flush_chains(Walk *w, Value *totals) {
  join_chains(w);
  for (int sum = 0; sum < w->accumulator_count; sum++)
    add_to_total(w->k, w->phase, w->chains[sum], &totals[sum], &totals[w->accumulator_count + sum]);
}

// In blocks, whose sums go into compensated totals. The last block of a run takes what is left, and
// that of a lone run needs no flush. Leaves the sums in the first chain.
static void walk_long_row(Walk *w, Position row) {
  const CpuKernel *k = w->k;
  Builder *b = k->b;
  Value block = ir_index(b, k->plan->block_length * w->chain_count * w->lanes);
  Value leading_blocks = ir_with(b, ir_sub, ir_with(b, ir_max, ir_div(b, w->length, block), 1), 1);
  Value leading = ir_mul(b, leading_blocks, block);
  Value totals[2 * MAX_ACCUMULATORS];
  fill_values(totals, COUNT_OF(totals), empty_sum(k, w->lanes));
  Carried carried = {totals, 2 * w->accumulator_count};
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
  for (int sum = 0; sum < w->accumulator_count; sum++)
    w->chains[sum] = w->between_runs ? totals[sum] : ir_add(b, totals[sum], w->chains[sum]);
}

static void walk_row(Walk *w, Position row) {
  if ((w->summed || register_sums(w)) && !has_short_rows(w)) {
    walk_long_row(w, row);
    return;
  }
  clear_chains(w);
  IR_NEST(w->k, runs, w->between_runs, w->tile->task.extents, row, carry_chains(w))
    walk_run(w, runs.at, w->length);
  join_chains(w);
}

// Short rows overlap with one another, and a pipeline has other work to overlap with. So have
// several terms, whose chains would not all fit in registers.
static int count_chains(const Walk *w) {
  int chains = w->k->plan->unroll / (w->k->plan->is_pipelined ? 2 : 1);
  chains = chains > 1 && w->phase->reduction.term_count > 1 ? chains / 2 : chains;
  int64_t row = longest_row(w->tile);
  while (row != DYNAMIC_SIZE && chains > 1 && row < (int64_t)4 * chains * w->lanes)
    chains /= 2;
  return chains;
}

static void walk_tile(const Tile *tile, bool maps, const Tile *summed, const Phase *phase) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  // A pipeline sums in one order, whether or not it maps too, so that a row's result does not
  // depend on its place.
  AxisSet run = maps || k->plan->is_pipelined ? BIT(last_dim(tile)) : k->plan->run;
  Walk w = {tile, k, run, .maps = maps, .summed = summed, .phase = phase, .chain_count = 1};
  w.length = extent_of(tile, w.run);
  w.lanes = sweep_lanes(w.length, k->plan->lanes);
  // With nothing to sum, the walk can keep to the order of memory.
  AxisSet above_rows = summed ? 0 : k->plan->height;
  w.between_runs = recipe_reduced(k->recipe) & ~w.run & ~above_rows;
  if (summed) {
    w.ahead = position_difference(k, summed->task.origin, tile->task.origin);
    w.accumulator_count = accumulator_count(&phase->reduction);
    w.chain_count = count_chains(&w);
  }
  return_tables(k);
  LaneSums sums[MAX_ACCUMULATORS];
  for (int sum = 0; sum < w.accumulator_count; sum++)
    sums[sum] = lane_sums_open(tile, tile_accumulator_table(summed, phase, sum), w.lanes, 1);
  IR_NEST(k, above, above_rows, tile->task.extents, tile->task.origin) {
    IR_FOR(b, rows, maps ? tile->task.first_new : NO_VALUE, tile->count) {
      if (maps)
        w.map_env =
            load_variables(k, &tile->tables, recipe_element_map(k->recipe)->uses, rows.index, 1);
      if (summed)
        w.reduce_env =
            load_variables(k, &summed->tables, variables_to_reduce(phase), rows.index, 1);
      walk_row(&w, row_start(tile, above.at, rows.index));
      for (int sum = 0; sum < w.accumulator_count; sum++)
        lane_sums_put(&sums[sum], rows.index, w.chains[sum]);
    }
  }
  for (int sum = 0; sum < w.accumulator_count; sum++)
    lane_sums_close(&sums[sum]);
}

static void reduce(const Tile *tile, const Phase *phase) {
  walk_tile(tile, false, tile, phase);
}

static void map(const Tile *tile, const Tile *next) {
  walk_tile(tile, true, next, tile->k->recipe->phases);
}

// The next task may add to another part of a tensor that varies along the outer dimensions.
void flush_row_partials(const Tile *tile, Value done, Value is_last, Value next) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Schedule *schedule = tile->schedule;
  Value period = ir_div(b, ir_index(b, k->plan->chain_length), schedule->rows);
  Value is_due = ir_or(b, is_last, ir_with(b, ir_equal, ir_rem(b, done, period), 0));
  if (k->plan->outer) {
    Value left = ir_rem(b, next, ir_mul(b, schedule->tiles, schedule->parts));
    is_due = ir_or(b, is_due, ir_with(b, ir_equal, left, 0));
  }
  IR_IF(b, due, is_due) {
    Value length = kernel_count(k, k->plan->inner);
    FOR_EACH_BIT(tensor, k->plan->block_partials) {
      Value offset = tile->task.origin.offsets[k->layouts[tensor]];
      offset = ir_sub(b, offset, ir_rem(b, offset, length));
      flush_partials(k, tensor, partials_in_scratch(k, tensor, offset), offset, length);
    }
  }
}

const TileLoops ROW_LOOPS = {estimate_pivots, reduce, map};
