// Recognizes the activations in a lifted computation.
#ifndef NORM_TRANSFORMS_FUSE_ACTIVATION_H
#define NORM_TRANSFORMS_FUSE_ACTIVATION_H

#include "lib/kernel/norm/activation.h"
#include "lib/match/lift.h"

// Finds an activation of the symbol `variable`, or a ReLU of anything. Replaces `value` with its
// argument, unless it gives ACTIVATION_NONE.
ActivationFunction strip_activation(const Lifter *lifter, int variable, Polynomial *value);
// Whether the lifted program makes an overflow of that type finite, where the activation would not.
bool needs_ceiling(const Lifter *lifter, Activation activation, Element element);

// An op's two activations share one negative slope.
bool can_take_slope(const NormOp *op, ActivationFunction function);
// `field` is one of the op's two activations. ACTIVATION_NONE leaves it as it is.
void set_activation(NormOp *op, Activation *field, ActivationFunction function);

#endif
