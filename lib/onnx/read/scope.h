// The values and the recorded types of a graph, or of one call of a function, by name.
#ifndef NORM_ONNX_READ_SCOPE_H
#define NORM_ONNX_READ_SCOPE_H

#include "lib/onnx/read/reader.h"

typedef struct FunctionCall FunctionCall;

typedef struct GraphScope {
  ModelReader *reader;
  // Whose values a subgraph may use.
  const struct GraphScope *outer;
  // Null outside a function.
  const FunctionCall *call;
  MlirBlock block;
  // From name keys to the MlirValue, and to the Onnx__TypeProto that the graph records.
  PointerMap values;
  PointerMap types;
  // Made when first needed.
  MlirValue no_value;
} GraphScope;

struct FunctionCall {
  const Onnx__FunctionProto *function;
  const Onnx__NodeProto *node;
  const GraphScope *caller;
  MlirLocation location;
};

void scope_deinit(GraphScope *scope);
bool scope_define(GraphScope *scope, const char *name, MlirValue value, MlirLocation location);
// Null, and no error, if nothing has that name.
MlirValue scope_look_up(const GraphScope *scope, const char *name);
// An "onnx.NoValue" for an empty name.
MlirValue scope_input(GraphScope *scope, const char *name, MlirLocation location);
// Of two records of a value, the first holds unless the second says more.
bool scope_record_type(GraphScope *scope, const char *name, const Onnx__TypeProto *type);
const Onnx__TypeProto *scope_recorded_type(const GraphScope *scope, const char *name);
bool scope_record_types(GraphScope *scope, Onnx__ValueInfoProto *const *records, size_t count);

// Emits at the end of the scope's block.
Builder scope_builder(const GraphScope *scope, MlirLocation location);
// For the ops that stand for no node, and so don't need the model to import the default domain.
MlirValue append_source(GraphScope *scope, const char *op, const char *attribute,
                        MlirAttribute value, MlirType type, MlirLocation location);

#endif
