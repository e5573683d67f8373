// RUN: api-host-functions %S/Inputs/host_functions.mlir
// RUN: not --crash api-host-functions %S/Inputs/host_functions.mlir parallel
// The compiled code shares its process with the host's allocator and OpenMP functions.
#include "Inputs/calls.h"

#include <stdlib.h>

// The program exports this, as one with GCC's libgomp does. It is not that of the code's threads.
int omp_get_level(void);
int omp_get_level(void) {
  return 0;
}

// Each function asserts its one argument.
static NormError *run(const char *path, const char *function, NormCompileOptions options,
                      uint8_t holds) {
  options.function = function;
  NormExecutable *executable = compile_file(path, &options);
  NormTensor argument = normTensorDefaults(NormElementI1, 0, NULL, &holds);
  NormError *error = normFunctionCall(normExecutableFunction(executable, 0), &argument, 1, NULL, 0);
  normExecutableDestroy(executable);
  return error;
}

// A block that was freed twice would end the process.
static void test_realloc(const char *path) {
  EXPECT_ERROR(run(path, "reallocates", normCompileOptionsDefaults(), false), "the flag is off");
  EXPECT_NO_ERROR(run(path, "reallocates", normCompileOptionsDefaults(), true));
}

static void test_callers_free(const char *path) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.symbols = &(NormSymbol){"free", (void (*)(void))free};
  options.numSymbols = 1;
  EXPECT_ERROR(run(path, "reallocates", options, false), "the flag is off");
}

// To return would leave the other thread in the loop, so the failure must abort.
static void fail_in_parallel(const char *path) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.lowering.threads = 2;
  normErrorDestroy(run(path, "asserts_in_parallel", options, false));
  _Exit(0);
}

int main(int argc, char **argv) {
  EXPECT(argc >= 2);
  if (argc > 2)
    fail_in_parallel(argv[1]);
  test_realloc(argv[1]);
  test_callers_free(argv[1]);
  return 0;
}
