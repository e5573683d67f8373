// Times a Runner.
#ifndef NORM_RUN_BENCH_H
#define NORM_RUN_BENCH_H

#include "tools/norm-run/device.h"

#include <stdio.h>

// Prints the median time of a call, on the same buffers each time.
bool bench(Runner *runner, const Call *call, FILE *stream);
// The same for a copy on the device, which reads and writes as many bytes in all.
bool bench_copy(Runner *runner, const Call *call, FILE *stream);

#endif
