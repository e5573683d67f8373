// Functions of f32 and f64 that targets want spelled in different ways.
#ifndef NORM_BUILDER_MATH_H
#define NORM_BUILDER_MATH_H

#include "lib/builder/ir.h"

// All false leaves everything to the math and arith dialects.
typedef struct {
  // Spell these out as polynomials for f32, where the op would become a scalar library call or has
  // no counterpart.
  bool expands_exp;
  bool expands_erf;
  // Every f64 stands in for an f32. Those are spelled out for it too, good to 1e-10.
  bool is_widened;
  // Convert bf16 with integer ops. bf16.h explains `guards_nan`.
  bool expands_bf16;
  bool guards_nan;
  // The target may reassociate float arithmetic, and may give any value for an overflow.
  bool may_reassociate;
  // See pair.h.
  bool is_double_word;
} MathStyle;

double least_normal(Element element);

// x itself. A lax target can't mix the arithmetic that gives it with the arithmetic that uses it.
Value ir_fence(Builder *b, Value x, MathStyle style);

// exp(x * factor). Spelled out in f32, it is good to 3e-6, which an activation damps by 4 or more.
Value ir_scaled_exp(Builder *b, Value x, double factor, MathStyle style);
Value ir_one_plus_exp(Builder *b, Value x, double factor, MathStyle style);
// The normal distribution function, (1 + erf(x / sqrt(2))) / 2.
Value ir_normal_cdf(Builder *b, Value x, MathStyle style);
Value ir_finite_or_zero(Builder *b, Value x);
// The power of two that takes a magnitude x to [2, 4), or as near as it can while it and its
// inverse are normal numbers. It is 0 if x is not finite.
Value ir_inverse_magnitude(Builder *b, Value x);
// One over such a power, exactly on any target. It is finite for 0.
Value ir_inverse_power(Builder *b, Value power);
// Any float, exactly, as f32 or f64.
Value ir_widen(Builder *b, Value x, MathStyle style);
// Rounds to `element`, and widens the result.
Value ir_round(Builder *b, Value x, Element element, MathStyle style);

#endif
