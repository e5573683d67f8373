// Finds what a norm op can take over from the ops before it.
#ifndef NORM_TRANSFORMS_FUSE_PROLOGUE_H
#define NORM_TRANSFORMS_FUSE_PROLOGUE_H

#include "lib/transforms/fuse/product.h"

enum { MAX_PROLOGUE_LINKS = 6 };

// sum = x * activation(gate) + skip, where x is the space's input.
typedef struct {
  // In the shape of the op's input.
  InputSpace space;
  Product product;
  Value sum;
  // The op's input, and then what each link is a reshape or a cast of. The last is the sum.
  Value links[MAX_PROLOGUE_LINKS];
  int link_count;
  // Whether some link has other users.
  bool is_shared;
} Prologue;

bool find_prologue(const NormOp *op, Prologue *prologue);
// Whether a use of a link reads its elements, and is not the way to the op.
bool is_other_use(const NormOp *op, const Prologue *prologue, int link, MlirOpOperand use);

#endif
