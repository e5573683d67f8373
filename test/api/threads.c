// RUN: api-threads 2>&1 | not grep .
// Threads make the process's first calls at once, and each context hears only its own failures.
#include "Inputs/fixture.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, CONTEXTS_EACH = 2 };

typedef struct {
  pthread_t thread;
  pthread_barrier_t *start;
  int number;
} Worker;

static void use_a_context(int number) {
  Fixture *f = fixture_create(true);
  MlirModule module = parse(f, SPELLED_OUT);
  EXPECT_OK(normOptimize(module, NULL));
  EXPECT_HAS(module, "norm.rms_norm");

  NormOpSpec spec = normOpSpecDefaults(NormGroupNorm, value(f, "tensor<2x4x8xf32>"));
  spec.numGroups = 5 + number;
  EXPECT(mlirOperationIsNull(normOpCreate(&spec, f->location)));
  char message[32];
  snprintf(message, sizeof message, "num_groups %d must", 5 + number);
  EXPECT_DIAGNOSTIC(f, message);

  NormLoweringOptions options = normLoweringOptionsDefaults();
  options.vectorBits = number % 2 ? 128 : 256;
  EXPECT_OK(normLowerToLLVM(module, &options));
  EXPECT_HAS(module, number % 2 ? "vector<4xf32>" : "vector<8xf32>");
  mlirModuleDestroy(module);
  fixture_destroy(f);
}

static void *work(void *data) {
  const Worker *worker = data;
  pthread_barrier_wait(worker->start);
  normRegisterPasses();
  for (int i = 0; i < CONTEXTS_EACH; i++)
    use_a_context(worker->number);
  return NULL;
}

int main(void) {
  pthread_barrier_t start;
  EXPECT(pthread_barrier_init(&start, NULL, THREADS) == 0);
  Worker workers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (Worker){.start = &start, .number = i};
    EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++)
    EXPECT(pthread_join(workers[i].thread, NULL) == 0);
  pthread_barrier_destroy(&start);
  return 0;
}
