// Reads a tensor's data from a file beside the model.
#ifndef NORM_ONNX_READ_EXTERNAL_DATA_H
#define NORM_ONNX_READ_EXTERNAL_DATA_H

#include "lib/support/pointer_map.h"

#include <mlir-c/IR.h>
#include <onnx.pb-c.h>

typedef struct {
  // Null allows no file.
  const char *folder;
  // From each file so far.
  PointerMap bytes_read;
} ExternalFiles;

// Gives the `size` bytes that the tensor's shape calls for, which the caller frees, or reports and
// gives null. Only a regular file in or under the folder is read, once links are resolved.
uint8_t *read_external_data(ExternalFiles *files, const Onnx__TensorProto *tensor, size_t size,
                            MlirLocation location);

#endif
