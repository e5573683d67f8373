// The summed tensors of a recipe of rows, in the same pass as its other results. Each member keeps
// the totals of its own columns in registers, while its team takes one row after another.
#ifndef NORM_KERNEL_GPU_RUNNING_SUMS_H
#define NORM_KERNEL_GPU_RUNNING_SUMS_H

#include "lib/kernel/gpu/team.h"
#include "lib/kernel/reduction.h"

// A private buffer for each word, with a vector for each step.
typedef Accumulators RunningSums;

RunningSums start_running_sums(const Team *t);
// Maps the row that the team holds, in place of the recipe's map of elements.
void add_row(Team *t, const RunningSums *sums, const Env *env);
// Combines the totals of the workgroup's teams, which become one part's results.
void write_running_sums(const Team *t, const RunningSums *sums);

#endif
