#include "lib/kernel/cpu/tile.h"

#include "lib/builder/vector.h"

// A map of fibers writes over the tables that no later phase reads. A pipeline needs those of the
// first phase for the next tile.
static Tables allocate_tables(const CpuKernel *k, int64_t capacity) {
  const Recipe *recipe = k->recipe;
  Tables tables = {0};
  VariableSet taken = k->plan->tile.is_pipelined ? recipe->phases[0].defines : 0;
  VariableSet defined = 0;
  for (const Phase *phase = recipe->phases; phase < recipe_element_map(recipe); phase++) {
    VariableSet live = phases_from(recipe, phase + 1).uses;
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

void tile_map_elements(const Tile *tile, const Tile *next) {
  const Plan *plan = tile->k->plan;
  if (plan->structure == STRUCTURE_COLUMNS)
    map_columns(tile);
  else if (plan->map.order == ORDER_FLAT)
    map_flat(tile);
  else if (plan->map.order == ORDER_INTERCHANGED)
    map_interchanged(tile);
  else
    map_rows(tile, next);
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

Value accumulator_table(const Tile *tile, const Phase *phase, int i) {
  return tile->tables.of[accumulator_variable(&phase->reduction, i)];
}

Value identity_of(const CpuKernel *k, const Combiner *combiner, int lanes) {
  return ir_splat(k->b, k->recipe->element, lanes, combiner->identity);
}

Value idle_term(const CpuKernel *k, const Reduction *reduction, int term, Value pivot, int lanes) {
  return term == 0 && pivot.ptr ? ir_broadcast(k->b, pivot, lanes)
                                : identity_of(k, reduction->combiner, lanes);
}

Accumulators start_chain(const CpuKernel *k, const Phase *phase, int lanes) {
  return start_accumulators(k->b, &phase->reduction, k->recipe->element, lanes, false);
}

Accumulators start_totals(const CpuKernel *k, const Phase *phase, int lanes) {
  return start_accumulators(k->b, &phase->reduction, k->recipe->element, lanes,
                            !k->recipe->is_widened);
}

//===--- Reductions ---===//

static Value any_needs_prescale(const CpuKernel *k, const Phase *phase, const Env *env) {
  if (!has_prescale(k->with_prescales, &phase->reduction))
    return ir_bool(k->b, false);
  return ir_any_lane(k->b, moments_need_prescale(env, &phase->reduction));
}

// Whether these hold for some fiber of a tile.
typedef struct {
  Value needs_pass;
  Value needs_prescale;
} Findings;

// Turns the accumulators into results. Where `may_move` holds, a pivot that was far from its mean
// moves onto it, and then needs another pass.
static Findings finalize_moments(const Tile *tile, const Phase *phase, Value reciprocal,
                                 Value may_move) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Reduction *reduction = &phase->reduction;
  Value no = ir_bool(b, false);
  Findings found = {no, no};
  IR_VECTORS(k, at, LOOP_UPDATES, tile->count, CARRY(found)) {
    Env env = load_variables(k, &tile->tables, phase->defines, *at);
    Value pivot = pivot_in(&env, phase);
    Accumulators totals = {0};
    for (int i = 0; i < accumulator_count(reduction); i++)
      totals.high[i] = env.variables[accumulator_variable(reduction, i)];
    finalize_reduction(&env, reduction, pivot, &totals, (Pair){reciprocal});
    found.needs_prescale = ir_or(b, found.needs_prescale, any_needs_prescale(k, phase, &env));
    if (static_value(may_move) != 0) {
      Value is_far = ir_and(b, pivot_is_far(&env, reduction, reciprocal), may_move);
      Value mean = ir_add(b, pivot, env.variables[reduction->values[0]]);
      env.variables[reduction->pivot] = ir_select(b, is_far, mean, pivot);
      found.needs_pass = ir_or(b, found.needs_pass, ir_any_lane(b, is_far));
    }
    store_variables(&env, phase->defines, &tile->tables, *at);
  }
  return found;
}

// The moments take one pass over the data: it sums the differences from a sample's mean, and their
// squares. Only data that misleads the sample gets a second pass, about the true mean.
static Value reduce_with(const Reducer *loops, const Tile *tile, const Phase *phase,
                         Value is_accumulated) {
  Builder *b = tile->k->b;
  const Recipe *recipe = tile->k->recipe;
  Value length = ir_product(b, tile->task.extents, recipe_reduced(recipe));
  Value reciprocal = reciprocal_count(b, length, recipe->element);
  Value is_fresh = ir_with(b, ir_equal, is_accumulated, 0);
  bool estimates = phase->reduction.is_centered && loops->estimate_pivots;
  if (estimates) {
    IR_IF(b, fresh, is_fresh)
      loops->estimate_pivots(tile, phase);
  }
  Value no = ir_bool(b, false);
  Findings found = {ir_bool(b, true), no};
  IR_FOR(b, pass, .end = ir_index(b, estimates ? 2 : 1), CARRY(found)) {
    IR_IF(b, needed, found.needs_pass, CARRY(found)) {
      IR_IF(b, pending, ir_or(b, is_fresh, ir_with(b, ir_not_equal, pass.index, 0)))
        loops->accumulate(tile, phase);
      Value may_move = estimates ? ir_with(b, ir_equal, pass.index, 0) : no;
      found = finalize_moments(tile, phase, reciprocal, may_move);
    }
  }
  return found.needs_prescale;
}

Value tile_reduce(const Tile *tile, const Phase *phase, Value is_accumulated) {
  const CpuKernel *k = tile->k;
  const Reducer *usual = k->plan->structure == STRUCTURE_ROWS ? &ROW_REDUCER : &COLUMN_REDUCER;
  Value needs = ir_bool(k->b, false);
  IR_IF_ELSE(k->b, transposes, should_transpose(k), CARRY(needs))
    needs =
        reduce_with(transposes.holds ? &TRANSPOSED_REDUCER : usual, tile, phase, is_accumulated);
  return needs;
}

static Lanes in_partials(const Tile *tile, Value part, int variable, Lanes at) {
  const CpuKernel *k = tile->k;
  Value start = partials_start(k->b, k->recipe, kernel_count(k, k->recipe->kept), part, variable);
  return lanes_after(k->b, at, ir_add(k->b, start, tile->task.origin.offsets[FIBER_TENSOR]));
}

void tile_save_part(const Tile *tile, const Phase *phase, Value partials) {
  IR_VECTORS(tile->k, at, LOOP_UPDATES, tile->count) {
    Env own = load_variables(tile->k, &tile->tables, phase->defines, *at);
    FOR_EACH_BIT(variable, phase->defines)
      store_lanes(own.b, own.variables[variable], partials,
                  in_partials(tile, tile->task.part, variable, *at));
  }
}

static Env load_part(const Tile *tile, const Phase *phase, Value partials, Value part, Lanes at) {
  Env env = {tile->k->b, tile->k->recipe};
  FOR_EACH_BIT(variable, phase->defines)
    env.variables[variable] = load_lanes(env.b, partials, in_partials(tile, part, variable, at));
  return env;
}

static Env merge_about(const Tile *tile, const Phase *phase, Value partials, Value pivot,
                       Lanes at) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  Element element = k->recipe->element;
  Accumulators totals = start_chain(k, phase, at.count);
  IR_FOR(b, parts, .end = tile->schedule->parts, CARRY(totals)) {
    Env part = load_part(tile, phase, partials, parts.index, at);
    Value length = ir_index_to_float(b, part_piece(k, tile->schedule, parts.index).length, element);
    accumulate_part(&part, &phase->reduction, pivot, length, &totals);
  }
  Env merged = {b, k->recipe};
  Value reciprocal = reciprocal_count(b, k->sizes[k->plan->threads.split_dim], element);
  finalize_reduction(&merged, &phase->reduction, pivot, &totals, (Pair){reciprocal});
  return merged;
}

// Every part merges all parts in the same order, so all get the same bits. Centered moments are
// merged twice: about the first part's pivot, and then about the mean that that gives.
Value tile_merge_parts(const Tile *tile, const Phase *phase, Value partials) {
  Builder *b = tile->k->b;
  Value needs = ir_bool(b, false);
  IR_VECTORS(tile->k, at, LOOP_UPDATES, tile->count, CARRY(needs)) {
    Env env = load_part(tile, phase, partials, ir_index(b, 0), *at);
    Value pivot = pivot_in(&env, phase);
    if (pivot.ptr) {
      env = merge_about(tile, phase, partials, pivot, *at);
      pivot = ir_add(b, pivot, env.variables[phase->reduction.values[0]]);
    }
    env = merge_about(tile, phase, partials, pivot, *at);
    store_variables(&env, phase->defines, &tile->tables, *at);
    needs = ir_or(b, needs, any_needs_prescale(tile->k, phase, &env));
  }
  return needs;
}

//===--- Maps of fibers ---===//

void tile_map_fibers(const Tile *tile, const Phase *first) {
  const CpuKernel *k = tile->k;
  const Phase *end = after_fiber_maps(first);
  Phase all = phases_together(first, end);
  IR_VECTORS(k, at, LOOP_UPDATES, tile->count) {
    Place place = {&tile->task.origin, k->plan->tile_dim, *at};
    Env env = load_variables(k, &tile->tables, all.uses & ~all.defines, *at);
    for (const Phase *phase = first; phase < end; phase++) {
      // All parts of a split reduction have the same values, so one of them writes.
      if (phase->writes) {
        IR_IF(k->b, first_part, ir_with(k->b, ir_equal, tile->task.part, 0)) {
          Env written = evaluate_at(k, phase, place, env);
          store_tensors(k, phase->writes, place, &written);
        }
      }
      if (phase->defines)
        env = evaluate_at(k, phase, place, env);
      store_variables(&env, phase->defines, &tile->tables, *at);
    }
  }
}
