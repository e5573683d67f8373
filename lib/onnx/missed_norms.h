// Tells of the norms that the extraction leaves out.
#ifndef NORM_ONNX_MISSED_NORMS_H
#define NORM_ONNX_MISSED_NORMS_H

#include <mlir-c/IR.h>

// Gives a remark for whatever looks like a norm and is no norm op, once the model is raised.
bool remark_on_missed_norms(MlirModule model);

#endif
