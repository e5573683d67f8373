#include "lib/kernel/reduction.h"

#include "lib/builder/arith.h"

#include <math.h>

int accumulator_count(const Reduction *reduction) {
  return reduction->term_count * (reduction->is_centered ? 2 : 1);
}

int accumulator_term(const Reduction *reduction, int sum) {
  return reduction->is_centered ? sum / 2 : sum;
}

bool accumulates_product(const Reduction *reduction, int sum) {
  return !reduction->is_plain && (!reduction->is_centered || sum % 2 == 0);
}

int accumulator_variable(const Reduction *reduction, int sum) {
  int term = accumulator_term(reduction, sum);
  return accumulates_product(reduction, sum) ? reduction->products[term] : reduction->means[term];
}

Pair sum_in(const Env *env, const Reduction *reduction, const Value *sums, int sum) {
  bool has_low = env->b->style.is_double_word;
  return (Pair){sums[sum], has_low ? sums[accumulator_count(reduction) + sum] : NO_VALUE};
}

void set_sum(const Env *env, const Reduction *reduction, Value *sums, int sum, Pair value) {
  sums[sum] = value.high;
  if (env->b->style.is_double_word)
    sums[accumulator_count(reduction) + sum] = value.low;
}

void sums_add_terms(const Env *env, const Reduction *reduction, Value pivot, Value *sums) {
  Pair first = pair_sub(env->b, env->terms[0], (Pair){pivot});
  for (int sum = accumulator_count(reduction) - 1; sum >= 0; sum--) {
    int index = accumulator_term(reduction, sum);
    Pair term = index ? env->terms[index] : first;
    Pair total = sum_in(env, reduction, sums, sum);
    total = accumulates_product(reduction, sum) ? pair_fma(env->b, first, term, total)
                                                : pair_add(env->b, total, term);
    set_sum(env, reduction, sums, sum, total);
  }
}

void sums_add_part(const Env *part, const Reduction *reduction, Value pivot, Value weight,
                   Value *sums) {
  Builder *b = part->b;
  Pair first = {0};
  if (reduction->is_centered) {
    first = pair_sub(b, pair_in(part, reduction->pivot), (Pair){pivot});
    first = pair_add(b, first, pair_in(part, reduction->means[0]));
  }
  for (int sum = accumulator_count(reduction) - 1; sum >= 0; sum--) {
    int term = accumulator_term(reduction, sum);
    Pair moment = pair_in(part, accumulator_variable(reduction, sum));
    if (reduction->is_centered) {
      Pair mean = term ? pair_in(part, reduction->means[term]) : first;
      moment = accumulates_product(reduction, sum) ? pair_fma(b, first, mean, moment) : mean;
    }
    Pair total = sum_in(part, reduction, sums, sum);
    set_sum(part, reduction, sums, sum, pair_fma(b, moment, (Pair){weight}, total));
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

// In two halves, which even a target without i64 can convert.
Value sum_from_mean(const Env *env, Value mean) {
  Builder *b = env->b;
  Element element = float_of(type_of(mean));
  Value length = env->fiber_length;
  Value high = ir_short_index_to_float(b, ir_with(b, ir_div, length, 0x1p24), element);
  Value low = ir_short_index_to_float(b, ir_with(b, ir_rem, length, 0x1p24), element);
  Value sum = ir_mul(b, mean, ir_add(b, ir_with(b, ir_mul, high, 0x1p24), low));
  return ir_select(b, ir_with(b, ir_equal, length, 0), ir_constant_like(b, sum, 0), sum);
}

void set_moments(Env *env, const Reduction *reduction, Value pivot, const Value *sums, Pair share) {
  Builder *b = env->b;
  for (int sum = 0; sum < accumulator_count(reduction); sum++)
    set_pair(env, accumulator_variable(reduction, sum),
             pair_mul(b, sum_in(env, reduction, sums, sum), share));
  if (!reduction->is_centered)
    return;
  env->variables[reduction->pivot] = pivot;
  Pair first = pair_in(env, reduction->means[0]);
  for (int term = 0; term < reduction->term_count && term < MAX_REDUCTION_TERMS; term++) {
    int product = reduction->products[term];
    // Not an fma, which LLVM would fuse in vectors and not in scalars. A fiber that two tiles share
    // must get the same bits from both, since two threads may write it.
    Pair of_means = pair_mul(b, first, pair_in(env, reduction->means[term]));
    set_pair(env, product, pair_sub(b, pair_in(env, product), of_means));
    if (term == 0)
      env->variables[product] = ir_with(b, ir_max, env->variables[product], 0);
  }
}

// The variance's rounding error grows by 1 + (mean - pivot)^2 / variance. That of a covariance
// grows with the product of the two means. Summed over n elements, it must stay far below the root
// of n, as it always does in a widened recipe.
Value pivot_is_far(const Env *env, const Reduction *reduction, Value share) {
  Builder *b = env->b;
  const Value *variables = env->variables;
  Value floor = ir_with(b, ir_add, variables[reduction->products[0]], reduction->variance_floor);
  Value limit = ir_with(b, ir_mul, floor, 3);
  Value distance = variables[reduction->means[0]];
  Value is_far = ir_greater(b, ir_mul(b, distance, distance), limit);
  if (env->recipe->is_widened)
    return is_far;
  for (int term = 1; term < reduction->term_count && term < MAX_REDUCTION_TERMS; term++) {
    Value product = ir_mul(b, distance, variables[reduction->means[term]]);
    limit = ir_mul(b, floor, ir_with(b, ir_mul, share, 100));
    is_far = ir_or(b, is_far, ir_greater(b, ir_mul(b, product, product), limit));
  }
  return is_far;
}

bool has_prescale(const Recipe *recipe, const Reduction *reduction) {
  return HAS_BIT(recipe->prescales, reduction->prescale);
}

Value moments_need_prescale(Builder *b, const Reduction *reduction, const Value *variables) {
  Value variance = variables[reduction->products[0]];
  // Squares that are flushed to zero add up to less than the rounding error of this.
  double least = least_normal(float_of(type_of(variance))) * 0x1p36;
  Value is_sound = reduction->variance_floor < least ? ir_with(b, ir_greater, variance, least)
                                                     : ir_bool(b, true);
  for (int term = 0; term < reduction->term_count; term++) {
    Value product =
        term ? ir_unary(b, "math.absf", variables[reduction->products[term]]) : variance;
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
  return prescaled(b, moment, ir_convert(b, inverse, float_of(type_of(moment))), NO_VALUE);
}

static void rescale(Env *env, int variable, Value power) {
  Pair scaled = pair_scale(env->b, pair_in(env, variable), power);
  env->variables[variable] = scaled.high;
  env->variables[LOW_WORD + variable] = scaled.low;
}

void rescale_moments(Env *env, const Reduction *reduction, Value power) {
  if (reduction->is_plain) {
    rescale(env, reduction->means[0], power);
    return;
  }
  // The variance takes the power twice.
  rescale(env, reduction->products[0], power);
  VariableSet linear =
      reduction->is_centered ? BIT(reduction->pivot) | BIT(reduction->means[0]) : 0;
  for (int term = 0; term < reduction->term_count; term++)
    linear |= BIT(reduction->products[term]);
  FOR_EACH_BIT(variable, linear)
    rescale(env, variable, power);
}

Value partials_per_part(Builder *b, const Recipe *recipe, Value fibers) {
  return ir_with(b, ir_mul, fibers, count_bits(recipe_reduced_variables(recipe)));
}

Value partials_start(Builder *b, const Recipe *recipe, Value fibers, Value part, int variable) {
  VariableSet moments = recipe_reduced_variables(recipe);
  Value first = ir_with(b, ir_mul, part, count_bits(moments));
  return ir_mul(b, ir_with(b, ir_add, first, count_bits(moments & bits_below(variable))), fibers);
}
