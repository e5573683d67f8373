// Checks a protobuf's framing before protobuf-c decodes it.
#ifndef NORM_ONNX_READ_WIRE_CHECK_H
#define NORM_ONNX_READ_WIRE_CHECK_H

#include <mlir-c/IR.h>
#include <protobuf-c/protobuf-c.h>

// Reports what protobuf-c would refuse without a cause, and what it would mishandle: it recurses
// without limit, merges repeats of a message in quadratic time, and ends a string at a zero byte.
bool check_wire_format(const ProtobufCMessageDescriptor *message, const uint8_t *bytes, size_t size,
                       MlirLocation location);

#endif
