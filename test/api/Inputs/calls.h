// Short ways to load, compile and call, for the tests of the functions that return a NormError.
#ifndef NORM_TEST_API_CALLS_H
#define NORM_TEST_API_CALLS_H

#include "fixture.h"

// With null text it expects success. It destroys the error.
void expect_error(NormError *error, const char *text, const char *file, int line);
#define EXPECT_NO_ERROR(error) expect_error(error, NULL, __FILE__, __LINE__)
#define EXPECT_ERROR(error, text) expect_error(error, text, __FILE__, __LINE__)

NormSource source_of_text(const char *text);
NormProgram *load_file(const char *path);
// These destroy the program.
NormExecutable *compile_file(const char *path, const NormCompileOptions *options);
NormExecutable *compile_text(const char *text, const NormCompileOptions *options);

// The tensors of a call to @layer.0 of layers.mlir. The input's rows have a large mean.
typedef struct {
  int64_t sizes[2];
  NormTensor arguments[2];
  NormTensor result;
} LayerCall;

LayerCall *layer_call_create(int64_t rows, int64_t columns);
void layer_call_destroy(LayerCall *call);
NormError *layer_call_run(const LayerCall *call, const NormFunction *function);
// Compares the result with a layer norm in f64.
void expect_layer_norm(const LayerCall *call);

#endif
