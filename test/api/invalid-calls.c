// RUN: api-invalid-calls %S/Inputs/layers.mlir
// A wrong call gets an error that says what is wrong, and the executable goes on working.
#include "Inputs/calls.h"

#include <string.h>

enum { ROWS = 3, COLUMNS = 5 };

// Changes one thing in a copy of a right call.
#define EXPECT_REFUSED(change, text)                                                               \
  (wrong = *right, (change), EXPECT_ERROR(layer_call_run(&wrong, layer), text))

static void test_types(const NormFunction *layer, const LayerCall *right) {
  LayerCall wrong;
  NormTensor *x = &wrong.arguments[0];
  EXPECT_REFUSED(x->elementType = NormElementF16, "argument 0 must be ?x?xf32, but is 3x5xf16");
  EXPECT_REFUSED(x->elementType = (NormElementType)0, "has the unknown NormElementType 0");
  EXPECT_REFUSED(x->rank = 1, "argument 0 must be ?x?xf32, of rank 2, but has rank 1");
  EXPECT_REFUSED(x->rank = -7, "but has rank -7");
  EXPECT_REFUSED(x->sizes = NULL, "the sizes of argument 0 are null");
  EXPECT_REFUSED(x->sizes = ((int64_t[]){-3, 5}), "-3x5xf32 has a negative size (argument 0)");
  EXPECT_REFUSED(x->sizes = ((int64_t[]){INT64_MAX, 5}), "has more than 2^48 elements");
  EXPECT_REFUSED(wrong.arguments[1].sizes = (int64_t[]){4}, "layers.mlir:4:8: error: ");
  EXPECT_REFUSED(wrong.arguments[1].sizes = (int64_t[]){4}, "has size 4 (axis 0 of argument 1)");
  EXPECT_REFUSED(wrong.result.sizes = ((int64_t[]){2, 5}),
                 "result 0 must be 3x5xf32, but is 2x5xf32");
  EXPECT_REFUSED(wrong.result.elementType = NormElementI32, "but is 3x5xi32");
}

static void test_memory(const NormFunction *layer, const LayerCall *right) {
  LayerCall wrong;
  NormTensor *x = &wrong.arguments[0];
  EXPECT_REFUSED(x->data = NULL, "the data of argument 0 is null");
  EXPECT_REFUSED(wrong.result.data = NULL, "the data of result 0 is null");
  EXPECT_REFUSED(x->data = (char *)x->data + 2, "is not aligned to 4 bytes");
  EXPECT_REFUSED(x->strides = ((int64_t[]){1, 3}),
                 "axis 1 of argument 0 has stride 3, not 1; only");
  EXPECT_REFUSED(wrong.result.strides = ((int64_t[]){8, 1}),
                 "axis 0 of result 0 has stride 8, not 5");
  EXPECT_REFUSED(wrong.result.data = x->data, "result 0 overlaps argument 0");
  EXPECT_REFUSED(wrong.arguments[1].data = (float *)wrong.result.data + (ROWS * COLUMNS - 1),
                 "result 0 overlaps argument 1");
}

static void test_lists(const NormFunction *layer, const LayerCall *call) {
  const NormTensor *arguments = call->arguments;
  EXPECT_ERROR(layer_call_run(call, NULL), "the NormFunction is null");
  EXPECT_ERROR(normFunctionCall(layer, arguments, 1, &call->result, 1),
               "the function has 2 arguments, but got 1");
  EXPECT_ERROR(normFunctionCall(layer, arguments, 2, &call->result, -1),
               "the function has 1 result, but got -1");
  EXPECT_ERROR(normFunctionCall(layer, NULL, 2, &call->result, 1), "the list of arguments is null");
  EXPECT_ERROR(normFunctionCall(layer, arguments, 2, NULL, 1), "the list of results is null");

  const NormSignature *signature = normFunctionSignature(layer);
  int64_t *no_sizes[] = {NULL, NULL};
  EXPECT_ERROR(normSignatureResultSizes(NULL, arguments, 2, no_sizes, 1), "NormSignature is null");
  EXPECT_ERROR(normSignatureResultSizes(signature, arguments, 2, no_sizes, 2), "but got 2");
  EXPECT_ERROR(normSignatureResultSizes(signature, arguments, 2, no_sizes, 1),
               "the sizes of result 0 are null");
  EXPECT_ERROR(normSignatureCompleteSizes(signature, no_sizes, 2, 8),
               "the sizes of argument 0 are null");
}

// Under AddressSanitizer, this also shows that the code's own buffers are freed.
static void test_assertion(const NormFunction *asserts, const LayerCall *call) {
  uint8_t holds = 0;
  NormTensor arguments[] = {call->arguments[0], call->arguments[1],
                            normTensorDefaults(NormElementI1, 0, NULL, &holds)};
  EXPECT_ERROR(normFunctionCall(asserts, arguments, 3, &call->result, 1),
               "error: the flag is off\nerror: the program stopped at a failed assertion");
  holds = 1;
  EXPECT_NO_ERROR(normFunctionCall(asserts, arguments, 3, &call->result, 1));
}

static void test_lack_of_memory(void) {
  NormExecutable *executable =
      compile_text("func.func @f(%count: index, %at: index) -> tensor<f32> {\n"
                   "  %one = arith.constant 1.0 : f32\n"
                   "  %empty = tensor.empty(%count) : tensor<?xf32>\n"
                   "  %ones = linalg.fill ins(%one : f32) outs(%empty : tensor<?xf32>) -> "
                   "tensor<?xf32>\n"
                   "  %x = norm.rms_norm %ones {epsilon = 0.0} : (tensor<?xf32>) -> tensor<?xf32>\n"
                   "  %value = tensor.extract %x[%at] : tensor<?xf32>\n"
                   "  %y = tensor.from_elements %value : tensor<f32>\n"
                   "  return %y : tensor<f32>\n"
                   "}",
                   NULL);
  const NormFunction *function = normExecutableFunction(executable, 0);
  int64_t values[] = {INT64_C(1) << 48, 0};
  float y = 0;
  NormTensor arguments[] = {normTensorDefaults(NormElementI64, 0, NULL, &values[0]),
                            normTensorDefaults(NormElementI64, 0, NULL, &values[1])};
  NormTensor result = normTensorDefaults(NormElementF32, 0, NULL, &y);
  EXPECT_ERROR(normFunctionCall(function, arguments, 2, &result, 1),
               "the program ran out of memory, asking for 11258999068426");
  values[0] = 16;
  EXPECT_NO_ERROR(normFunctionCall(function, arguments, 2, &result, 1));
  EXPECT(y > 0.99999 && y < 1.00001);
  normExecutableDestroy(executable);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  NormExecutable *executable = compile_file(argv[1], NULL);
  const NormFunction *layer = normExecutableFindFunction(executable, "layer.0");
  LayerCall *call = layer_call_create(ROWS, COLUMNS);
  float before[ROWS * COLUMNS];
  memcpy(before, call->result.data, sizeof before);
  test_types(layer, call);
  test_memory(layer, call);
  test_lists(layer, call);
  for (int i = 0; i < ROWS * COLUMNS; i++)
    EXPECT(before[i] == ((float *)call->result.data)[i]);

  test_assertion(normExecutableFindFunction(executable, "asserts"), call);
  EXPECT_NO_ERROR(layer_call_run(call, layer));
  expect_layer_norm(call);
  layer_call_destroy(call);
  normExecutableDestroy(executable);
  test_lack_of_memory();
  return 0;
}
