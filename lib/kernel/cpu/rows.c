// Tiles whose vectors run along a reduced dimension, so that each fiber is a row. A layer norm's
// inner loop is in walk_run.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/vector.h"

static int last_dim(const Tile *tile) {
  return tile->k->recipe->rank - 1;
}

static Position row_start(const Tile *tile, Position from, Value row) {
  return position_moved(tile->k, from, tile->k->plan->tile_dim, row);
}

//===--- From lanes to rows ---===//

// Combines the lanes of a vector from each row, into the row's entry of a table. The vectors may
// wait in a buffer, to be combined `size` rows at a time.
typedef struct {
  BinaryOp combine;
  Value table;
  int size;
  Value buffer;
} Batch;

static Batch batch_open(const Tile *tile, const Combiner *combiner, Value table, int lanes) {
  int size = rows_per_batch(tile->schedule, lanes);
  Value buffer = size > 1 ? borrow_table(tile->k, tile->schedule->capacity * MAX_ROW_BATCH) : table;
  return (Batch){combiner->combine, table, size, buffer};
}

static Lanes in_batch(Builder *b, const Batch *batch, Value row) {
  return (Lanes){ir_with(b, ir_mul, row, batch->size), batch->size};
}

static void batch_put(Builder *b, const Batch *batch, Value row, Value vector) {
  vector = ir_combine_lanes(b, batch->combine, vector, batch->size);
  store_lanes(b, vector, batch->buffer, in_batch(b, batch, row));
}

static void batch_close(const Tile *tile, const Batch *batch) {
  Builder *b = tile->k->b;
  if (batch->size == 1)
    return;
  IR_VECTORS(tile->k, at, LOOP_TABLES, tile->count, .lanes = batch->size) {
    Value rows[MAX_ROW_BATCH] = {0};
    for (int i = 0; i < at->count; i++)
      rows[i] = load_lanes(b, batch->buffer, in_batch(b, batch, ir_with(b, ir_add, at->offset, i)));
    Value results = at->count > 1 ? ir_combine_lanes_of_each(b, batch->combine, rows)
                                  : ir_combine_lanes(b, batch->combine, rows[0], 1);
    store_lanes(b, results, batch->table, *at);
  }
}

//===--- The pivots ---===//

// A vector whose lanes add up to the mean of a sample, which is spread evenly over the row.
static Value sample_row(const Tile *tile, const Phase *phase, Value row, Value length, int lanes) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  int loads = (k->plan->reduce.sample_size + lanes - 1) / lanes;
  loads = loads < MAX_SAMPLE_LOADS ? loads : MAX_SAMPLE_LOADS;
  AxisSet between_runs = recipe_reduced(k->recipe) & ~k->plan->reduce.run;
  Position start = row_start(tile, tile->task.origin, row);
  Env env = load_variables(k, &tile->tables, phase->uses, one_lane(row));
  Value count = ir_index(b, loads);
  Value last = ir_with(b, ir_sub, ir_with(b, ir_div, length, lanes), 1);
  Value sum = identity_of(k, &COMBINE_SUM, lanes);
  for (int i = 0; i < loads; i++) {
    Position run = tile_sample(tile, start, between_runs, ir_index(b, i), count);
    Value vector = ir_with(b, ir_div, ir_with(b, ir_mul, last, 2 * i + 1), 2 * loads);
    Place place = {&run, last_dim(tile), {ir_with(b, ir_mul, vector, lanes), lanes, true}};
    sum = ir_add(b, sum, evaluate_at(k, phase, place, env).terms[0].high);
  }
  return ir_with(b, ir_mul, sum, 1.0 / (loads * lanes));
}

static void estimate_pivots(const Tile *tile, const Phase *phase) {
  const CpuKernel *k = tile->k;
  Value length = ir_product(k->b, tile->task.extents, k->plan->reduce.run);
  bool may_be_tiny = k->plan->vector.remainders[LOOP_ELEMENTS] != REMAINDER_OVERLAP_ALWAYS;
  IR_FOR_EACH_WIDTH(k, lanes, length, k->plan->reduce.widths | may_be_tiny) {
    return_tables(k);
    Batch pivots = batch_open(tile, &COMBINE_SUM, tile->tables.of[phase->reduction.pivot], lanes);
    IR_FOR(k->b, rows, .end = tile->count)
      batch_put(k->b, &pivots, rows.index, sample_row(tile, phase, rows.index, length, lanes));
    batch_close(tile, &pivots);
  }
}

//===--- The walk ---===//

// One pass over a row, which maps the row of one tile, reduces that of another, or does both.
typedef struct {
  const CpuKernel *k;
  const Tile *tile;
  bool maps;
  // A walk that doesn't reduce has no such tile, and a phase without terms.
  const Tile *reduced;
  const Phase *phase;
  // The row's variables, for the map and for the reduction.
  Env map_env;
  Env reduce_env;

  // The dimensions that one loop sweeps, their length, and the reduced ones that lead from one such
  // run to the next.
  AxisSet run;
  Value length;
  AxisSet between_runs;
  // Whether the plan bounds their length, which then needs no unrolling and no blocks.
  bool is_short;
  int lanes;
  int chain_count;
  // What the inner loop carries.
  struct {
    Accumulators chains[UNROLL];
    Value register_sums[MAX_TENSORS];
  } live;
  // What the blocks of a long row add up to. The register sums are those of the run's earlier
  // blocks, and null if it has none.
  struct {
    Accumulators totals;
    Value register_sums[MAX_TENSORS];
    Value compensations[MAX_TENSORS];
  } blocks;
} Walk;

static void clear_chains(Walk *w) {
  for (int i = 0; i < w->chain_count; i++)
    w->live.chains[i] = start_chain(w->k, w->phase, w->lanes);
}

// Into the first chain, which it returns.
static Accumulators *merge_chains(Walk *w) {
  Accumulators *chains = w->live.chains;
  for (int half = w->chain_count / 2; half >= 1; half /= 2)
    for (int i = 0; i < half; i++)
      merge_accumulators(w->k->b, &w->phase->reduction, &chains[half + i], &chains[i]);
  return chains;
}

// One of the vectors that a sweep has joined.
static Value piece_of(const Walk *w, Value joined, int first) {
  return lanes_of(type_of(joined)) > w->lanes ? ir_slice(w->k->b, joined, joined, first, w->lanes)
                                              : joined;
}

static void reduce_vector(Walk *w, Place place, int chain) {
  const CpuKernel *k = w->k;
  const Reduction *reduction = &w->phase->reduction;
  Env env = evaluate_at(k, w->phase, place, w->reduce_env);
  save_for_later(k, w->phase, place, env);
  Value pivot = pivot_in(&env, w->phase);
  for (int i = 0; i < reduction->term_count; i++) {
    Value filler = idle_term(k, reduction, i, pivot, w->lanes);
    env.terms[i].high = fill_idle_lanes(k, place.at, env.terms[i].high, filler);
  }
  for (int first = 0; first < place.at.count; first += w->lanes) {
    Env piece = env;
    for (int i = 0; i < reduction->term_count; i++)
      piece.terms[i].high = piece_of(w, env.terms[i].high, first);
    accumulate_terms(&piece, reduction, pivot, &w->live.chains[chain++ % w->chain_count]);
  }
}

static void map_vector(Walk *w, Place place, Env env) {
  const CpuKernel *k = w->k;
  TensorSet in_registers = k->plan->map.register_sums;
  TensorSet in_partials = k->plan->map.block_partials & ~in_registers;
  env = map_elements(k, place, env);
  FOR_EACH_BIT(tensor, in_registers) {
    Value *sum = &w->live.register_sums[tensor];
    Value term =
        fill_idle_lanes(k, place.at, env.tensors[tensor], identity_of(k, &COMBINE_SUM, w->lanes));
    for (int first = 0; first < place.at.count; first += w->lanes)
      *sum = ir_add(k->b, *sum, piece_of(w, term, first));
  }
  FOR_EACH_BIT(tensor, in_partials)
    add_to_partials(k, partials_in_scratch(k, tensor, place.start->offsets[tensor]), place.at,
                    env.tensors[tensor]);
  add_to_sums(k, recipe_summed(k->recipe) & ~in_registers & ~in_partials, place, &env);
}

static TensorSet register_sums_of(const Walk *w) {
  return w->maps ? w->k->plan->map.register_sums : 0;
}

// The inner loop, over `length` contiguous elements.
static void walk_run(Walk *w, Position start, Value length) {
  const CpuKernel *k = w->k;
  const Phase *map = recipe_element_map(k->recipe);
  int dim = last_dim(w->tile);
  start = w->is_short ? start : position_opaque(k, start);
  Position ahead = w->maps && w->reduced
                       ? position_shifted(k, start, &w->tile->task.origin, &w->reduced->task.origin)
                       : start;
  Env env = absorb_tensors(k, w->maps ? k->plan->map.absorbed : 0, (Place){&start}, w->map_env);
  TensorSet reduced = w->reduced ? w->phase->reads | saved_tensors(k) : 0;
  if (w->reduced && w->phase != k->recipe->phases && k->plan->reduce.holds_costly)
    reduced |= BIT(k->recipe->costly_holder);
  TensorSet mapped = w->maps ? (map->reads | map->writes) & ~reduced : 0;
  // A reduction goes down the height, so its next run is one step along that.
  int next_dim = w->reduced ? last_bit(k->plan->height) : NO_DIM;
  bool joins = (w->maps && phase_plan(k, map)->joins_vectors) ||
               (w->reduced && phase_plan(k, w->phase)->joins_vectors);
  FOR_EACH_BIT(tensor, register_sums_of(w))
    w->live.register_sums[tensor] = identity_of(k, &COMBINE_SUM, w->lanes);
  int unroll = w->is_short && k->plan->vector.unroll > 1 ? 1 : k->plan->vector.unroll;
  IR_SWEEP(k, sweep, LOOP_ELEMENTS, length, unroll, joins, CARRY(w->live), w->lanes) {
    prefetch_tensors(k, reduced, &sweep, &ahead, next_dim, NO_VALUE);
    prefetch_tensors(k, mapped, &sweep, &start, next_dim, NO_VALUE);
    FOR_EACH_VECTOR(at, sweep) {
      // A short run's last vector takes the second chain.
      int chain = (int)(at - sweep.vectors) + (w->is_short && at->active.ptr);
      if (w->reduced)
        reduce_vector(w, (Place){&ahead, dim, *at}, chain);
      if (w->maps)
        map_vector(w, (Place){&start, dim, *at}, env);
    }
  }
}

// Walks the last block of a run, which may be all of it.
static void finish_run(Walk *w, Position start, Value length) {
  const CpuKernel *k = w->k;
  Builder *b = k->b;
  walk_run(w, start, length);
  FOR_EACH_BIT(tensor, register_sums_of(w)) {
    Value sum =
        accumulate(b, &COMBINE_SUM, w->blocks.register_sums[tensor], w->live.register_sums[tensor]);
    sum = ir_combine_lanes(b, ir_add, sum, 1);
    if (HAS_BIT(k->plan->map.block_partials, tensor))
      add_to_partials(k, partials_in_scratch(k, tensor, start.offsets[tensor]),
                      one_lane(ir_index(b, 0)), sum);
    else
      add_to_sum(k, tensor, one_lane(start.offsets[tensor]), sum);
  }
}

// Whether a whole row keeps every chain within the plan's length.
static bool fits_chains(const Walk *w) {
  int64_t row = w->k->plan->reduce.longest_row;
  if (w->reduced && !w->maps && !is_sum(&w->phase->reduction))
    return true;
  if (row == DYNAMIC_SIZE)
    return false;
  int64_t run = w->between_runs ? recipe_count(w->k->recipe, w->run) : row;
  int64_t stride = (int64_t)w->chain_count * w->lanes;
  return row / run * ((run - 1) / stride + 1) <= w->k->plan->reduce.chain_length;
}

static void add_chains_to_totals(Walk *w) {
  merge_accumulators(w->k->b, &w->phase->reduction, merge_chains(w), &w->blocks.totals);
}

// Walks the blocks of a run but for the last, which takes what is left. Gives their length.
static Value walk_leading_blocks(Walk *w, Position start) {
  const CpuKernel *k = w->k;
  Builder *b = k->b;
  Value block = ir_index(b, k->plan->reduce.block_length * w->chain_count * w->lanes);
  Value count = ir_with(b, ir_sub, ir_with(b, ir_max, ir_div(b, w->length, block), 1), 1);
  Value length = w->is_short ? ir_index(b, 0) : ir_mul(b, count, block);
  FOR_EACH_BIT(tensor, static_value(length) ? register_sums_of(w) : 0)
    w->blocks.register_sums[tensor] = w->blocks.compensations[tensor] =
        identity_of(k, &COMBINE_SUM, w->lanes);
  IR_FOR(b, blocks, .end = length, .step = static_value(block), CARRY(w->blocks)) {
    clear_chains(w);
    walk_run(w, position_moved(k, start, last_dim(w->tile), blocks.index), block);
    add_chains_to_totals(w);
    FOR_EACH_BIT(tensor, register_sums_of(w))
      add_compensated(b, w->live.register_sums[tensor], &w->blocks.register_sums[tensor],
                      &w->blocks.compensations[tensor], true);
  }
  return length;
}

// So many runs along `dim`, of which there is just one if they are long.
static void walk_runs(Walk *w, Position start, int dim, Value count) {
  const CpuKernel *k = w->k;
  Value done = walk_leading_blocks(w, start);
  start = position_moved(k, start, last_dim(w->tile), done);
  clear_chains(w);
  IR_FOR(k->b, run, .end = count, CARRY(w->live.chains))
    finish_run(w, position_moved(k, start, dim, run.index), ir_sub(k->b, w->length, done));
}

// In blocks, whose chains go into totals. A block is a piece of a long run, or several short ones.
static Accumulators walk_long_row(Walk *w, Position row) {
  const CpuKernel *k = w->k;
  Builder *b = k->b;
  w->blocks.totals = start_totals(k, w->phase, w->lanes);
  if (!w->between_runs) {
    walk_runs(w, row, last_dim(w->tile), ir_index(b, 1));
    // The very last add needs no compensation.
    fill_values(w->blocks.totals.low, MAX_ACCUMULATORS, NO_VALUE);
    add_chains_to_totals(w);
    return w->blocks.totals;
  }
  const Value *extents = w->tile->task.extents;
  int dim = last_bit(w->between_runs);
  Value each = runs_per_block(k, w->length, w->lanes);
  IR_NEST(k, above, w->between_runs & ~BIT(dim), extents, row, CARRY(w->blocks.totals)) {
    IR_FOR(b, blocks, .end = ir_ceil_div(b, extents[dim], each), CARRY(w->blocks.totals)) {
      Piece runs = cut_piece(b, REMAINDER_NARROW, extents[dim], each, blocks.index);
      walk_runs(w, position_moved(k, above.at, dim, runs.start), dim, runs.length);
      add_chains_to_totals(w);
    }
  }
  return w->blocks.totals;
}

static Accumulators walk_row(Walk *w, Position row) {
  if ((w->reduced || w->k->plan->map.register_sums) && !fits_chains(w))
    return walk_long_row(w, row);
  clear_chains(w);
  IR_NEST(w->k, runs, w->between_runs, w->tile->task.extents, row, CARRY(w->live.chains))
    finish_run(w, runs.at, w->length);
  return *merge_chains(w);
}

static void walk_rows(Walk w) {
  const CpuKernel *k = w.k;
  Builder *b = k->b;
  const Tile *tile = w.tile;
  // With nothing to reduce, the walk can keep to the order of memory.
  AxisSet above_rows = w.reduced ? 0 : k->plan->height;
  w.between_runs = recipe_reduced(k->recipe) & ~w.run & ~above_rows;
  return_tables(k);
  int count = accumulator_count(&w.phase->reduction);
  Batch batches[MAX_ACCUMULATORS];
  for (int i = 0; i < count; i++)
    batches[i] = batch_open(tile, w.phase->reduction.combiner,
                            accumulator_table(w.reduced, w.phase, i), w.lanes);
  IR_NEST(k, above, above_rows, tile->task.extents, tile->task.origin) {
    IR_FOR(b, rows, w.maps ? tile->task.first_new : NO_VALUE, tile->count) {
      Lanes row = one_lane(rows.index);
      w.map_env =
          load_variables(k, &tile->tables, w.maps ? recipe_element_map(k->recipe)->uses : 0, row);
      if (w.reduced)
        w.reduce_env = load_variables(k, &w.reduced->tables, variables_to_reduce(w.phase), row);
      Accumulators totals = walk_row(&w, row_start(tile, above.at, rows.index));
      for (int i = 0; i < count; i++)
        batch_put(b, &batches[i], rows.index, totals.high[i]);
    }
  }
  for (int i = 0; i < count; i++)
    batch_close(tile, &batches[i]);
}

static void walk_tile(const Tile *tile, bool maps, const Tile *reduced, const Phase *phase) {
  const CpuKernel *k = tile->k;
  const Plan *plan = k->plan;
  Walk w = {k, tile, maps, reduced, reduced ? phase : recipe_element_map(k->recipe)};
  // A pipeline reduces in one order whether or not it maps too, so that a row's result does not
  // depend on its place.
  w.run = maps || plan->tile.is_pipelined ? BIT(last_dim(tile)) : plan->reduce.run;
  w.length = ir_product(k->b, tile->task.extents, w.run);
  w.is_short = plan->applies.max_inner && w.run == BIT(last_dim(tile));
  w.chain_count = reduced ? phase_plan(k, phase)->chains : 1;
  IR_FOR_EACH_WIDTH(k, lanes, w.length, maps ? plan->vector.widths : plan->reduce.widths) {
    w.lanes = lanes;
    walk_rows(w);
  }
}

static void accumulate_rows(const Tile *tile, const Phase *phase) {
  walk_tile(tile, false, tile, phase);
}

void map_rows(const Tile *tile, const Tile *next) {
  walk_tile(tile, true, next, tile->k->recipe->phases);
}

const Reducer ROW_REDUCER = {estimate_pivots, accumulate_rows};

// Before a chain gets too long, and before a task with other outer indices, which may add to
// another part of the tensor.
static Value are_shared_partials_due(const Tile *tile, Value done, Value is_last, Value next) {
  Builder *b = tile->k->b;
  const Plan *plan = tile->k->plan;
  const Schedule *schedule = tile->schedule;
  Value period = ir_div(b, ir_index(b, plan->reduce.chain_length), schedule->rows);
  Value is_due = ir_or(b, is_last, ir_with(b, ir_equal, ir_rem(b, done, period), 0));
  if (!plan->outer)
    return is_due;
  Value left = ir_rem(b, next, ir_mul(b, schedule->tiles, schedule->parts));
  return ir_or(b, is_due, ir_with(b, ir_equal, left, 0));
}

void flush_row_partials(const Tile *tile, Value done, Value is_last, Value next) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  FOR_EACH_BIT(tensor, k->plan->map.block_partials) {
    AxisSet varies = k->recipe->tensors[tensor].varies;
    bool is_own = HAS_BIT(varies, k->plan->tile_dim);
    IR_IF(b, due, is_own ? ir_bool(b, true) : are_shared_partials_due(tile, done, is_last, next)) {
      Value length = kernel_count(k, varies & k->plan->inner);
      Value offset = tile->task.origin.offsets[tensor];
      offset = ir_sub(b, offset, ir_rem(b, offset, length));
      length = is_own ? ir_mul(b, length, tile->count) : length;
      flush_partials(k, tensor, partials_in_scratch(k, tensor, offset), offset, length);
    }
  }
}
