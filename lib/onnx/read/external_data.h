// Reads a tensor's data from a file beside the model.
#ifndef NORM_ONNX_READ_EXTERNAL_DATA_H
#define NORM_ONNX_READ_EXTERNAL_DATA_H

#include "lib/support/pointer_map.h"
#include "lib/support/text.h"

#include <onnx.pb-c.h>

typedef struct {
  // As in OnnxSource.
  const char *model_path;
  Text *paths_read;
  // From each file so far.
  PointerMap bytes_read;
} ExternalFiles;

// Gives the `size` bytes that the tensor's shape calls for, which the caller frees, or reports and
// gives null. Only a regular file is read, and once links are resolved it must lie in or under the
// folder of the model's path, or of its real path. In the Hugging Face cache, both files are links.
uint8_t *read_external_data(ExternalFiles *files, const Onnx__TensorProto *tensor, size_t size,
                            MlirLocation location);

#endif
