// RUN: api-thread-pools %S/Inputs/layers.mlir
// Threaded code runs on a pool in place of libomp, and can fail there.
#include "Inputs/calls.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SUMS_OF_SQUARES[] =
    "func.func @main(%count: index, %limit: index) -> tensor<i64> {\n"
    "  %zero = arith.constant 0 : index\n"
    "  %one = arith.constant 1 : index\n"
    "  %none = arith.constant 0 : i64\n"
    "  %sum = scf.parallel (%i) = (%zero) to (%count) step (%one) init (%none) -> i64 {\n"
    "    %fits = arith.cmpi slt, %i, %limit : index\n"
    "    cf.assert %fits, \"past the limit\"\n"
    "    %n = arith.index_cast %i : index to i64\n"
    "    %square = arith.muli %n, %n : i64\n"
    "    scf.reduce(%square : i64) {\n"
    "    ^bb0(%a: i64, %b: i64):\n"
    "      %both = arith.addi %a, %b : i64\n"
    "      scf.reduce.return %both : i64\n"
    "    }\n"
    "  }\n"
    "  %boxed = tensor.from_elements %sum : tensor<i64>\n"
    "  return %boxed : tensor<i64>\n"
    "}\n";

typedef struct {
  int size;
  int most_tasks;
} Backwards;

static int size_of(void *data) {
  return ((Backwards *)data)->size;
}

static void run_backwards(void *data, int count, void (*task)(void *, int), void *context) {
  Backwards *pool = data;
  pool->most_tasks = count > pool->most_tasks ? count : pool->most_tasks;
  for (int index = count - 1; index >= 0; index--)
    task(context, index);
}

static NormCompileOptions options_for(const NormThreadPool *pool, int threads) {
  NormCompileOptions options = normCompileOptionsDefaults();
  options.threadPool = pool;
  options.lowering.threads = threads;
  return options;
}

static void expect_right_layer(const NormExecutable *executable) {
  LayerCall *call = layer_call_create(1024, 300);
  EXPECT_NO_ERROR(layer_call_run(call, normExecutableFindFunction(executable, "layer.0")));
  expect_layer_norm(call);
  layer_call_destroy(call);
}

static void follows_the_size_at_each_call(const char *path) {
  Backwards state = {0};
  NormThreadPool pool = {size_of, run_backwards, &state};
  NormCompileOptions options = options_for(&pool, 0);
  NormExecutable *executable = compile_file(path, &options);
  for (int size = 0; size <= 5; size++) {
    state = (Backwards){size};
    expect_right_layer(executable);
    EXPECT(state.most_tasks == (size > 1 ? size : 0));
  }
  normExecutableDestroy(executable);
}

static NormError *sum_squares(const NormExecutable *executable, int64_t count, int64_t limit,
                              int64_t *sum) {
  NormTensor arguments[] = {normTensorDefaults(NormElementI64, 0, NULL, &count),
                            normTensorDefaults(NormElementI64, 0, NULL, &limit)};
  NormTensor result = normTensorDefaults(NormElementI64, 0, NULL, sum);
  return normFunctionCall(normExecutableFunction(executable, 0), arguments, 2, &result, 1);
}

static void reduces_and_fails(const NormThreadPool *pool) {
  NormCompileOptions options = options_for(pool, 3);
  NormExecutable *executable = compile_text(SUMS_OF_SQUARES, &options);
  for (int64_t count = 0; count < 200; count++) {
    int64_t sum = -1;
    EXPECT_ERROR(sum_squares(executable, count + 1, count, &sum), "past the limit");
    EXPECT_NO_ERROR(sum_squares(executable, count, count, &sum));
    EXPECT(sum == (count - 1) * count * (2 * count - 1) / 6);
  }
  normExecutableDestroy(executable);
}

static void survives_a_fork(const NormThreadPool *pool, const char *path) {
  NormCompileOptions options = options_for(pool, 4);
  NormExecutable *executable = compile_file(path, &options);
  expect_right_layer(executable);
  pid_t child = fork();
  expect_right_layer(executable);
  if (child == 0)
    _exit(0);
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  normExecutableDestroy(executable);
}

static void expect_refusal(const char *text, const NormThreadPool *pool, const char *message) {
  NormSource source = source_of_text(text);
  NormProgram *program = NULL;
  EXPECT_NO_ERROR(normProgramLoad(&source, &program));
  NormCompileOptions options = options_for(pool, 2);
  NormExecutable *executable = NULL;
  EXPECT_ERROR(normCompile(normProgramModule(program), &options, &executable), message);
  normProgramDestroy(program);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  follows_the_size_at_each_call(argv[1]);
  reduces_and_fails(&(NormThreadPool){size_of, run_backwards, &(Backwards){0}});

  NormThreadPool *pool = NULL;
  EXPECT_NO_ERROR(normThreadPoolCreate(&pool));
  EXPECT(pool->size(pool->data) >= 1);
  reduces_and_fails(pool);
  survives_a_fork(pool, argv[1]);
  expect_refusal("func.func @main() { omp.barrier return }", pool, "needs libomp");
  normThreadPoolDestroy(pool);

  expect_refusal(SUMS_OF_SQUARES, &(NormThreadPool){size_of}, "lacks a function");
  EXPECT_ERROR(normThreadPoolCreate(NULL), "is null");
  EXPECT(!dlopen("libomp.so.5", RTLD_NOW | RTLD_NOLOAD));
  return 0;
}
