// What a scalar op of arith or math, or an elementwise op of TOSA, computes.
#ifndef NORM_MATCH_SCALAR_FUNCTION_H
#define NORM_MATCH_SCALAR_FUNCTION_H

#include <mlir-c/IR.h>

typedef enum {
  FUNCTION_UNKNOWN,
  FUNCTION_CAST,
  FUNCTION_ADD,
  FUNCTION_SUBTRACT,
  FUNCTION_MULTIPLY,
  FUNCTION_DIVIDE,
  FUNCTION_POWER,
  FUNCTION_FMA,
  FUNCTION_NEGATE,
  FUNCTION_ABS,
  FUNCTION_RECIPROCAL,
  FUNCTION_SQRT,
  FUNCTION_RSQRT,
  FUNCTION_EXP,
  FUNCTION_ERF,
  FUNCTION_TANH,
  FUNCTION_SIGMOID,
  // To nearest even.
  FUNCTION_ROUND,
  // A cast to integers, or a step of TOSA's spellings of a rounding, which rounding.h reads.
  FUNCTION_ROUNDING_STEP,
  // The rest are choices. A maximum keeps NaN, and a maximum number gives the other operand for it.
  FUNCTION_MAXIMUM,
  FUNCTION_MAXIMUM_NUMBER,
  FUNCTION_MINIMUM,
  FUNCTION_MINIMUM_NUMBER,
  FUNCTION_CLAMP,
  FUNCTION_COMPARE,
  FUNCTION_SELECT,
} ScalarFunction;

// Sets `arity` to the number of leading operands that the function takes.
ScalarFunction function_of(MlirOperation op, int *arity);
// Of a TOSA op with a `nan_mode`.
bool ignores_nan(MlirOperation op);

#endif
