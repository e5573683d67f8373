#include "lib/match/choices.h"

#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

// The predicates of arith.cmpf that we read. The same four orders follow from UGT on, and those
// hold for NaN.
enum { OEQ = 1, OGT = 2, OGE = 3, OLT = 4, OLE = 5, UGT = 9 };

//===--- As symbols ---===//

static int arm_for(const Symbol *choice, double argument) {
  return isnan(argument) ? choice->nan_arm : argument == 0 ? choice->zero_arm : argument < 0;
}

static Polynomial intern(Symbols *table, const Symbol *choice) {
  double argument = 0;
  if (!choice->argument.is_valid || !choice->arms[0].is_valid || !choice->arms[1].is_valid)
    return INVALID_POLYNOMIAL;
  return polynomial_is_constant(&choice->argument, &argument)
             ? choice->arms[argument == 0 ? choice->zero_arm : argument < 0]
             : symbols_intern(table, choice);
}

// One that drops NaN gives its constant operand for it, and is not followed if it has none.
static Polynomial extremum(Symbols *table, Polynomial a, Polynomial b, bool is_maximum,
                           bool keeps_nan) {
  Symbol choice = {SYMBOL_CHOICE,
                   .argument = is_maximum ? polynomial_subtract(a, b) : polynomial_subtract(b, a),
                   .arms = {a, b}, .nan_arm = keeps_nan ? NO_ARM : polynomial_symbols(&a) != 0};
  bool both_vary = polynomial_symbols(&a) && polynomial_symbols(&b);
  return keeps_nan || !both_vary ? intern(table, &choice) : INVALID_POLYNOMIAL;
}

static Polynomial clamp(Symbols *table, MlirOperation op, Polynomial x) {
  for (int is_lower = 0; is_lower < 2; is_lower++) {
    MlirAttribute attribute = op_attribute(op, is_lower ? "min_val" : "max_val");
    if (!attribute.ptr || !mlirAttributeIsAFloat(attribute))
      return INVALID_POLYNOMIAL;
    double bound = mlirFloatAttrGetValueDouble(attribute);
    if (bound != (is_lower ? -INFINITY : INFINITY))
      x = extremum(table, x, polynomial_constant(bound), is_lower, !ignores_nan(op));
  }
  return x;
}

static Polynomial comparison(Symbols *table, MlirOperation op, const Polynomial *sides) {
  int64_t predicate = op_is(op, "tosa.greater") ? OGT : op_is(op, "tosa.equal") ? OEQ : OGE;
  if (op_is(op, "arith.cmpf"))
    predicate = op_integer(op, "predicate");
  // Two numbers are equal if minus their distance is zero or more.
  Polynomial apart[] = {polynomial_constant(0), polynomial_subtract(sides[0], sides[1])};
  if (predicate == OEQ) {
    apart[1] = symbols_function(table, SYMBOL_ABS, apart[1]);
    sides = apart;
    predicate = OGE;
  }
  int64_t ordered = predicate >= UGT ? predicate - UGT + OGT : predicate;
  if (ordered < OGT || ordered > OLE)
    return INVALID_POLYNOMIAL;
  int first = ordered >= OLT;
  bool is_strict = ordered == OGT || ordered == OLT;
  return intern(table, &(Symbol){SYMBOL_CHOICE,
                                 .argument = polynomial_subtract(sides[first], sides[1 - first]),
                                 .arms = {polynomial_constant(1), polynomial_constant(0)},
                                 .zero_arm = is_strict, .nan_arm = predicate < UGT});
}

static Polynomial select_by(Symbols *table, const Polynomial *condition, const Polynomial *arms) {
  double is_true = 0;
  if (polynomial_is_constant(condition, &is_true))
    return arms[is_true == 0];
  int index = polynomial_as_symbol(condition);
  if (index < 0 || table->symbols[index].kind != SYMBOL_CHOICE)
    return INVALID_POLYNOMIAL;
  Symbol choice = table->symbols[index];
  for (int i = 0; i < 2; i++) {
    if (!polynomial_is_constant(&choice.arms[i], &is_true))
      return INVALID_POLYNOMIAL;
    choice.arms[i] = arms[is_true == 0];
  }
  return intern(table, &choice);
}

static Polynomial choice_as_written(Symbols *table, MlirOperation op, const Polynomial *arguments) {
  ScalarFunction function = function_of(op, &(int){0});
  Constant bound;
  switch (function) {
  case FUNCTION_MAXIMUM:
  case FUNCTION_MAXIMUM_NUMBER:
    return extremum(table, arguments[0], arguments[1], true, function == FUNCTION_MAXIMUM);
  case FUNCTION_MINIMUM:
  case FUNCTION_MINIMUM_NUMBER:
    // Infinity is no polynomial.
    if (function == FUNCTION_MINIMUM && constant_of_value(op_operand(op, 1), &bound) &&
        bound.splat == INFINITY)
      return arguments[0];
    return extremum(table, arguments[0], arguments[1], false, function == FUNCTION_MINIMUM);
  case FUNCTION_CLAMP:
    return clamp(table, op, arguments[0]);
  case FUNCTION_COMPARE:
    return comparison(table, op, arguments);
  case FUNCTION_SELECT:
    return select_by(table, &arguments[0], &arguments[1]);
  default:
    return INVALID_POLYNOMIAL;
  }
}

// max(value, limit) or min(value, limit), for a constant limit. Neither flag is set for another.
typedef struct {
  bool is_maximum;
  bool is_minimum;
  bool keeps_nan;
  Polynomial value;
  double limit;
} Bound;

static Bound bound_of(const Symbols *table, const Polynomial *value) {
  int index = polynomial_as_symbol(value);
  if (index < 0 || table->symbols[index].kind != SYMBOL_CHOICE)
    return (Bound){0};
  const Symbol *choice = &table->symbols[index];
  int arm = !polynomial_symbols(&choice->arms[0]);
  Polynomial rising = polynomial_subtract(choice->arms[0], choice->arms[1]);
  Polynomial falling = polynomial_scale(rising, -1);
  Bound bound = {polynomial_equal(&choice->argument, &rising, 0),
                 polynomial_equal(&choice->argument, &falling, 0), choice->nan_arm != !arm,
                 choice->arms[arm]};
  return polynomial_is_constant(&choice->arms[!arm], &bound.limit) ? bound : (Bound){0};
}

Interval strip_clamps(const Symbols *table, Polynomial *value) {
  Interval clamp = {-INFINITY, INFINITY};
  for (Bound bound = bound_of(table, value); bound.is_maximum || bound.is_minimum;
       bound = bound_of(table, value)) {
    // An inner bound is itself clamped by the outer ones.
    double limit = fmin(fmax(bound.limit, clamp.least), clamp.most);
    *(bound.is_maximum ? &clamp.least : &clamp.most) = limit;
    *value = bound.value;
  }
  return clamp;
}

static bool is_size(const Symbols *table, const Polynomial *value) {
  return value->count == 1 && value->terms[0].coefficient > 0 &&
         !(polynomial_symbols(value) & ~symbols_of_kind(table, SYMBOL_SIZE));
}

Polynomial choice_of(Symbols *table, MlirOperation op, const Polynomial *arguments) {
  Polynomial choice = choice_as_written(table, op, arguments);
  Element element = float_in(op_result(op, 0));
  Bound bound = element ? bound_of(table, &choice) : (Bound){0};
  // ONNX's Clip bounds a variance by the type's largest number, which only changes an overflow.
  if (bound.is_minimum && bound.limit >= element_largest(element) &&
      symbols_is_variance(table, &bound.value))
    return bound.value;
  if (!bound.is_maximum || bound.limit != 0)
    return choice;
  // TOSA's ReLU is max(min(x, the largest number), 0).
  Bound inner = bound_of(table, &bound.value);
  if (bound.keeps_nan && inner.is_minimum && inner.keeps_nan &&
      inner.limit >= element_largest(element)) {
    table->ceiling = fmin(table->ceiling, inner.limit);
    bound.value = inner.value;
  }
  // Neither a size nor a variance is negative. Where a variance is NaN so is the mean, so a norm
  // gives NaN even if this maximum drops it.
  if (is_size(table, &bound.value) || symbols_is_variance(table, &bound.value))
    return bound.value;
  return bound.keeps_nan ? extremum(table, bound.value, polynomial_constant(0), true, true)
                         : choice;
}

//===--- As pieces ---===//

// Null for an arm of NaN, and for a symbol that is no choice.
static const Polynomial *arm_of(const Symbol *symbol, double argument) {
  int arm = symbol->kind == SYMBOL_CHOICE ? arm_for(symbol, argument) : NO_ARM;
  return arm == NO_ARM ? NULL : &symbol->arms[arm];
}

double value_at(const Symbols *table, const Polynomial *value, int variable, double x) {
  double values[MAX_SYMBOLS] = {0};
  FOR_EACH_BIT(index, symbols_within(table, value)) {
    const Symbol *symbol = &table->symbols[index];
    const Polynomial *arm = arm_of(symbol, polynomial_evaluate(&symbol->argument, values));
    double other =
        symbol->kind == SYMBOL_ABS ? fabs(polynomial_evaluate(&symbol->argument, values)) : NAN;
    values[index] = index == variable ? x : arm ? polynomial_evaluate(arm, values) : other;
  }
  return polynomial_evaluate(value, values);
}

typedef struct {
  const Symbols *table;
  int variable;
  double x;
  Kinks *kinks;
  // Of the symbols that have been met.
  uint64_t known;
  Polynomial pieces[MAX_SYMBOLS];
} Pieces;

static Polynomial piece_of(Pieces *p, const Polynomial *value);

static Polynomial piece_of_choice(Pieces *p, const Symbol *symbol) {
  Polynomial argument = piece_of(p, &symbol->argument);
  Polynomial with, without;
  if (!polynomial_split(&argument, p->variable, 1, &with, &without))
    return INVALID_POLYNOMIAL;
  double slope = polynomial_constant_term(&with), intercept = polynomial_constant_term(&without);
  if (slope != 0)
    p->kinks->at[p->kinks->count++] = -intercept / slope;
  const Polynomial *arm = arm_of(symbol, slope * p->x + intercept);
  return arm ? piece_of(p, arm) : INVALID_POLYNOMIAL;
}

static Polynomial piece_of(Pieces *p, const Polynomial *value) {
  FOR_EACH_BIT(index, polynomial_symbols(value) & ~p->known) {
    p->pieces[index] = index == p->variable ? polynomial_symbol(index, 1)
                                            : piece_of_choice(p, &p->table->symbols[index]);
    p->known |= BIT(index);
  }
  return polynomial_substitute(value, p->pieces);
}

Polynomial piece_around(const Symbols *table, const Polynomial *value, int variable, double x,
                        Kinks *kinks) {
  kinks->count = 0;
  return piece_of(&(Pieces){table, variable, x, kinks}, value);
}
