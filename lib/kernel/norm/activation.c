#include "lib/kernel/norm/activation.h"

#include "lib/builder/arith.h"

// x * sigmoid(gate * factor)
static Value gated(Builder *b, Value x, Value gate, double factor, MathStyle style) {
  return ir_div(b, x, ir_with(b, ir_add, ir_scaled_exp(b, gate, -factor, style), 1));
}

Value ir_activation(Builder *b, Activation activation, Value x, MathStyle style) {
  // What the factor of x is computed from. Past the reach, that factor is within 1e-20 of 0 or 1,
  // and on the way to it something would overflow.
  Value v = x;
  if (style.is_lax && activation != ACTIVATION_NONE && activation != ACTIVATION_RELU) {
    double reach = activation == ACTIVATION_SILU ? 80 : 9.5;
    x = ir_with(b, ir_max, x, -reach);
    v = ir_with(b, ir_min, x, reach);
  }
  switch (activation) {
  case ACTIVATION_RELU:
    return ir_with(b, ir_max, x, 0);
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
