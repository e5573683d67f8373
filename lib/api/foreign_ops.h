// Deals with the ops of unregistered dialects in a program that is to be compiled.
#ifndef NORM_API_FOREIGN_OPS_H
#define NORM_API_FOREIGN_OPS_H

#include <mlir-c/IR.h>

// Reports the "onnx.*" ops of the kinds that have no conversion. It comes before the conversion,
// whose errors ask for work, such as shape inference, that would not make such a model run.
bool check_onnx_ops_are_known(MlirModule module);
// Runs convert-onnx-to-norm if the module has "onnx.*" ops.
bool convert_onnx_ops(MlirModule module);
// After the conversion, erases the unused "onnx.Constant" ops and reports the rest, each kind once.
bool remove_foreign_ops(MlirModule module);

#endif
