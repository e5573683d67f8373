// RUN: api-concurrent-calls %S/Inputs/layers.mlir
// Threads share executables, with and without threaded kernels. Each gets its own values and its
// own errors.
#include "Inputs/calls.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 6, ROUNDS = 100 };

typedef struct {
  pthread_t thread;
  pthread_barrier_t *start;
  const NormExecutable *executable;
  int number;
} Caller;

static void *work(void *data) {
  const Caller *caller = data;
  const NormFunction *layer = normExecutableFindFunction(caller->executable, "layer.0");
  const NormFunction *asserts = normExecutableFindFunction(caller->executable, "asserts");
  int64_t wrong_size = 1000 + caller->number;
  char message[32];
  snprintf(message, sizeof message, "has size %d ", (int)wrong_size);
  pthread_barrier_wait(caller->start);
  for (int round = 0; round < ROUNDS; round++) {
    // The first is large enough for a kernel to share out.
    LayerCall *call = layer_call_create(round == 0 ? 1024 : round, 300 + caller->number);
    EXPECT_NO_ERROR(layer_call_run(call, layer));
    expect_layer_norm(call);

    uint8_t holds = (uint8_t)((round + caller->number) % 2);
    NormTensor arguments[] = {call->arguments[0], call->arguments[1],
                              normTensorDefaults(NormElementI1, 0, NULL, &holds)};
    EXPECT_ERROR(normFunctionCall(asserts, arguments, 3, &call->result, 1),
                 holds ? NULL : "the flag is off");
    call->arguments[1].sizes = &wrong_size;
    EXPECT_ERROR(layer_call_run(call, layer), message);
    layer_call_destroy(call);
  }
  return NULL;
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  NormCompileOptions threaded = normCompileOptionsDefaults();
  threaded.lowering.threads = 2;
  NormExecutable *executables[] = {compile_file(argv[1], NULL), compile_file(argv[1], &threaded)};
  pthread_barrier_t start;
  EXPECT(pthread_barrier_init(&start, NULL, THREADS) == 0);
  Caller callers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    callers[i] = (Caller){.start = &start, .executable = executables[i % 2], .number = i};
    EXPECT(pthread_create(&callers[i].thread, NULL, work, &callers[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++)
    EXPECT(pthread_join(callers[i].thread, NULL) == 0);
  pthread_barrier_destroy(&start);
  normExecutableDestroy(executables[0]);
  normExecutableDestroy(executables[1]);
  return 0;
}
