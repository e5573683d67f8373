#include "lib/kernel/cpu/prescaled.h"

#include "lib/builder/arith.h"
#include "lib/builder/vector.h"

#include <math.h>

Value first_map_needs_prescale(const Tile *tile) {
  const CpuKernel *k = tile->k;
  Builder *b = k->b;
  const Phase *map = k->with_prescales->phases;
  Value needs = ir_bool(b, false);
  if (map->kind != PHASE_MAP_FIBERS || !(map->defines & k->with_prescales->prescales))
    return needs;
  IR_SWEEP(b, sweep, tile->count, k->plan->lanes, .may_overlap = true, CARRY(needs)) {
    FOR_EACH_VECTOR(at, sweep) {
      Env env = empty_env(k);
      load_tensors(k, map->reads, (Place){&tile->task.origin, k->plan->tile_dim, at}, &env);
      needs = ir_or(b, needs, ir_any_lane(b, map->needs_prescale(&env)));
    }
  }
  return needs;
}

typedef struct {
  // On the recipe with its prescales.
  const CpuKernel *k;
  Position start;
  Env env;
} Fiber;

#define IR_ELEMENTS(f, nest, ...)                                                                  \
  IR_NEST((f)->k, nest, recipe_reduced((f)->k->recipe), (f)->k->sizes, (f)->start, __VA_ARGS__)

// NaN if an element's is.
static Value greatest_magnitude(const Fiber *f, const Phase *phase) {
  Builder *b = f->k->b;
  Value greatest = empty_sum(f->k, 1);
  IR_ELEMENTS(f, element, CARRY(greatest)) {
    Value term = load_terms(f->k, phase, (Place){&element.at}, f->env).terms[0].high;
    Value magnitude = ir_unary(b, "math.absf", term);
    greatest = ir_value(b, "arith.maximumf", OPERANDS(greatest, magnitude), RESULTS(type_of(term)));
  }
  return greatest;
}

// One pass, with compensated sums.
static void take_moments(Fiber *f, const Phase *phase, Value prescale, Value pivot) {
  const CpuKernel *k = f->k;
  const Reduction *reduction = &phase->reduction;
  int count = accumulator_count(reduction);
  Value totals[2 * MAX_ACCUMULATORS];
  fill_values(totals, COUNT_OF(totals), empty_sum(k, 1));
  IR_ELEMENTS(f, element, .carried = {totals, 2 * count}) {
    Env env = load_terms(k, phase, (Place){&element.at}, f->env);
    env.terms[0] = pair_scale(k->b, env.terms[0], prescale);
    Value addends[MAX_ACCUMULATORS];
    fill_values(addends, MAX_ACCUMULATORS, empty_sum(k, 1));
    sums_add_terms(&env, reduction, pivot, addends);
    for (int sum = 0; sum < count; sum++)
      add_to_total(k, phase, addends[sum], &totals[sum], &totals[count + sum]);
  }
  Value share =
      reciprocal_count(k->b, kernel_count(k, recipe_reduced(k->recipe)), k->recipe->element);
  set_moments(&f->env, reduction, pivot, totals, (Pair){share});
}

// Lets a branch or a loop carry some variables. Those that have no value yet start at zero.
static Carried gather(const Fiber *f, VariableSet variables, Value *values) {
  Carried carried = {values};
  FOR_EACH_BIT(variable, variables) {
    Value value = f->env.variables[variable];
    values[carried.count++] = value.ptr ? value : empty_sum(f->k, 1);
  }
  return carried;
}

static void scatter(Fiber *f, VariableSet variables, const Value *values) {
  FOR_EACH_BIT(variable, variables)
    f->env.variables[variable] = *values++;
}

// The pivot goes from zero to within a few units of the mean, and then to the float nearest it.
static void find_moments(Fiber *f, const Phase *phase, Value prescale) {
  Builder *b = f->k->b;
  const Reduction *reduction = &phase->reduction;
  Value *variables = f->env.variables;
  Value values[MAX_VARIABLES];
  FOR_EACH_BIT(variable, phase->defines)
    variables[variable] = NO_VALUE;
  Carried carried = gather(f, phase->defines, values);
  IR_FOR(b, pass, .end = ir_index(b, reduction->is_centered ? 3 : 1), .carried = carried) {
    scatter(f, phase->defines, values);
    Value pivot = reduction->is_centered
                      ? ir_add(b, variables[reduction->pivot], variables[reduction->means[0]])
                      : NO_VALUE;
    take_moments(f, phase, prescale, pivot);
    gather(f, phase->defines, values);
  }
  scatter(f, phase->defines, values);
  if (prescale.ptr)
    variables[reduction->prescale] = prescale;
}

// A fiber keeps the moments that it has if they are sound, or if it holds an infinity or a NaN.
static void mend_moments(Fiber *f, const Phase *phase) {
  Builder *b = f->k->b;
  Value values[MAX_VARIABLES];
  Carried carried = gather(f, phase->defines, values);
  IR_IF(b, unsound, moments_need_prescale(b, &phase->reduction, f->env.variables), carried) {
    Value magnitude = greatest_magnitude(f, phase);
    IR_IF(b, finite, ir_with(b, ir_less, magnitude, INFINITY), carried) {
      find_moments(f, phase, prescale_for(b, &phase->reduction, magnitude));
      gather(f, phase->defines, values);
    }
  }
  scatter(f, phase->defines, values);
}

static void run_phase(Fiber *f, const Phase *phase) {
  const CpuKernel *k = f->k;
  const Recipe *recipe = k->recipe;
  const Lanes one = {ir_index(k->b, 0), 1};
  if (phase->kind == PHASE_REDUCE) {
    find_moments(f, phase,
                 has_prescale(recipe, &phase->reduction)
                     ? prescale_for(k->b, &phase->reduction, greatest_magnitude(f, phase))
                     : NO_VALUE);
  } else if (phase->kind == PHASE_MAP_FIBERS) {
    Place place = {&f->start, k->plan->tile_dim, &one};
    Env env = f->env;
    evaluate_fiber_map(k, phase, place, &env);
    store_tensors(k, phase->writes, place, &env);
    FOR_EACH_BIT(variable, phase->defines)
      f->env.variables[variable] = env.variables[variable];
  } else {
    // As the loops do, so that the rounding is the same.
    int absorbed = k->plan->absorbed;
    IR_ELEMENTS(f, element, NO_CARRY) {
      Place place = {&element.at, recipe->rank - 1, &one};
      Env env = map_elements(k, absorbed, place, absorb_tensors(k, absorbed, place, f->env));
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
                      (first->defines | recipe_used_from(recipe, first));
  k.recipe = recipe;
  IR_FOR(k.b, fibers, tile->task.first_new, tile->count) {
    Fiber f = {&k, position_moved(&k, tile->task.origin, k.plan->tile_dim, fibers.index)};
    f.env = load_variables(&k, &tile->tables, known, fibers.index, 1);
    FOR_EACH_BIT(variable, known & recipe->prescales)
      f.env.variables[variable] = ir_constant(k.b, ir_float_type(k.b, recipe->element), 1);
    if (first->kind == PHASE_REDUCE)
      mend_moments(&f, first);
    for (const Phase *each = next; each <= recipe_element_map(recipe); each++)
      run_phase(&f, each);
  }
}
