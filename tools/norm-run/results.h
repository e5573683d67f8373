// Prints a call's results, or writes them to files.
#ifndef NORM_RUN_RESULTS_H
#define NORM_RUN_RESULTS_H

#include "tools/common/command_line.h"
#include "tools/norm-run/call.h"

#include <stdio.h>

// One line for each.
void summarize_results(const Call *call, FILE *stream);
// Writes all of the .npy files or none. Turns bf16 and 8-bit floats into f32.
bool write_results(const Call *call, WordList paths);

#endif
