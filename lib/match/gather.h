// Gathers that are only reshapes. torch-mlir exports PyTorch's group norm with two of them, whose
// indices are constants that count upwards.
#ifndef NORM_MATCH_GATHER_H
#define NORM_MATCH_GATHER_H

#include "lib/support/shape.h"

// Whether a tosa.gather gives its operand back as it is.
bool is_identity_gather(MlirOperation op);
// Whether a tensor.extract in a linalg.generic reads its tensor in order as the `loops`, which have
// the sizes `shape`, run.
bool is_extract_in_order(MlirOperation op, AxisSet *loops, Shape *shape);

#endif
