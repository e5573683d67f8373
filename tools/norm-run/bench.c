#include "tools/norm-run/bench.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { LEAST_SAMPLES = 5, MOST_SAMPLES = 2001, MOST_BATCHED = 1 << 20 };
static const double WARM_UP_SECONDS = 0.03;
static const double TOTAL_SECONDS = 0.3;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// A sample is a batch of calls.
static bool time_batch(Runner *runner, int64_t calls, double *seconds) {
  double start = now();
  bool ok = runner->repeat(runner, calls);
  *seconds = now() - start;
  return ok;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double bytes_passed(const Call *call) {
  size_t bytes = 0;
  for (int i = 0; i < call->argument_count; i++)
    bytes += array_bytes(&call->arguments[i]);
  for (int i = 0; i < call->result_count; i++)
    bytes += array_bytes(&call->results[i]);
  return (double)bytes;
}

bool bench(Runner *runner, const Call *call, FILE *stream) {
  int64_t batch = 1;
  for (double end = now() + WARM_UP_SECONDS; now() < end;) {
    double seconds = 0;
    if (!time_batch(runner, batch, &seconds))
      return false;
    if (seconds < runner->least_sample_seconds && batch < MOST_BATCHED)
      batch *= 2;
  }
  double samples[MOST_SAMPLES];
  int count = 0;
  for (double end = now() + TOTAL_SECONDS;
       count < LEAST_SAMPLES || (count < MOST_SAMPLES && now() < end);)
    if (!time_batch(runner, batch, &samples[count++]))
      return false;
  qsort(samples, (size_t)count, sizeof *samples, compare_times);
  double median = samples[count / 2] / (double)batch;
  fprintf(stream, "bench: median %.3f us (fastest %.3f us, %" PRId64 " calls), %.1f GB/s\n",
          1e6 * median, 1e6 * samples[0] / (double)batch, count * batch,
          1e-9 * bytes_passed(call) / median);
  return true;
}
