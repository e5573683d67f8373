// Chooses the op that a reader would expect for a spelled-out norm, and the shape that it works in.
#ifndef NORM_TRANSFORMS_RAISE_CHOOSE_OP_H
#define NORM_TRANSFORMS_RAISE_CHOOSE_OP_H

#include "lib/transforms/raise/formula.h"

// Sets the op's kind and axes. It works in the input's shape or the result's if it can, and else
// splits the input's axes. False if no shape fits.
bool choose_op(const SpelledNorm *norm, InputSpace *space, NormOp *op);

#endif
