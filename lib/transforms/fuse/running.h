// An exported batch norm in training updates its running values from sums of its own.
#ifndef NORM_TRANSFORMS_FUSE_RUNNING_H
#define NORM_TRANSFORMS_FUSE_RUNNING_H

#include "lib/transforms/input_space.h"

// Each has the mean first, and then the variance.
typedef struct {
  Value old[2];
  Value updated[2];
  double momentum;
  bool unbiased;
} RunningUpdate;

// For a batch_norm in training that has no running values yet.
bool find_running_update(Lifter *lifter, const NormOp *op, RunningUpdate *update);

#endif
