// Upstream's deallocation, its lowering of branches and much of LLVM are quadratic in the length of
// a function. Two passes keep the cost of a long one in proportion, and leave short ones alone.
#ifndef NORM_WORKAROUNDS_LONG_BLOCKS_H
#define NORM_WORKAROUNDS_LONG_BLOCKS_H

#include <mlir-c/IR.h>

enum { LONG_BLOCK_OPS = 256 };

// An op that can be repeated wherever it is needed. These don't count towards a block's length.
bool is_constant_or_global(MlirOperation op);
bool has_alloca(MlirOperation op);
// Visits the long blocks of functions and of their loops and branches, until a visit fails. It
// leaves out kernels.
bool for_each_long_block(MlirOperation module, bool (*visit)(MlirBlock, void *), void *data);

#endif
