#include "lib/transforms/fuse/activation.h"

#include "lib/match/choices.h"

#include <math.h>

//===--- Smooth functions, and the ReLU of any argument ---===//

// value = function * with + without, where the function is the last of the value's symbols.
typedef struct {
  const Symbols *table;
  int variable;
  const Symbol *function;
  Polynomial with;
  Polynomial without;
  double tolerance;
} Factored;

// a * x + b * x^3
static bool is_odd_cubic(const Factored *f, const Polynomial *value, double a, double b,
                         double tolerance) {
  Polynomial expected = polynomial_add(polynomial_scale(polynomial_symbol(f->variable, 1), a),
                                       polynomial_scale(polynomial_symbol(f->variable, 3), b));
  return polynomial_equal(value, &expected, tolerance);
}

static bool is_function_alone(const Factored *f) {
  Polynomial one = polynomial_constant(1);
  return !f->without.count && polynomial_equal(&f->with, &one, ROUNDING_TOLERANCE);
}

// max(argument, 0)
static bool is_relu(const Factored *f) {
  const Symbol *choice = f->function;
  return choice->kind == SYMBOL_CHOICE && choice->nan_arm == NO_ARM && !choice->arms[1].count &&
         polynomial_equal(&choice->argument, &choice->arms[0], 0) && is_function_alone(f);
}

// 1 / (1 + exp(-x))
static bool has_sigmoid(const Factored *f) {
  Polynomial less_one = polynomial_add(f->function->argument, polynomial_constant(-1));
  int power = polynomial_as_symbol(&less_one);
  return f->function->kind == SYMBOL_INVERSE && power >= 0 &&
         f->table->symbols[power].kind == SYMBOL_EXP &&
         is_odd_cubic(f, &f->table->symbols[power].argument, -1, 0, 0);
}

// factor / 2 * (1 + kind(a * x + b * x^3)), where the factor is x to that power.
static bool is_step_form(const Factored *f, int power, SymbolKind kind, double a, double b,
                         double tolerance) {
  Polynomial half = polynomial_scale(polynomial_symbol(f->variable, power), 0.5);
  return f->function->kind == kind && polynomial_equal(&f->with, &half, 0) &&
         polynomial_equal(&f->without, &half, 0) &&
         is_odd_cubic(f, &f->function->argument, a, b, tolerance);
}

static bool is_sigmoid(const Factored *f) {
  return (has_sigmoid(f) && is_function_alone(f)) || is_step_form(f, 0, SYMBOL_TANH, 0.5, 0, 0);
}

static bool is_silu(const Factored *f) {
  return (has_sigmoid(f) && is_odd_cubic(f, &f->with, 1, 0, 0) && !f->without.count) ||
         is_step_form(f, 1, SYMBOL_TANH, 0.5, 0, 0);
}

static bool is_gelu(const Factored *f) {
  return is_step_form(f, 1, SYMBOL_ERF, M_SQRT1_2, 0, f->tolerance);
}

static bool is_gelu_tanh(const Factored *f) {
  return is_step_form(f, 1, SYMBOL_TANH, GELU_TANH_SCALE, GELU_TANH_SCALE * GELU_TANH_CUBIC,
                      f->tolerance);
}

// An activation without a row, here or among the piecewise ones, is never fused.
static const struct {
  Activation activation;
  bool (*matches)(const Factored *f);
} MATCHERS[] = {
    {ACTIVATION_RELU, is_relu},       {ACTIVATION_SILU, is_silu},
    {ACTIVATION_GELU, is_gelu},       {ACTIVATION_GELU_TANH, is_gelu_tanh},
    {ACTIVATION_SIGMOID, is_sigmoid},
};

//===--- Piecewise functions ---===//

// Each piece has the coefficients of 1, x and x^2, and ends where the next begins.
typedef struct {
  Activation activation;
  int count;
  struct {
    double start;
    double coefficients[3];
  } pieces[3];
  // Relative to a coefficient or a start.
  double tolerance;
} Piecewise;

static Polynomial polynomial_of_piece(const Piecewise *f, int piece, int variable) {
  Polynomial sum = polynomial_constant(0);
  for (int power = 0; power < 3; power++)
    sum = polynomial_add(sum, polynomial_scale(polynomial_symbol(variable, power),
                                               f->pieces[piece].coefficients[power]));
  return sum;
}

static bool is_piecewise(const Symbols *table, const Polynomial *value, int variable,
                         const Piecewise *f) {
  for (int i = 0; i < f->count; i++) {
    double ends[] = {f->pieces[i].start, i + 1 < f->count ? f->pieces[i + 1].start : INFINITY};
    Kinks kinks;
    Polynomial piece = piece_around(table, value, variable, i ? ends[0] + 1 : ends[1] - 1, &kinks);
    Polynomial expected = polynomial_of_piece(f, i, variable);
    if (!polynomial_equal(&expected, &piece, f->tolerance))
      return false;
    for (const double *x = kinks.at; x < kinks.at + kinks.count; x++) {
      double margin = f->tolerance * fabs(*x);
      if (*x < ends[0] - margin || *x > ends[1] + margin)
        continue;
      // At the kink itself, a select can give a value that neither neighbouring piece has.
      double error = value_at(table, value, variable, *x) - value_at(table, &piece, variable, *x);
      if ((*x > ends[0] + margin && *x < ends[1] - margin) || !(fabs(error) <= 2 * margin))
        return false;
    }
    // A form such as relu(x) - relu(x - 6) is NaN at infinity, and the activation is not. Only a
    // hardswish is NaN there itself.
    for (int end = 0; end < 2; end++)
      if (isinf(ends[end]) && f->activation != ACTIVATION_HARDSWISH &&
          isnan(value_at(table, value, variable, ends[end])))
        return false;
  }
  return true;
}

static ActivationFunction find_piecewise(const Lifter *lifter, const Polynomial *value,
                                         int variable, Element element) {
  const Symbols *table = &lifter->table;
  double slope = -value_at(table, value, variable, -1);
  // A program may multiply by a sixth, which it has to round.
  double sixth = 2.1 * fabs(element_round(element, 1.0 / 6) * 6 - 1) + ROUNDING_TOLERANCE;
  const Piecewise functions[] = {
      {slope == 0 ? ACTIVATION_RELU : ACTIVATION_LEAKY_RELU,
       2,
       {{-INFINITY, {0, slope}}, {0, {0, 1}}}},
      {ACTIVATION_RELU6, 3, {{-INFINITY}, {0, {0, 1}}, {6, {6}}}},
      {ACTIVATION_HARDSWISH, 3, {{-INFINITY}, {-3, {0, 0.5, 1.0 / 6}}, {3, {0, 1}}}, sixth},
  };
  if (slope == 1 || !isfinite((float)slope))
    return (ActivationFunction){0};
  double of_nan = value_at(table, value, variable, NAN);
  for (const Piecewise *f = functions; f < functions + COUNT_OF(functions); f++) {
    // torch-mlir's selects make a ReLU6 of NaN one of its bounds, though PyTorch's is NaN.
    bool is_as_exported =
        f->activation == ACTIVATION_RELU6 && (of_nan == 0 || of_nan == 6) && !lifter->ignores_nan;
    if ((isnan(of_nan) || is_as_exported) && is_piecewise(table, value, variable, f))
      return (ActivationFunction){f->activation, slope};
  }
  return (ActivationFunction){0};
}

//===--- Either ---===//

ActivationFunction strip_activation(const Lifter *lifter, int variable, Polynomial *value) {
  const Symbols *table = &lifter->table;
  Element element = float_in(table->symbols[variable].tensor);
  Factored f = {table, variable, .tolerance = element_info(element)->constant_tolerance};
  ActivationFunction found = find_piecewise(lifter, value, variable, element);
  Polynomial argument = polynomial_symbol(variable, 1);
  int last = last_bit(polynomial_symbols(value));
  if (!found.kind && last >= 0 && polynomial_split(value, last, 1, &f.with, &f.without)) {
    f.function = &table->symbols[last];
    for (int i = 0; !found.kind && i < COUNT_OF(MATCHERS); i++)
      found.kind = MATCHERS[i].matches(&f) ? MATCHERS[i].activation : ACTIVATION_NONE;
    argument = found.kind == ACTIVATION_RELU ? f.function->argument : argument;
  }
  if (found.kind)
    *value = argument;
  return found;
}

bool needs_ceiling(const Lifter *lifter, Activation activation, Element element) {
  return isfinite(element_round(element, lifter->table.ceiling)) &&
         activation != ACTIVATION_RELU6 && activation != ACTIVATION_HARDSWISH;
}

bool can_take_slope(const NormOp *op, ActivationFunction function) {
  return function.kind != ACTIVATION_LEAKY_RELU ||
         !norm_op_uses_activation(op, ACTIVATION_LEAKY_RELU) ||
         op->negative_slope == function.negative_slope;
}

void set_activation(NormOp *op, Activation *field, ActivationFunction function) {
  if (function.kind)
    *field = function.kind;
  if (function.kind == ACTIVATION_LEAKY_RELU)
    op->negative_slope = function.negative_slope;
}
