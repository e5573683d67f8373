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
  // reduced over `reduced`.
  MlirBlock body;
  ScalarFunction function;
} StructuredOp;

// False for any other op, a null one, a contraction, and one that indexes in another way.
bool structured_op_read(StructuredOp *structured, MlirOperation op);

// The operand that stands for one of the op's results.
const IndexedOperand *structured_result(const StructuredOp *structured, MlirValue result);
// Whether the op is the function, or its body has an op that is.
bool structured_op_applies(const StructuredOp *structured, ScalarFunction function);

// The operand of a maximum that keeps NaN and starts at zero or below. Null for another reduction.
MlirValue maximized_value(const StructuredOp *structured, int result);

// A tensor.extract in a linalg body whose indices are the loops'. Front ends broadcast to a dynamic
// size this way, with `size == 1 ? 0 : index` for each axis that may have to repeat.
typedef struct {
  IndexedOperand source;
  // For each axis, that size or null.
  MlirValue guards[MAX_RANK];
} BroadcastExtract;

// It is a plain broadcast only if the source's sizes and the guards equal the loops' sizes, which
// is for the caller to check.
bool broadcast_extract_read(BroadcastExtract *extract, MlirOperation op);

// An arith or math op on scalars, or an op between a scalar and a tensor that holds only that.
bool is_scalar_step(MlirOperation op);

// Whether the op copies its first operand in order, to a tensor of the same or another float type.
bool is_cast(MlirOperation op);
// Whether it only reorders the axes of its first operand. Sets the operand's axis that each axis of
// the result is, or -1 for one of size 1.
bool transpose_read(MlirOperation op, int source_axes[MAX_RANK]);
// Looks through reshapes, and through casts to a wider type.
MlirValue source_of(MlirValue tensor);

#endif
