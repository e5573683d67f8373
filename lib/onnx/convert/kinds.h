// What --convert-onnx-to-norm shares with the tools that run it.
#ifndef NORM_ONNX_CONVERT_KINDS_H
#define NORM_ONNX_CONVERT_KINDS_H

#include <mlir-c/IR.h>

// Whether this kind of "onnx.*" op has a conversion. The op itself may still be one that stays.
bool onnx_op_has_conversion(MlirOperation op);
// Upstream can't know that an unregistered op has no effects.
void erase_unused_onnx_ops(MlirOperation root, const char *name);

#endif
