#include "lib/kernel/reduction.h"

#include <math.h>

// Unlike a positive zero, a negative one changes no sum, so the first add folds away.
const Combiner COMBINE_SUM = {ir_add, -0.0};
const Combiner COMBINE_MAX = {ir_maximum, -INFINITY};
const Combiner COMBINE_MAX_MAGNITUDE = {ir_max_magnitude, 0, .takes_magnitude = true};

Value accumulate(Builder *b, const Combiner *combiner, Value accumulator, Value term) {
  term = combiner->takes_magnitude ? ir_unary(b, "math.absf", term) : term;
  return accumulator.ptr ? combiner->combine(b, accumulator, term) : term;
}

bool is_sum(const Reduction *reduction) {
  return reduction->combiner == &COMBINE_SUM;
}

//===--- Accumulators ---===//

int accumulator_count(const Reduction *reduction) {
  return reduction->term_count * (reduction->is_centered ? 2 : 1);
}

int accumulator_term(const Reduction *reduction, int i) {
  return reduction->is_centered ? i / 2 : i;
}

bool accumulates_product(const Reduction *reduction, int i) {
  return reduction->has_products && (!reduction->is_centered || i % 2 == 0);
}

int accumulator_variable(const Reduction *reduction, int i) {
  int term = accumulator_term(reduction, i);
  return accumulates_product(reduction, i) ? reduction->products[term] : reduction->values[term];
}

Accumulators start_accumulators(Builder *b, const Reduction *reduction, Element element, int lanes,
                                bool wants_low_words) {
  Accumulators all = {0};
  for (int i = 0; i < accumulator_count(reduction); i++) {
    all.high[i] = ir_splat(b, element, lanes, reduction->combiner->identity);
    all.low[i] = wants_low_words && is_sum(reduction) ? all.high[i] : NO_VALUE;
  }
  return all;
}

// Arithmetic on the way into accumulators keeps low words only if they do.
static Builder builder_for(const Env *env, const Accumulators *into) {
  Builder b = *env->b;
  b.style.is_double_word = into->low[0].ptr != NULL;
  return b;
}

// Folds `x` into accumulator i. A sum takes it times `factor`, unless that is absent.
static void fold_in(Builder *b, const Reduction *reduction, Pair factor, Pair x, Accumulators *into,
                    int i) {
  Pair total = {into->high[i], into->low[i]};
  if (total.high.ptr && is_sum(reduction))
    total = factor.high.ptr ? pair_fma(b, factor, x, total) : pair_add(b, total, x);
  else if (total.high.ptr)
    total.high = accumulate(b, reduction->combiner, total.high, x.high);
  into->high[i] = total.high;
  into->low[i] = total.low;
}

void accumulate_terms(const Env *env, const Reduction *reduction, Value pivot, Accumulators *into) {
  Builder b = builder_for(env, into);
  Pair first = pair_sub(&b, env->terms[0], (Pair){pivot});
  for (int i = accumulator_count(reduction) - 1; i >= 0; i--) {
    int term = accumulator_term(reduction, i);
    Pair factor = accumulates_product(reduction, i) ? first : (Pair){0};
    fold_in(&b, reduction, factor, term ? env->terms[term] : first, into, i);
  }
}

// Moves a centered part's moments from its own mean onto the pivot.
void accumulate_part(const Env *part, const Reduction *reduction, Value pivot, Value length,
                     Accumulators *into) {
  Builder b = builder_for(part, into);
  Pair first = {0};
  if (reduction->is_centered) {
    first = pair_sub(&b, pair_in(part, reduction->pivot), (Pair){pivot});
    first = pair_add(&b, first, pair_in(part, reduction->values[0]));
  }
  for (int i = accumulator_count(reduction) - 1; i >= 0; i--) {
    int term = accumulator_term(reduction, i);
    Pair result = pair_in(part, accumulator_variable(reduction, i));
    if (reduction->is_centered) {
      Pair mean = term ? pair_in(part, reduction->values[term]) : first;
      result = accumulates_product(reduction, i) ? pair_fma(&b, first, mean, result) : mean;
    }
    fold_in(&b, reduction, (Pair){length}, result, into, i);
  }
}

// An infinite element makes centered moments NaN anyway.
void merge_accumulators(Builder *b, const Reduction *reduction, const Accumulators *from,
                        Accumulators *into) {
  for (int i = 0; i < accumulator_count(reduction); i++) {
    if (into->low[i].ptr)
      add_compensated(b, from->high[i], &into->high[i], &into->low[i], !reduction->is_centered);
    else
      into->high[i] = reduction->combiner->combine(b, into->high[i], from->high[i]);
  }
}

void add_compensated(Builder *b, Value term, Value *total, Value *compensation,
                     bool keeps_infinity) {
  Value owed = ir_add(b, term, *compensation);
  Value sum = ir_add(b, *total, owed);
  Value error = ir_sub(b, owed, ir_sub(b, sum, *total));
  *compensation = keeps_infinity ? ir_finite_or_zero(b, error) : error;
  *total = sum;
}

Value reciprocal_count(Builder *b, Value count, Element element) {
  Value number = ir_index_to_float(b, count, element);
  return ir_div(b, ir_constant_like(b, number, 1), number);
}

// A dynamic one is converted in two halves, which a target without i64 can do too.
Value length_as_float(Builder *b, Value length, Element element) {
  if (static_value(length) != DYNAMIC_SIZE)
    return ir_splat(b, element, 1, (double)static_value(length));
  Value high = ir_short_index_to_float(b, ir_with(b, ir_div, length, 0x1p24), element);
  Value low = ir_short_index_to_float(b, ir_with(b, ir_rem, length, 0x1p24), element);
  return ir_add(b, ir_with(b, ir_mul, high, 0x1p24), low);
}

Value sum_from_mean(const Env *env, Value mean) {
  Builder *b = env->b;
  Value length = env->fiber_length;
  Value sum = ir_mul(b, mean, length_as_float(b, length, float_in(mean)));
  return ir_select(b, ir_with(b, ir_equal, length, 0), ir_constant_like(b, sum, 0), sum);
}

void finalize_reduction(Env *env, const Reduction *reduction, Value pivot, const Accumulators *from,
                        Pair reciprocal) {
  Builder *b = env->b;
  for (int i = 0; i < accumulator_count(reduction); i++) {
    Pair total = {from->high[i], from->low[i]};
    set_pair(env, accumulator_variable(reduction, i),
             is_sum(reduction) ? pair_mul(b, total, reciprocal) : total);
  }
  if (!reduction->is_centered)
    return;
  env->variables[reduction->pivot] = pivot;
  Pair first = pair_in(env, reduction->values[0]);
  for (int term = 0; term < reduction->term_count && term < MAX_REDUCTION_TERMS; term++) {
    int product = reduction->products[term];
    // Not an fma, which LLVM would fuse in vectors and not in scalars. A fiber that two tiles share
    // must get the same bits from both, since two threads may write it.
    Pair of_means = pair_mul(b, first, pair_in(env, reduction->values[term]));
    set_pair(env, product, pair_sub(b, pair_in(env, product), of_means));
    if (term == 0)
      env->variables[product] = ir_with(b, ir_max, env->variables[product], 0);
  }
}

// The variance's rounding error grows by 1 + (mean - pivot)^2 / variance, which may reach 4. A
// covariance's error grows with the product of its two means, and enters a sum over n elements, so
// that product must stay far below 1 / sqrt(n) deviations. A widened recipe has digits to spare.
Value pivot_is_far(const Env *env, const Reduction *reduction, Value reciprocal) {
  Builder *b = env->b;
  const Value *variables = env->variables;
  Value variance = variables[reduction->products[0]];
  Value prescale = has_prescale(env->recipe, reduction) ? variables[reduction->prescale] : NO_VALUE;
  Value floor = ir_constant_like(b, variance, reduction->variance_floor);
  floor = ir_add(b, variance,
                 prescaled(b, prescaled(b, floor, prescale, NO_VALUE), prescale, NO_VALUE));
  Value limit = ir_with(b, ir_mul, floor, 3);
  Value distance = variables[reduction->values[0]];
  Value is_far = ir_greater(b, ir_mul(b, distance, distance), limit);
  if (env->recipe->is_widened)
    return is_far;
  for (int term = 1; term < reduction->term_count && term < MAX_REDUCTION_TERMS; term++) {
    Value product = ir_mul(b, distance, variables[reduction->values[term]]);
    limit = ir_mul(b, floor, ir_with(b, ir_mul, reciprocal, 100));
    is_far = ir_or(b, is_far, ir_greater(b, ir_mul(b, product, product), limit));
  }
  return is_far;
}

//===--- Prescales ---===//

bool has_prescale(const Recipe *recipe, const Reduction *reduction) {
  return reduction->has_products && HAS_BIT(recipe->prescales, reduction->prescale);
}

// Squares that are flushed to zero add up to less than the rounding error of this.
static double least_sound_variance(Element element) {
  return least_normal(element) * 0x1p36;
}

bool underflow_matters(const Reduction *reduction, Element element) {
  return reduction->variance_floor < least_sound_variance(element);
}

Value moments_need_prescale(const Env *env, const Reduction *reduction) {
  Builder *b = env->b;
  Value variance = env->variables[reduction->products[0]];
  Element element = float_in(variance);
  Value is_sound = underflow_matters(reduction, element)
                       ? ir_with(b, ir_greater, variance, least_sound_variance(element))
                       : ir_bool(b, true);
  for (int term = 0; term < reduction->term_count; term++) {
    Value product =
        term ? ir_unary(b, "math.absf", env->variables[reduction->products[term]]) : variance;
    is_sound = ir_and(b, is_sound, ir_with(b, ir_less, product, INFINITY));
  }
  return ir_with(b, ir_equal, is_sound, 0);
}

Value prescale_for(Builder *b, const Reduction *reduction, Value magnitude) {
  return ir_inverse_magnitude(b, ir_with(b, ir_max, magnitude, sqrt(reduction->variance_floor)));
}

Value prescaled(Builder *b, Value x, Value prescale, Value pivot) {
  Value result = prescale.ptr ? ir_mul(b, x, prescale) : x;
  result = pivot.ptr ? ir_sub(b, result, pivot) : result;
  return result.ptr == x.ptr ? x : ir_fence(b, result);
}

Value unprescaled(Builder *b, Value moment, Value prescale) {
  if (!prescale.ptr)
    return moment;
  Value inverse = ir_inverse_power(b, prescale);
  return prescaled(b, moment, ir_convert(b, inverse, float_in(moment)), NO_VALUE);
}

static void rescale(Env *env, int variable, Value power) {
  Pair scaled = pair_scale(env->b, pair_in(env, variable), power);
  env->variables[variable] = scaled.high;
  env->variables[LOW_WORD + variable] = scaled.low;
}

void rescale_moments(Env *env, const Reduction *reduction, Value power) {
  if (!reduction->has_products) {
    rescale(env, reduction->values[0], power);
    return;
  }
  // The variance takes the power twice.
  rescale(env, reduction->products[0], power);
  VariableSet linear =
      reduction->is_centered ? BIT(reduction->pivot) | BIT(reduction->values[0]) : 0;
  for (int term = 0; term < reduction->term_count; term++)
    linear |= BIT(reduction->products[term]);
  FOR_EACH_BIT(variable, linear)
    rescale(env, variable, power);
}

//===--- Split reductions ---===//

Value partials_per_part(Builder *b, const Recipe *recipe, Value fibers) {
  return ir_with(b, ir_mul, fibers, count_bits(all_reductions(recipe).defines));
}

Value partials_start(Builder *b, const Recipe *recipe, Value fibers, Value part, int variable) {
  VariableSet results = all_reductions(recipe).defines;
  Value first = ir_with(b, ir_mul, part, count_bits(results));
  return ir_mul(b, ir_with(b, ir_add, first, count_bits(results & bits_below(variable))), fibers);
}
