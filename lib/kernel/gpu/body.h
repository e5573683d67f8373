// The body of a GPU kernel, which runs some of a recipe's phases.
#ifndef NORM_KERNEL_GPU_BODY_H
#define NORM_KERNEL_GPU_BODY_H

#include "lib/kernel/gpu/team.h"

// What one launch does. Unless its reductions are split, a recipe can be a single job.
typedef struct {
  const char *name;
  // It leaves out the recipe's other stores.
  TensorSet writes;
  // How many reductions it takes from the results that earlier jobs saved for each part.
  int merged;
  // Whether it ends by saving the results of its own part of the next reduction.
  bool saves;
  // Whether there is a team for each part of a fiber, and not one for the whole.
  bool is_by_part;
  // If there is one, the job only copies this tensor into the pack.
  TensorSet packs;
} Job;

// Floats of workgroup memory. 0 if the kernel needs none.
int shared_memory_size(const Recipe *recipe, const Geometry *geometry);
void emit_gpu_body(Builder *b, const Recipe *recipe, const Job *job, const Bindings *bindings,
                   Value shared_memory);

#endif
