#include "lib/kernel/norm/activation.h"

#include "lib/builder/arith.h"

// x * sigmoid(gate * factor)
static Value gated(Builder *b, Value x, Value gate, double factor, MathStyle style) {
  return ir_div(b, x, ir_with(b, ir_add, ir_scaled_exp(b, gate, -factor, style), 1));
}

Value ir_activation(Builder *b, Activation activation, Value x, MathStyle style) {
  switch (activation) {
  case ACTIVATION_RELU:
    return ir_with(b, ir_max, x, 0);
  case ACTIVATION_SILU:
    return gated(b, x, x, 1, style);
  case ACTIVATION_GELU:
    return ir_mul(b, x, ir_normal_cdf(b, x, style));
  case ACTIVATION_GELU_TANH: {
    // (1 + tanh(u)) / 2 is sigmoid(2u).
    Value cubic = ir_with(b, ir_mul, ir_mul(b, x, x), GELU_TANH_CUBIC);
    return gated(b, x, ir_fma(b, cubic, x, x), 2 * GELU_TANH_SCALE, style);
  }
  case ACTIVATION_NONE:
  case ACTIVATION_COUNT:
    break;
  }
  return x;
}
