// Builds functions whose signature is known only once their body is.
#ifndef NORM_ONNX_FUNCTION_H
#define NORM_ONNX_FUNCTION_H

#include "lib/builder/ir.h"

// A public func.func with an empty region and, as yet, no type.
MlirOperation append_function(MlirRewriterBase rewriter, MlirModule module, MlirStringRef name,
                              MlirLocation location);
// From the block's arguments and what it returns.
bool set_function_type(MlirOperation function);

#endif
