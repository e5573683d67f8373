// Deals with the ops of unregistered dialects in a program that is to be compiled.
#ifndef NORM_TOOLS_FOREIGN_OPS_H
#define NORM_TOOLS_FOREIGN_OPS_H

#include <mlir-c/IR.h>

// Runs convert-onnx-to-norm if the module has "onnx.*" ops.
bool convert_onnx_ops(MlirModule module);
// Reports the ops that nothing can lower, each kind once.
bool check_no_foreign_ops(MlirModule module);

#endif
