// Recognizes the activations in a lifted computation.
#ifndef NORM_TRANSFORMS_FUSE_ACTIVATION_H
#define NORM_TRANSFORMS_FUSE_ACTIVATION_H

#include "dialect/op.h"
#include "lib/match/lift.h"

// Replaces `value` with the activation's argument, unless it gives ACTIVATION_NONE.
Activation strip_activation(const Lifter *lifter, Polynomial *value);

#endif
