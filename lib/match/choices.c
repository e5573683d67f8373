#include "lib/match/choices.h"

#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>

bool tests_greater(int64_t predicate) {
  return predicate == OGT || predicate == OGE || predicate == UGT || predicate == UGE;
}

bool tests_less(int64_t predicate) {
  return predicate == OLT || predicate == OLE || predicate == ULT || predicate == ULE;
}

//===--- As symbols ---===//

static Polynomial minus(Polynomial a, Polynomial b) {
  return polynomial_add(a, polynomial_scale(b, -1));
}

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
  Symbol choice = {SYMBOL_CHOICE, .argument = is_maximum ? minus(a, b) : minus(b, a),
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
  int64_t predicate = op_is(op, "tosa.greater") ? OGT : OGE;
  if (op_is(op, "arith.cmpf"))
    predicate = mlirIntegerAttrGetValueInt(op_attribute(op, "predicate"));
  if (!tests_greater(predicate) && !tests_less(predicate))
    return INVALID_POLYNOMIAL;
  int first = tests_less(predicate);
  bool is_strict = predicate == OGT || predicate == OLT || predicate == UGT || predicate == ULT;
  return intern(table, &(Symbol){SYMBOL_CHOICE, .argument = minus(sides[first], sides[1 - first]),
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

Polynomial choice_of(Symbols *table, MlirOperation op, const Polynomial *arguments) {
  ScalarFunction function = function_of(op, &(int){0});
  switch (function) {
  case FUNCTION_MAXIMUM:
  case FUNCTION_MAXIMUM_NUMBER:
    return extremum(table, arguments[0], arguments[1], true, function == FUNCTION_MAXIMUM);
  case FUNCTION_MINIMUM:
  case FUNCTION_MINIMUM_NUMBER:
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

//===--- As pieces ---===//

// Choices can nest so that the work doubles with each.
enum { MAX_STEPS = 2000 };

typedef struct {
  const Symbols *table;
  int variable;
  double x;
  int steps;
  Kinks *kinks;
} Point;

// A ReLU is a choice too. Null for an arm of NaN, and for any other symbol.
static const Polynomial *arm_of(const Symbol *symbol, double argument) {
  static const Polynomial ZERO = {true};
  if (symbol->kind == SYMBOL_RELU)
    return argument < 0 ? &ZERO : &symbol->argument;
  int arm = symbol->kind == SYMBOL_CHOICE ? arm_for(symbol, argument) : NO_ARM;
  return arm == NO_ARM ? NULL : &symbol->arms[arm];
}

static double evaluate(Point *p, const Polynomial *value) {
  if (!value || !value->is_valid || ++p->steps > MAX_STEPS)
    return NAN;
  double sum = 0;
  for (int i = 0; !isnan(sum) && i < value->count; i++) {
    double product = value->terms[i].coefficient;
    FOR_EACH_BIT(index, term_symbols(&value->terms[i])) {
      const Symbol *symbol = &p->table->symbols[index];
      double factor =
          index == p->variable ? p->x : evaluate(p, arm_of(symbol, evaluate(p, &symbol->argument)));
      product *= pow(factor, value->terms[i].powers[index]);
    }
    sum += product;
  }
  return sum;
}

double value_at(const Symbols *table, const Polynomial *value, int variable, double x) {
  return evaluate(&(Point){table, variable, x}, value);
}

static Polynomial piece_of(Point *p, const Polynomial *value);

static Polynomial piece_of_symbol(Point *p, int index) {
  if (index == p->variable)
    return polynomial_symbol(index, 1);
  const Symbol *symbol = &p->table->symbols[index];
  Polynomial argument = piece_of(p, &symbol->argument);
  Polynomial with, without;
  if (!polynomial_split(&argument, p->variable, 1, &with, &without))
    return INVALID_POLYNOMIAL;
  double slope = polynomial_constant_term(&with), intercept = polynomial_constant_term(&without);
  if (slope != 0) {
    int i = 0;
    while (i < p->kinks->count && p->kinks->at[i] != -intercept / slope)
      i++;
    if (i == MAX_KINKS)
      return INVALID_POLYNOMIAL;
    p->kinks->at[i] = -intercept / slope;
    p->kinks->count += i == p->kinks->count;
  }
  return piece_of(p, arm_of(symbol, slope * p->x + intercept));
}

static Polynomial piece_of(Point *p, const Polynomial *value) {
  if (!value || !value->is_valid || ++p->steps > MAX_STEPS)
    return INVALID_POLYNOMIAL;
  Polynomial sum = polynomial_constant(0);
  for (const Term *term = value->terms; term < value->terms + value->count; term++) {
    Polynomial product = polynomial_constant(term->coefficient);
    FOR_EACH_BIT(index, term_symbols(term)) {
      Polynomial factor = piece_of_symbol(p, index);
      product.is_valid &= term->powers[index] > 0;
      for (int i = 0; i < term->powers[index]; i++)
        product = polynomial_multiply(product, factor);
    }
    sum = polynomial_add(sum, product);
  }
  return sum;
}

Polynomial piece_around(const Symbols *table, const Polynomial *value, int variable, double x,
                        Kinks *kinks) {
  kinks->count = 0;
  return piece_of(&(Point){table, variable, x, .kinks = kinks}, value);
}
