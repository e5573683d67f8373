#include "lib/kernel/cpu/slow_path.h"

#include "lib/builder/vector.h"

#include <math.h>

Value first_map_needs_prescale(const Tile *tile) {
  const CpuKernel *k = tile->k;
  const Phase *map = k->with_prescales->phases;
  Value needs = ir_bool(k->b, false);
  if (map->kind != PHASE_MAP_FIBERS || !(map->defines & k->with_prescales->prescales))
    return needs;
  IR_VECTORS(k, at, LOOP_TABLES, tile->count, CARRY(needs)) {
    Env env = {k->b, k->recipe};
    load_tensors(k, map->reads, (Place){&tile->task.origin, k->plan->tile_dim, *at}, &env);
    needs = ir_or(k->b, needs, ir_any_lane(k->b, map->needs_prescale(&env)));
  }
  return needs;
}

typedef struct {
  const CpuKernel *k;
  Position start;
  Env env;
} Fiber;

// One pass over the fiber.
static Accumulators accumulate_fiber(const Fiber *f, const Phase *phase, Value prescale,
                                     Value pivot) {
  const CpuKernel *k = f->k;
  Accumulators totals = start_totals(k, phase, 1);
  IR_NEST(k, element, recipe_reduced(k->recipe), k->sizes, f->start, CARRY(totals)) {
    Env env = evaluate_at(k, phase, (Place){&element.at}, f->env);
    env.terms[0] = pair_scale(k->b, env.terms[0], prescale);
    Accumulators own = start_chain(k, phase, 1);
    accumulate_terms(&env, &phase->reduction, pivot, &own);
    merge_accumulators(k->b, &phase->reduction, &own, &totals);
  }
  return totals;
}

static Value greatest_magnitude(const Fiber *f, Phase phase) {
  phase.reduction = (Reduction){1, &COMBINE_MAX_MAGNITUDE};
  return accumulate_fiber(f, &phase, NO_VALUE, NO_VALUE).high[0];
}

// In three passes, a pivot goes from zero to near the mean, and then to the float nearest it.
static void reduce_fiber(Fiber *f, const Phase *phase, Value prescale) {
  const CpuKernel *k = f->k;
  Builder *b = k->b;
  const Reduction *r = &phase->reduction;
  Value *variables = f->env.variables;
  FOR_EACH_BIT(variable, phase->defines)
    variables[variable] = identity_of(k, &COMBINE_SUM, 1);
  Value length = kernel_count(k, recipe_reduced(k->recipe));
  IR_FOR(b, pass, .end = ir_index(b, r->is_centered ? 3 : 1),
         .carried = {variables, phase->defines}) {
    Value pivot =
        r->is_centered ? ir_add(b, variables[r->pivot], variables[r->values[0]]) : NO_VALUE;
    Accumulators totals = accumulate_fiber(f, phase, prescale, pivot);
    Pair reciprocal = {reciprocal_count(b, length, k->recipe->element)};
    finalize_reduction(&f->env, r, pivot, &totals, reciprocal);
  }
  if (prescale.ptr)
    variables[r->prescale] = prescale;
}

// A fiber keeps the moments that it has if they are sound, or if it holds an infinity or a NaN.
static void mend_moments(Fiber *f, const Phase *phase) {
  Builder *b = f->k->b;
  Carried moments = {f->env.variables, phase->defines};
  IR_IF(b, unsound, moments_need_prescale(&f->env, &phase->reduction), moments) {
    Value magnitude = greatest_magnitude(f, *phase);
    IR_IF(b, finite, ir_with(b, ir_less, magnitude, INFINITY), moments)
      reduce_fiber(f, phase, prescale_for(b, &phase->reduction, magnitude));
  }
}

static void run_phase(Fiber *f, const Phase *phase) {
  const CpuKernel *k = f->k;
  const Recipe *recipe = k->recipe;
  if (phase->kind == PHASE_REDUCE) {
    bool is_prescaled = has_prescale(recipe, &phase->reduction);
    reduce_fiber(f, phase,
                 is_prescaled ? prescale_for(k->b, &phase->reduction, greatest_magnitude(f, *phase))
                              : NO_VALUE);
  } else if (phase->kind == PHASE_MAP_FIBERS) {
    Env env = evaluate_at(k, phase, (Place){&f->start}, f->env);
    store_tensors(k, phase->writes, (Place){&f->start}, &env);
    FOR_EACH_BIT(variable, phase->defines)
      f->env.variables[variable] = env.variables[variable];
  } else {
    IR_NEST(k, element, recipe_reduced(recipe), k->sizes, f->start) {
      Place place = {&element.at, recipe->rank - 1, one_lane(ir_index(k->b, 0))};
      // It absorbs as the vector loops do, so that it rounds as they do.
      Env env = map_elements(k, place, absorb_tensors(k, k->plan->map.absorbed, place, f->env));
      add_to_sums(k, recipe_summed(recipe), place, &env);
    }
  }
}

void tile_finish_prescaled(const Tile *tile, const Phase *phase) {
  CpuKernel k = *tile->k;
  const Recipe *recipe = k.with_prescales;
  const Phase *first = recipe->phases + (phase - k.recipe->phases);
  const Phase *next = first->kind == PHASE_REDUCE ? first + 1 : first;
  VariableSet known = phases_together(recipe->phases, next).defines &
                      (first->defines | phases_from(recipe, first).uses);
  k.recipe = recipe;
  IR_FOR(k.b, fibers, tile->task.first_new, tile->count) {
    Fiber f = {&k, position_moved(&k, tile->task.origin, k.plan->tile_dim, fibers.index)};
    f.env = load_variables(&k, &tile->tables, known, one_lane(fibers.index));
    FOR_EACH_BIT(variable, known & recipe->prescales)
      f.env.variables[variable] = ir_splat(k.b, recipe->element, 1, 1);
    if (first->kind == PHASE_REDUCE)
      mend_moments(&f, first);
    for (const Phase *each = next; each <= recipe_element_map(recipe); each++)
      run_phase(&f, each);
  }
}

// The mean of no elements comes out as NaN.
void map_empty_fibers(const CpuKernel *k) {
  const Recipe *recipe = k->recipe;
  const Phase *end = recipe_element_map(recipe);
  if (!phases_together(recipe->phases, end).writes)
    return;
  IR_NEST(k, fiber, recipe->kept, k->sizes, k->origin) {
    Fiber f = {k, fiber.at, {k->b, recipe}};
    for (const Phase *phase = recipe->phases; phase < end; phase++)
      run_phase(&f, phase);
  }
}
