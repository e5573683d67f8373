// The tensors that may be the gradient of a norm's output.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_GRAD_CANDIDATES_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_GRAD_CANDIDATES_H

#include "lib/transforms/raise/gradient/reader.h"

enum { MAX_CANDIDATES = 16 };

typedef struct {
  int count;
  Value values[MAX_CANDIDATES];
} Candidates;

// Every backward pass multiplies the gradient, or a multiple of it, by the input in some form. This
// lists such factors, and what they are multiples of. The reader has no gradient yet.
Candidates grad_candidates(Reader *reader);

#endif
