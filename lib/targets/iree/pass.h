// --convert-norm-to-iree: each op becomes dispatches of its SIMD kernel, for a stock iree-compile.
#ifndef NORM_TARGETS_IREE_PASS_H
#define NORM_TARGETS_IREE_PASS_H

#include "lib/bridge/bridge.h"

extern const BridgePass TO_IREE_PASS;

#endif
