// Builds functions whose signature is known only once their body is.
#ifndef NORM_ONNX_READ_FUNCTIONS_H
#define NORM_ONNX_READ_FUNCTIONS_H

#include <mlir-c/IR.h>

// Reports, and returns false.
bool out_of_memory(MlirLocation location);

void add_attribute(MlirOperationState *state, const char *name, MlirAttribute value);
MlirOperation append_op(MlirBlock block, MlirOperationState *state);
// A public func.func with an empty region and, as yet, no type.
MlirOperation append_function(MlirModule module, MlirStringRef name, MlirLocation location);
// From the block's arguments and what it returns.
bool set_function_type(MlirOperation function);

#endif
