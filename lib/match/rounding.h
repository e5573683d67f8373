// The idioms of rounding to a whole number. TOSA has no op for it, so torch-mlir spells it out.
#ifndef NORM_MATCH_ROUNDING_H
#define NORM_MATCH_ROUNDING_H

#include <mlir-c/IR.h>

// These give the tensor that is rounded, or null: to nearest even, and toward zero.
MlirValue rounded_to_even(MlirValue tensor);
MlirValue rounded_toward_zero(MlirValue tensor);
// Whether the op is the `x == x ? x : 0` that a math.roundeven alone reads.
bool replaces_nan_before_rounding(MlirOperation op);

#endif
