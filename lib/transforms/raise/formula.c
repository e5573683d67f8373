#include "lib/transforms/raise/formula.h"

#include "lib/match/choices.h"
#include "lib/support/inspect.h"
#include "lib/transforms/raise/square_root.h"
#include <math.h>

static const char UNKNOWN_DIVISOR[] =
    "its divisor is none of sqrt(variance + epsilon), sqrt(variance) + epsilon and "
    "max(sqrt(variance), epsilon), with a constant epsilon";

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

// factor * sqrt(radicand), and an epsilon that enters outside that. The radicand has any other.
typedef struct {
  Polynomial radicand;
  double factor;
  double epsilon;
  EpsilonAt at;
} Divisor;

// TOSA has no clamp without an upper bound, and that of the type changes only an overflow.
static bool strip_floor(const Lifter *l, Polynomial *value, double *floor) {
  Polynomial inner = *value;
  Interval clamp = strip_clamps(&l->table, &inner);
  if (l->ignores_nan || clamp.least < 0 || clamp.most < element_largest(float_in(l->basis.input)))
    return false;
  *value = inner;
  *floor = clamp.least;
  return true;
}

// The symbol is a square root, or the inverse of something.
static bool read_divisor(const Lifter *l, const Symbol *symbol, Divisor *divisor) {
  *divisor = (Divisor){symbol->argument, 1, .at = EPSILON_AT_FLOOR};
  if (symbol->kind == SYMBOL_SQRT) {
    strip_floor(l, &divisor->radicand, &divisor->epsilon);
    divisor->epsilon = sqrt(divisor->epsilon);
    return true;
  }
  Polynomial root = symbol->argument;
  if (!strip_floor(l, &root, &divisor->epsilon)) {
    divisor->epsilon = polynomial_constant_term(&root);
    divisor->at = EPSILON_AT_DEVIATION;
    root = polynomial_without_constant(root);
  }
  divisor->factor = root.count == 1 ? root.terms[0].coefficient : 0;
  root.terms[0].coefficient = 1;
  int index = divisor->factor > 0 ? polynomial_as_symbol(&root) : -1;
  if (index >= 0)
    divisor->radicand = l->table.symbols[index].argument;
  return index >= 0 && l->table.symbols[index].kind == SYMBOL_SQRT;
}

// What the variance is multiplied by: 1, or for a static n, n in an L2 norm and n / (n - 1) in an
// unbiased estimate. A program may have had to round that.
static double multiple_of_variance(Lifter *l, const Polynomial *radicand, int mean_square) {
  Polynomial count =
      symbols_sum(&l->table, polynomial_constant(1), &l->table.symbols[mean_square].parts);
  Polynomial with, without;
  double n = 0, multiple = 1;
  if (!polynomial_is_constant(&count, &n) ||
      !polynomial_split(radicand, mean_square, 1, &with, &without) ||
      !polynomial_is_constant(&with, &multiple) || fabs(multiple - 1) <= ROUNDING_TOLERANCE)
    return 1;
  double tolerance = fmax(element_info(float_in(l->basis.input))->constant_tolerance,
                          element_info(ELEMENT_F32)->constant_tolerance);
  return fabs(multiple / n - 1) <= tolerance || fabs(multiple * (n - 1) / n - 1) <= tolerance
             ? multiple
             : 1;
}

// Moves the divisor's factors into the epsilon and the gain.
static void place_epsilon(const Divisor *divisor, double multiple, SpelledNorm *norm) {
  norm->gain = 1 / (divisor->factor * sqrt(multiple));
  norm->is_rescaled = divisor->factor != 1 || multiple != 1;
  norm->epsilon = divisor->epsilon > 0 ? divisor->epsilon * norm->gain : norm->epsilon / multiple;
  norm->epsilon_at = divisor->epsilon > 0 ? divisor->at : EPSILON_AT_VARIANCE;
}

// Reads what is under the square root, and sets `mean` to what the numerator must subtract, if it
// knows.
static bool match_variance(Lifter *l, const Divisor *divisor, SpelledNorm *norm, Polynomial *mean,
                           Miss *furthest) {
  const Polynomial *padded = &divisor->radicand;
  norm->epsilon = polynomial_constant_term(padded);
  Polynomial variance = polynomial_without_constant(*padded);
  if (norm->epsilon < 0 || divisor->epsilon < 0)
    return miss(furthest, MISS_VARIANCE, "its epsilon is negative");
  if (!variance.count && l->mode == LIFT_SPLAT_ROOTS) {
    norm->parameters[OPERAND_VARIANCE] = (LiftedParameter){true, .constant = norm->epsilon};
    norm->epsilon = 0;
    norm->subtract_mean = true;
    place_epsilon(divisor, 1, norm);
    return true;
  }
  if (norm->epsilon > 0 && divisor->epsilon > 0)
    return miss(furthest, MISS_VARIANCE, "it has an epsilon both under its root and outside it");
  int statistic = first_of_kind(l, &variance, SYMBOL_MEAN_SQUARE);
  double multiple = statistic < 0 ? 1 : multiple_of_variance(l, &variance, statistic);
  place_epsilon(divisor, multiple, norm);
  if (statistic < 0) {
    LiftedParameter *given = &norm->parameters[OPERAND_VARIANCE];
    norm->subtract_mean = true;
    if (first_of_kind(l, &variance, SYMBOL_CHOICE) >= 0)
      return miss(furthest, MISS_VARIANCE, UNKNOWN_DIVISOR);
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
  norm->subtract_mean = variance.count > 1;
  Polynomial expected;
  symbols_statistics(&l->table, &norm->reduced, norm->subtract_mean, mean, &expected);
  expected = polynomial_scale(expected, multiple);
  return polynomial_equal(&variance, &expected, ROUNDING_TOLERANCE) ||
         miss(furthest, MISS_VARIANCE,
              symbols_within(&l->table, &variance) & symbols_of_kind(&l->table, SYMBOL_SIZE)
                  ? "a sum of dynamic length is not divided by the number of its elements; an L2 "
                    "norm or a variance over n - 1 needs a static n"
                  : "a sum is not divided by the number of its elements, or is over other axes");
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

// The program's own constant factor joins the gain, which it often undoes.
static Polynomial take_gain(const Lifter *l, Polynomial scale, SpelledNorm *norm) {
  if (!norm->is_rescaled || scale.count != 1)
    return scale;
  double gain = norm->gain * scale.terms[0].coefficient;
  Element element = element_for_arithmetic(float_in(l->basis.input), ELEMENT_F32);
  gain = fabs(gain - 1) <= element_info(element)->constant_tolerance ? 1 : gain;
  scale.terms[0].coefficient = polynomial_symbols(&scale) ? 1 : gain;
  norm->gain = polynomial_symbols(&scale) ? gain : 1;
  return scale;
}

bool match_formula(Lifter *l, Value root, SpelledNorm *norm, Miss *furthest) {
  *norm = (SpelledNorm){l->basis.input, root};
  furthest->rules_out_input = false;
  Polynomial y = lift(l, root);
  if (!HAS_BIT(polynomial_symbols(&y), INPUT_SYMBOL))
    return miss(furthest, MISS_NO_SQRT, l->obstacle.text);
  int root_symbol = first_of_kind(l, &y, SYMBOL_SQRT);
  int deviation = root_symbol < 0 ? first_of_kind(l, &y, SYMBOL_INVERSE) : root_symbol;
  Divisor divisor;
  if (deviation < 0 || !read_divisor(l, &l->table.symbols[deviation], &divisor)) {
    bool has_root =
        deviation >= 0 && symbols_within(&l->table, &y) & symbols_of_kind(&l->table, SYMBOL_SQRT);
    return has_root ? miss(furthest, MISS_VARIANCE, UNKNOWN_DIVISOR)
                    : miss(furthest, MISS_OBSTACLE, l->obstacle.text);
  }
  // y = (scale * x + offset) / divisor + bias
  Polynomial numerator, bias, scale, offset;
  Polynomial mean = INVALID_POLYNOMIAL;
  if (!polynomial_split(&y, deviation, root_symbol < 0 ? 1 : -1, &numerator, &bias) ||
      !polynomial_split(&numerator, INPUT_SYMBOL, 1, &scale, &offset) || !scale.count)
    return false;
  if (!match_variance(l, &divisor, norm, &mean, furthest)) {
    furthest->rules_out_input = true;
    return false;
  }
  if (!mean.is_valid && !match_given_mean(l, &offset, &scale, norm, &mean, furthest))
    return false;
  Polynomial expected = polynomial_scale(polynomial_multiply(mean, scale), -1);
  if (!polynomial_equal(&offset, &expected, ROUNDING_TOLERANCE))
    return miss(furthest, MISS_NUMERATOR,
                "it does not subtract the mean that its variance is taken around");
  scale = take_gain(l, scale, norm);
  return (parameter_of(l, &scale, 1, &norm->parameters[OPERAND_SCALE]) &&
          parameter_of(l, &bias, 0, &norm->parameters[OPERAND_BIAS])) ||
         miss(furthest, MISS_OPERAND, "its scale or its bias is not a tensor of its own");
}
