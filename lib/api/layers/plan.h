// What stands behind a NormLayerPlan.
#ifndef NORM_API_LAYERS_PLAN_H
#define NORM_API_LAYERS_PLAN_H

#include "lib/api/ops.h"
#include "lib/support/text.h"

enum { MAX_TENSORS = OPERAND_COUNT + MAX_RESULTS };

// Indexed by statistic: the mean, and then the variance.
typedef struct {
  // Among the plan's tensors.
  int old[2];
  double momentum;
  // What turns the sum of the samples' values into the batch's. They are 0 for an empty batch.
  double factors[2];
  int64_t channels;
  // An instance norm has statistics for each sample, which lie in memory in the input's order.
  int64_t samples;
  int64_t sample_stride;
  int64_t channel_stride;
} RunningUpdate;

typedef struct {
  // First, so that a caller's pointer is to the whole.
  NormLayerPlan base;
  Text source;
  NormTensor tensors[MAX_TENSORS];
  // The kernel's arguments and results, and which of those tensors each is.
  NormTensor ports[MAX_TENSORS];
  int positions[MAX_TENSORS];
  int argument_count;
  bool updates;
  RunningUpdate update;
  // The sizes and strides of both lists.
  int64_t *next_word;
  int64_t words[];
} LayerPlan;

#endif
