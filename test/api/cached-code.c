// RUN: api-cached-code %S/Inputs/layers.mlir
// normCompile runs the code that normWriteCode gave, in place of compiling.
#include "Inputs/calls.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  char *data;
  size_t size;
} Bytes;

static void keep(MlirStringRef chunk, void *data) {
  Bytes *bytes = data;
  EXPECT(!bytes->data);
  *bytes = (Bytes){calloc(chunk.length + 1, 1), chunk.length};
  if (!bytes->data)
    abort();
  memcpy(bytes->data, chunk.data, chunk.length);
}

static void gives_the_same_values(const char *path, int threads) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.lowering.threads = threads;
  NormProgram *program = load_file(path);
  Bytes code = {0};
  EXPECT_NO_ERROR(normWriteCode(normProgramModule(program), &options, keep, &code));

  options.code = code.data;
  options.codeSize = code.size - 1;
  NormExecutable *executable = NULL;
  EXPECT_ERROR(normCompile(normProgramModule(program), &options, &executable), "cut short");
  normProgramDestroy(program);

  options.codeSize = code.size;
  executable = compile_file(path, &options);
  free(code.data);
  LayerCall *call = layer_call_create(1024, 300);
  EXPECT_NO_ERROR(layer_call_run(call, normExecutableFindFunction(executable, "layer.0")));
  expect_layer_norm(call);
  layer_call_destroy(call);
  normExecutableDestroy(executable);
}

#define RETURNS(value)                                                                             \
  "func.func @main() -> tensor<100000xi32> {\n"                                                    \
  "  %y = arith.constant dense<" value "> : tensor<100000xi32>\n"                                  \
  "  return %y : tensor<100000xi32>\n"                                                             \
  "}\n"

// The code of another module shows that this one is not compiled, and that constants are kept.
static void does_not_compile(void) {
  NormSource source = source_of_text(RETURNS("7"));
  NormProgram *program = NULL;
  EXPECT_NO_ERROR(normProgramLoad(&source, &program));
  Bytes code = {0};
  EXPECT_NO_ERROR(normWriteCode(normProgramModule(program), NULL, keep, &code));
  normProgramDestroy(program);

  NormCompileOptions options = normCompileOptionsDefaults();
  options.code = code.data;
  options.codeSize = code.size;
  NormExecutable *executable = compile_text(RETURNS("8"), &options);
  int32_t y[100000];
  NormTensor result = normTensorDefaults(NormElementI32, 1, (int64_t[]){100000}, y);
  EXPECT_NO_ERROR(normFunctionCall(normExecutableFunction(executable, 0), NULL, 0, &result, 1));
  EXPECT(y[0] == 7 && y[99999] == 7);
  normExecutableDestroy(executable);
  free(code.data);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  gives_the_same_values(argv[1], 1);
  gives_the_same_values(argv[1], 2);
  does_not_compile();
  Bytes host = {0};
  normDescribeHost(keep, &host);
  EXPECT(host.data && strstr(host.data, "linux"));
  free(host.data);
  return 0;
}
