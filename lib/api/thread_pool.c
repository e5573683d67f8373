// The library's own NormThreadPool. The caller takes tasks too, so it never waits for a thread to
// wake, and the work gets done even where no thread can be started.
#include "lib/api/errors.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_WORKERS = 255 };

typedef struct {
  void (*task)(void *context, int index);
  void *context;
  int count;
  int taken;
  int done;
} Job;

typedef struct {
  // First, so that a caller's pointer is to the whole.
  NormThreadPool base;
  int size;
  // The child of a fork has none of the threads, and may find the lock held.
  pid_t process;
  pthread_mutex_t lock;
  pthread_cond_t has_work;
  pthread_cond_t is_done;
  // One at a time has the workers, and any other runs on its caller's thread.
  Job *job;
  bool is_closing;
  pthread_t workers[MAX_WORKERS];
  int worker_count;
} Pool;

// The lock is held before and after.
static void take_tasks(Pool *pool) {
  while (pool->job && pool->job->taken < pool->job->count) {
    Job *job = pool->job;
    int index = job->taken++;
    pthread_mutex_unlock(&pool->lock);
    job->task(job->context, index);
    pthread_mutex_lock(&pool->lock);
    if (++job->done == job->count)
      pthread_cond_signal(&pool->is_done);
  }
}

static void *work(void *data) {
  Pool *pool = data;
  pthread_mutex_lock(&pool->lock);
  for (take_tasks(pool); !pool->is_closing; take_tasks(pool))
    pthread_cond_wait(&pool->has_work, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

// They leave the signals that come from outside to the host's threads.
static void start_workers(Pool *pool, int count) {
  sigset_t outside;
  sigset_t before;
  sigfillset(&outside);
  static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (int i = 0; i < COUNT_OF(FAULTS); i++)
    sigdelset(&outside, FAULTS[i]);
  pthread_sigmask(SIG_BLOCK, &outside, &before);
  while (pool->worker_count < count && pool->worker_count < MAX_WORKERS &&
         pthread_create(&pool->workers[pool->worker_count], NULL, work, pool) == 0)
    pool->worker_count++;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool share(Pool *pool, Job *job) {
  pthread_mutex_lock(&pool->lock);
  bool is_free = !pool->job;
  if (is_free) {
    pool->job = job;
    if (pool->worker_count < job->count - 1)
      start_workers(pool, job->count - 1);
    pthread_cond_broadcast(&pool->has_work);
    take_tasks(pool);
    while (job->done < job->count)
      pthread_cond_wait(&pool->is_done, &pool->lock);
    pool->job = NULL;
  }
  pthread_mutex_unlock(&pool->lock);
  return is_free;
}

static void run(void *data, int count, void (*task)(void *context, int index), void *context) {
  Pool *pool = data;
  if (pool->process == getpid() && share(pool, &(Job){task, context, count}))
    return;
  for (int index = 0; index < count; index++)
    task(context, index);
}

static int size(void *data) {
  return ((const Pool *)data)->size;
}

NormError *normThreadPoolCreate(NormThreadPool **pool) {
  if (!pool)
    return error_create("the place for the NormThreadPool is null");
  Pool *own = malloc(sizeof *own);
  *pool = own ? &own->base : NULL;
  if (!own)
    return error_no_memory();
  cpu_set_t cpus;
  *own = (Pool){{size, run, own},
                sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1,
                getpid(),
                PTHREAD_MUTEX_INITIALIZER,
                PTHREAD_COND_INITIALIZER,
                PTHREAD_COND_INITIALIZER};
  return NULL;
}

void normThreadPoolDestroy(NormThreadPool *pool) {
  Pool *own = (Pool *)pool;
  if (own && own->process == getpid()) {
    pthread_mutex_lock(&own->lock);
    own->is_closing = true;
    pthread_cond_broadcast(&own->has_work);
    pthread_mutex_unlock(&own->lock);
    for (int i = 0; i < own->worker_count; i++)
      pthread_join(own->workers[i], NULL);
  }
  free(own);
}
