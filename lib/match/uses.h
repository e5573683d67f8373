// Who reads a value's elements, and so whether its op can go once a rewrite replaces those readers.
#ifndef NORM_MATCH_USES_H
#define NORM_MATCH_USES_H

#include "lib/match/lift.h"

// The one use that depends on a tensor's elements, and not only on its sizes. Null if there are
// none or several.
MlirOpOperand only_reading_use(MlirValue tensor);

// Whether the elements of `tensor` reach nothing but through the `ends`.
bool is_read_only_for(MlirValue tensor, const MlirValue *ends, int count);

// After lifting the root: whether `value` is read only on the way to it.
bool root_consumes(const Lifter *lifter, MlirValue root, MlirValue value);
// The same for each step that the lifting took from `value`, which itself may have other users.
bool root_consumes_steps_from(const Lifter *lifter, MlirValue root, MlirValue value);

#endif
