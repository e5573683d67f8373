#include "lib/transforms/raise/formula.h"

#include "lib/match/ancestry.h"

bool miss(Miss *furthest, MissDepth depth, const char *why) {
  if (why && (depth > furthest->depth || !furthest->why)) {
    furthest->depth = depth;
    furthest->why = why;
  }
  return false;
}

static int first_of_kind(const Lifter *l, const Polynomial *value, SymbolKind kind) {
  return next_bit(polynomial_symbols(value) & symbols_of_kind(&l->table, kind), 0);
}

// Reads what is under the square root, and sets `mean` to what the numerator must subtract, if it
// knows.
static bool match_variance(Lifter *l, const Polynomial *padded, SpelledNorm *norm, Polynomial *mean,
                           Miss *furthest) {
  norm->epsilon = polynomial_constant_term(padded);
  Polynomial variance = polynomial_add(*padded, polynomial_constant(-norm->epsilon));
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
    if (!parameter_of(l, &variance, 0, given) || !given->tensor.ptr)
      return miss(furthest, MISS_OBSTACLE, l->obstacle);
    if (!may_depend_on(given->tensor, l->input))
      return true;
    furthest->has_own_statistic |=
        !space_is_filled_by(&(InputSpace){l->input, l->sizes}, &given->parts);
    return l->obstacle
               ? miss(furthest, MISS_OBSTACLE, l->obstacle)
               : miss(furthest, MISS_NO_SQRT, "its variance depends on its input in another way");
  }

  int addend = first_of_kind(l, &variance, SYMBOL_PARAMETER);
  if (addend >= 0 && !may_depend_on(l->table.symbols[addend].tensor, l->input))
    return miss(furthest, MISS_VARIANCE, "its epsilon or another term is not a constant");
  norm->reduced = l->table.symbols[statistic].parts;
  norm->subtract_mean = polynomial_as_symbol(&variance) != statistic;
  *mean = polynomial_constant(0);
  if (!norm->subtract_mean)
    return true;
  *mean = symbols_intern(&l->table, &(Symbol){SYMBOL_MEAN, .parts = norm->reduced});
  Polynomial expected = symbols_variance(&l->table, &norm->reduced);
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
      (given->tensor.ptr && may_depend_on(given->tensor, l->input)))
    return miss(furthest, MISS_NUMERATOR,
                "its variance is given, but its mean depends on its input");
  // x - mean is also -(mean - x). Read that way, the statistics of x would pass for given ones.
  Value variance = norm->parameters[OPERAND_VARIANCE].tensor;
  return !given->tensor.ptr ||
         !space_is_filled_by(&(InputSpace){l->input, l->sizes}, &given->parts) ||
         (variance.ptr && !may_depend_on(variance, given->tensor));
}

bool match_formula(Lifter *l, Value input, Root root, SpelledNorm *norm, Miss *furthest) {
  *norm = (SpelledNorm){input, root};
  furthest->rules_out_input = false;
  Polynomial y = lift(l, input, root);
  if (!HAS_BIT(polynomial_symbols(&y), INPUT_SYMBOL))
    return miss(furthest, MISS_NO_SQRT, l->obstacle);
  int deviation = first_of_kind(l, &y, SYMBOL_SQRT);
  if (deviation < 0) {
    int inverse = first_of_kind(l, &y, SYMBOL_INVERSE);
    if (inverse >= 0 && first_of_kind(l, &l->table.symbols[inverse].argument, SYMBOL_SQRT) >= 0)
      return miss(furthest, MISS_VARIANCE, "its epsilon is added outside the root");
    return miss(furthest, MISS_OBSTACLE, l->obstacle);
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
