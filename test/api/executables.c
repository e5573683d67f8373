// RUN: api-executables %S/Inputs/layers.mlir
// Compiles programs in memory, asks for their signatures and sizes, and calls them.
#include "Inputs/calls.h"

#include <math.h>
#include <string.h>

static void test_signatures(const NormExecutable *executable) {
  EXPECT(normExecutableNumFunctions(executable) == 3);
  EXPECT(!normExecutableFunction(executable, 3) && !normExecutableFunction(executable, -1));
  EXPECT(!normExecutableFindFunction(executable, "hidden"));
  const NormFunction *stacked = normExecutableFindFunction(executable, "stacked");
  EXPECT(stacked == normExecutableFunction(executable, 1));

  const NormSignature *signature = normFunctionSignature(stacked);
  EXPECT(strcmp(signature->name, "stacked") == 0);
  EXPECT(signature->numArguments == 2 && signature->numResults == 2);
  const NormPort *x = &signature->arguments[0];
  EXPECT(x->elementType == NormElementF64 && x->rank == 1 && x->sizes[0] == NORM_DYNAMIC_SIZE);
  EXPECT(strcmp(signature->arguments[1].type, "index") == 0);
  const NormPort *boxed = &signature->results[1];
  EXPECT(boxed->elementType == NormElementI64 && boxed->rank == 0);
  EXPECT(normElementBytes(NormElementBF16) == 2 && normElementBytes((NormElementType)99) == 0);
}

static void test_dynamic_sizes(const NormFunction *layer) {
  static const int64_t SHAPES[][2] = {{1, 1}, {3, 5}, {0, 8}, {7, 768}, {600, 513}};
  for (size_t i = 0; i < sizeof SHAPES / sizeof SHAPES[0]; i++) {
    LayerCall *call = layer_call_create(SHAPES[i][0], SHAPES[i][1]);
    EXPECT_NO_ERROR(layer_call_run(call, layer));
    expect_layer_norm(call);
    layer_call_destroy(call);
  }
}

static void test_contiguous_strides(const NormFunction *layer) {
  LayerCall *call = layer_call_create(1, 6);
  call->arguments[0].strides = (int64_t[]){99, 1};
  call->result.strides = (int64_t[]){6, 1};
  EXPECT_NO_ERROR(layer_call_run(call, layer));
  expect_layer_norm(call);
  layer_call_destroy(call);
}

// One that is empty overlaps nothing, wherever it points.
static void test_empty_tensors(const NormFunction *layer) {
  float scale[] = {1, 2, 3};
  int64_t sizes[] = {0, 3};
  NormTensor arguments[] = {normTensorDefaults(NormElementF32, 2, sizes, NULL),
                            normTensorDefaults(NormElementF32, 1, sizes + 1, scale)};
  NormTensor result = normTensorDefaults(NormElementF32, 2, sizes, scale + 1);
  EXPECT_NO_ERROR(normFunctionCall(layer, arguments, 2, &result, 1));
  EXPECT(scale[1] == 2);
}

static void test_computed_sizes_and_scalars(const NormFunction *stacked) {
  double x[] = {3, -4};
  int64_t count = INT64_C(1) << 40;
  NormTensor arguments[] = {normTensorDefaults(NormElementF64, 1, (int64_t[]){2}, x),
                            normTensorDefaults(NormElementI64, 0, NULL, &count)};
  int64_t size = 0;
  EXPECT_NO_ERROR(normSignatureResultSizes(normFunctionSignature(stacked), arguments, 2,
                                           (int64_t *[]){&size, NULL}, 2));
  EXPECT(size == 4);
  double both[4];
  int64_t boxed = 0;
  NormTensor results[] = {normTensorDefaults(NormElementF64, 1, &size, both),
                          normTensorDefaults(NormElementI64, 0, NULL, &boxed)};
  EXPECT_NO_ERROR(normFunctionCall(stacked, arguments, 2, results, 2));
  EXPECT(both[0] == 3 && both[1] == -4 && boxed == count);
  EXPECT(fabs(both[2] - 3 / sqrt(12.5)) < 1e-12 && fabs(both[3] + 4 / sqrt(12.5)) < 1e-12);
}

static void test_signature_alone(const char *path) {
  NormProgram *program = load_file(path);
  NormSignature *signature = NULL;
  EXPECT_NO_ERROR(normSignatureCreate(normProgramModule(program), "layer.0", &signature));
  normProgramDestroy(program);
  int64_t x[] = {NORM_DYNAMIC_SIZE, NORM_DYNAMIC_SIZE};
  int64_t scale[] = {5};
  EXPECT_NO_ERROR(normSignatureCompleteSizes(signature, (int64_t *[]){x, scale}, 2, 9));
  EXPECT(x[0] == 9 && x[1] == 5 && scale[0] == 5);
  normSignatureDestroy(signature);
}

static void test_private_function(const char *path) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.function = "hidden";
  NormExecutable *executable = compile_file(path, &options);
  EXPECT(normExecutableNumFunctions(executable) == 1);
  int32_t y[2] = {0};
  NormTensor result = normTensorDefaults(NormElementI32, 1, (int64_t[]){2}, y);
  EXPECT_NO_ERROR(normFunctionCall(normExecutableFunction(executable, 0), NULL, 0, &result, 1));
  EXPECT(y[0] == 7 && y[1] == -7);
  normExecutableDestroy(executable);
}

static void test_linalg(const char *path) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.function = "layer.0";
  options.lowering.useLinalg = true;
  NormExecutable *executable = compile_file(path, &options);
  test_dynamic_sizes(normExecutableFunction(executable, 0));
  normExecutableDestroy(executable);
}

// The module keeps its text, and the remark of the optimizer reaches the caller's handler.
static void test_own_module(void) {
  Fixture *f = fixture_create(true);
  MlirModule module = parse(f, SPELLED_OUT);
  Buffer before = {0};
  mlirOperationPrint(mlirModuleGetOperation(module), append_to_buffer, &before);
  NormOptimizeOptions optimize = normOptimizeOptionsDefaults();
  optimize.remarks = true;
  NormCompileOptions options = normCompileOptionsDefaults();
  options.optimize = &optimize;
  NormExecutable *executable = NULL;
  EXPECT_NO_ERROR(normCompile(module, &options, &executable));
  EXPECT_DIAGNOSTIC(f, "rms_norm");
  EXPECT_HAS(module, before.text);
  mlirModuleDestroy(module);
  fixture_destroy(f);

  float x[16];
  float y[16];
  for (int i = 0; i < 16; i++)
    x[i] = i < 8 ? 1 : -3;
  int64_t sizes[] = {2, 8};
  NormTensor argument = normTensorDefaults(NormElementF32, 2, sizes, x);
  NormTensor result = normTensorDefaults(NormElementF32, 2, sizes, y);
  EXPECT_NO_ERROR(
      normFunctionCall(normExecutableFindFunction(executable, "f"), &argument, 1, &result, 1));
  for (int i = 0; i < 16; i++)
    EXPECT(fabs(y[i] - x[i] / sqrt((double)x[i] * x[i] + 0.25)) < 1e-5);
  normExecutableDestroy(executable);
}

static int32_t tripled(int32_t value) {
  return 3 * value;
}

// More arguments than fit in the room that a call has on the stack.
static void test_symbols_and_many_arguments(void) {
  enum { COUNT = 20 };
  NormCompileOptions options = normCompileOptionsDefaults();
  options.symbols = &(NormSymbol){"tripled", (void (*)(void))tripled};
  options.numSymbols = 1;
  NormExecutable *executable = compile_text(
      "func.func private @tripled(i32) -> i32\n"
      "func.func @f(%a: i32, %b: i32, %c: i32, %d: i32, %e: i32, %f: i32, %g: i32, %h: i32,\n"
      "    %i: i32, %j: i32, %k: i32, %l: i32, %m: i32, %n: i32, %o: i32, %p: i32, %q: i32,\n"
      "    %r: i32, %s: i32, %last: i32) -> tensor<i32> {\n"
      "  %value = call @tripled(%last) : (i32) -> i32\n"
      "  %y = tensor.from_elements %value : tensor<i32>\n"
      "  return %y : tensor<i32>\n"
      "}",
      &options);
  int32_t values[COUNT + 1];
  NormTensor tensors[COUNT + 1];
  for (int i = 0; i <= COUNT; i++) {
    values[i] = i;
    tensors[i] = normTensorDefaults(NormElementI32, 0, NULL, &values[i]);
  }
  EXPECT_NO_ERROR(
      normFunctionCall(normExecutableFunction(executable, 0), tensors, COUNT, &tensors[COUNT], 1));
  EXPECT(values[COUNT] == 3 * (COUNT - 1));
  normExecutableDestroy(executable);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  NormExecutable *executable = compile_file(argv[1], NULL);
  test_signatures(executable);
  test_dynamic_sizes(normExecutableFindFunction(executable, "layer.0"));
  test_contiguous_strides(normExecutableFindFunction(executable, "layer.0"));
  test_empty_tensors(normExecutableFindFunction(executable, "layer.0"));
  test_computed_sizes_and_scalars(normExecutableFindFunction(executable, "stacked"));
  normExecutableDestroy(executable);
  test_signature_alone(argv[1]);
  test_private_function(argv[1]);
  test_linalg(argv[1]);
  test_own_module();
  test_symbols_and_many_arguments();
  return 0;
}
