#include "lib/match/scalar_function.h"

#include "lib/support/inspect.h"
#include "lib/support/text.h"

#include <string.h>

static const struct {
  const char *names[3];
  ScalarFunction function;
  int arity;
} FUNCTIONS[] = {
    {{"arith.extf", "arith.truncf", "tosa.cast"}, FUNCTION_CAST, 1},
    {{"tosa.identity", "tosa.transpose", "tosa.reduce_sum"}, FUNCTION_CAST, 1},
    {{"tosa.tile", "tosa.reduce_max"}, FUNCTION_CAST, 1},
    {{"arith.addf", "tosa.add"}, FUNCTION_ADD, 2},
    {{"arith.subf", "tosa.sub"}, FUNCTION_SUBTRACT, 2},
    {{"arith.mulf", "tosa.mul"}, FUNCTION_MULTIPLY, 2},
    {{"arith.divf"}, FUNCTION_DIVIDE, 2},
    {{"math.powf", "math.fpowi", "tosa.pow"}, FUNCTION_POWER, 2},
    {{"arith.maximumf", "tosa.maximum"}, FUNCTION_MAXIMUM, 2},
    {{"arith.maxnumf"}, FUNCTION_MAXIMUM_NUMBER, 2},
    {{"math.fma"}, FUNCTION_FMA, 3},
    {{"arith.negf", "tosa.negate"}, FUNCTION_NEGATE, 1},
    {{"math.absf", "tosa.abs"}, FUNCTION_ABS, 1},
    {{"tosa.reciprocal"}, FUNCTION_RECIPROCAL, 1},
    {{"math.sqrt"}, FUNCTION_SQRT, 1},
    {{"math.rsqrt", "tosa.rsqrt"}, FUNCTION_RSQRT, 1},
    {{"math.exp", "tosa.exp"}, FUNCTION_EXP, 1},
    {{"math.erf", "tosa.erf"}, FUNCTION_ERF, 1},
    {{"math.tanh", "tosa.tanh"}, FUNCTION_TANH, 1},
    {{"tosa.sigmoid"}, FUNCTION_SIGMOID, 1},
    {{"math.roundeven"}, FUNCTION_ROUND, 1},
    {{"tosa.floor", "tosa.ceil"}, FUNCTION_ROUNDING_STEP, 1},
    {{"arith.fptosi", "arith.fptoui"}, FUNCTION_ROUNDING_STEP, 1},
    {{"tosa.logical_and", "tosa.logical_or"}, FUNCTION_ROUNDING_STEP, 2},
    {{"tosa.equal"}, FUNCTION_COMPARE, 2},
    {{"arith.minimumf", "tosa.minimum"}, FUNCTION_MINIMUM, 2},
    {{"arith.minnumf"}, FUNCTION_MINIMUM_NUMBER, 2},
    {{"tosa.clamp"}, FUNCTION_CLAMP, 1},
    {{"arith.cmpf", "tosa.greater", "tosa.greater_equal"}, FUNCTION_COMPARE, 2},
    {{"arith.select", "tosa.select"}, FUNCTION_SELECT, 3},
};

bool ignores_nan(MlirOperation op) {
  MlirAttribute mode = op_attribute(op, "nan_mode");
  return mode.ptr && !strstr(describe_attribute(mode).text, "PROPAGATE");
}

ScalarFunction function_of(MlirOperation op, int *arity) {
  for (int i = 0; i < COUNT_OF(FUNCTIONS); i++) {
    for (int j = 0; j < COUNT_OF(FUNCTIONS[i].names) && FUNCTIONS[i].names[j]; j++) {
      if (!op_is(op, FUNCTIONS[i].names[j]))
        continue;
      ScalarFunction function = FUNCTIONS[i].function;
      *arity = FUNCTIONS[i].arity;
      // A rounding mode makes a cast more than a change of type.
      if (op_attribute(op, "roundingmode").ptr)
        return FUNCTION_UNKNOWN;
      if (function == FUNCTION_MINIMUM && ignores_nan(op))
        return FUNCTION_MINIMUM_NUMBER;
      return function == FUNCTION_MAXIMUM && ignores_nan(op) ? FUNCTION_MAXIMUM_NUMBER : function;
    }
  }
  return FUNCTION_UNKNOWN;
}
