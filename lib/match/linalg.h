// The one reader of linalg's indexing maps. Named ops and generic ones look alike through it.
#ifndef NORM_MATCH_LINALG_H
#define NORM_MATCH_LINALG_H

#include "lib/support/shape.h"

// For an axis that follows no one loop: its index is a constant, or an expression such as a
// convolution's window.
enum { CONSTANT_INDEX = -1, COMPOUND_INDEX = -2 };

typedef struct {
  MlirValue value;
  // 0 for a scalar.
  int rank;
  // The loop that each axis follows, CONSTANT_INDEX or COMPOUND_INDEX.
  int8_t loops[MAX_RANK];
} IndexedOperand;

// The loops that its axes follow.
AxisSet operand_loops(const IndexedOperand *operand);
// The first axis that follows the loop. -1 if there is none, or the loop is negative.
int operand_axis(const IndexedOperand *operand, int loop);

typedef struct {
  MlirOperation op;
  // An array with a map for each operand.
  MlirAttribute maps;
  MlirBlock body;
  int loop_count;
  int operand_count;
  // The operands before the results' destinations, which on memrefs is all of them.
  int input_count;
} LinalgOp;

// False for a null op, one without indexing maps, and one with more than MAX_RANK loops or axes.
bool linalg_read(LinalgOp *linalg, MlirOperation op);
IndexedOperand linalg_operand(const LinalgOp *linalg, int index);
// The operand that gives a result of a linalg op its sizes and its initial value. Null for any
// other value.
MlirValue linalg_destination(MlirValue result);

// False for a null op.
bool is_in_linalg_body(MlirOperation op);
// The loop whose linalg.index the value is, in the given body. COMPOUND_INDEX for any other value.
int loop_of_index(MlirValue index, MlirBlock body);
// What a body gives for one of its op's results.
MlirValue yielded_value(MlirBlock body, int result);
// Whether the value is that argument of the body, as it is or widened.
bool is_body_argument(MlirValue value, MlirBlock body, int index);

#endif
