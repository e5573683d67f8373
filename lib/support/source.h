// Reads a program's source, and tells what MLIR's parser would trip over.
#ifndef NORM_SUPPORT_SOURCE_H
#define NORM_SUPPORT_SOURCE_H

#include "lib/support/text.h"

#include <stdio.h>

// The most that is read, which also ends the reading of an endless device.
#define MAX_FILE_BYTES (UINT64_C(1) << 36)
#define MAX_STREAM_BYTES (UINT64_C(1) << 31)

#define MAX_ONNX_BYTES ((UINT64_C(1) << 31) - 1)
#define ONNX_IS_TOO_LARGE                                                                          \
  "the file is past protobuf's limit of 2 GiB; save the model with external data"

// These fill an empty Text, and return 0 or a cause. A file that is known to be an ONNX model, or
// that starts like one, has a lower limit.
int read_file(const char *path, bool is_onnx, Text *contents);
int read_stream(FILE *stream, bool is_onnx, Text *contents);
const char *read_failure_text(int cause);
// Takes the path and that text.
#define CANNOT_READ "cannot read '%s': %s"

bool is_named_as_onnx(const char *path);
bool starts_as_onnx(MlirStringRef source);
bool is_bytecode(MlirStringRef source);
// Editors on Windows start UTF-8 files with one, and MLIR's parser rejects it.
MlirStringRef without_byte_order_mark(MlirStringRef source);
// MLIR's parser recurses without a limit. Whether this is text that would overflow its stack.
bool nests_too_deep(MlirStringRef source);
// Takes the source's name.
#define NESTS_TOO_DEEP "'%s' nests brackets more than 1000 deep"
// Whether it names an op of the dialect that torch-mlir leaves among linalg's.
bool has_tm_tensor_ops(MlirStringRef source);
// Takes the source's name.
#define TM_TENSOR_ADVICE                                                                           \
  "'%s' has tm_tensor ops, which only torch-mlir knows. Pass it through `torch-mlir-opt "          \
  "--tm-tensor-bufferize --tm-tensor-to-loops` first (docs/pytorch.md#tm_tensor-ops)"

#endif
