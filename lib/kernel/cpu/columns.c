// Tiles whose vectors run across the fibers.
//
// A stripe is the tile at one height: the members of each fiber in turn. Narrow stripes are joined,
// several into one, so that vectors are full. Tables have an entry for each column of such a
// stripe.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"

enum { SAMPLE_SIZE = 16, FEWEST_SAMPLE_STRIPES = 4 };

typedef struct {
  const Tile *tile;
  const CpuKernel *k;
  Builder *b;
  Value members;
  // Of a stripe before joining, and how many such stripes make one.
  Value width;
  Value joined;
  // The last dimension of the height, which stripes follow one another along, or NO_DIM.
  int stripe_dim;
  int64_t capacity;
} Columns;

static Value stripes_to_join(const Tile *tile, Value members, int stripe_dim) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  Value one = ir_index(b, 1);
  if (!k->plan->joins_stripes || stripe_dim == NO_DIM)
    return one;
  Value width = ir_mul(b, k->sizes[k->plan->tile_dim], members);
  // The least power of two that makes whole vectors, and enough of them to unroll.
  int lanes = k->plan->lanes;
  Value joined = one;
  for (int candidate = 1; candidate < UNROLL * lanes; candidate *= 2) {
    Value joined_width = ir_with(b, ir_mul, width, candidate);
    Value is_ragged = ir_with(b, ir_not_equal, ir_with(b, ir_rem, joined_width, lanes), 0);
    Value is_poor = ir_or(b, is_ragged, ir_with(b, ir_less, joined_width, UNROLL * lanes));
    Value is_narrow = ir_with(b, ir_less, joined_width, (double)k->plan->max_tile / 4);
    Value is_tall = ir_with(b, ir_greater, k->sizes[stripe_dim], 16 * candidate - 1);
    Value doubles = ir_and(b, ir_and(b, is_poor, is_narrow), is_tall);
    joined = ir_select(b, doubles, ir_index(b, 2 * (int64_t)candidate), joined);
  }
  return joined;
}

static Columns start_walk(const Tile *tile) {
  const CpuKernel *k = tile->k;
  return_tables(k);
  Columns c = {tile, k, k->b, kernel_count(k, k->plan->inner)};
  c.width = ir_mul(c.b, tile->count, c.members);
  c.stripe_dim = last_bit(k->plan->height);
  c.joined = stripes_to_join(tile, c.members, c.stripe_dim);
  c.capacity = static_value(ir_mul(c.b, c.width, c.joined));
  if (c.capacity == DYNAMIC_SIZE)
    c.capacity = k->plan->max_tile + 2 * k->plan->tile_granule;
  return c;
}

static Place place_at(const Columns *c, const Position *stripe, const Lanes *at) {
  return (Place){stripe, c->k->recipe->rank - 1, at, true};
}

static Position stripe_after(const Columns *c, Position from, Value stripes) {
  if (c->stripe_dim == NO_DIM)
    return from;
  return position_moved(c->k, from, c->stripe_dim, ir_mul(c->b, stripes, c->joined));
}

// A table by column is in the order of the lanes, but while it is spread or gathered.
static void reorder(const Columns *c, Value table,
                    Value (*order)(const CpuKernel *, Place, Value)) {
  int lanes = c->k->plan->lanes;
  Value width = c->k->plan->interleaves ? ir_mul(c->b, c->width, c->joined) : ir_index(c->b, 0);
  IR_FOR(c->b, loop, .end = width, .step = lanes) {
    Lanes at = {loop.index, lanes};
    Value vector = load_table(c->k, table, at.offset, lanes);
    store_table(c->k, order(c->k, place_at(c, NULL, &at), vector), table, &at);
  }
}

static Value reduce_members(const Columns *c, Value columns, Value first) {
  Builder *b = c->b;
  Value wide = empty_sum(c->k, sweep_lanes(c->members, c->k->plan->lanes));
  Value sums[] = {wide, empty_sum(c->k, 1)};
  IR_SWEEP(b, sweep, c->members, c->k->plan->lanes, .may_overlap = true, .carried = {sums, 2}) {
    FOR_EACH_VECTOR(at, sweep) {
      Value terms = load_table(c->k, columns, ir_add(b, first, at->offset), at->lanes);
      Value *sum = &sums[at->lanes == 1];
      *sum = ir_add(b, *sum, only_new_lanes(b, at, terms));
    }
  }
  return ir_add(b, ir_lane_sum(b, sums[0]), sums[1]);
}

// Adds up each fiber's columns, of `repeats` stripes side by side, times `factor` if there is
// one.
static void reduce_to_fibers(const Columns *c, Value columns, Value repeats, Value factor,
                             Value fibers) {
  Builder *b = c->b;
  bool has_members = c->k->plan->inner;
  reorder(c, columns, in_memory_order);
  IR_SWEEP(b, sweep, c->tile->count, has_members ? 1 : c->k->plan->lanes) {
    FOR_EACH_VECTOR(at, sweep) {
      Value total = empty_sum(c->k, at->lanes);
      IR_FOR(b, repeat, .end = repeats, CARRY(total)) {
        Value first = ir_mul(b, at->offset, c->members);
        first = ir_add(b, first, ir_mul(b, repeat.index, c->width));
        total = ir_add(b, total,
                       has_members ? reduce_members(c, columns, first)
                                   : load_table(c->k, columns, first, at->lanes));
      }
      store_table(c->k, factor.ptr ? ir_mul(b, total, factor) : total, fibers, at);
    }
  }
}

// Gives each column the variables of its fiber, after they have absorbed so many of the map's
// tensors. Adds to `variables` those that only absorbing brings.
static Tables broadcast_to_columns(const Columns *c, VariableSet *variables, int absorbed) {
  const CpuKernel *k = c->k;
  Builder *b = c->b;
  bool has_members = k->plan->inner;
  // Tables that are already by column are changed in place.
  bool is_direct = !has_members && static_value(c->joined) == 1 && !k->plan->interleaves;
  VariableSet own = *variables;
  for (int i = 0; i < absorbed; i++)
    *variables |= BIT(recipe_element_map(k->recipe)->absorbable[i].variable);
  Tables tables = {0};
  FOR_EACH_BIT(variable, *variables)
    tables.of[variable] = is_direct && HAS_BIT(own, variable) ? c->tile->tables.of[variable]
                                                              : borrow_table(k, c->capacity);
  if (!*variables || (is_direct && !absorbed))
    return tables;

  IR_FOR(b, repeat, .end = c->joined) {
    IR_FOR(b, owner, .end = has_members ? c->tile->count : ir_index(b, 1)) {
      Position start = position_moved(k, c->tile->task.origin, k->plan->tile_dim, owner.index);
      Value first = ir_mul(b, owner.index, c->members);
      first = ir_add(b, first, ir_mul(b, repeat.index, c->width));
      IR_SWEEP(b, sweep, has_members ? c->members : c->tile->count, k->plan->lanes,
               .may_overlap = !is_direct) {
        FOR_EACH_VECTOR(at, sweep) {
          Lanes fiber = has_members ? (Lanes){owner.index, 1} : *at;
          Env env = load_variables(k, &c->tile->tables, own, fiber.offset, fiber.lanes);
          env = absorb_tensors(k, absorbed, (Place){&start, k->recipe->rank - 1, at}, env);
          Lanes column = {ir_add(b, first, at->offset), at->lanes};
          store_variables(k, &env, *variables, &tables, &column);
        }
      }
    }
  }
  FOR_EACH_BIT(variable, *variables)
    reorder(c, tables.of[variable], in_lane_order);
  return tables;
}

static void estimate_pivots(const Tile *tile, const Phase *phase) {
  Columns c = start_walk(tile);
  const CpuKernel *k = c.k;
  Builder *b = c.b;
  Value height = ir_product(b, tile->task.extents, k->plan->height);
  Value count = ir_ceil_div(b, ir_index(b, SAMPLE_SIZE), c.members);
  count = ir_min(b, ir_with(b, ir_max, count, FEWEST_SAMPLE_STRIPES), height);
  VariableSet variables = phase->uses;
  Tables tables = broadcast_to_columns(&c, &variables, 0);
  Value sums = borrow_table(k, c.capacity);
  IR_SWEEP(b, sweep, c.width, k->plan->lanes, .may_overlap = true) {
    FOR_EACH_VECTOR(at, sweep) {
      Env env = load_variables(k, &tables, variables, at->offset, at->lanes);
      Value sum = empty_sum(c.k, at->lanes);
      IR_FOR(b, sample, .end = count, CARRY(sum)) {
        Position stripe =
            tile_sample(tile, tile->task.origin, k->plan->height, sample.index, count);
        sum = ir_add(b, sum, load_terms(k, phase, place_at(&c, &stripe, at), env).terms[0].high);
      }
      store_table(k, sum, sums, at);
    }
  }
  Value share = reciprocal_count(b, ir_mul(b, count, c.members), k->recipe->element);
  reduce_to_fibers(&c, sums, ir_index(b, 1), share, tile->tables.of[phase->reduction.pivot]);
}

// Some stripes that follow one another.
typedef struct {
  Position start;
  Value stripes;
  Value width;
  int unroll;
} Stack;

// Visits the full stripes under each position of the rest of the height, and then the one that is
// left short by joining.
static void for_each_stack(const Columns *c, void (*visit)(const Columns *, Stack, const void *),
                           const void *state) {
  Builder *b = c->b;
  const Task *task = &c->tile->task;
  bool has_height = c->stripe_dim != NO_DIM;
  Value height = has_height ? task->extents[c->stripe_dim] : ir_index(b, 1);
  Value stripes = ir_div(b, height, c->joined);
  Value full_width = ir_mul(b, c->width, c->joined);
  Value short_width = ir_mul(b, c->width, ir_rem(b, height, c->joined));
  AxisSet above = has_height ? c->k->plan->height & ~BIT(c->stripe_dim) : 0;
  IR_NEST(c->k, nest, above, task->extents, task->origin) {
    visit(c, (Stack){nest.at, stripes, full_width, c->k->plan->unroll}, state);
    IR_IF(b, has_short_stripe, ir_with(b, ir_not_equal, short_width, 0)) {
      Position start = stripe_after(c, nest.at, stripes);
      visit(c, (Stack){start, ir_index(b, 1), short_width, 1}, state);
    }
  }
}

// The tables of a reduction, by column.
typedef struct {
  const Phase *phase;
  VariableSet variables;
  Tables tables;
  Value totals[MAX_ACCUMULATORS];
  Value compensation[MAX_ACCUMULATORS];
} Totals;

static void add_to_totals(const Columns *c, const Totals *totals, const Lanes *at,
                          const Value *sums) {
  for (int sum = 0; sum < accumulator_count(&totals->phase->reduction); sum++) {
    Value total = load_table(c->k, totals->totals[sum], at->offset, at->lanes);
    Value compensation = load_table(c->k, totals->compensation[sum], at->offset, at->lanes);
    add_to_total(c->k, totals->phase, only_new_lanes(c->b, at, sums[sum]), &total, &compensation);
    store_table(c->k, total, totals->totals[sum], at);
    store_table(c->k, compensation, totals->compensation[sum], at);
  }
}

// Goes down a few vectors at a time, so that their sums stay in registers.
static void add_block(const Columns *c, Stack block, const Totals *totals) {
  const CpuKernel *k = c->k;
  Builder *b = c->b;
  const Phase *phase = totals->phase;
  int sums = accumulator_count(&phase->reduction);
  IR_SWEEP(b, sweep, block.width, k->plan->lanes, block.unroll, .may_overlap = true,
           .joins = phase->has_transcendental) {
    Env envs[UNROLL];
    Value chains[UNROLL * MAX_ACCUMULATORS];
    for (ptrdiff_t i = 0; i < sweep.count; i++) {
      const Lanes *at = &sweep.vectors[i];
      envs[i] = load_variables(k, &totals->tables, totals->variables, at->offset, at->lanes);
      fill_values(&chains[i * sums], sums, empty_sum(k, at->lanes));
    }
    IR_FOR(b, stripes, .end = block.stripes, .carried = {chains, sweep.count * sums}) {
      Position stripe = stripe_after(c, block.start, stripes.index);
      if (c->stripe_dim != NO_DIM)
        prefetch_tensors(k, phase->reads, &sweep, &stripe, c->stripe_dim,
                         ir_mul(b, block.stripes, c->joined));
      for (ptrdiff_t i = 0; i < sweep.count; i++) {
        Env env = load_terms(k, phase, place_at(c, &stripe, &sweep.vectors[i]), envs[i]);
        sums_add_terms(&env, &phase->reduction, pivot_in(&env, phase), &chains[i * sums]);
      }
    }
    for (ptrdiff_t i = 0; i < sweep.count; i++)
      add_to_totals(c, totals, &sweep.vectors[i], &chains[i * sums]);
  }
}

static void add_stack(const Columns *c, Stack stack, const void *totals) {
  Builder *b = c->b;
  // Enough stripes to pay for updating the totals, in a block that stays in the first cache.
  // Memory serves only so many stripes at a time well, and a second term reads a second tensor.
  int fewest = ((const Totals *)totals)->phase->reduction.term_count > 1 ? 6 : 16;
  Value fitting = ir_div(b, ir_index(b, 2048), stack.width);
  Value most =
      ir_with(b, ir_min, ir_with(b, ir_max, fitting, fewest), (double)c->k->plan->block_length);
  Value blocks =
      static_value(stack.stripes) == 1 ? stack.stripes : ir_ceil_div(b, stack.stripes, most);
  IR_FOR(b, loop, .end = blocks) {
    Value first = ir_mul(b, loop.index, most);
    Stack block = stack;
    block.start = stripe_after(c, stack.start, first);
    if (static_value(blocks) != 1)
      block.stripes = ir_min(b, most, ir_sub(b, stack.stripes, first));
    add_block(c, block, totals);
  }
}

static void clear_tables(const Columns *c, const Value *tables, int count) {
  IR_SWEEP(c->b, sweep, ir_mul(c->b, c->width, c->joined), c->k->plan->lanes, .may_overlap = true)
    FOR_EACH_VECTOR(at, sweep)
      for (int i = 0; i < count; i++)
        store_table(c->k, empty_sum(c->k, at->lanes), tables[i], at);
}

static void reduce(const Tile *tile, const Phase *phase) {
  Columns c = start_walk(tile);
  int sums = accumulator_count(&phase->reduction);
  Totals totals = {phase, variables_to_reduce(phase)};
  totals.tables = broadcast_to_columns(&c, &totals.variables, 0);
  for (int sum = 0; sum < sums; sum++) {
    totals.totals[sum] = borrow_table(c.k, c.capacity);
    totals.compensation[sum] = borrow_table(c.k, c.capacity);
  }
  clear_tables(&c, totals.totals, sums);
  clear_tables(&c, totals.compensation, sums);
  for_each_stack(&c, add_stack, &totals);
  for (int sum = 0; sum < sums; sum++)
    reduce_to_fibers(&c, totals.totals[sum], c.joined, NO_VALUE,
                     tile_accumulator_table(tile, phase, sum));
}

// The map's variables and its recent sums, by column.
typedef struct {
  VariableSet variables;
  Tables tables;
  Value partials[MAX_TENSORS];
} MapTables;

static void map_columns(const Columns *c, const MapTables *tables, Place place) {
  const CpuKernel *k = c->k;
  const Lanes *at = place.lanes;
  Env env = load_variables(k, &tables->tables, tables->variables, at->offset, at->lanes);
  env = map_elements(k, k->plan->absorbed, place, env);
  add_to_sums(k, recipe_summed(k->recipe) & ~k->plan->block_partials, place, &env);
  FOR_EACH_BIT(tensor, k->plan->block_partials)
    add_to_partials(k, (BlockPartials){tables->partials[tensor], ir_index(c->b, 0)}, at,
                    term_at(k, tensor, place, &env));
}

static void map_stripes(const Columns *c, const MapTables *tables, Stack stack) {
  const CpuKernel *k = c->k;
  const Phase *phase = recipe_element_map(k->recipe);
  int64_t tiles = static_value(c->tile->schedule->tiles);
  int prefetch_dim = tiles != DYNAMIC_SIZE && tiles > 1 ? c->stripe_dim : NO_DIM;
  IR_FOR(c->b, loop, .end = stack.stripes) {
    Position stripe = stripe_after(c, stack.start, loop.index);
    IR_SWEEP(c->b, sweep, stack.width, k->plan->lanes, stack.unroll, .may_overlap = true,
             .joins = phase->has_transcendental) {
      prefetch_tensors(k, phase->reads | phase->writes, &sweep, &stripe, prefetch_dim, NO_VALUE);
      FOR_EACH_VECTOR(at, sweep)
        map_columns(c, tables, place_at(c, &stripe, at));
    }
  }
}

static void map_stack(const Columns *c, Stack stack, const void *state) {
  const CpuKernel *k = c->k;
  Builder *b = c->b;
  const MapTables *tables = state;
  if (!recipe_summed(k->recipe)) {
    map_stripes(c, tables, stack);
    return;
  }
  int64_t most = k->plan->chain_length;
  IR_FOR(b, first, .end = stack.stripes, .step = most) {
    Stack block = stack;
    block.start = stripe_after(c, stack.start, first.index);
    block.stripes = ir_with(b, ir_min, ir_sub(b, stack.stripes, first.index), (double)most);
    map_stripes(c, tables, block);
    IR_FOR(b, repeat, .end = c->joined)
      FOR_EACH_BIT(tensor, k->plan->block_partials)
        flush_partials(k, tensor,
                       (BlockPartials){tables->partials[tensor], ir_mul(b, repeat.index, c->width)},
                       c->tile->task.origin.offsets[k->layouts[tensor]], c->width);
  }
}

static void map(const Tile *tile, const Tile *next) {
  (void)next;
  Columns c = start_walk(tile);
  MapTables tables = {recipe_element_map(c.k->recipe)->uses};
  tables.tables = broadcast_to_columns(&c, &tables.variables, c.k->plan->absorbed);
  FOR_EACH_BIT(tensor, c.k->plan->block_partials) {
    tables.partials[tensor] = borrow_table(c.k, c.capacity);
    clear_tables(&c, &tables.partials[tensor], 1);
  }
  for_each_stack(&c, map_stack, &tables);
}

const TileLoops COLUMN_LOOPS = {estimate_pivots, reduce, map};
