// The passes of a reduction. A centered one first finds its pivot, which is the fiber's first
// element plus the mean difference from that, so that a constant fiber gets an exact one. It then
// sums about the pivot.
//
// Linalg has no branch to take when squares overflow, so every fiber gets a prescale. Where it can,
// a pass that is needed anyway finds that too.
#include "lib/kernel/reduction.h"
#include "lib/kernel/linalg/blocks.h"

#include <math.h>

// Times this, the magnitudes of any fiber have a finite sum. It also serves as a measure of the
// greatest, since a prescale may be off by that much before squares overflow.
#define SHRINK 0x1p-40

// The variable of a total that has no other.
static Value *spare(Env *env, const Reduction *reduction) {
  return &env->variables[reduction->prescale];
}

//===--- The prescale and the pivot ---===//

static void list_magnitude(Env *env, const Reduction *reduction) {
  *spare(env, reduction) = ir_unary(env->b, "math.absf", env->terms[0].high);
}

static void set_prescale(Env *env, const Reduction *reduction) {
  Value *magnitude = spare(env, reduction);
  Value finite = ir_with(env->b, ir_min, *magnitude, element_largest(env->recipe->element));
  *magnitude = prescale_for(env->b, reduction, finite);
}

static void find_prescale(LinalgEmitter *e, const Phase *phase) {
  VariableSet prescale = BIT(phase->reduction.prescale);
  reduce_fibers(e, &(Pass){phase, list_magnitude, prescale, .combiner = &COMBINE_MAX});
  Phase map = {.uses = prescale, .defines = prescale};
  PhaseOp op;
  Env env = map_open(e, &op, &e->fibers, &map);
  set_prescale(&env, &phase->reduction);
  map_close(e, &op, &env, &map);
}

// What the pivot's passes multiply term 0 by: the prescale if that is known, and otherwise SHRINK.
static Value first_factor(Env *env, const Reduction *reduction) {
  if (!has_prescale(env->recipe, reduction))
    return NO_VALUE;
  return underflow_matters(reduction, env->recipe->element)
             ? env->variables[reduction->prescale]
             : ir_splat(env->b, env->recipe->element, 1, SHRINK);
}

static void list_origin(Env *env, const Reduction *reduction) {
  env->variables[reduction->pivot] =
      prescaled(env->b, env->terms[0].high, first_factor(env, reduction), NO_VALUE);
}

static void list_difference(Env *env, const Reduction *reduction) {
  Value x = prescaled(env->b, env->terms[0].high, first_factor(env, reduction), NO_VALUE);
  env->variables[reduction->values[0]] = ir_sub(env->b, x, env->variables[reduction->pivot]);
  if (has_prescale(env->recipe, reduction) && !spare(env, reduction)->ptr)
    *spare(env, reduction) = ir_unary(env->b, "math.absf", x);
}

// `known` has the prescale if that has been found. Otherwise this finds any that is wanted.
static void find_pivot(LinalgEmitter *e, const Phase *phase, VariableSet known) {
  Builder *b = e->b;
  const Reduction *reduction = &phase->reduction;
  VariableSet pivot = BIT(reduction->pivot);
  VariableSet prescale = has_prescale(e->recipe, reduction) ? BIT(reduction->prescale) & ~known : 0;
  VariableSet totals = BIT(reduction->values[0]) | prescale;
  reduce_first_elements(e, &(Pass){phase, list_origin, pivot, known, &COMBINE_SUM});
  reduce_fibers(e, &(Pass){phase, list_difference, totals, known | pivot, &COMBINE_SUM});

  Phase map = {.uses = pivot | totals, .defines = pivot | prescale};
  PhaseOp op;
  Env env = map_open(e, &op, &e->fibers, &map);
  Value *v = env.variables;
  Value length = length_as_float(b, e->fiber_length, e->recipe->element);
  Value mean = ir_add(b, v[reduction->pivot], ir_div(b, v[reduction->values[0]], length));
  if (prescale) {
    set_prescale(&env, reduction);
    mean = ir_with(b, ir_mul, ir_mul(b, mean, v[reduction->prescale]), 1 / SHRINK);
  }
  v[reduction->pivot] = mean;
  map_close(e, &op, &env, &map);
}

//===--- A mean square in one pass ---===//
// It is summed twice, as it is and under the prescale that the largest numbers need.

static double least_prescale(Element element) {
  return ldexp(1, -(ilogb(element_largest(element)) + 1) / 2 - 16);
}

static void list_both_squares(Env *env, const Reduction *reduction) {
  Builder *b = env->b;
  Element element = env->recipe->element;
  Value x = env->terms[0].high;
  env->variables[reduction->products[0]] = ir_mul(b, x, x);
  // The offset is too small to count, but keeps the square from being subnormal, which is slow.
  Value magnitude = ir_unary(b, "math.absf", x);
  Value factor = ir_splat(b, element, 1, least_prescale(element));
  x = ir_fma(b, magnitude, factor, ir_splat(b, element, 1, sqrt(least_normal(element))));
  *spare(env, reduction) = ir_mul(b, x, x);
}

static void choose_square(Env *env, const Reduction *reduction) {
  Builder *b = env->b;
  Element element = env->recipe->element;
  Value *sum = &env->variables[reduction->products[0]];
  Value fits = ir_with(b, ir_less, *sum, element_largest(element) * 0x1p-8);
  *sum = ir_select(b, fits, *sum, *spare(env, reduction));
  Value one = ir_splat(b, element, 1, 1);
  *spare(env, reduction) =
      ir_select(b, fits, one, ir_splat(b, element, 1, least_prescale(element)));
}

//===--- The results ---===//

static void list_addends(Env *env, const Reduction *reduction) {
  Builder *b = env->b;
  const Value *v = env->variables;
  Pair first = env->terms[0];
  if (has_prescale(env->recipe, reduction))
    first = pair_scale(b, first, v[reduction->prescale]);
  if (reduction->is_centered)
    first = pair_sub(b, first, (Pair){v[reduction->pivot]});
  for (int i = 0; i < accumulator_count(reduction); i++) {
    int index = accumulator_term(reduction, i);
    Pair term = index ? env->terms[index] : first;
    term = accumulates_product(reduction, i) ? pair_mul(b, first, term) : term;
    int variable = accumulator_variable(reduction, i);
    env->variables[variable] = accumulate(b, reduction->combiner, NO_VALUE, term.high);
    env->variables[LOW_WORD + variable] = term.low;
  }
}

void emit_reduction(LinalgEmitter *e, const Phase *phase) {
  Builder *b = e->b;
  const Reduction *reduction = &phase->reduction;
  bool is_double_word = b->style.is_double_word && is_sum(reduction);
  Pass pass = {phase, list_addends, .combiner = reduction->combiner, is_double_word};
  for (int i = 0; i < accumulator_count(reduction); i++)
    pass.totals |= BIT(accumulator_variable(reduction, i));

  VariableSet prescale = has_prescale(e->recipe, reduction) ? BIT(reduction->prescale) : 0;
  bool only_overflows = prescale && !underflow_matters(reduction, e->recipe->element);
  bool sums_twice = only_overflows && accumulator_count(reduction) == 1 && !is_double_word;
  if (sums_twice) {
    pass.list_terms = list_both_squares;
    pass.totals |= prescale;
  } else if (prescale && !(only_overflows && reduction->is_centered)) {
    find_prescale(e, phase);
    pass.uses = prescale;
  }
  if (reduction->is_centered) {
    find_pivot(e, phase, pass.uses);
    pass.uses = prescale | BIT(reduction->pivot);
  }
  reduce_fibers(e, &pass);

  Phase map = {.uses = phase->defines & ~pass.uses, .defines = phase->defines & ~pass.uses};
  PhaseOp op;
  Env env = map_open(e, &op, &e->fibers, &map);
  if (sums_twice)
    choose_square(&env, reduction);
  Accumulators totals = {0};
  for (int i = 0; i < accumulator_count(reduction); i++) {
    totals.high[i] = env.variables[accumulator_variable(reduction, i)];
    totals.low[i] = env.variables[LOW_WORD + accumulator_variable(reduction, i)];
  }
  Value length = length_as_float(b, e->fiber_length, e->recipe->element);
  finalize_reduction(&env, reduction, NO_VALUE, &totals, pair_reciprocal(b, (Pair){length}));
  map_close(e, &op, &env, &map);
}
