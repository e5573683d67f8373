// --convert-onnx-to-norm, which docs/onnx.md describes.
#ifndef NORM_ONNX_CONVERT_PASS_H
#define NORM_ONNX_CONVERT_PASS_H

#include "lib/bridge/bridge.h"

extern const BridgePass FROM_ONNX_PASS;
bool add_from_onnx_patterns(MlirRewritePatternSet set, MlirContext context);

#endif
