// Tensors' data as elements attributes.
#ifndef NORM_ONNX_READ_TENSORS_H
#define NORM_ONNX_READ_TENSORS_H

#include "lib/onnx/read/reader.h"

// A tensor of an opaque element type gives only its type.
MlirAttribute read_tensor(ModelReader *reader, Onnx__TensorProto *proto, MlirLocation location);
MlirAttribute read_sparse_tensor(ModelReader *reader, Onnx__SparseTensorProto *sparse,
                                 MlirLocation location);

#endif
