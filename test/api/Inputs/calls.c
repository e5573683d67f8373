#include "calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void expect_error(NormError *error, const char *text, const char *file, int line) {
  const char *message = normErrorMessage(error);
  expect(text ? strstr(message, text) != NULL : !error, text ? text : "success", message, file,
         line);
  normErrorDestroy(error);
}

NormSource source_of_text(const char *text) {
  NormSource source = normSourceDefaults();
  source.bytes = text;
  source.size = strlen(text);
  return source;
}

static NormProgram *load(NormSource source) {
  NormProgram *program = NULL;
  EXPECT_NO_ERROR(normProgramLoad(&source, &program));
  return program;
}

NormProgram *load_file(const char *path) {
  NormSource source = normSourceDefaults();
  source.path = path;
  return load(source);
}

static NormExecutable *compile(NormProgram *program, const NormCompileOptions *options) {
  NormExecutable *executable = NULL;
  EXPECT_NO_ERROR(normCompile(normProgramModule(program), options, &executable));
  normProgramDestroy(program);
  return executable;
}

NormExecutable *compile_file(const char *path, const NormCompileOptions *options) {
  return compile(load_file(path), options);
}

NormExecutable *compile_text(const char *text, const NormCompileOptions *options) {
  return compile(load(source_of_text(text)), options);
}

static float *make_floats(int64_t count, double mean) {
  float *values = malloc((size_t)count * sizeof *values + 1);
  if (!values)
    abort();
  for (int64_t i = 0; i < count; i++)
    values[i] = (float)(mean + sin((double)(i * i + count)));
  return values;
}

LayerCall *layer_call_create(int64_t rows, int64_t columns) {
  LayerCall *call = malloc(sizeof *call);
  if (!call)
    abort();
  int64_t *sizes = call->sizes;
  sizes[0] = rows;
  sizes[1] = columns;
  call->arguments[0] =
      normTensorDefaults(NormElementF32, 2, sizes, make_floats(rows * columns, 1e3));
  call->arguments[1] = normTensorDefaults(NormElementF32, 1, sizes + 1, make_floats(columns, 1));
  call->result = normTensorDefaults(NormElementF32, 2, sizes, make_floats(rows * columns, 50));
  return call;
}

void layer_call_destroy(LayerCall *call) {
  free(call->arguments[0].data);
  free(call->arguments[1].data);
  free(call->result.data);
  free(call);
}

NormError *layer_call_run(const LayerCall *call, const NormFunction *function) {
  return normFunctionCall(function, call->arguments, 2, &call->result, 1);
}

void expect_layer_norm(const LayerCall *call) {
  int64_t columns = call->sizes[1];
  const float *scale = call->arguments[1].data;
  for (int64_t row = 0; row < call->sizes[0]; row++) {
    const float *x = (const float *)call->arguments[0].data + row * columns;
    const float *y = (const float *)call->result.data + row * columns;
    double mean = 0;
    double variance = 0;
    for (int64_t i = 0; i < columns; i++)
      mean += x[i] / (double)columns;
    for (int64_t i = 0; i < columns; i++)
      variance += (x[i] - mean) * (x[i] - mean) / (double)columns;
    for (int64_t i = 0; i < columns; i++) {
      double expected = (x[i] - mean) / sqrt(variance + 1e-5) * scale[i];
      EXPECT(fabs(y[i] - expected) <= 1e-5 * (1 + fabs(expected)));
    }
  }
}
