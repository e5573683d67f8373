// Compiles a layer norm and calls it, with no function of MLIR's.
#include <norm/norm.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char TEXT[] = "func.func @layer(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {\n"
                           "  %y = norm.layer_norm %x : (tensor<?x4xf32>) -> tensor<?x4xf32>\n"
                           "  return %y : tensor<?x4xf32>\n"
                           "}";

static void check(NormError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", normErrorMessage(error));
  normErrorDestroy(error);
  exit(1);
}

int main(void) {
  NormSource source = normSourceDefaults();
  source.bytes = TEXT;
  source.size = strlen(TEXT);
  NormProgram *program = NULL;
  NormExecutable *executable = NULL;
  check(normProgramLoad(&source, &program));
  check(normCompile(normProgramModule(program), NULL, &executable));
  normProgramDestroy(program);

  const NormFunction *layer = normExecutableFindFunction(executable, "layer");
  float x[] = {1, 2, 3, 4, 1000004, 1000003, 1000002, 1000001};
  int64_t x_sizes[] = {2, 4};
  NormTensor input = normTensorDefaults(NormElementF32, 2, x_sizes, x);

  int64_t y_sizes[2];
  int64_t *result_sizes[] = {y_sizes};
  check(normSignatureResultSizes(normFunctionSignature(layer), &input, 1, result_sizes, 1));
  float *y = malloc((size_t)(y_sizes[0] * y_sizes[1]) * sizeof *y);
  NormTensor output = normTensorDefaults(NormElementF32, 2, y_sizes, y);
  check(normFunctionCall(layer, &input, 1, &output, 1));

  for (int64_t i = 0; i < y_sizes[0] * y_sizes[1]; i++)
    printf("%.3f%c", y[i], (i + 1) % y_sizes[1] ? ' ' : '\n');
  free(y);
  normExecutableDestroy(executable);
  return 0;
}
