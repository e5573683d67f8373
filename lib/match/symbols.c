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
         (a->kind < SYMBOL_MEAN ||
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

Polynomial symbols_constant(const Symbols *table, double value, Element element) {
  double exact[] = {table->exact_count, 1 / table->exact_count};
  // A program in f64 may have been written for f32.
  Element written = element == ELEMENT_F64 ? ELEMENT_F32 : element;
  for (int i = 0; table->exact_count > 0 && element && isfinite(value) && i < COUNT_OF(exact); i++)
    if (value == element_round(written, exact[i]))
      return polynomial_constant(exact[i]);
  return polynomial_constant(value);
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

static uint64_t operands_of(const Symbol *symbol) {
  return polynomial_symbols(&symbol->argument) | polynomial_symbols(&symbol->arms[0]) |
         polynomial_symbols(&symbol->arms[1]);
}

// A symbol comes after those that it is made of.
uint64_t symbols_within(const Symbols *table, const Polynomial *value) {
  uint64_t found = polynomial_symbols(value);
  for (int i = last_bit(found); i >= 0; i--)
    if (HAS_BIT(found, i) && table->symbols[i].kind >= SYMBOL_MEAN)
      found |= operands_of(&table->symbols[i]);
  return found;
}

static bool is_mean(const Symbol *symbol) {
  return symbol->kind >= SYMBOL_MEAN && symbol->kind <= SYMBOL_MEAN_PRODUCT;
}

static uint64_t means_in(const Symbols *table) {
  uint64_t found = 0;
  for (int i = 0; i < table->count; i++)
    found |= is_mean(&table->symbols[i]) ? BIT(i) : 0;
  return found;
}

//===--- Arithmetic ---===//

// A sum times 1/n, rounded as the program had to, is a mean.
static Polynomial exact_share(const Symbols *table, Polynomial factor, const Polynomial *sum,
                              Element element) {
  double share = 0;
  if (!polynomial_is_constant(&factor, &share))
    return factor;
  for (int i = 0; i < sum->count; i++) {
    double count = fabs(sum->terms[i].coefficient);
    if ((term_symbols(&sum->terms[i]) & means_in(table)) && count > 1 && count == round(count) &&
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
  int symbol = polynomial_as_symbol(&a);
  if (symbol >= 0 && table->symbols[symbol].kind == SYMBOL_ABS && polynomial_equal(&a, &b, 0))
    a = b = table->symbols[symbol].argument;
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
  // JAX's derivative of a square root divides by the radicand, which must cancel with the root.
  if (polynomial_symbols(&a) & symbols_of_kind(table, SYMBOL_MEAN_SQUARE)) {
    Polynomial root = symbols_function(table, SYMBOL_SQRT, a);
    return polynomial_symbol(polynomial_as_symbol(&root), -2);
  }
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

// For a multiple of a half, up to 4 either way.
static Polynomial power(Symbols *table, Polynomial base, const Polynomial *exponent,
                        Element element) {
  double value = 0;
  if (!polynomial_is_constant(exponent, &value) || value == 0 || fabs(value) > 4 ||
      2 * value != round(2 * value))
    return INVALID_POLYNOMIAL;
  if (value != round(value)) {
    base = square_root(table, base);
    value *= 2;
  }
  base = value < 0 ? invert(table, base) : base;
  Polynomial result = base;
  for (int more = (int)fabs(value) - 1; more > 0; more--)
    result = multiply(table, result, base, element);
  return result;
}

bool symbols_is_variance(Symbols *table, const Polynomial *a) {
  int symbol = next_bit(polynomial_symbols(a) & symbols_of_kind(table, SYMBOL_MEAN), 0);
  Polynomial mean, variance = INVALID_POLYNOMIAL;
  if (symbol >= 0)
    symbols_statistics(table, &table->symbols[symbol].parts, true, &mean, &variance);
  return polynomial_equal(a, &variance, ROUNDING_TOLERANCE);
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
    return power(table, x, &arguments[1], element);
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
  case FUNCTION_ABS:
    return symbols_function(table, SYMBOL_ABS, x);
  case FUNCTION_EXP:
    return symbols_function(table, SYMBOL_EXP, x);
  case FUNCTION_ERF:
    return symbols_function(table, SYMBOL_ERF, x);
  case FUNCTION_TANH:
    return symbols_function(table, SYMBOL_TANH, x);
  case FUNCTION_ROUND:
    return symbols_function(table, SYMBOL_ROUND, x);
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
             ? symbols_constant(table, element_round(element, value), element)
             : result;
}

//===--- Means ---===//

// The symbols that may vary along a range, as a bit set.
static uint64_t varying_along(const Symbols *table, StrideRange range) {
  uint64_t varying = 0;
  for (int index = 0; index < table->count; index++) {
    const Symbol *symbol = &table->symbols[index];
    bool varies = symbol->kind >= SYMBOL_MEAN && !parts_contain(&symbol->parts, range) &&
                  (operands_of(symbol) & varying);
    for (int i = 0; symbol->kind < SYMBOL_MEAN && i < symbol->parts.count; i++)
      varies |= !ranges_are_independent(symbol->parts.ranges[i], range);
    varying |= varies ? BIT(index) : 0;
  }
  return varying;
}

// A mean of a mean is one mean, if the other factors are constant along the inner one's parts.
// Beside other factors a statistic of the input stays whole, as it does in a gradient's formula.
static bool can_join(const Symbols *table, const Term *product, int inner) {
  const Symbol *mean = &table->symbols[inner];
  uint64_t others = term_symbols(product) & ~BIT(inner);
  bool joins = is_mean(mean) && product->powers[inner] == 1 &&
               (!others || HAS_BIT(symbols_within(table, &mean->argument), GRAD_SYMBOL));
  for (int i = 0; joins && i < mean->parts.count; i++)
    joins = !(others & varying_along(table, mean->parts.ranges[i]));
  return joins;
}

// The factors that are constant along the range stay outside the mean.
static Polynomial mean_of_term(Symbols *table, Term term, StrideRange range) {
  Term product = {1};
  uint64_t varying = term_symbols(&term) & varying_along(table, range);
  if (!varying)
    return polynomial_of_term(term);
  FOR_EACH_BIT(index, varying) {
    product.powers[index] = term.powers[index];
    term.powers[index] = 0;
  }
  Symbol mean = {SYMBOL_MEAN_PRODUCT, .argument = polynomial_of_term(product)};
  FOR_EACH_BIT(inner, varying) {
    if (mean.parts.count || !can_join(table, &product, inner))
      continue;
    product.powers[inner] = 0;
    mean.argument =
        polynomial_multiply(polynomial_of_term(product), table->symbols[inner].argument);
    mean.parts = table->symbols[inner].parts;
  }
  if (!mean.argument.is_valid || !parts_add(&mean.parts, range))
    return INVALID_POLYNOMIAL;
  int exponent = (int)mean.argument.terms[0].powers[INPUT_SYMBOL];
  if (polynomial_symbols(&mean.argument) == BIT(INPUT_SYMBOL) && (exponent == 1 || exponent == 2))
    mean.kind = exponent == 1 ? SYMBOL_MEAN : SYMBOL_MEAN_SQUARE;
  return polynomial_multiply(polynomial_of_term(term), symbols_intern(table, &mean));
}

Polynomial symbols_mean(Symbols *table, Polynomial value, const AxisParts *parts) {
  for (int range = 0; value.is_valid && range < parts->count; range++) {
    Polynomial mean = polynomial_constant(0);
    for (int i = 0; i < value.count; i++)
      mean = polynomial_add(mean, mean_of_term(table, value.terms[i], parts->ranges[range]));
    value = mean;
  }
  return value;
}

Polynomial symbols_sum(Symbols *table, Polynomial value, const AxisParts *parts) {
  Polynomial sum = symbols_mean(table, value, parts);
  for (const StrideRange *range = parts->ranges; range < parts->ranges + parts->count; range++)
    sum = polynomial_multiply(sum, symbols_size(table, size_over(range->high, range->low)));
  return sum;
}

Polynomial symbols_greatest(Symbols *table, const Polynomial *value, AxisParts parts) {
  int index = polynomial_as_symbol(value);
  const Symbol *inner = index < 0 ? NULL : &table->symbols[index];
  bool is_known = inner && (inner->kind == SYMBOL_ABS || inner->kind == SYMBOL_GREATEST) &&
                  polynomial_as_symbol(&inner->argument) == INPUT_SYMBOL;
  for (int i = 0; is_known && i < inner->parts.count; i++)
    is_known = parts_add(&parts, inner->parts.ranges[i]);
  return is_known ? symbols_intern(table, &(Symbol){SYMBOL_GREATEST, .parts = parts,
                                                    .argument = inner->argument})
                  : INVALID_POLYNOMIAL;
}

void symbols_statistics(Symbols *table, const AxisParts *parts, bool subtract_mean,
                        Polynomial *mean, Polynomial *variance) {
  Polynomial square = symbols_mean(table, polynomial_symbol(INPUT_SYMBOL, 2), parts);
  *mean = subtract_mean ? symbols_mean(table, polynomial_symbol(INPUT_SYMBOL, 1), parts)
                        : polynomial_constant(0);
  *variance = polynomial_subtract(square, polynomial_multiply(*mean, *mean));
}
