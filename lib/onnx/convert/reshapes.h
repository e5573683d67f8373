// The ops that give a tensor another shape.
#ifndef NORM_ONNX_CONVERT_RESHAPES_H
#define NORM_ONNX_CONVERT_RESHAPES_H

#include "lib/builder/tensor.h"

// To the shape of `model`, which has as many elements.
Value ir_reshape_like(Builder *b, Value tensor, Value model);

#endif
