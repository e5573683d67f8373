// Times an executable.
#ifndef NORM_RUN_BENCH_H
#define NORM_RUN_BENCH_H

#include "tools/norm-run/device.h"

#include <stdio.h>

// Prints the median time of a call, on the same buffers each time.
bool bench(Executable *executable, const Call *call, FILE *stream);

#endif
