// Cuts a model's norm layers out, so that each can be run alone.
#ifndef NORM_ONNX_EXTRACT_H
#define NORM_ONNX_EXTRACT_H

#include <mlir-c/IR.h>

// Raises the model's spelled-out norms in place, and gives a new module with a public function for
// each norm op, named after its location. Operands that depend on constants alone are computed
// inside, and the rest are arguments, in the op's order. Whatever looks like a norm and is left out
// gets a remark. Reports and gives null on failure.
// With `fuses`, each norm first takes in its neighbours.
MlirModule extract_norms(MlirModule model, bool fuses);

#endif
