// Walks forward from a tensor, through reshapes, elementwise ops and sums in one block.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_DESCENDANTS_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_DESCENDANTS_H

#include "lib/builder/ir.h"

// Keeps the work for one norm constant.
enum { MAX_DESCENDANTS = 160 };

// The nearest ones, in program order. Each is the only result of its op.
typedef struct {
  int count;
  Value values[MAX_DESCENDANTS];
} Descendants;

void descendants_init(Descendants *list, Value tensor, MlirBlock block);
// The position of an op's result, or -1.
int descendants_find(const Descendants *list, MlirOperation op);

// The op of the block that is or holds a use's op. Null if there is none.
MlirOperation user_in_block(MlirOpOperand use, MlirBlock block);
// For a value that is visible somewhere in the op's block.
bool is_defined_before(Value value, MlirOperation op);

#endif
