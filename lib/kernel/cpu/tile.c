#include "lib/kernel/cpu/tile.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"

#include <math.h>

// A sweep of the tile's fibers, which may update their tables in place.
#define IR_FIBERS(tile, at, carries)                                                               \
  IR_SWEEP((tile)->k->b, sweep, .length = (tile)->count, .lanes = (tile)->k->plan->lanes, carries) \
    FOR_EACH_VECTOR(at, sweep)

// A map of fibers writes over the tables that no later phase reads. A pipeline needs those of the
// first phase for the next tile.
static Tables allocate_tables(const CpuKernel *k, int64_t capacity) {
  const Recipe *recipe = k->recipe;
  Tables tables = {0};
  VariableSet taken = k->plan->is_pipelined ? recipe->phases[0].defines : 0;
  VariableSet defined = 0;
  for (const Phase *phase = recipe->phases; phase < recipe_element_map(recipe); phase++) {
    VariableSet live = recipe_used_from(recipe, phase + 1);
    FOR_EACH_BIT(variable, phase->defines) {
      int spare = phase->kind == PHASE_MAP_FIBERS ? next_bit(defined & ~live & ~taken, 0) : -1;
      tables.of[variable] = spare < 0 ? allocate_table(k, capacity) : tables.of[spare];
      taken |= spare < 0 ? 0 : BIT(spare);
    }
    defined |= phase->defines;
  }
  return tables;
}

Tile tile_for(const CpuKernel *k, const Schedule *schedule, Value task_index) {
  Tile tile = {k, schedule, task_at(k, schedule, task_index)};
  tile.count = tile.task.extents[k->plan->tile_dim];
  tile.tables = allocate_tables(k, schedule->capacity);
  return tile;
}

TileLoops tile_loops(const Tile *tile) {
  const Plan *plan = tile->k->plan;
  TileLoops loops = plan->structure == STRUCTURE_ROWS ? ROW_LOOPS : COLUMN_LOOPS;
  if (plan->transposes_rows)
    loops = (TileLoops){.reduce = reduce_short_rows, .map = loops.map};
  if (plan->maps_flat)
    loops.map = map_short_rows;
  return loops;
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

VariableSet variables_to_reduce(const Phase *phase) {
  return phase->uses | (phase->reduction.is_centered ? BIT(phase->reduction.pivot) : 0);
}

Value pivot_in(const Env *env, const Phase *phase) {
  return phase->reduction.is_centered ? env->variables[phase->reduction.pivot] : NO_VALUE;
}

Value tile_accumulator_table(const Tile *tile, const Phase *phase, int sum) {
  return tile->tables.of[accumulator_variable(&phase->reduction, sum)];
}

Value empty_sum(const CpuKernel *k, int lanes) {
  return ir_constant(k->b, ir_lanes_type(ir_float_type(k->b, k->recipe->element), lanes), -0.0);
}

// An infinite element makes centered moments NaN anyway.
void add_to_total(const CpuKernel *k, const Phase *phase, Value term, Value *total,
                  Value *compensation) {
  if (k->recipe->is_widened)
    *total = ir_add(k->b, *total, term);
  else
    add_compensated(k->b, term, total, compensation, !phase->reduction.is_centered);
}

//===--- Reductions ---===//

static Value any_needs_prescale(const CpuKernel *k, const Phase *phase, const Env *env) {
  if (!has_prescale(k->with_prescales, &phase->reduction))
    return ir_bool(k->b, false);
  return ir_any_lane(k->b, moments_need_prescale(k->b, &phase->reduction, env->variables));
}

// What may hold for some fiber of a tile, once it has its moments.
enum { PIVOT_MOVED, NEEDS_PRESCALE, FINDING_COUNT };

// Turns sums into moments. Where `may_move` holds, it moves each pivot that was far from its mean
// onto it.
static void finalize_moments(const Tile *tile, const Phase *phase, Value share, Value may_move,
                             Value found[FINDING_COUNT]) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Reduction *reduction = &phase->reduction;
  fill_values(found, FINDING_COUNT, ir_bool(b, false));
  Carried carried = {found, FINDING_COUNT};
  IR_FIBERS(tile, at, .carried = carried) {
    Env env = load_variables(k, &tile->tables, phase->defines, at->offset, at->lanes);
    Value pivot = pivot_in(&env, phase);
    Value sums[MAX_ACCUMULATORS];
    for (int sum = 0; sum < accumulator_count(reduction); sum++)
      sums[sum] = env.variables[accumulator_variable(reduction, sum)];
    set_moments(&env, reduction, pivot, sums, (Pair){share});
    found[NEEDS_PRESCALE] = ir_or(b, found[NEEDS_PRESCALE], any_needs_prescale(k, phase, &env));
    if (static_value(may_move) != 0) {
      Value is_far = ir_and(b, pivot_is_far(&env, reduction, share), may_move);
      Value mean = ir_add(b, pivot, env.variables[reduction->means[0]]);
      env.variables[reduction->pivot] = ir_select(b, is_far, mean, pivot);
      found[PIVOT_MOVED] = ir_or(b, found[PIVOT_MOVED], ir_any_lane(b, is_far));
    }
    store_variables(k, &env, phase->defines, &tile->tables, at);
  }
}

// One pass over the data is nearly always enough. Data that misleads the sample gets a second.
Value tile_reduce(const Tile *tile, const Phase *phase, Value is_summed) {
  Builder *b = tile->k->b;
  const Recipe *recipe = tile->k->recipe;
  TileLoops loops = tile_loops(tile);
  Value share = reciprocal_count(b, ir_product(b, tile->task.extents, recipe_reduced(recipe)),
                                 recipe->element);
  Value is_fresh = ir_with(b, ir_equal, is_summed, 0);
  bool estimates = phase->reduction.is_centered && loops.estimate_pivots;
  if (estimates) {
    IR_IF(b, fresh, is_fresh)
      loops.estimate_pivots(tile, phase);
  }

  Value found[FINDING_COUNT] = {[PIVOT_MOVED] = ir_bool(b, true)};
  found[NEEDS_PRESCALE] = ir_bool(b, false);
  Carried carried = {found, FINDING_COUNT};
  IR_FOR(b, pass, .end = ir_index(b, estimates ? 2 : 1), .carried = carried) {
    IR_IF(b, needed, found[PIVOT_MOVED], carried) {
      IR_IF(b, unsummed, ir_or(b, is_fresh, ir_with(b, ir_not_equal, pass.index, 0)))
        loops.reduce(tile, phase);
      finalize_moments(tile, phase, share,
                       estimates ? ir_with(b, ir_equal, pass.index, 0) : ir_bool(b, false), found);
    }
  }
  return found[NEEDS_PRESCALE];
}

static Value partial_offset(const Tile *tile, Value part, int variable, const Lanes *at) {
  const CpuKernel *k = tile->k;
  Value start = partials_start(k->b, k->recipe, kernel_count(k, k->recipe->kept), part, variable);
  return ir_add(k->b, ir_add(k->b, start, tile->task.origin.offsets[FIBER_LAYOUT]), at->offset);
}

void tile_save_part(const Tile *tile, const Phase *phase, Value partials) {
  IR_FIBERS(tile, at, NO_CARRY) {
    Env own = load_variables(tile->k, &tile->tables, phase->defines, at->offset, at->lanes);
    FOR_EACH_BIT(variable, phase->defines)
      ir_store(tile->k->b, own.variables[variable], partials,
               partial_offset(tile, tile->task.part, variable, at));
  }
}

static Env load_part(const Tile *tile, const Phase *phase, Value partials, Value part,
                     const Lanes *at) {
  Env env = empty_env(tile->k);
  FOR_EACH_BIT(variable, phase->defines)
    env.variables[variable] =
        ir_load(tile->k->b, partials, partial_offset(tile, part, variable, at), at->lanes);
  return env;
}

// The moments of all parts together, each weighted by its length.
static Env merge_about(const Tile *tile, const Phase *phase, Value partials, Value pivot,
                       const Lanes *at) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Reduction *reduction = &phase->reduction;
  Element element = k->recipe->element;
  Value sums[MAX_ACCUMULATORS];
  fill_values(sums, MAX_ACCUMULATORS,
              ir_constant(b, ir_lanes_type(ir_float_type(b, element), at->lanes), 0));
  IR_FOR(b, parts, .end = tile->schedule->parts, .carried = {sums, accumulator_count(reduction)}) {
    Env part = load_part(tile, phase, partials, parts.index, at);
    Value weight = ir_index_to_float(b, part_range(k, tile->schedule, parts.index).length, element);
    sums_add_part(&part, reduction, pivot, weight, sums);
  }
  Env merged = empty_env(k);
  Value share = reciprocal_count(b, k->sizes[k->plan->split_dim], element);
  set_moments(&merged, reduction, pivot, sums, (Pair){share});
  return merged;
}

// Every part merges in the same order, so all get the same moments.
Value tile_merge_parts(const Tile *tile, const Phase *phase, Value partials) {
  Builder *b = tile->k->b;
  Value needs = ir_bool(b, false);
  IR_FIBERS(tile, at, CARRY(needs)) {
    Env env = load_part(tile, phase, partials, ir_index(b, 0), at);
    Value pivot = pivot_in(&env, phase);
    if (pivot.ptr) {
      env = merge_about(tile, phase, partials, pivot, at);
      pivot = ir_add(b, pivot, env.variables[phase->reduction.means[0]]);
    }
    env = merge_about(tile, phase, partials, pivot, at);
    store_variables(tile->k, &env, phase->defines, &tile->tables, at);
    needs = ir_or(b, needs, any_needs_prescale(tile->k, phase, &env));
  }
  return needs;
}

//===--- Maps of fibers ---===//

void evaluate_fiber_map(const CpuKernel *k, const Phase *phase, Place place, Env *env) {
  load_tensors(k, phase->reads, place, env);
  env->fiber_length = kernel_count(k, recipe_reduced(k->recipe));
  phase->formula(env);
}

void tile_map_fibers(const Tile *tile, const Phase *first) {
  const CpuKernel *k = tile->k;
  const Phase *end = after_fiber_maps(first);
  Phase all = phases_together(first, end);
  IR_FIBERS(tile, at, NO_CARRY) {
    Place place = {&tile->task.origin, k->plan->tile_dim, at};
    Env env = load_variables(k, &tile->tables, all.uses & ~all.defines, at->offset, at->lanes);
    for (const Phase *phase = first; phase < end; phase++) {
      // All parts of a split reduction have the same values, so one of them writes.
      if (phase->writes) {
        IR_IF(k->b, first_part, ir_with(k->b, ir_equal, tile->task.part, 0)) {
          Env written = env;
          evaluate_fiber_map(k, phase, place, &written);
          store_tensors(k, phase->writes, place, &written);
        }
      }
      if (phase->defines)
        evaluate_fiber_map(k, phase, place, &env);
      store_variables(k, &env, phase->defines, &tile->tables, at);
    }
  }
}

void map_empty_fibers(const CpuKernel *k) {
  Builder *b = k->b;
  const Recipe *recipe = k->recipe;
  const Phase *end = recipe_element_map(recipe);
  if (!phases_together(recipe->phases, end).writes || recipe_count(recipe, recipe->kept) == 0)
    return;
  Value nan = ir_constant(b, ir_float_type(b, recipe->element), NAN);
  IR_NEST(k, fiber, recipe->kept, k->sizes, position_origin(k)) {
    Place place = {&fiber.at, last_bit(recipe->kept), &(Lanes){ir_index(b, 0), 1}};
    Env env = empty_env(k);
    FOR_EACH_BIT(variable, recipe_reduced_variables(recipe))
      env.variables[variable] = nan;
    for (const Phase *phase = recipe->phases; phase < end; phase++) {
      if (phase->kind == PHASE_MAP_FIBERS)
        evaluate_fiber_map(k, phase, place, &env);
      store_tensors(k, phase->writes, place, &env);
    }
  }
}
