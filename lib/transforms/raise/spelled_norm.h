// Finds the norm that is spelled out around a square root.
#ifndef NORM_TRANSFORMS_RAISE_SPELLED_NORM_H
#define NORM_TRANSFORMS_RAISE_SPELLED_NORM_H

#include "lib/transforms/raise/formula.h"
#include "lib/transforms/raise/square_root.h"

// On failure, sets `why_not` if the computation comes near to a norm, and empties it if not. The
// input is then null, unless it is a norm whose surroundings keep it from being raised.
bool find_spelled_norm(const SquareRoot *square_root, SpelledNorm *norm, Description *why_not);

#endif
