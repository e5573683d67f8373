#include "tools/norm-run/bench.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 2001, MAX_BATCHED = 1 << 20 };
static const double WARM_UP_SECONDS = 0.03;
static const double TOTAL_SECONDS = 0.3;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The function's calls, or copies that move as many bytes.
typedef struct {
  Runner *runner;
  bool is_copy;
  size_t bytes;
} Work;

// A sample is a batch of calls.
static bool time_batch(const Work *work, int64_t calls, double *seconds) {
  double start = now();
  Runner *runner = work->runner;
  bool ok =
      work->is_copy ? runner->copy(runner, work->bytes / 2, calls) : runner->repeat(runner, calls);
  *seconds = now() - start;
  return ok;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t bytes_passed(const Call *call) {
  size_t bytes = 0;
  for (int i = 0; i < call->argument_count; i++)
    bytes += array_bytes(&call->arguments[i]);
  for (int i = 0; i < call->result_count; i++)
    bytes += array_bytes(&call->results[i]);
  return bytes;
}

static bool time_work(const Work *work, FILE *stream) {
  int64_t batch = 1;
  for (double end = now() + WARM_UP_SECONDS; now() < end;) {
    double seconds = 0;
    if (!time_batch(work, batch, &seconds))
      return false;
    if (seconds < work->runner->least_sample_seconds && batch < MAX_BATCHED)
      batch *= 2;
  }
  double samples[MAX_SAMPLES];
  int count = 0;
  for (double end = now() + TOTAL_SECONDS;
       count < MIN_SAMPLES || (count < MAX_SAMPLES && now() < end);)
    if (!time_batch(work, batch, &samples[count++]))
      return false;
  qsort(samples, (size_t)count, sizeof *samples, compare_times);
  double median = samples[count / 2] / (double)batch;
  fprintf(stream, "%s: median %.3f us (fastest %.3f us, %" PRId64 " calls), %.1f GB/s\n",
          work->is_copy ? "copy" : "bench", 1e6 * median, 1e6 * samples[0] / (double)batch,
          count * batch, 1e-9 * (double)work->bytes / median);
  return true;
}

bool bench(Runner *runner, const Call *call, FILE *stream) {
  return time_work(&(Work){.runner = runner, .bytes = bytes_passed(call)}, stream);
}

bool bench_copy(Runner *runner, const Call *call, FILE *stream) {
  Work work = {.runner = runner, .is_copy = true, .bytes = bytes_passed(call)};
  // The first copy creates its buffers.
  double seconds = 0;
  return time_batch(&work, 1, &seconds) && time_work(&work, stream);
}
