// The body of a GPU kernel, which runs some of a recipe's phases.
#ifndef NORM_KERNEL_GPU_BODY_H
#define NORM_KERNEL_GPU_BODY_H

#include "lib/kernel/gpu/job.h"

// Returns how many elements of the workgroup memory it uses.
int emit_gpu_body(Builder *b, const Recipe *recipe, const Job *job, const Bindings *bindings,
                  Value shared_memory);

#endif
