// The copies of a module that a CPU's size rules are traced in.
#ifndef NORM_SIZES_TRACED_COPY_H
#define NORM_SIZES_TRACED_COPY_H

#include <mlir-c/IR.h>

// Both give a module that the caller destroys, or report a failure and give a null one.

// Keeps the ops, and so what they require, but for unused ones in a branch or a loop.
MlirModule copy_as_written(MlirModule module);
// Upstream has resolved what sizes it can in this one, also those of ops that a trace has no rule
// for. It may have folded ops away, together with what they require.
MlirModule copy_simplified(MlirModule module);

// Whether an arith.select of a simplified copy is the program's own, and not made of a branch.
bool is_written_select(MlirOperation select);

#endif
