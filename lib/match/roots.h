// Walks forward from a tensor, to the values that are worth lifting.
#ifndef NORM_MATCH_ROOTS_H
#define NORM_MATCH_ROOTS_H

#include "lib/match/lift.h"

enum { MAX_ROOTS = 96 };

// Lists the values that follow from a tensor or a scalar through elementwise structured ops,
// reshapes and scalar steps in one block, the nearest first. Returns their number.
int roots_after(MlirValue start, Root roots[MAX_ROOTS]);

// After lifting the root: whether `value` is used only on the way to it.
bool root_consumes(const Lifter *lifter, Root root, MlirValue value);
// The same for each step that the lifting took from `value`, which itself may have other users.
bool root_consumes_steps_from(const Lifter *lifter, Root root, MlirValue value);

#endif
