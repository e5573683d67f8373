// The activation functions, on f32 or f64.
#ifndef NORM_KERNEL_ACTIVATION_H
#define NORM_KERNEL_ACTIVATION_H

#include "dialect/op.h"
#include "lib/builder/ir.h"

// Which functions of f32 to spell out as polynomials, where the math dialect's op would become a
// scalar library call or has no counterpart.
typedef enum { EXPAND_NONE = 0, EXPAND_EXP = 1, EXPAND_ERF = 2, EXPAND_ALL = 3 } Expansions;

#define GELU_TANH_SCALE 0.79788456080286535588
#define GELU_TANH_CUBIC 0.044715

Value ir_activation(Builder *b, Activation activation, Value x, Expansions expansions);

#endif
