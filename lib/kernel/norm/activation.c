#include "lib/kernel/norm/activation.h"

#include "lib/builder/arith.h"

// x * sigmoid(gate * factor)
static Value gated(Builder *b, Value x, Value gate, double factor, MathStyle style) {
  return ir_div(b, x, ir_with(b, ir_add, ir_scaled_exp(b, gate, -factor, style), 1));
}

static Value clamp(Builder *b, Value x, double least, double most) {
  return ir_with(b, ir_min, ir_with(b, ir_max, x, least), most);
}

// Past this magnitude, a smooth activation's factor of x is within 1e-20 of 0 or 1, and on the way
// to it something would overflow. 0 for the others.
static double reach_of(Activation kind) {
  if (kind == ACTIVATION_SILU || kind == ACTIVATION_SIGMOID)
    return 80;
  return kind == ACTIVATION_GELU || kind == ACTIVATION_GELU_TANH ? 9.5 : 0;
}

Value ir_activation(Builder *b, ActivationFunction function, Value x, MathStyle style) {
  // What the factor of x is computed from.
  Value v = x;
  double reach = reach_of(function.kind);
  if (style.is_lax && reach > 0) {
    x = ir_with(b, ir_max, x, -reach);
    v = ir_with(b, ir_min, x, reach);
  }
  switch (function.kind) {
  case ACTIVATION_RELU:
    return ir_with(b, ir_max, x, 0);
  case ACTIVATION_RELU6:
    return clamp(b, x, 0, 6);
  case ACTIVATION_HARDSWISH:
    return ir_mul(b, x, ir_with(b, ir_mul, clamp(b, ir_with(b, ir_add, x, 3), 0, 6), 1.0 / 6));
  case ACTIVATION_LEAKY_RELU: {
    Value leak = ir_with(b, ir_mul, x, function.negative_slope);
    return ir_select(b, ir_with(b, ir_less, x, 0), leak, x);
  }
  case ACTIVATION_SIGMOID:
    return gated(b, ir_constant_like(b, x, 1), v, 1, style);
  case ACTIVATION_SILU:
    return gated(b, x, v, 1, style);
  case ACTIVATION_GELU:
    return ir_mul(b, x, ir_normal_cdf(b, v, style));
  case ACTIVATION_GELU_TANH: {
    // (1 + tanh(u)) / 2 is sigmoid(2u).
    Value cubic = ir_with(b, ir_mul, ir_mul(b, v, v), GELU_TANH_CUBIC);
    return gated(b, x, ir_fma(b, cubic, v, v), 2 * GELU_TANH_SCALE, style);
  }
  case ACTIVATION_NONE:
  case ACTIVATION_COUNT:
    break;
  }
  return x;
}
