// Nodes' attributes as MLIR's.
#ifndef NORM_ONNX_READ_ATTRIBUTES_H
#define NORM_ONNX_READ_ATTRIBUTES_H

#include "lib/onnx/read/reader.h"

MlirAttribute si64_attribute(MlirContext context, int64_t value);
bool check_attribute(const Onnx__AttributeProto *attribute, MlirLocation location);
// For a checked attribute that holds no graph.
MlirAttribute read_attribute(ModelReader *reader, Onnx__AttributeProto *attribute,
                             MlirLocation location);

#endif
