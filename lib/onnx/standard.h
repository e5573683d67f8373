// The facts of ONNX that both reading and converting need: its data types and its opsets.
#ifndef NORM_ONNX_STANDARD_H
#define NORM_ONNX_STANDARD_H

#include "lib/support/element.h"

// That of ONNX Runtime's own ops.
#define RUNTIME_DOMAIN "com.microsoft"

// Where a tensor without raw data keeps its elements.
typedef enum {
  IN_FLOATS,
  IN_DOUBLES,
  IN_INT32S,
  IN_INT64S,
  IN_UINT64S,
  IN_STRINGS,
  IN_UNKNOWN_FIELD
} TypedField;

typedef struct {
  MlirType type;
  // 8 for a bool, and 0 for a string.
  int bits;
  TypedField field;
} StoredType;

// A code is a number of TensorProto.DataType. False for an unknown one.
bool onnx_stored_type(MlirContext context, int64_t code, StoredType *stored);
// ELEMENT_NONE for any type but the four floats of the ops.
Element onnx_float_element(int64_t code);
// Before opset 6, a Cast gives its type by name. 0 unless that is one of the floats of that time.
int64_t onnx_code_named(MlirStringRef name);
// A type that MLIR lacks, spelled as in onnx-mlir.
MlirType onnx_opaque_type(MlirContext context, const char *text);

// A later opset may have changed an op's meaning. 0 for a domain whose ops are not known.
int onnx_newest_opset(const char *domain);

#endif
