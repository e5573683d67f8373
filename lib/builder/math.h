// Functions of f32 and f64, spelled as the builder's MathStyle asks.
#ifndef NORM_BUILDER_MATH_H
#define NORM_BUILDER_MATH_H

#include "lib/builder/ir.h"

double least_normal(Element element);

// x itself, as a barrier: a target that may reassociate can't mix the arithmetic that gives x with
// the arithmetic that uses it.
Value ir_fence(Builder *b, Value x);

// exp(x * factor). Spelled out in f32, it is good to 3e-6, which an activation damps by 4 or more.
Value ir_scaled_exp(Builder *b, Value x, double factor);
// x * sigmoid(gate * factor)
Value ir_times_sigmoid(Builder *b, Value x, Value gate, double factor);
// The normal distribution function, (1 + erf(x / sqrt(2))) / 2.
Value ir_normal_cdf(Builder *b, Value x);
Value ir_finite_or_zero(Builder *b, Value x);
// The power of two that takes a magnitude x to [2, 4), or as near as it can while it and its
// inverse are normal numbers. It is 0 if x is not finite.
Value ir_inverse_magnitude(Builder *b, Value x);
// One over such a power, exactly on any target. It is finite for 0.
Value ir_inverse_power(Builder *b, Value power);
// Any float or 8-bit integer, exactly, as f32 or f64.
Value ir_widen(Builder *b, Value x);
// Rounds to `element`, and widens the result.
Value ir_round(Builder *b, Value x, Element element);

#endif
