// What the parts of the reader share. They translate a model's structure into generic ops, as
// onnx-mlir prints them, and know no op's meaning. Each reports its own failure, and then gives
// false or null.
#ifndef NORM_ONNX_READ_READER_H
#define NORM_ONNX_READ_READER_H

#include "lib/onnx/function.h"
#include "lib/onnx/names.h"
#include "lib/onnx/read/external_data.h"
#include "lib/onnx/standard.h"
#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <onnx.pb-c.h>
#include <string.h>

typedef struct {
  MlirContext context;
  MlirRewriterBase rewriter;
  MlirLocation location;
  // From a canonical domain's name_key to its Onnx__OperatorSetIdProto.
  PointerMap opsets;
  // The domains whose opset has had its warning.
  PointerMap warned_domains;
  // The model's own, as Onnx__FunctionProto.
  PointerMap functions;
  PointerMap resource_names;
  // From each tensor's proto to its attribute, since a function's are needed at each call.
  PointerMap tensors;
  // As in ConversionOptions.
  PointerMap size_names;
  ExternalFiles external;
  // Of graphs and calls.
  int depth;
  size_t inlined_nodes;
} Reader;

static inline MlirStringRef bytes_ref(ProtobufCBinaryData bytes) {
  return mlirStringRefCreate(bytes.len ? (const char *)bytes.data : "", bytes.len);
}

// The default domain has two spellings, of which this gives the empty one.
static inline const char *canonical_domain(const char *domain) {
  return !domain || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

//===--- Types (types.c) ---===//

// NumPy's limit. Without one, a small file could ask for much work at each use of a type.
enum { MAX_ONNX_RANK = 64 };

// One that is newer than this reader is opaque, and has no `bits`.
bool read_element_type(int32_t data_type, MlirLocation location, StoredType *element);
// `none` where the element type is not recorded, as for a null `type`.
MlirType read_type(const Onnx__TypeProto *type, MlirLocation location);

//===--- Tensors (tensors.c) ---===//

// A tensor of an opaque element type gives only its type.
MlirAttribute read_tensor(Reader *reader, Onnx__TensorProto *proto, MlirLocation location);
MlirAttribute read_sparse_tensor(Reader *reader, Onnx__SparseTensorProto *sparse,
                                 MlirLocation location);

//===--- Attributes (attributes.c) ---===//

MlirAttribute si64_attribute(MlirContext context, int64_t value);
bool check_attribute(const Onnx__AttributeProto *attribute, MlirLocation location);
// For a checked attribute that holds no graph.
MlirAttribute read_attribute(Reader *reader, Onnx__AttributeProto *attribute,
                             MlirLocation location);

//===--- Graphs (graph.c) ---===//

typedef struct FunctionCall FunctionCall;

// The names that a graph, or one call of a function, defines.
typedef struct GraphScope {
  Reader *reader;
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

void scope_deinit(GraphScope *scope);
bool scope_define(GraphScope *scope, const char *name, MlirValue value, MlirLocation location);
// Null, and no error, if nothing has that name.
MlirValue scope_look_up(const GraphScope *scope, const char *name);
// An "onnx.NoValue" for an empty name.
MlirValue scope_input(GraphScope *scope, const char *name, MlirLocation location);
// Of two records of a value, the first holds unless the second says more.
bool scope_record_type(GraphScope *scope, const char *name, const Onnx__TypeProto *type);
const Onnx__TypeProto *scope_recorded_type(const GraphScope *scope, const char *name);

// Gives the region a block. `outer` is null for the model's own graph, which ends in a func.return.
bool read_graph(Reader *reader, Onnx__GraphProto *graph, const GraphScope *outer, MlirRegion region,
                MlirLocation location);

//===--- Nodes (nodes.c) ---===//

bool read_nodes(GraphScope *scope, Onnx__NodeProto *const *nodes, size_t count);

//===--- Functions (functions.c) ---===//

struct FunctionCall {
  const Onnx__FunctionProto *function;
  const Onnx__NodeProto *node;
  const GraphScope *caller;
  MlirLocation location;
};

// An attribute, and the scope that it was written in.
typedef struct {
  Onnx__AttributeProto *proto;
  const GraphScope *scope;
} ScopedAttribute;

bool index_functions(Reader *reader, const Onnx__ModelProto *model);
// Null for a node that calls none of the model's own.
const Onnx__FunctionProto *function_called_by(const Reader *reader, const Onnx__NodeProto *node);
bool inline_call(GraphScope *caller, const Onnx__FunctionProto *function,
                 const Onnx__NodeProto *node, MlirLocation location);
// Fails once there are too many.
bool count_inlined_node(Reader *reader, MlirLocation location);
// Follows a reference to the call's attribute, or to its default. With neither, the proto is null.
ScopedAttribute resolve_attribute(const GraphScope *scope, Onnx__AttributeProto *attribute);

#endif
