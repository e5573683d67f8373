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
  // Convert bf16 with integer ops. bf16.h explains `guards_nan`.
  bool expands_bf16;
  bool guards_nan;
} MathStyle;

// exp(x * factor)
Value ir_scaled_exp(Builder *b, Value x, double factor, MathStyle style);
// The normal distribution function, (1 + erf(x / sqrt(2))) / 2.
Value ir_normal_cdf(Builder *b, Value x, MathStyle style);
// Any float, exactly, as f32 or f64.
Value ir_widen(Builder *b, Value x, MathStyle style);
// Rounds to `element`, and widens the result.
Value ir_round(Builder *b, Value x, Element element, MathStyle style);

#endif
