// A reduction over a team's elements.
#ifndef NORM_KERNEL_GPU_REDUCTION_H
#define NORM_KERNEL_GPU_REDUCTION_H

#include "lib/kernel/gpu/team.h"

// Sets the phase's variables, in the way that the job's kind says. Every invocation must get here.
void reduce_in_team(Team *t, const Phase *phase, Env *env);

#endif
