// A Reduction in a GPU kernel.
#ifndef NORM_KERNEL_GPU_REDUCTION_H
#define NORM_KERNEL_GPU_REDUCTION_H

#include "lib/kernel/gpu/team.h"

// Sets the phase's variables from the elements of the team's part or, if it `merges`, from the
// results of all parts. Every invocation must get here.
void reduce_in_team(Team *t, const Phase *phase, bool merges, Env *env);

#endif
