// The state of the ONNX reader. Its parts translate a model's structure into generic ops, as
// onnx-mlir prints them, and know no op's meaning. Each reports its own failure, and then gives
// false or null.
#ifndef NORM_ONNX_READ_READER_H
#define NORM_ONNX_READ_READER_H

#include "lib/builder/function.h"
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
} ModelReader;

static inline MlirStringRef bytes_ref(ProtobufCBinaryData bytes) {
  return mlirStringRefCreate(bytes.len ? (const char *)bytes.data : "", bytes.len);
}

// The default domain has two spellings, of which this gives the empty one.
static inline const char *canonical_domain(const char *domain) {
  return !domain || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

#endif
