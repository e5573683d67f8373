// From an ONNX model to a module. The context must know the func dialect.
#ifndef NORM_ONNX_READ_IMPORT_H
#define NORM_ONNX_READ_IMPORT_H

#include "lib/support/text.h"

typedef struct {
  const void *bytes;
  size_t size;
  // The model's file, beside which external data may be read. With null, no file is opened.
  const char *path;
  // If set, it gets the path of each such file, and a zero after each.
  Text *data_files;
  // Whether the module is for extract_norms, and will not run.
  bool is_for_extraction;
  // Of the errors that belong to no node or tensor.
  MlirLocation location;
  // If set, it sees the graph before any node is converted, and may report and give false.
  bool (*check_nodes)(MlirModule module);
} OnnxSource;

// Gives a verified module whose function `main` is the graph, or reports and gives null. Nodes that
// convert-onnx-to-norm leaves alone are generic "onnx.*" ops, for which the context is set to allow
// unregistered dialects. The module does not refer to the bytes.
MlirModule onnx_import(const OnnxSource *source);

#endif
