// Deals with the ops of unregistered dialects in a program that is to be compiled.
#ifndef NORM_TOOLS_FOREIGN_OPS_H
#define NORM_TOOLS_FOREIGN_OPS_H

#include <mlir-c/IR.h>

// Reports the "onnx.*" ops of the kinds that have no conversion. It comes before the conversion,
// whose errors ask for work, such as shape inference, that would not make such a model run.
bool check_onnx_ops_are_known(MlirModule module);
// Runs convert-onnx-to-norm if the module has "onnx.*" ops.
bool convert_onnx_ops(MlirModule module);
// Reports the ops that nothing can lower, each kind once.
bool check_no_foreign_ops(MlirModule module);

#endif
