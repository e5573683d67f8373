// A model's own functions. A call is read as the function's nodes, in the caller's block.
#ifndef NORM_ONNX_READ_FUNCTIONS_H
#define NORM_ONNX_READ_FUNCTIONS_H

#include "lib/onnx/read/scope.h"

// An attribute, and the scope that it was written in.
typedef struct {
  Onnx__AttributeProto *proto;
  const GraphScope *scope;
} ScopedAttribute;

bool index_functions(ModelReader *reader, const Onnx__ModelProto *model);
// Null for a node that calls none of the model's own.
const Onnx__FunctionProto *function_called_by(const ModelReader *reader,
                                              const Onnx__NodeProto *node);
// Before and after the function's nodes are read into `body`, whose `call` is set.
bool bind_call_inputs(GraphScope *caller, GraphScope *body);
bool bind_call_outputs(GraphScope *caller, const GraphScope *body);
// Fails once there are too many.
bool count_inlined_node(ModelReader *reader, MlirLocation location);
// Follows a reference to the call's attribute, or to its default. With neither, the proto is null.
ScopedAttribute resolve_attribute(const GraphScope *scope, Onnx__AttributeProto *attribute);

#endif
