#include "lib/transforms/fuse/activation.h"

#include "lib/kernel/norm/activation.h"

#include <math.h>

// value = function * with + without, where the function is the last of the value's symbols.
typedef struct {
  const Symbols *table;
  const Symbol *function;
  Polynomial with;
  Polynomial without;
  double tolerance;
} Factored;

// a * x + b * x^3
static bool is_odd_cubic(const Polynomial *value, double a, double b, double tolerance) {
  Polynomial expected = polynomial_add(polynomial_scale(polynomial_symbol(INPUT_SYMBOL, 1), a),
                                       polynomial_scale(polynomial_symbol(INPUT_SYMBOL, 3), b));
  return polynomial_equal(value, &expected, tolerance);
}

// max(argument, 0)
static bool is_relu(const Factored *f, Polynomial *argument) {
  Polynomial one = polynomial_constant(1);
  *argument = f->function->argument;
  return f->function->kind == SYMBOL_RELU && !f->without.count &&
         polynomial_equal(&f->with, &one, ROUNDING_TOLERANCE);
}

// x / (1 + exp(-x))
static bool is_silu(const Factored *f, Polynomial *argument) {
  Polynomial less_one = polynomial_add(f->function->argument, polynomial_constant(-1));
  int power = polynomial_as_symbol(&less_one);
  *argument = polynomial_symbol(INPUT_SYMBOL, 1);
  return f->function->kind == SYMBOL_INVERSE && is_odd_cubic(&f->with, 1, 0, 0) &&
         !f->without.count && power >= 0 && f->table->symbols[power].kind == SYMBOL_EXP &&
         is_odd_cubic(&f->table->symbols[power].argument, -1, 0, 0);
}

// x / 2 * (1 + kind(a * x + b * x^3))
static bool is_gelu_form(const Factored *f, SymbolKind kind, double a, double b,
                         Polynomial *argument) {
  *argument = polynomial_symbol(INPUT_SYMBOL, 1);
  return f->function->kind == kind && is_odd_cubic(&f->with, 0.5, 0, 0) &&
         is_odd_cubic(&f->without, 0.5, 0, 0) &&
         is_odd_cubic(&f->function->argument, a, b, f->tolerance);
}

static bool is_gelu(const Factored *f, Polynomial *argument) {
  return is_gelu_form(f, SYMBOL_ERF, M_SQRT1_2, 0, argument);
}

static bool is_gelu_tanh(const Factored *f, Polynomial *argument) {
  return is_gelu_form(f, SYMBOL_TANH, GELU_TANH_SCALE, GELU_TANH_SCALE * GELU_TANH_CUBIC, argument);
}

// An activation without a row is never fused.
static const struct {
  Activation activation;
  bool (*matches)(const Factored *f, Polynomial *argument);
} MATCHERS[] = {
    {ACTIVATION_RELU, is_relu},
    {ACTIVATION_SILU, is_silu},
    {ACTIVATION_GELU, is_gelu},
    {ACTIVATION_GELU_TANH, is_gelu_tanh},
};

Activation strip_activation(const Lifter *lifter, Polynomial *value) {
  int last = last_bit(polynomial_symbols(value));
  Factored f = {&lifter->table,
                .tolerance = element_info(float_of(type_of(lifter->input)))->constant_tolerance};
  if (last < 0 || !polynomial_split(value, last, 1, &f.with, &f.without))
    return ACTIVATION_NONE;
  f.function = &lifter->table.symbols[last];
  for (int i = 0; i < COUNT_OF(MATCHERS); i++) {
    Polynomial argument;
    if (MATCHERS[i].matches(&f, &argument)) {
      *value = argument;
      return MATCHERS[i].activation;
    }
  }
  return ACTIVATION_NONE;
}
