// What --convert-onnx-to-norm knows, for those who must tell before it runs.
#ifndef NORM_ONNX_KINDS_H
#define NORM_ONNX_KINDS_H

#include <mlir-c/IR.h>

// Whether this kind of "onnx.*" op has a conversion. The op itself may still be one that stays.
bool onnx_op_has_conversion(MlirOperation op);

#endif
