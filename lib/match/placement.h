// Places tensors and loops in the input: finds which digits of its flat index they run along.
#ifndef NORM_MATCH_PLACEMENT_H
#define NORM_MATCH_PLACEMENT_H

#include "lib/match/axis_parts.h"
#include "lib/match/walk.h"

// For a tensor that runs along the parts in their order. False unless its sizes are known, and fit.
bool place_tensor(const SizeBasis *basis, MlirValue tensor, const AxisParts *parts,
                  ElementIndex *at);
// From a reshape's result to its source.
ElementIndex place_source(const SizeBasis *basis, MlirOperation reshape, const ElementIndex *at);
// The range that a reduced loop runs over. It is a guess, which reading the input confirms or not.
// Both ends are unknown if no path along the loop leads past `dead_ends` to the basis, and the high
// end if the loop's length is.
StrideRange place_reduced_loop(const SizeBasis *basis, const ValueSet *dead_ends,
                               const StructuredOp *structured, int loop);
// Whether the op comes before the basis, and so can't depend on it.
bool precedes_basis(const SizeBasis *basis, MlirOperation op);

#endif
