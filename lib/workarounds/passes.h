// The steps of --norm-to-llvm that are there only because of a fault in MLIR 22.
#ifndef NORM_WORKAROUNDS_PASSES_H
#define NORM_WORKAROUNDS_PASSES_H

#include "lib/bridge/bridge.h"

// Their files say what each avoids.
extern const BridgePass CHECK_NESTED_CALLS_PASS;
extern const BridgePass PREPARE_BUFFERS_PASS;
extern const BridgePass EXPAND_COPIES_PASS;
extern const BridgePass SEPARATE_READS_PASS;
extern const BridgePass SEPARATE_BUFFERS_PASS;
extern const BridgePass FREE_BUFFERS_PASS;
extern const BridgePass SPLIT_FUNCTIONS_PASS;

// For tensors. One pattern takes the static size that a loop's tensor starts with to hold on every
// turn. It goes by the name of its C++ class, which Clang and GCC spell differently.
#define CANONICALIZE                                                                               \
  "canonicalize{disable-patterns={'(anonymous namespace)::ForOpTensorCastFolder',"                 \
  "'{anonymous}::ForOpTensorCastFolder'}}"

// The casts that would widen f16 keep an arith attribute that mlir-translate can't read. So this
// widens only the math on narrower types and bf16, and LLVM widens that on f16.
#define WIDEN_MATH "math-extend-to-supported-types{extra-types=f16}"

// math.clampf is expanded wrongly, so only the op that needs it is expanded.
#define EXPAND_MATH "math-expand-ops{ops=fpowi}"

#endif
