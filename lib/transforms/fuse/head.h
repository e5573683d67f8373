// Finds what a norm op can take over from the ops before it.
#ifndef NORM_TRANSFORMS_FUSE_HEAD_H
#define NORM_TRANSFORMS_FUSE_HEAD_H

#include "lib/transforms/fuse/product.h"

enum { MAX_HEAD_LINKS = 6 };

// sum = x * activation(gate) + skip, where x is the frame's input.
typedef struct {
  // In the shape of the op's input.
  Frame frame;
  Product product;
  Value sum;
  // The op's input, and then what each link is a reshape or a cast of. The last is the sum.
  Value links[MAX_HEAD_LINKS];
  int link_count;
  // Whether some link has other users.
  bool is_shared;
} Head;

bool find_head(Lifter *lifter, const NormOp *op, Head *head);
// Whether a use of a link reads its elements, and is not the way to the op.
bool is_other_use(const NormOp *op, const Head *head, int link, MlirOpOperand use);

#endif
