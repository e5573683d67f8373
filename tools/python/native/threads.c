#include "tools/python/native/threads.h"

typedef struct {
  void (*task)(void *context, int index);
  void *context;
} Tasks;

static int count_own(void *data) {
  const NormThreadPool *pool = ((const State *)data)->own_pool;
  return pool->size(pool->data);
}

static void run_on_own(void *data, int count, void (*task)(void *, int), void *context) {
  const NormThreadPool *pool = ((const State *)data)->own_pool;
  pool->run(pool->data, count, task, context);
}

static int count_torch(void *data) {
  uint32_t count = 1;
  ((const State *)data)->torch.calls.get_num_threads(&count);
  return (int)count;
}

static void run_range(int64_t begin, int64_t end, void *data) {
  const Tasks *tasks = data;
  for (int64_t index = begin; index < end; index++)
    tasks->task(tasks->context, (int)index);
}

// PyTorch's call fails only if a task throws.
static void run_on_torch(void *data, int count, void (*task)(void *, int), void *context) {
  const State *state = data;
  if (state->torch.calls.parallel_for)
    state->torch.calls.parallel_for(0, count, 1, run_range, &(Tasks){task, context});
  else
    run_on_own(data, count, task, context);
}

bool threads_init(State *state) {
  NormThreadPool *pool = NULL;
  NormError *error = normThreadPoolCreate(&pool);
  state->torch.calls.parallel_for = NULL;
  if (error)
    return raise_error(state, error);
  normThreadPoolDestroy(state->own_pool);
  state->own_pool = pool;
  state->own_threads = (NormThreadPool){count_own, run_on_own, state};
  state->torch_threads = (NormThreadPool){count_torch, run_on_torch, state};
  return true;
}
