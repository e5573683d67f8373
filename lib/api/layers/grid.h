// A layer as a layer norm over as few axes as its tensors allow, in the order of memory. Layers
// that differ only in their sizes and ranks then share a kernel.
#ifndef NORM_API_LAYERS_GRID_H
#define NORM_API_LAYERS_GRID_H

#include "dialect/op.h"

typedef struct {
  Shape sizes;
  // As the kernel's types have them.
  Shape declared;
  AxisSet reduced;
  // The axes that each operand has in full.
  AxisSet varies[OPERAND_COUNT];
  // The op's own axes, from the outermost in memory to the innermost.
  int order[MAX_RANK];
} Grid;

// For an op with static shapes. The input's strides may be null. A batch norm has statistics for
// each sample if it is `per_sample`.
Grid grid_of(const NormOp *op, const int64_t *strides, bool per_sample);

#endif
