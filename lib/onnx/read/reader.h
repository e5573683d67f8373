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
  PointerMap resource_names;
  ExternalFiles external;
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

bool read_element_type(int32_t data_type, MlirLocation location, StoredType *element);
// `none` where the element type is not recorded, as for a null `type`.
MlirType read_type(const Onnx__TypeProto *type, MlirLocation location);

//===--- Tensors (tensors.c) ---===//

// These may take the tensor's data over, so each tensor can be read once.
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

typedef struct GraphScope GraphScope;

// Gives the region a block. `outer` is null for the model's own graph, which ends in a func.return.
bool read_graph(Reader *reader, Onnx__GraphProto *graph, const GraphScope *outer, MlirRegion region,
                MlirLocation location);

#endif
