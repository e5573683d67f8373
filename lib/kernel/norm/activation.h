// The activation functions, on f32 or f64.
#ifndef NORM_KERNEL_NORM_ACTIVATION_H
#define NORM_KERNEL_NORM_ACTIVATION_H

#include "dialect/op.h"
#include "lib/builder/math.h"

#define GELU_TANH_SCALE 0.79788456080286535588
#define GELU_TANH_CUBIC 0.044715

typedef struct {
  Activation kind;
  double negative_slope;
} ActivationFunction;

// Whether it takes an exponential, or as much work.
bool is_smooth(Activation kind);

Value ir_activation(Builder *b, ActivationFunction function, Value x);
// `gradient` times the derivative at x. At a kink that is PyTorch's.
Value ir_activation_gradient(Builder *b, ActivationFunction function, Value x, Value gradient);

#endif
