// Linalg ops read by their indexing maps and bodies, so that named and generic ops look alike.
#ifndef NORM_TRANSFORMS_FOLD_LINALG_H
#define NORM_TRANSFORMS_FOLD_LINALG_H

#include "lib/builder/tensor.h"

// Stands for the loop of an axis whose index is an expression, such as a convolution's window.
enum { COMPOUND_INDEX = -2 };

typedef struct {
  Value value;
  int rank;
  // The loop that each axis follows, CONSTANT_ZERO or COMPOUND_INDEX.
  int loops[MAX_RANK];
  AxisSet loop_set;
} LinalgOperand;

typedef enum {
  // A copy, fill, transpose or broadcast, which may widen the elements.
  LINALG_COPY,
  LINALG_TRUNCATE,
  LINALG_ADD,
  // output += inputs[0] * inputs[1]: every convolution and matmul.
  LINALG_PRODUCT,
  LINALG_OTHER_MAP,
} LinalgKind;

typedef struct {
  MlirOperation operation;
  LinalgKind kind;
  int loop_count;
  int input_count;
  LinalgOperand inputs[2];
  LinalgOperand output;
} LinalgOp;

// Matches an op with one or two inputs and one tensor result that is a product, or else an
// elementwise map that overwrites its output. False for a null op.
bool linalg_match(MlirOperation operation, LinalgOp *op);

// The one use that depends on a tensor's elements, and not only on its sizes. Null if there are
// none or several.
MlirOpOperand only_reading_use(Value tensor);

#endif
