// The tables of converters, which the pass goes through. Each ends with a null name.
#ifndef NORM_ONNX_CONVERT_NODE_KINDS_H
#define NORM_ONNX_CONVERT_NODE_KINDS_H

#include "lib/onnx/convert/node.h"

extern const NodeKind BATCH_NORM_NODES[];
extern const NodeKind GROUP_NORM_NODES[];
extern const NodeKind LAYER_NORM_NODES[];
extern const NodeKind EMBEDDING_NORM_NODES[];
extern const NodeKind CONSTANT_NODES[];
extern const NodeKind CAST_NODES[];
extern const NodeKind QUANTIZATION_NODES[];
extern const NodeKind UNARY_NODES[];
extern const NodeKind BINARY_NODES[];
extern const NodeKind REDUCTION_NODES[];
extern const NodeKind RESHAPE_NODES[];
extern const NodeKind SIZE_LIST_NODES[];
// These only record a type, and the op stays.
extern const NodeKind INFERRED_NODES[];

#endif
