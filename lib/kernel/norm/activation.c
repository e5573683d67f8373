#include "lib/kernel/norm/activation.h"

#include "lib/builder/arith.h"

#include <math.h>

static Value clamp(Builder *b, Value x, double least, double most) {
  return ir_with(b, ir_min, ir_with(b, ir_max, x, least), most);
}

// Past this magnitude, a smooth activation's factor of x is within 1e-18 of 0 or 1, and on the way
// to it something would overflow. 0 for the others.
static double reach_of(Activation kind) {
  if (kind == ACTIVATION_SILU || kind == ACTIVATION_SIGMOID)
    return 80;
  return kind == ACTIVATION_GELU || kind == ACTIVATION_GELU_TANH ? 9.5 : 0;
}

bool is_smooth(Activation kind) {
  return reach_of(kind) > 0;
}

Value ir_activation(Builder *b, ActivationFunction function, Value x) {
  // What the factor of x is computed from.
  Value v = x;
  double reach = reach_of(function.kind);
  if (b->style.may_reassociate && reach > 0) {
    x = ir_with(b, ir_max, x, -reach);
    v = ir_with(b, ir_min, x, reach);
  }
  switch (function.kind) {
  case ACTIVATION_RELU:
    return ir_with(b, ir_max, x, 0);
  case ACTIVATION_RELU6:
    return clamp(b, x, 0, 6);
  case ACTIVATION_HARDSWISH:
    return ir_mul(b, x, clamp(b, ir_with(b, ir_mul, ir_with(b, ir_add, x, 3), 1.0 / 6), 0, 1));
  case ACTIVATION_LEAKY_RELU: {
    Value leak = ir_with(b, ir_mul, x, function.negative_slope);
    return ir_select(b, ir_with(b, ir_less, x, 0), leak, x);
  }
  case ACTIVATION_SIGMOID:
    return ir_times_sigmoid(b, ir_constant_like(b, x, 1), v, 1);
  case ACTIVATION_SILU:
    return ir_times_sigmoid(b, x, v, 1);
  case ACTIVATION_GELU:
    return ir_mul(b, x, ir_normal_cdf(b, v));
  case ACTIVATION_GELU_TANH: {
    // (1 + tanh(u)) / 2 is sigmoid(2u).
    Value cubic = ir_constant_like(b, v, GELU_TANH_CUBIC);
    Value factor = ir_fma(b, ir_mul(b, v, v), cubic, ir_constant_like(b, v, 1));
    return ir_times_sigmoid(b, x, ir_mul(b, factor, v), 2 * GELU_TANH_SCALE);
  }
  case ACTIVATION_NONE:
  case ACTIVATION_COUNT:
    break;
  }
  return x;
}

// The derivative of x * sigmoid(u), where `x_du` is x times the derivative of u.
static Value gated_derivative(Builder *b, Value sigmoid, Value x_du) {
  Value rest = ir_sub(b, ir_constant_like(b, sigmoid, 1), sigmoid);
  return ir_fma(b, ir_mul(b, x_du, rest), sigmoid, sigmoid);
}

static Value smooth_derivative(Builder *b, Activation kind, Value x) {
  // The tails of the GELUs multiply a tiny factor, which is not exact, by a power of x.
  if (b->style.may_reassociate || kind == ACTIVATION_GELU || kind == ACTIVATION_GELU_TANH)
    x = clamp(b, x, -reach_of(kind), reach_of(kind));
  Value one = ir_constant_like(b, x, 1);
  Value square = ir_mul(b, x, x);
  if (kind == ACTIVATION_GELU) {
    Value weight = ir_with(b, ir_mul, x, M_2_SQRTPI * M_SQRT1_2 / 2);
    Value bell = ir_scaled_exp(b, square, -0.5);
    return ir_fma(b, weight, bell, ir_normal_cdf(b, x));
  }
  if (kind == ACTIVATION_GELU_TANH) {
    Value cubic = ir_with(b, ir_mul, square, GELU_TANH_CUBIC);
    Value sigmoid = ir_times_sigmoid(b, one, ir_fma(b, cubic, x, x), 2 * GELU_TANH_SCALE);
    Value x_du = ir_fma(b, ir_with(b, ir_mul, cubic, 3), x, x);
    return gated_derivative(b, sigmoid, ir_with(b, ir_mul, x_du, 2 * GELU_TANH_SCALE));
  }
  Value sigmoid = ir_times_sigmoid(b, one, x, 1);
  return kind == ACTIVATION_SILU ? gated_derivative(b, sigmoid, x)
                                 : ir_mul(b, sigmoid, ir_sub(b, one, sigmoid));
}

// Zero if x is `least` or less, and `inside` if it is more or NaN.
static Value zero_up_to(Builder *b, Value x, double least, Value inside) {
  return ir_select(b, ir_with(b, ir_at_most, x, least), ir_constant_like(b, inside, 0), inside);
}

Value ir_activation_gradient(Builder *b, ActivationFunction function, Value x, Value gradient) {
  switch (function.kind) {
  case ACTIVATION_RELU:
    return zero_up_to(b, x, 0, gradient);
  case ACTIVATION_RELU6: {
    Value is_high = ir_at_most(b, ir_constant_like(b, x, 6), x);
    return zero_up_to(b, x, 0, ir_select(b, is_high, ir_constant_like(b, gradient, 0), gradient));
  }
  case ACTIVATION_HARDSWISH: {
    Value third = ir_constant_like(b, x, 1.0 / 3);
    Value bent = ir_mul(b, gradient, ir_fma(b, x, third, ir_constant_like(b, x, 0.5)));
    Value is_high = ir_at_most(b, ir_constant_like(b, x, 3), x);
    return zero_up_to(b, x, -3, ir_select(b, is_high, gradient, bent));
  }
  case ACTIVATION_LEAKY_RELU: {
    Value leak = ir_with(b, ir_mul, gradient, function.negative_slope);
    return ir_select(b, ir_with(b, ir_greater, x, 0), gradient, leak);
  }
  case ACTIVATION_SILU:
  case ACTIVATION_SIGMOID:
  case ACTIVATION_GELU:
  case ACTIVATION_GELU_TANH:
    return ir_mul(b, gradient, smooth_derivative(b, function.kind, x));
  case ACTIVATION_NONE:
  case ACTIVATION_COUNT:
    break;
  }
  return gradient;
}
