// Whether replacing a lifted root leaves a value without readers, so that its op can go.
#ifndef NORM_MATCH_CONSUMED_H
#define NORM_MATCH_CONSUMED_H

#include "lib/match/lift.h"

// After lifting the root: whether `value` is read only on the way to it.
bool root_consumes(const Lifter *lifter, MlirValue root, MlirValue value);
// The same for each step that the lifting took from `value`, which itself may have other users.
bool root_consumes_steps_from(const Lifter *lifter, MlirValue root, MlirValue value);

#endif
