// The linear map of a norm with constant parameters, on its way from the norm to some weights.
#ifndef NORM_TRANSFORMS_FOLD_KNOWN_LINEAR_H
#define NORM_TRANSFORMS_FOLD_KNOWN_LINEAR_H

#include "lib/transforms/fold/table.h"

// The last two say what the norm's input is like, and so what rounding a weight will cost.
typedef enum { PART_SLOPE, PART_INTERCEPT, PART_MEAN, PART_INVERSE_DEVIATION, PART_COUNT } Part;

typedef struct {
  // Each has the rank of the tensor that the map applies to.
  KnownTensor parts[PART_COUNT];
  // How many times the farthest mean fits into max-mean.
  double headroom;
} KnownLinear;

// Holds, in f64, whatever part had to be recomputed on the way.
typedef struct {
  Table parts[PART_COUNT];
} LinearStorage;

void linear_storage_deinit(LinearStorage *storage);

// These re-index every part, as their namesakes for one KnownTensor do.
bool linear_to_loops(KnownLinear *linear, const IndexedOperand *operand, int loop_count);
bool linear_from_loops(KnownLinear *linear, const IndexedOperand *operand);
bool linear_reshape(KnownLinear *linear, LinearStorage *storage, MlirOperation reshape, Value to);

#endif
