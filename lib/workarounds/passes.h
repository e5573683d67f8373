// The steps of --norm-to-llvm that are there only because of a fault in MLIR 22.
#ifndef NORM_WORKAROUNDS_PASSES_H
#define NORM_WORKAROUNDS_PASSES_H

#include "lib/bridge/bridge.h"

// Their files say what each avoids.
extern const BridgePass CHECK_NESTED_CALLS_PASS;
extern const BridgePass PREPARE_BUFFERS_PASS;
extern const BridgePass EXPAND_BYTE_CASTS_PASS;
extern const BridgePass EXPAND_COPIES_PASS;
extern const BridgePass SEPARATE_READS_PASS;
extern const BridgePass SEPARATE_BUFFERS_PASS;
extern const BridgePass FREE_BUFFERS_PASS;
extern const BridgePass SPLIT_FUNCTIONS_PASS;

// For tensors. One pattern takes the static size that a loop's tensor starts with to hold on every
// turn. Another changes the type of a concatenation. They go by the names of their C++ classes,
// which Clang and GCC spell differently.
#define PATTERN_NAMES(name) "'(anonymous namespace)::" name "','{anonymous}::" name "'"
#define CANONICALIZE                                                                               \
  "canonicalize{disable-patterns={" PATTERN_NAMES("ForOpTensorCastFolder") "," PATTERN_NAMES(      \
      "FoldConcatsOfFill") "}}"

// The casts that would widen f16 keep an arith attribute that mlir-translate can't read. So this
// widens only the math on narrower types and bf16, and LLVM widens that on f16.
#define WIDEN_MATH "math-extend-to-supported-types{extra-types=f16}"

// math.clampf is expanded wrongly, so only the op that needs it is expanded.
#define EXPAND_MATH "math-expand-ops{ops=fpowi}"

#endif
