// A call's results: their buffers, and the ways out of the tool.
#ifndef NORM_RUN_RESULTS_H
#define NORM_RUN_RESULTS_H

#include "tools/common/command_line.h"
#include "tools/norm-run/device.h"

#include <stdio.h>

// Checks that the arguments' sizes fit together, and allocates the results.
bool allocate_results(const Call *call);
// One line for each.
void summarize_results(const Call *call, FILE *stream);
// Writes all of the .npy files or none. Turns bf16 results into f32.
bool write_results(const Call *call, WordList paths);

#endif
