// The tensors that may be the gradient of a norm's output.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_GRAD_CANDIDATES_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_GRAD_CANDIDATES_H

#include "lib/transforms/raise/formula.h"

enum { MAX_GRAD_CANDIDATES = 16 };

typedef struct {
  int count;
  LiftedParameter tensors[MAX_GRAD_CANDIDATES];
} GradCandidates;

// Every backward pass multiplies the gradient, or a multiple of it, by the input in some form. This
// lists such factors, and what they are multiples of. The lifter has the input and no gradient.
void find_grad_candidates(Lifter *lifter, const SpelledNorm *norm, GradCandidates *list);
// Whether the tensor is the forward pass's scale, in any shape or a wider type.
bool is_scale_of(const SpelledNorm *norm, Value tensor);

#endif
