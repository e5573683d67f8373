// Finds the backward pass of a spelled-out norm.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_BACKWARD_PASS_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_BACKWARD_PASS_H

#include "lib/transforms/raise/formula.h"

enum { MAX_ADDENDS = 2, MAX_GRADIENTS = 8 };

// A tensor that the rest of the program reads.
typedef struct {
  Value tensor;
  RelativeSizes sizes;
  Operand of;
  // Autograd adds the input's other gradients in the midst of the norm's own terms.
  LiftedParameter addends[MAX_ADDENDS];
  int addend_count;
} SpelledGradient;

typedef struct {
  // With the scale that the backward pass applies, and a bias only if that has a gradient.
  SpelledNorm norm;
  LiftedParameter grad;
  SpelledGradient gradients[MAX_GRADIENTS];
  int gradient_count;
  // All the operands come before this op, and none of the gradients' users does.
  MlirOperation place;
} BackwardPass;

// Sets `why_not` if something looks like a backward pass and is none, and else clears it.
bool find_backward_pass(const SpelledNorm *norm, BackwardPass *pass, const char **why_not);

#endif
