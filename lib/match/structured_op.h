// An elementwise op or a reduction, of linalg or TOSA, as loops over its operands.
#ifndef NORM_MATCH_STRUCTURED_OP_H
#define NORM_MATCH_STRUCTURED_OP_H

#include "lib/match/linalg.h"
#include "lib/match/reshape.h"
#include "lib/match/scalar_function.h"

enum { MAX_STRUCTURED_OPERANDS = 16 };

typedef struct {
  MlirOperation op;
  int loop_count;
  // The inputs, and then for each result its initial value (in TOSA, the result itself). Each axis
  // follows a loop, or has size 1 and CONSTANT_INDEX.
  IndexedOperand operands[MAX_STRUCTURED_OPERANDS];
  int input_count;
  int operand_count;
  // The loops that the first result does not follow, but for those of size 1.
  AxisSet reduced;
  // Null for TOSA, and for arith and math on tensors, where the op is `function` of its inputs,
  // summed over `reduced`.
  MlirBlock body;
  ScalarFunction function;
} StructuredOp;

// False for any other op, a null one, a contraction, and one that indexes in another way.
bool structured_op_read(StructuredOp *structured, MlirOperation op);

// Whether the op is the function, or its body has an op that is.
bool structured_op_applies(const StructuredOp *structured, ScalarFunction function);

// An arith or math op on scalars, or an op between a scalar and a tensor that holds only that.
bool is_scalar_step(MlirOperation op);

// Whether the op copies its first operand in order, to a tensor of the same or another float type.
bool is_cast(MlirOperation op);
// Looks through reshapes, and through casts to a wider type.
MlirValue source_of(MlirValue tensor);

#endif
