// The one reader and evaluator of integer ops, for sizes and for a gather's indices.
#ifndef NORM_MATCH_INTEGER_STEP_H
#define NORM_MATCH_INTEGER_STEP_H

#include "lib/support/shape.h"

typedef enum {
  STEP_CONSTANT,
  STEP_ARGUMENT_SIZE,
  STEP_ADD,
  STEP_SUBTRACT,
  STEP_MULTIPLY,
  STEP_DIVIDE,
  STEP_REMAINDER,
  STEP_UNSIGNED_DIVIDE,
  STEP_UNSIGNED_REMAINDER,
  STEP_AND,
  STEP_OR,
  STEP_XOR,
  STEP_EQUAL,
  STEP_NOT_EQUAL,
  STEP_LESS,
  STEP_LESS_OR_EQUAL,
  STEP_UNSIGNED_LESS,
  STEP_UNSIGNED_LESS_OR_EQUAL,
  STEP_SELECT,
  STEP_KIND_COUNT
} StepKind;

// The value of a step with two operands. It wraps around, and a division by zero gives zero.
int64_t evaluate_binary_step(StepKind kind, int64_t a, int64_t b);

// Reads an op of arith or TOSA that is one step on two operands, and sets `left` to the position of
// the step's left one. The caller checks the operands' width, and a tosa.mul's shift.
bool binary_step_read(MlirOperation op, StepKind *kind, int *left);
// The op of arith for a step that is no comparison.
const char *binary_step_op(StepKind kind);
// Whether the op casts an integer to 32 bits or more, which keeps the value of a size or an index.
bool keeps_integer(MlirOperation op);

#endif
