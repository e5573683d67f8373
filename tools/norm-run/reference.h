// docs/ops.md in f64. It is naive on purpose, and takes from the dialect only an op's attributes.
#ifndef NORM_RUN_REFERENCE_H
#define NORM_RUN_REFERENCE_H

#include "dialect/op.h"
#include "tools/common/array.h"

// Arrays of f64, unrounded. An op that computes no statistics leaves theirs empty.
typedef struct {
  Array results[RESULT_COUNT];
  // Of the data behind each mean.
  Array deviation;
} ReferenceOutput;

// `operands` is indexed by Operand, and absent ones are zeroed. Deinitialize the output even after
// a failure, which means that memory ran out.
bool reference_evaluate(const NormOp *op, const Array *operands, ReferenceOutput *output);
void reference_output_deinit(ReferenceOutput *output);

#endif
