// The linalg ops that folding can move constants through, told apart by what their bodies compute.
#ifndef NORM_MATCH_BASIC_OP_H
#define NORM_MATCH_BASIC_OP_H

#include "lib/match/linalg.h"

typedef enum {
  // A copy, fill, transpose or broadcast, which may widen the elements.
  BASIC_COPY,
  BASIC_TRUNCATE,
  BASIC_ADD,
  // output += inputs[0] * inputs[1]: every convolution and matmul.
  BASIC_PRODUCT,
  BASIC_OTHER_MAP,
} BasicKind;

typedef struct {
  MlirOperation operation;
  BasicKind kind;
  int loop_count;
  int input_count;
  // Of the axes that follow one loop, as in a diagonal, all but the first have COMPOUND_INDEX.
  IndexedOperand inputs[2];
  IndexedOperand output;
} BasicOp;

// Reads an op with one or two inputs and one tensor result that is a product, or else an
// elementwise map that overwrites its output. False for a null op.
bool basic_op_read(BasicOp *op, MlirOperation operation);

#endif
