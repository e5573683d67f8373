#include "lib/match/symbols.h"

#include <math.h>

static bool have_same_arms(const Symbol *a, const Symbol *b) {
  return a->zero_arm == b->zero_arm && a->nan_arm == b->nan_arm &&
         polynomial_equal(&a->arms[0], &b->arms[0], ROUNDING_TOLERANCE) &&
         polynomial_equal(&a->arms[1], &b->arms[1], ROUNDING_TOLERANCE);
}

static bool are_same(const Symbol *a, const Symbol *b) {
  return a->kind == b->kind && a->axis == b->axis && a->tensor.ptr == b->tensor.ptr &&
         parts_equal(&a->parts, &b->parts) && (a->kind != SYMBOL_CHOICE || have_same_arms(a, b)) &&
         (a->kind < SYMBOL_SQRT ||
          polynomial_equal(&a->argument, &b->argument, ROUNDING_TOLERANCE));
}

Polynomial symbols_intern(Symbols *table, const Symbol *symbol) {
  int index = 0;
  while (index < table->count && !are_same(&table->symbols[index], symbol))
    index++;
  if (index == MAX_SYMBOLS)
    return INVALID_POLYNOMIAL;
  if (index == table->count)
    table->symbols[table->count++] = *symbol;
  return polynomial_symbol(index, 1);
}

Polynomial symbols_function(Symbols *table, SymbolKind kind, Polynomial argument) {
  return argument.is_valid ? symbols_intern(table, &(Symbol){kind, .argument = argument})
                           : argument;
}

Polynomial symbols_size(Symbols *table, RelativeSize size) {
  Polynomial product = size_is_known(size) ? polynomial_constant(size.factor) : INVALID_POLYNOMIAL;
  FOR_EACH_BIT(axis, size.dynamic)
    product = polynomial_multiply(product, symbols_intern(table, &(Symbol){SYMBOL_SIZE, axis}));
  return product;
}

uint64_t symbols_of_kind(const Symbols *table, SymbolKind kind) {
  uint64_t found = 0;
  for (int i = 0; i < table->count; i++)
    found |= table->symbols[i].kind == kind ? BIT(i) : 0;
  return found;
}

// A function's symbol comes after those that it is made of.
uint64_t symbols_within(const Symbols *table, const Polynomial *value) {
  uint64_t found = polynomial_symbols(value);
  for (int i = last_bit(found); i >= 0; i--) {
    const Symbol *symbol = &table->symbols[i];
    if (HAS_BIT(found, i) && symbol->kind >= SYMBOL_SQRT)
      found |= polynomial_symbols(&symbol->argument) | polynomial_symbols(&symbol->arms[0]) |
               polynomial_symbols(&symbol->arms[1]);
  }
  return found;
}

static uint64_t statistics_in(const Symbols *table) {
  return symbols_of_kind(table, SYMBOL_MEAN) | symbols_of_kind(table, SYMBOL_MEAN_SQUARE);
}

// A sum times 1/n, rounded as the program had to, is a mean.
static Polynomial exact_share(const Symbols *table, Polynomial factor, const Polynomial *sum,
                              Element element) {
  double share = 0;
  if (!polynomial_is_constant(&factor, &share))
    return factor;
  for (int i = 0; i < sum->count; i++) {
    double count = fabs(sum->terms[i].coefficient);
    if ((term_symbols(&sum->terms[i]) & statistics_in(table)) && count > 1 &&
        count == round(count) &&
        (element_round(element, 1 / count) == share ||
         element_round(ELEMENT_F32, 1 / count) == share))
      return polynomial_constant(1 / count);
  }
  return factor;
}

static Polynomial multiply(const Symbols *table, Polynomial a, Polynomial b, Element element) {
  // Zero times NaN or infinity is not zero.
  if ((!a.count && polynomial_symbols(&b)) || (!b.count && polynomial_symbols(&a)))
    return INVALID_POLYNOMIAL;
  return polynomial_multiply(exact_share(table, a, &b, element),
                             exact_share(table, b, &a, element));
}

// Floats don't cancel as numbers do, so (x + p) - p is not x.
static Polynomial add(Polynomial a, Polynomial b) {
  Polynomial sum = polynomial_add(a, b);
  uint64_t before = polynomial_symbols(&a) | polynomial_symbols(&b);
  return polynomial_symbols(&sum) == before ? sum : INVALID_POLYNOMIAL;
}

static Polynomial invert(Symbols *table, Polynomial a) {
  uint64_t cancelling = symbols_of_kind(table, SYMBOL_SIZE) | symbols_of_kind(table, SYMBOL_SQRT);
  if (!a.is_valid || a.count != 1 || (polynomial_symbols(&a) & ~cancelling))
    return symbols_function(table, SYMBOL_INVERSE, a);
  Term inverse = {1 / a.terms[0].coefficient};
  for (int symbol = 0; symbol < MAX_SYMBOLS; symbol++)
    inverse.powers[symbol] = (int8_t)-a.terms[0].powers[symbol];
  return polynomial_of_term(inverse);
}

static Polynomial square_root(Symbols *table, Polynomial a) {
  double value = 0;
  if (polynomial_is_constant(&a, &value))
    return polynomial_constant(sqrt(value));
  // This finds the epsilon in a variance that has had it added by an op of its own.
  int symbol = polynomial_as_symbol(&a);
  if (symbol >= 0 && table->symbols[symbol].kind == SYMBOL_PARAMETER &&
      table->symbols[symbol].argument.is_valid)
    a = table->symbols[symbol].argument;
  return symbols_function(table, SYMBOL_SQRT, a);
}

static Polynomial power(Symbols *table, Polynomial base, const Polynomial *exponent) {
  double value = 0;
  if (!polynomial_is_constant(exponent, &value))
    return INVALID_POLYNOMIAL;
  Polynomial result = base;
  if (fabs(value) == 0.5)
    result = square_root(table, base);
  else if (fabs(value) != 1 && value != 2 && value != 3)
    return INVALID_POLYNOMIAL;
  for (int more = (int)value - 1; more > 0; more--)
    result = polynomial_multiply(result, base);
  return value < 0 ? invert(table, result) : result;
}

Polynomial symbols_variance(Symbols *table, const AxisParts *parts) {
  Polynomial mean = symbols_intern(table, &(Symbol){SYMBOL_MEAN, .parts = *parts});
  Polynomial mean_square = symbols_intern(table, &(Symbol){SYMBOL_MEAN_SQUARE, .parts = *parts});
  return polynomial_add(mean_square, polynomial_scale(polynomial_multiply(mean, mean), -1));
}

bool symbols_is_variance(Symbols *table, const Polynomial *a) {
  int symbol = next_bit(polynomial_symbols(a) & symbols_of_kind(table, SYMBOL_MEAN), 0);
  if (symbol < 0)
    return false;
  Polynomial variance = symbols_variance(table, &table->symbols[symbol].parts);
  return polynomial_equal(a, &variance, ROUNDING_TOLERANCE);
}

static Polynomial maximum(Symbols *table, Polynomial a, Polynomial b, bool keeps_nan) {
  if (!a.is_valid || !b.is_valid || (a.count && b.count))
    return INVALID_POLYNOMIAL;
  Polynomial other = a.count ? a : b;
  double value = 0;
  if (polynomial_is_constant(&other, &value))
    return polynomial_constant(fmax(value, 0));
  // A variance is never negative, and where it is NaN so is the mean. Nor is a size.
  bool is_size = other.count == 1 && other.terms[0].coefficient > 0 &&
                 !(polynomial_symbols(&other) & ~symbols_of_kind(table, SYMBOL_SIZE));
  if (is_size || symbols_is_variance(table, &other))
    return other;
  return keeps_nan ? symbols_function(table, SYMBOL_RELU, other) : INVALID_POLYNOMIAL;
}

static Polynomial apply(Symbols *table, ScalarFunction function, const Polynomial *arguments,
                        Element element) {
  Polynomial x = arguments[0];
  switch (function) {
  case FUNCTION_CAST:
    return x;
  case FUNCTION_ADD:
    return add(x, arguments[1]);
  case FUNCTION_SUBTRACT:
    return add(x, polynomial_scale(arguments[1], -1));
  case FUNCTION_MULTIPLY:
    return multiply(table, x, arguments[1], element);
  case FUNCTION_DIVIDE:
    return polynomial_multiply(x, x.count ? invert(table, arguments[1]) : INVALID_POLYNOMIAL);
  case FUNCTION_POWER:
    return power(table, x, &arguments[1]);
  case FUNCTION_MAXIMUM:
  case FUNCTION_MAXIMUM_NUMBER:
    return maximum(table, x, arguments[1], function == FUNCTION_MAXIMUM);
  case FUNCTION_RELU:
    return maximum(table, x, polynomial_constant(0), true);
  case FUNCTION_FMA:
    return add(multiply(table, x, arguments[1], element), arguments[2]);
  case FUNCTION_NEGATE:
    return polynomial_scale(x, -1);
  case FUNCTION_RECIPROCAL:
    return invert(table, x);
  case FUNCTION_SQRT:
    return square_root(table, x);
  case FUNCTION_RSQRT:
    return invert(table, square_root(table, x));
  case FUNCTION_EXP:
    return symbols_function(table, SYMBOL_EXP, x);
  case FUNCTION_ERF:
    return symbols_function(table, SYMBOL_ERF, x);
  case FUNCTION_TANH:
    return symbols_function(table, SYMBOL_TANH, x);
  case FUNCTION_SIGMOID:
    x = symbols_function(table, SYMBOL_EXP, polynomial_scale(x, -1));
    return invert(table, polynomial_add(x, polynomial_constant(1)));
  default:
    return INVALID_POLYNOMIAL;
  }
}

Polynomial symbols_apply(Symbols *table, ScalarFunction function, const Polynomial *arguments,
                         Element element) {
  Polynomial result = apply(table, function, arguments, element);
  double value = 0;
  // Arithmetic on constants rounds as it would at run time, so that epsilon is the program's own.
  return polynomial_is_constant(&result, &value)
             ? polynomial_constant(element_round(element, value))
             : result;
}

// The mean of a term over a range. At most one of its factors may vary along the range.
static Polynomial mean_of_term(Symbols *table, Term term, StrideRange range) {
  Symbol varying = {SYMBOL_INPUT};
  int varying_count = 0;
  FOR_EACH_BIT(index, term_symbols(&term)) {
    const Symbol *symbol = &table->symbols[index];
    int exponent = (int)term.powers[index];
    bool is_statistic = HAS_BIT(statistics_in(table), index);
    if (symbol->kind == SYMBOL_SIZE || (is_statistic && parts_contain(&symbol->parts, range)))
      continue;
    if (symbol->kind == SYMBOL_INPUT && (exponent == 1 || exponent == 2))
      varying.kind = exponent == 1 ? SYMBOL_MEAN : SYMBOL_MEAN_SQUARE;
    else if (is_statistic && exponent == 1)
      varying = *symbol;
    else
      return INVALID_POLYNOMIAL;
    term.powers[index] = 0;
    varying_count++;
  }
  if (!varying_count)
    return polynomial_of_term(term);
  if (varying_count > 1 || !parts_add(&varying.parts, range))
    return INVALID_POLYNOMIAL;
  return polynomial_multiply(polynomial_of_term(term), symbols_intern(table, &varying));
}

Polynomial symbols_sum(Symbols *table, const Polynomial *summand, StrideRange range) {
  Polynomial mean = summand->is_valid ? polynomial_constant(0) : INVALID_POLYNOMIAL;
  for (int i = 0; i < summand->count; i++)
    mean = polynomial_add(mean, mean_of_term(table, summand->terms[i], range));
  return polynomial_multiply(mean, symbols_size(table, size_over(range.high, range.low)));
}
