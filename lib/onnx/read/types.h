// ONNX's types as MLIR's.
#ifndef NORM_ONNX_READ_TYPES_H
#define NORM_ONNX_READ_TYPES_H

#include "lib/onnx/read/reader.h"

// NumPy's limit. Without one, a small file could ask for much work at each use of a type.
enum { MAX_ONNX_RANK = 64 };

// One that is newer than this reader is opaque, and has no `bits`.
bool read_element_type(int32_t data_type, MlirLocation location, StoredType *element);
// `none` where the element type is not recorded, as for a null `type`.
MlirType read_type(const Onnx__TypeProto *type, MlirLocation location);

#endif
