// Each member of a team reduces its share of the fiber, and then the team combines those. A
// centered reduction finds its pivot in a first pass, and sums about it in a second.
//
// An overflow may give any value on a GPU, and so can't be seen afterwards. The first pass
// therefore finds the greatest magnitude too, and runs again under a prescale if that is huge or
// tiny.
#include "lib/kernel/gpu/team.h"

#include "lib/builder/vector.h"
#include "lib/kernel/reduction.h"

// What a team reduces: the elements of its part or, if it `merges`, the results of all parts.
typedef struct {
  Team *t;
  const Phase *phase;
  const Reduction *reduction;
  const Env *env;
  bool merges;
  Value count;
  int lanes;
  // Null while there is none.
  Value prescale;
} Items;

// An element's terms, or a part's results, under the prescale.
static Env load_item(const Items *items, Value index) {
  Env item = *items->env;
  if (!items->merges) {
    locate_element(items->t, index);
    item = evaluate_phase(items->t, items->phase, item);
    item.terms[0] = pair_scale(item.b, item.terms[0], items->prescale);
    return item;
  }
  read_part(items->t, index, items->phase->defines, &item);
  if (items->prescale.ptr)
    rescale_moments(
        &item, items->reduction,
        unprescaled(item.b, items->prescale, item.variables[items->reduction->prescale]));
  return item;
}

// The first element's first term, or the first part's pivot. The pivot is this plus the mean
// difference from it, so that a constant fiber gets an exact one.
static Value find_origin(const Items *items) {
  Builder *b = items->t->b;
  int lanes = items->t->fiber_width;
  Value origin = ir_splat(b, items->t->recipe->element, lanes, 0);
  IR_IF(b, has_items, ir_with(b, ir_not_equal, items->count, 0), CARRY(origin)) {
    Env first = load_item(items, ir_index(b, 0));
    origin = items->merges ? first.variables[items->reduction->pivot] : first.terms[0].high;
    origin = lanes == 1 ? ir_extract(b, origin, 0) : origin;
  }
  return origin;
}

// What one member finds in a pass. It leaves out what is null at the start.
typedef struct {
  Accumulators totals;
  Value magnitude;
} Pass;

static Accumulators start_totals(const Items *items) {
  Builder *b = items->t->b;
  return start_accumulators(b, items->reduction, items->t->recipe->element, items->lanes,
                            b->style.is_double_word);
}

static Pass run_pass(const Items *items, Value pivot, Pass pass) {
  Team *t = items->t;
  Builder *b = t->b;
  const Reduction *reduction = items->reduction;
  IR_TEAM_STRIDED(t, loop, items->count, CARRY(pass)) {
    Env item = load_item(items, loop.index);
    if (pass.magnitude.ptr) {
      Value size = items->merges ? ir_inverse_power(b, item.variables[reduction->prescale])
                                 : item.terms[0].high;
      pass.magnitude = accumulate(b, &COMBINE_MAX_MAGNITUDE, pass.magnitude, size);
    }
    if (items->merges) {
      Value length = ir_index_to_float(b, part_length(t, loop.index), t->recipe->element);
      accumulate_part(&item, reduction, pivot, length, &pass.totals);
    } else {
      accumulate_terms(&item, reduction, pivot, &pass.totals);
    }
  }
  return pass;
}

// With double words, the high ones are first rounded to a grid that the team shares, so coarse that
// their sum is exact in any order. What that takes from them goes into the low words.
static void combine_totals(const Items *items, Accumulators *totals) {
  Team *t = items->t;
  Builder *b = t->b;
  int count = accumulator_count(items->reduction);
  if (totals->low[0].ptr) {
    Value greatest[MAX_ACCUMULATORS];
    for (int i = 0; i < count; i++)
      greatest[i] = accumulate(b, &COMBINE_MAX_MAGNITUDE, NO_VALUE, totals->high[i]);
    combine_over_team(t, &COMBINE_MAX_MAGNITUDE, greatest, count);
    for (int i = 0; i < count; i++) {
      Value rounder = ir_with(b, ir_min, greatest[i], 0x1p110);
      rounder = ir_fence(b, ir_with(b, ir_mul, rounder, 2.0 * t->workgroup_size * t->width));
      Value coarse = ir_fence(b, ir_add(b, totals->high[i], rounder));
      coarse = ir_fence(b, ir_sub(b, coarse, rounder));
      totals->low[i] = ir_add(b, totals->low[i], ir_fence(b, ir_sub(b, totals->high[i], coarse)));
      totals->high[i] = coarse;
    }
    combine_over_team(t, &COMBINE_SUM, totals->low, count);
  }
  combine_over_team(t, items->reduction->combiner, totals->high, count);
}

// A centered reduction's takes only the sum that gives the pivot.
static Pass run_first_pass(const Items *items, Value magnitude) {
  Accumulators all = start_totals(items);
  if (!items->reduction->is_centered)
    return run_pass(items, NO_VALUE, (Pass){all, magnitude});
  Accumulators one = {.high[SUM_OF_FIRST_TERM] = all.high[SUM_OF_FIRST_TERM]};
  return run_pass(items, find_origin(items), (Pass){one, magnitude});
}

// It is 1 for the range of magnitudes in which 2^31 squares can't overflow, and the square of one
// unit in the last place can't underflow.
static Value choose_prescale(const Items *items, Value magnitude) {
  Builder *b = items->t->b;
  magnitude = ir_with(b, ir_min, magnitude, element_largest(items->t->recipe->element));
  Value prescale = prescale_for(b, items->reduction, magnitude);
  Value is_not_huge = ir_with(b, ir_greater, prescale, 0x1p-29);
  Value is_ordinary = ir_and(b, is_not_huge, ir_with(b, ir_less, prescale, 0x1p18));
  return ir_select(b, is_ordinary, ir_constant_like(b, prescale, 1), prescale);
}

// The first pass, which also sets the prescale. A merge takes the least prescale of the parts.
static Accumulators run_prescaled_pass(Items *items) {
  Builder *b = items->t->b;
  Value zero = ir_splat(b, items->t->recipe->element, items->lanes, 0);
  Pass pass = items->merges ? run_pass(items, NO_VALUE, (Pass){.magnitude = zero})
                            : run_first_pass(items, zero);
  combine_over_team(items->t, &COMBINE_MAX_MAGNITUDE, &pass.magnitude, 1);
  if (items->merges) {
    items->prescale = ir_inverse_power(b, pass.magnitude);
    return run_first_pass(items, NO_VALUE).totals;
  }
  items->prescale = choose_prescale(items, pass.magnitude);
  Value is_scaled = ir_combine_lanes(b, ir_or, ir_with(b, ir_not_equal, items->prescale, 1), 1);
  IR_IF(b, again, is_scaled, CARRY(pass.totals))
    pass = run_first_pass(items, NO_VALUE);
  return pass.totals;
}

void reduce_in_team(Team *t, const Phase *phase, bool merges, Env *env) {
  Builder *b = t->b;
  const Reduction *reduction = &phase->reduction;
  Items items = {t, phase, reduction, env, merges, .lanes = merges ? t->fiber_width : t->width};
  items.count = merges ? t->geometry[GEOMETRY_PARTS] : part_length(t, t->part);
  Value length = merges ? t->geometry[GEOMETRY_LENGTH]
                        : ir_with(b, ir_mul, items.count, (double)t->width / t->fiber_width);
  Pair reciprocal = pair_reciprocal(b, (Pair){ir_index_to_float(b, length, t->recipe->element)});

  Accumulators totals = has_prescale(t->recipe, reduction)
                            ? run_prescaled_pass(&items)
                            : run_first_pass(&items, NO_VALUE).totals;
  Value pivot = NO_VALUE;
  if (reduction->is_centered) {
    Value *sum = &totals.high[SUM_OF_FIRST_TERM];
    combine_over_team(t, &COMBINE_SUM, sum, 1);
    pivot = ir_fence(b, ir_fma(b, *sum, reciprocal.high, find_origin(&items)));
    totals = run_pass(&items, pivot, (Pass){start_totals(&items)}).totals;
  }
  combine_totals(&items, &totals);
  finalize_reduction(env, reduction, pivot, &totals, reciprocal);
  if (items.prescale.ptr)
    env->variables[reduction->prescale] = items.prescale;
  name_variables(t, env, phase->defines);
}
