// Finds functions' size rules by asking MLIR. In a copy of the module, each size of interest is
// passed to an opaque call, and simplified until it is arithmetic on the arguments' sizes.
#ifndef NORM_SIZES_INFERENCE_H
#define NORM_SIZES_INFERENCE_H

#include "lib/sizes/interface.h"

// Fills in the rules and the results' size steps, where they can be found. Constraints come from
// the ops that every call runs: those directly in the entry block, after inlining.
bool infer_sizes(MlirModule module, Interfaces *interfaces);
// The step that an arith op on i64, index or i1 amounts to, with its operands perhaps reversed.
// False for any other op with a result.
bool read_size_operator(MlirOperation op, StepKind *kind, bool *is_reversed);

#endif
