// Reads the tensors of a backward pass as polynomials in a norm's input, the gradient of its output
// and their means. A result is exact for real numbers.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_READER_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_READER_H

#include "lib/transforms/raise/gradient/atoms.h"
#include "lib/transforms/raise/gradient/descendants.h"

enum { MAX_READINGS = 384 };

// It is large: keep it off the stack.
typedef struct {
  Atoms table;
  const SpelledNorm *norm;
  // What follows from the gradient.
  Descendants descendants;
  // The norm's own statistics. The mean of an RMS norm is zero.
  Polynomial mean;
  Polynomial variance;
  Polynomial inverse_deviation;

  struct {
    Value tensor;
    AxisSet axes;
    Polynomial value;
  } readings[MAX_READINGS];
  int reading_count;
  int steps;
  int depth;
} Reader;

// `grad` may be null.
void reader_init(Reader *reader, const SpelledNorm *norm, const Grid *grid, Value grad);
// Of a tensor that runs along these axes of the grid.
Polynomial reader_read(Reader *reader, Value tensor, AxisSet axes);
// Whether the tensor is the forward pass's scale, in any shape or a wider type.
bool is_scale_of(const SpelledNorm *norm, Value tensor);

#endif
