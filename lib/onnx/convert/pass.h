// --convert-onnx-to-norm, which docs/onnx.md describes.
#ifndef NORM_ONNX_CONVERT_PASS_H
#define NORM_ONNX_CONVERT_PASS_H

#include "lib/bridge/bridge.h"
#include "lib/onnx/convert/node.h"

extern const BridgePass FROM_ONNX_PASS;
// What the pass does, without the verifier after it. The norm and tensor dialects must be loaded.
bool onnx_convert(MlirOperation root, ConversionOptions options);
bool add_from_onnx_patterns(MlirRewritePatternSet set, MlirContext context);

// Whether this kind of "onnx.*" op has a conversion. The op itself may still be one that stays.
bool onnx_op_has_conversion(MlirOperation op);
// Its ONNX name, as in "Add".
MlirStringRef onnx_op_type(MlirOperation op);

#endif
