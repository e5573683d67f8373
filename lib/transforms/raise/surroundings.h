// What the ops around a spelled-out norm say about raising it.
#ifndef NORM_TRANSFORMS_RAISE_SURROUNDINGS_H
#define NORM_TRANSFORMS_RAISE_SURROUNDINGS_H

#include "lib/transforms/raise/formula.h"
#include "lib/transforms/raise/square_root.h"

// Whether the norm's input is another tensor less a statistic of that tensor.
bool is_centred(Lifter *lifter, const SpelledNorm *norm);
// Whether something that is computed from the mean is added to the norm. That may be what rounding
// took from the mean, which an op would not lose in the first place.
bool corrects_its_mean(Lifter *lifter, const SquareRoot *square_root, const SpelledNorm *norm);
// Whether the tensor's product with another is summed, as a backward pass does with the normalized
// input and the gradient.
bool is_read_by_backward_pass(Value tensor);
// Whether a reduction reads the tensor.
bool is_summed(Value tensor);
// Whether only elementwise ops lead from some sum to the tensor.
bool is_made_of_sums(Value tensor);
// Whether a norm op takes statistics of the tensor, in any shape or type that the block gives it.
bool has_norm_op(Value tensor, MlirBlock block);

#endif
