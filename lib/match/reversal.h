// Ops that copy a tensor with some axes reversed, as a transposed convolution does with its kernel.
#ifndef NORM_MATCH_REVERSAL_H
#define NORM_MATCH_REVERSAL_H

#include "lib/match/linalg.h"

// It may also transpose and broadcast.
typedef struct {
  int loop_count;
  IndexedOperand source;
  IndexedOperand output;
  // Axes of the source.
  AxisSet reversed;
} Reversal;

// Reads a linalg op that does so by its input's map or by a tensor.extract, or a tosa.reverse.
bool reversal_read(Reversal *reversal, MlirOperation op);

#endif
