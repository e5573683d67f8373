// Tiles whose vectors run across the fibers, as in a norm with its channels last.
//
// A stripe is the tile at one position of the height: the members of each fiber in turn. Narrow
// stripes are joined, several into one, so that vectors are full. The loops here work on tables
// with an entry for each column of such a stripe.
#include "lib/kernel/cpu/tile.h"

#include "lib/builder/vector.h"

#define ALL_VARIABLES ALL_AXES(MAX_VARIABLES)

// One phase on one tile.
typedef struct {
  const Tile *tile;
  const CpuKernel *k;
  Builder *b;
  const Phase *phase;
  Value members;
  // Of a stripe before joining, how many such stripes make one, and the width of that.
  Value width;
  Value joined;
  Value joined_width;
  // The last dimension of the height, which stripes follow one another along, or NO_DIM.
  int stripe_dim;
  int64_t capacity;
  // Tables by column: the phase's variables, a reduction's totals and a map's block partials.
  Tables variables;
  Accumulators totals;
  Value partials[MAX_TENSORS];
} Columns;

static Place place_at(const Columns *c, const Position *stripe, Lanes at) {
  return (Place){stripe, c->k->recipe->rank - 1, at};
}

static Position stripe_after(const Columns *c, Position from, Value stripes) {
  if (c->stripe_dim == NO_DIM)
    return from;
  return position_moved(c->k, from, c->stripe_dim, ir_mul(c->b, stripes, c->joined));
}

//===--- Between fibers and columns ---===//

// The loops over elements keep a table in the order of their lanes, and others in that of memory.
static void reorder(const Columns *c, Value table,
                    Value (*order)(const CpuKernel *, Lanes, Value)) {
  if (!c->k->plan->vector.interleaves || !table.ptr)
    return;
  int lanes = c->k->plan->vector.lanes;
  IR_FOR(c->b, loop, .end = c->joined_width, .step = lanes) {
    Lanes at = {loop.index, lanes, true};
    store_lanes(c->b, order(c->k, at, load_lanes(c->b, table, at)), table, at);
  }
}

// Where a fiber's members start, in one of the joined stripes.
static Value first_column(const Columns *c, Value fiber, Value stripe) {
  Value first = ir_mul(c->b, fiber, c->members);
  return ir_add(c->b, first, ir_mul(c->b, stripe, c->width));
}

// Gives each column the variables of its fiber, after they have absorbed some tensors.
static void broadcast_to_columns(Columns *c, VariableSet variables, TensorSet absorbed) {
  const CpuKernel *k = c->k;
  const Tile *tile = c->tile;
  Builder *b = c->b;
  bool has_members = k->plan->inner;
  // Where each fiber is one column, its own tables serve.
  bool is_direct = !has_members && static_value(c->joined) == 1 && !k->plan->vector.interleaves;
  FOR_EACH_BIT(variable, is_direct ? variables : 0)
    c->variables.of[variable] = tile->tables.of[variable];
  if (!absorbed && (is_direct || !variables))
    return;

  IR_FOR(b, stripe, .end = c->joined) {
    IR_FOR(b, owner, .end = has_members ? tile->count : ir_index(b, 1)) {
      Position start = position_moved(k, tile->task.origin, k->plan->tile_dim, owner.index);
      Value first = first_column(c, owner.index, stripe.index);
      IR_VECTORS(k, at, is_direct ? LOOP_UPDATES : LOOP_TABLES,
                 has_members ? c->members : tile->count) {
        Env env =
            load_variables(k, &tile->tables, variables, has_members ? one_lane(owner.index) : *at);
        env = absorb_tensors(k, absorbed, place_at(c, &start, *at), env);
        for (int i = 0; i < MAX_VARIABLES; i++)
          if (env.variables[i].ptr && !c->variables.of[i].ptr)
            c->variables.of[i] = borrow_table(k, c->capacity);
        store_variables(&env, ALL_VARIABLES, &c->variables, lanes_after(b, *at, first));
      }
    }
  }
  for (int i = 0; i < MAX_VARIABLES; i++)
    reorder(c, c->variables.of[i], in_lane_order);
}

static Value reduce_members(const Columns *c, const Combiner *combiner, Value columns,
                            Value first) {
  Value identity = identity_of(c->k, combiner, sweep_lanes(c->members, c->k->plan->vector.lanes));
  Value total = identity;
  IR_VECTORS(c->k, at, LOOP_TABLES, c->members, CARRY(total)) {
    Value members = load_lanes(c->b, columns, lanes_after(c->b, *at, first));
    total = combiner->combine(c->b, total, fill_idle_lanes(c->k, *at, members, identity));
  }
  return ir_combine_lanes(c->b, combiner->combine, total, 1);
}

// Combines each fiber's columns, in so many of the joined stripes, times `factor` if there is one.
static void reduce_to_fibers(const Columns *c, Value columns, Value stripes, Value factor,
                             Value fibers) {
  Builder *b = c->b;
  const Combiner *combiner = c->phase->reduction.combiner;
  bool has_members = c->k->plan->inner;
  reorder(c, columns, in_memory_order);
  IR_VECTORS(c->k, at, LOOP_UPDATES, c->tile->count, .lanes = has_members ? 1 : 0) {
    Value total = identity_of(c->k, combiner, at->count);
    IR_FOR(b, stripe, .end = stripes, CARRY(total)) {
      Lanes first = *at;
      first.offset = first_column(c, at->offset, stripe.index);
      Value own = has_members ? reduce_members(c, combiner, columns, first.offset)
                              : load_lanes(b, columns, first);
      total = combiner->combine(b, total, own);
    }
    store_lanes(b, factor.ptr ? ir_mul(b, total, factor) : total, fibers, *at);
  }
}

static Columns start_phase(const Tile *tile, const Phase *phase, VariableSet variables) {
  const CpuKernel *k = tile->k;
  return_tables(k);
  Columns c = {tile, k, k->b, phase, kernel_count(k, k->plan->inner)};
  c.width = ir_mul(c.b, tile->count, c.members);
  c.joined = stripes_to_join(k);
  c.joined_width = ir_mul(c.b, c.width, c.joined);
  c.stripe_dim = last_bit(k->plan->height);
  c.capacity = static_value(c.joined_width);
  if (c.capacity == DYNAMIC_SIZE)
    c.capacity = k->plan->tile.max_fibers + 2 * k->plan->tile.granule;
  broadcast_to_columns(&c, variables, phase->absorbable & k->plan->map.absorbed);
  return c;
}

// A table with this scalar in every column. Null for a null one.
static Value filled_table(const Columns *c, Value value) {
  if (!value.ptr)
    return value;
  Value table = borrow_table(c->k, c->capacity);
  IR_VECTORS(c->k, at, LOOP_TABLES, c->joined_width)
    store_lanes(c->b, value, table, *at);
  return table;
}

//===--- Blocks of stripes ---===//

typedef struct {
  Position start;
  Value stripes;
  Value width;
  // 0 for a rare one, which takes the least code.
  int unroll;
} Block;

// Under each position of the rest of the height, visits the full stripes in blocks, and then the
// one that joining leaves short.
static void for_each_block(const Columns *c, void (*visit)(const Columns *, Block)) {
  Builder *b = c->b;
  const Task *task = &c->tile->task;
  bool has_height = c->stripe_dim != NO_DIM;
  Value one = ir_index(b, 1);
  Value height = has_height ? task->extents[c->stripe_dim] : one;
  Value stripes = ir_div(b, height, c->joined);
  Value short_width = ir_mul(b, c->width, ir_rem(b, height, c->joined));
  Value most = stripes_per_block(c->k, c->phase, c->joined_width);
  Value blocks = most.ptr && static_value(stripes) != 1 ? ir_ceil_div(b, stripes, most) : one;
  AxisSet above = has_height ? c->k->plan->height & ~BIT(c->stripe_dim) : 0;
  IR_NEST(c->k, nest, above, task->extents, task->origin) {
    IR_FOR(b, loop, .end = blocks) {
      Block block = {nest.at, stripes, c->joined_width, c->k->plan->vector.unroll};
      if (static_value(blocks) != 1) {
        Value first = ir_mul(b, loop.index, most);
        block.start = stripe_after(c, nest.at, first);
        block.stripes = ir_min(b, most, ir_sub(b, stripes, first));
      }
      visit(c, block);
    }
    IR_IF(b, has_short_stripe, ir_with(b, ir_not_equal, short_width, 0))
      visit(c, (Block){stripe_after(c, nest.at, stripes), one, short_width, 0});
  }
}

//===--- Reductions ---===//

static void estimate_pivots(const Tile *tile, const Phase *phase) {
  Columns c = start_phase(tile, phase, phase->uses);
  const CpuKernel *k = c.k;
  Builder *b = c.b;
  Value count = stripes_to_sample(k, ir_product(b, tile->task.extents, k->plan->height));
  Value sums = borrow_table(k, c.capacity);
  IR_VECTORS(k, at, LOOP_ELEMENTS, c.width) {
    Env env = load_variables(k, &c.variables, ALL_VARIABLES, *at);
    Value sum = identity_of(k, &COMBINE_SUM, at->count);
    IR_FOR(b, sample, .end = count, CARRY(sum)) {
      Position stripe = tile_sample(tile, tile->task.origin, k->plan->height, sample.index, count);
      sum = ir_add(b, sum, evaluate_at(k, phase, place_at(&c, &stripe, *at), env).terms[0].high);
    }
    store_lanes(b, sum, sums, *at);
  }
  Value reciprocal = reciprocal_count(b, ir_mul(b, count, c.members), k->recipe->element);
  reduce_to_fibers(&c, sums, ir_index(b, 1), reciprocal, tile->tables.of[phase->reduction.pivot]);
}

static void merge_into_totals(const Columns *c, Lanes at, Accumulators chain) {
  const Reduction *reduction = &c->phase->reduction;
  Value identity = identity_of(c->k, reduction->combiner, at.count);
  Accumulators totals = {0};
  for (int i = 0; i < accumulator_count(reduction); i++) {
    chain.high[i] = fill_idle_lanes(c->k, at, chain.high[i], identity);
    totals.high[i] = load_lanes(c->b, c->totals.high[i], at);
    totals.low[i] = load_lanes(c->b, c->totals.low[i], at);
  }
  merge_accumulators(c->b, reduction, &chain, &totals);
  for (int i = 0; i < accumulator_count(reduction); i++) {
    store_lanes(c->b, totals.high[i], c->totals.high[i], at);
    store_lanes(c->b, totals.low[i], c->totals.low[i], at);
  }
}

// As much of it as the sweep reads of this block in one stripe.
static void prefetch_next_block(const Columns *c, Block block, const Sweep *sweep, Value stripe) {
  Builder *b = c->b;
  CpuKernel k = *c->k;
  Value is_in_order = are_blocks_prefetched_in_order(&k, c->tile->schedule, c->joined_width);
  int lanes = 0;
  FOR_EACH_VECTOR(at, *sweep)
    lanes += at->count;
  Value read = ir_mul(b, sweep->vectors->offset, ir_with(b, ir_sub, block.stripes, 1));
  Position at = block.start;
  FOR_EACH_BIT(tensor, c->phase->reads) {
    Value stride = k.strides[tensor][c->stripe_dim];
    if (!stride.ptr)
      continue;
    Value step = ir_mul(b, stride, c->joined);
    step = ir_select(b, is_in_order, ir_index(b, lanes), step);
    at.offsets[tensor] =
        ir_add(b, at.offsets[tensor], ir_select(b, is_in_order, read, ir_index(b, 0)));
    at.offsets[tensor] = ir_add(b, at.offsets[tensor], ir_mul(b, stripe, step));
  }
  k.prefetches = ir_or(b, k.prefetches, is_in_order);
  prefetch_tensors(&k, c->phase->reads, sweep, &at, c->stripe_dim,
                   ir_mul(b, block.stripes, c->joined));
}

// Goes down the block a few vectors at a time, so that their accumulators stay in registers.
static void reduce_block(const Columns *c, Block block) {
  const CpuKernel *k = c->k;
  const Phase *phase = c->phase;
  const PhasePlan *own = phase_plan(k, phase);
  IR_SWEEP(k, sweep, LOOP_ELEMENTS, block.width, block.unroll ? own->chains : 0,
           own->joins_vectors) {
    Env envs[UNROLL];
    Accumulators chains[UNROLL] = {0};
    for (int i = 0; i < sweep.count; i++) {
      envs[i] = load_variables(k, &c->variables, ALL_VARIABLES, sweep.vectors[i]);
      chains[i] = start_chain(k, phase, sweep.vectors[i].count);
    }
    IR_FOR(c->b, stripes, .end = block.stripes, CARRY(chains)) {
      Position stripe = stripe_after(c, block.start, stripes.index);
      if (c->stripe_dim != NO_DIM && block.unroll)
        prefetch_next_block(c, block, &sweep, stripes.index);
      for (int i = 0; i < sweep.count; i++) {
        Env env = evaluate_at(k, phase, place_at(c, &stripe, sweep.vectors[i]), envs[i]);
        save_for_later(k, phase, place_at(c, &stripe, sweep.vectors[i]), env);
        accumulate_terms(&env, &phase->reduction, pivot_in(&env, phase), &chains[i]);
      }
    }
    for (int i = 0; i < sweep.count; i++)
      merge_into_totals(c, sweep.vectors[i], chains[i]);
  }
}

static void accumulate_columns(const Tile *tile, const Phase *phase) {
  Columns c = start_phase(tile, phase, variables_to_reduce(phase));
  Accumulators start = start_totals(c.k, phase, 1);
  for (int i = 0; i < MAX_ACCUMULATORS; i++) {
    c.totals.high[i] = filled_table(&c, start.high[i]);
    c.totals.low[i] = filled_table(&c, start.low[i]);
  }
  for_each_block(&c, reduce_block);
  for (int i = 0; i < accumulator_count(&phase->reduction); i++)
    reduce_to_fibers(&c, c.totals.high[i], c.joined, NO_VALUE, accumulator_table(tile, phase, i));
}

const Reducer COLUMN_REDUCER = {estimate_pivots, accumulate_columns};

//===--- The map ---===//

// Maps each stripe of a block together with those at the same place in the next `count - 1` blocks.
static void map_stripes(const Columns *c, Block block, int count) {
  const CpuKernel *k = c->k;
  Builder *b = c->b;
  const Phase *map = c->phase;
  TensorSet in_partials = k->plan->map.block_partials;
  // The stripes of a lone tile follow one another in memory.
  int64_t tiles = static_value(c->tile->schedule->tiles);
  int next_dim = tiles != DYNAMIC_SIZE && tiles > 1 ? c->stripe_dim : NO_DIM;
  IR_FOR(b, loop, .end = block.stripes) {
    Position stripes[2] = {stripe_after(c, block.start, loop.index)};
    stripes[1] = stripe_after(c, stripes[0], block.stripes);
    IR_SWEEP(k, sweep, LOOP_ELEMENTS, block.width, block.unroll,
             phase_plan(k, map)->joins_vectors) {
      for (int i = 0; i < count; i++)
        prefetch_tensors(k, map->reads | map->writes, &sweep, &stripes[i], next_dim, NO_VALUE);
      FOR_EACH_VECTOR(at, sweep) {
        Env variables = load_variables(k, &c->variables, ALL_VARIABLES, *at);
        Value terms[MAX_TENSORS] = {0};
        for (int i = 0; i < count; i++) {
          Place place = place_at(c, &stripes[i], *at);
          Env env = map_elements(k, place, variables);
          add_to_sums(k, recipe_summed(k->recipe) & ~in_partials, place, &env);
          FOR_EACH_BIT(tensor, in_partials)
            terms[tensor] = accumulate(b, &COMBINE_SUM, terms[tensor], env.tensors[tensor]);
        }
        FOR_EACH_BIT(tensor, in_partials)
          add_to_partials(k, (BlockPartials){c->partials[tensor], ir_index(b, 0)}, *at,
                          terms[tensor]);
      }
    }
  }
}

static void flush_columns(const Columns *c, int tensor) {
  const CpuKernel *k = c->k;
  Builder *b = c->b;
  Value table = c->partials[tensor];
  Value offset = c->tile->task.origin.offsets[tensor];
  if (!k->plan->inner || k->recipe->tensors[tensor].varies & k->plan->inner) {
    IR_FOR(b, stripe, .end = c->joined)
      flush_partials(k, tensor, (BlockPartials){table, ir_mul(b, stripe.index, c->width)}, offset,
                     c->width);
    return;
  }
  // All members of a fiber add to one element.
  IR_FOR(b, stripe, .end = c->joined)
    IR_FOR(b, fiber, .end = c->tile->count) {
      Value sum =
          reduce_members(c, &COMBINE_SUM, table, first_column(c, fiber.index, stripe.index));
      add_to_sum(k, tensor, one_lane(ir_add(b, offset, fiber.index)), sum);
    }
  IR_VECTORS(k, at, LOOP_TABLES, c->joined_width)
    store_lanes(b, identity_of(k, &COMBINE_SUM, 1), table, *at);
}

static void map_block(const Columns *c, Block block) {
  Builder *b = c->b;
  int count = static_value(block.stripes) == 1 ? 1 : stripes_together(c->k);
  Block share = block;
  share.stripes = ir_with(b, ir_div, block.stripes, count);
  map_stripes(c, share, count);
  IR_IF(b, is_odd, ir_with(b, ir_not_equal, ir_with(b, ir_rem, block.stripes, count), 0)) {
    Position last = stripe_after(c, block.start, ir_with(b, ir_sub, block.stripes, 1));
    map_stripes(c, (Block){last, ir_index(b, 1), block.width, 0}, 1);
  }
  FOR_EACH_BIT(tensor, c->k->plan->map.block_partials)
    flush_columns(c, tensor);
}

void map_columns(const Tile *tile) {
  const Phase *map = recipe_element_map(tile->k->recipe);
  Columns c = start_phase(tile, map, map->uses);
  FOR_EACH_BIT(tensor, c.k->plan->map.block_partials)
    c.partials[tensor] = filled_table(&c, identity_of(c.k, &COMBINE_SUM, 1));
  for_each_block(&c, map_block);
}
