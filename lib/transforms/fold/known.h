// Tensors whose elements are known at compile time. Reshapes, transposes and broadcasts only change
// strides, so nothing is copied until arithmetic is done.
#ifndef NORM_TRANSFORMS_FOLD_KNOWN_H
#define NORM_TRANSFORMS_FOLD_KNOWN_H

#include "lib/builder/ir.h"
#include "lib/match/basic_op.h"
#include "lib/match/reshape.h"
#include "lib/support/constants.h"

typedef struct {
  Constant constant;
  // Static. Size 1 and stride 0 mark an axis along which the tensor is the same, however long.
  Shape shape;
  int64_t strides[MAX_RANK];
  // Of the first element. A reversed axis has a negative stride.
  int64_t offset;
} KnownTensor;

KnownTensor known_splat(int rank, double value);
KnownTensor known_row_major(Constant constant, const Shape *shape);
// Sees through the reshapes, casts, transposes, reversals, broadcasts and fills of a constant.
bool known_of_value(Value value, KnownTensor *known);
bool known_of_operand(const IndexedOperand *operand, int loop_count, KnownTensor *over_loops);
AxisSet known_axes(const KnownTensor *known);

// Whether the op is a reshape that a known tensor can be carried through.
bool is_followed_reshape(MlirOperation op);

// These re-index in place. They fail if strides can't express the result.
// Axis i becomes axis targets[i] of `rank`; a negative target drops it.
bool known_move_axes(KnownTensor *known, const int8_t *targets, int rank);
bool known_to_loops(KnownTensor *known, const IndexedOperand *operand, int loop_count);
bool known_from_loops(KnownTensor *known, const IndexedOperand *operand);
// From one end of a followed reshape to the other, `to`.
bool known_reshape(KnownTensor *known, const Reshape *reshape, Value to);

#endif
