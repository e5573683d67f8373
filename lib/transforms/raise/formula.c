#include "lib/transforms/raise/formula.h"

#include "lib/support/inspect.h"
#include "lib/transforms/raise/square_root.h"

bool miss(Miss *furthest, MissDepth depth, const char *why) {
  if (why[0] && (depth > furthest->depth || !furthest->why.text[0])) {
    furthest->depth = depth;
    furthest->why = describe("%s", why);
  }
  return false;
}

static int first_of_kind(const Lifter *l, const Polynomial *value, SymbolKind kind) {
  return next_bit(polynomial_symbols(value) & symbols_of_kind(&l->table, kind), 0);
}

// Names the op at which the lifting of a variance stopped.
static Description describe_dependence(Value variance, Value input) {
  ValueSet ancestors = ancestors_of(variance, THROUGH_ELEMENTWISE_OPS);
  for (int i = 0; i < ancestors.count; i++) {
    Value value = ancestors.values[i];
    MlirOperation op = defining_op(value);
    if (op.ptr && value.ptr != input.ptr && !is_elementwise(op) && may_depend_on(value, input))
      return describe_unfollowed("its variance depends on its input in another way, through", op);
  }
  return describe("its variance depends on its input in another way");
}

// Other places for epsilon than under the root.
static bool miss_epsilon(const Lifter *l, const Polynomial *divisor, Miss *furthest) {
  if (first_of_kind(l, divisor, SYMBOL_CHOICE) >= 0)
    return miss(furthest, MISS_VARIANCE,
                "its epsilon is a bound on the divisor, as in PyTorch's F.normalize; a norm op "
                "divides by sqrt(variance + epsilon), so write that to get one");
  if (first_of_kind(l, divisor, SYMBOL_SQRT) >= 0)
    return miss(furthest, MISS_VARIANCE,
                "its epsilon is added outside the root; a norm op divides by "
                "sqrt(variance + epsilon), so write that to get one");
  return miss(furthest, MISS_OBSTACLE, l->obstacle.text);
}

// Reads what is under the square root, and sets `mean` to what the numerator must subtract, if it
// knows.
static bool match_variance(Lifter *l, const Polynomial *padded, SpelledNorm *norm, Polynomial *mean,
                           Miss *furthest) {
  norm->epsilon = polynomial_constant_term(padded);
  Polynomial variance = polynomial_without_constant(*padded);
  if (norm->epsilon < 0)
    return miss(furthest, MISS_VARIANCE, "its epsilon is negative");
  if (!variance.count && l->mode == LIFT_SPLAT_ROOTS) {
    norm->parameters[OPERAND_VARIANCE] = (LiftedParameter){true, .constant = norm->epsilon};
    norm->epsilon = 0;
    norm->subtract_mean = true;
    return true;
  }
  int statistic = first_of_kind(l, &variance, SYMBOL_MEAN_SQUARE);
  if (statistic < 0) {
    LiftedParameter *given = &norm->parameters[OPERAND_VARIANCE];
    norm->subtract_mean = true;
    if (first_of_kind(l, &variance, SYMBOL_CHOICE) >= 0)
      return miss_epsilon(l, &variance, furthest);
    if (!parameter_of(l, &variance, 0, given) || !given->tensor.ptr)
      return miss(furthest, MISS_OBSTACLE, l->obstacle.text);
    if (!may_depend_on(given->tensor, l->basis.input))
      return true;
    furthest->has_own_statistic |= !parts_fill(&given->parts, &l->sizes);
    if (l->obstacle.text[0])
      return miss(furthest, MISS_OBSTACLE, l->obstacle.text);
    return miss(furthest, MISS_NO_SQRT, describe_dependence(given->tensor, l->basis.input).text);
  }

  int addend = first_of_kind(l, &variance, SYMBOL_PARAMETER);
  if (addend >= 0 && !may_depend_on(l->table.symbols[addend].tensor, l->basis.input))
    return miss(furthest, MISS_VARIANCE, "its epsilon or another term is not a constant");
  if (addend >= 0 && l->obstacle.text[0])
    return miss(furthest, MISS_OBSTACLE, l->obstacle.text);
  norm->reduced = l->table.symbols[statistic].parts;
  norm->subtract_mean = polynomial_as_symbol(&variance) != statistic;
  Polynomial expected;
  symbols_statistics(&l->table, &norm->reduced, norm->subtract_mean, mean, &expected);
  return polynomial_equal(&variance, &expected, ROUNDING_TOLERANCE) ||
         miss(furthest, MISS_VARIANCE,
              "a sum is not divided by the number of its elements, or is over other axes");
}

// `offset` is minus the mean times the scale.
static bool match_given_mean(Lifter *l, const Polynomial *offset, const Polynomial *scale,
                             SpelledNorm *norm, Polynomial *mean, Miss *furthest) {
  LiftedParameter *given = &norm->parameters[OPERAND_MEAN];
  // Only a program that subtracts a zero has a mean of zero. Any other is a plain division.
  if (!offset->count && l->subtracted.is_valid && !l->subtracted.count) {
    *mean = l->subtracted;
    given->is_present = true;
    return true;
  }
  if (offset->count != 1 || scale->count != 1)
    return false;
  Term quotient = offset->terms[0];
  quotient.coefficient /= -scale->terms[0].coefficient;
  FOR_EACH_BIT(symbol, term_symbols(&scale->terms[0]))
    quotient.powers[symbol] = (int8_t)(quotient.powers[symbol] - scale->terms[0].powers[symbol]);
  *mean = polynomial_of_term(quotient);
  if (!parameter_of(l, mean, 0, given) ||
      (given->tensor.ptr && may_depend_on(given->tensor, l->basis.input)))
    return miss(furthest, MISS_NUMERATOR,
                "its variance is given, but its mean depends on its input");
  // With the broadcast mean as the input, x itself would pass for a given mean. Its variance
  // depends on it, which gives that away.
  Value variance = norm->parameters[OPERAND_VARIANCE].tensor;
  return !given->tensor.ptr || !parts_fill(&given->parts, &l->sizes) ||
         (variance.ptr && !may_depend_on(variance, given->tensor));
}

bool match_formula(Lifter *l, Value root, SpelledNorm *norm, Miss *furthest) {
  *norm = (SpelledNorm){l->basis.input, root};
  furthest->rules_out_input = false;
  Polynomial y = lift(l, root);
  if (!HAS_BIT(polynomial_symbols(&y), INPUT_SYMBOL))
    return miss(furthest, MISS_NO_SQRT, l->obstacle.text);
  int deviation = first_of_kind(l, &y, SYMBOL_SQRT);
  if (deviation < 0) {
    int inverse = first_of_kind(l, &y, SYMBOL_INVERSE);
    return inverse < 0 ? miss(furthest, MISS_OBSTACLE, l->obstacle.text)
                       : miss_epsilon(l, &l->table.symbols[inverse].argument, furthest);
  }

  // y = (scale * x + offset) / deviation + bias
  Polynomial numerator, bias, scale, offset;
  Polynomial mean = INVALID_POLYNOMIAL;
  if (!polynomial_split(&y, deviation, -1, &numerator, &bias) ||
      !polynomial_split(&numerator, INPUT_SYMBOL, 1, &scale, &offset) || !scale.count)
    return false;
  if (!match_variance(l, &l->table.symbols[deviation].argument, norm, &mean, furthest)) {
    furthest->rules_out_input = true;
    return false;
  }
  if (!mean.is_valid && !match_given_mean(l, &offset, &scale, norm, &mean, furthest))
    return false;
  Polynomial expected = polynomial_scale(polynomial_multiply(mean, scale), -1);
  if (!polynomial_equal(&offset, &expected, ROUNDING_TOLERANCE))
    return miss(furthest, MISS_NUMERATOR,
                "it does not subtract the mean that its variance is taken around");
  return (parameter_of(l, &scale, 1, &norm->parameters[OPERAND_SCALE]) &&
          parameter_of(l, &bias, 0, &norm->parameters[OPERAND_BIAS])) ||
         miss(furthest, MISS_OPERAND, "its scale or its bias is not a tensor of its own");
}
