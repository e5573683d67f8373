// What an op's constant operands say about how large its values get.
#ifndef NORM_TRANSFORMS_FUSE_MAGNITUDE_H
#define NORM_TRANSFORMS_FUSE_MAGNITUDE_H

#include "lib/transforms/input_space.h"

// Of the output's magnitude, or infinity.
double bound_on_output(const NormOp *op);
// Whether the op's bias or residual may be there to cancel a large input. Multiplying it by the
// factor, or adding to it, would then round away the digits that are left.
bool may_cancel_input(const NormOp *op, Operand shift, const LiftedParameter *factor,
                      double factor_offset);

#endif
