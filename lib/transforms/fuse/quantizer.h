// Finds the ops that quantize a norm's output.
#ifndef NORM_TRANSFORMS_FUSE_QUANTIZER_H
#define NORM_TRANSFORMS_FUSE_QUANTIZER_H

#include "lib/transforms/input_space.h"

enum { MAX_SCALE_COPIES = 4 };

// result = saturate(round(y / scale) + zero_point), where y is the op's output.
typedef struct {
  Value result;
  // The program may hold a ui8 in an i8.
  Element element;
  // Absent where the scale is found from y.
  LiftedParameter scale;
  // The scale is `factor` times that tensor, or times one over it.
  double factor;
  bool is_inverted;
  LiftedParameter zero_point;
  // The tensors in which other ops read a found scale.
  Value found[MAX_SCALE_COPIES];
  int found_count;
} Quantizer;

// On failure, sets `why_not` if the output is cast to 8 bits, and to null if not.
bool find_quantizer(const NormOp *op, Quantizer *quantizer, const char **why_not);

#endif
