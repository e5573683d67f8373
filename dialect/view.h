// Any norm op seen as a layer norm. Decomposition and every lowering start from this.
#ifndef NORM_DIALECT_VIEW_H
#define NORM_DIALECT_VIEW_H

#include "dialect/op.h"

typedef struct {
  // The input's shape, with the channels of a group norm split into groups and their members.
  Shape shape;
  // The axis of the groups, which that of the members follows, or NO_AXIS if nothing is split.
  int split_axis;
  // Empty where the op computes no statistics.
  AxisSet reduced;
  // The axes that each operand has in full. It is broadcast along the others.
  AxisSet varies[OPERAND_COUNT];
} LayerView;

// For a ranked op. A training batch norm's mean and variance count as absent unless it returns
// them.
LayerView layer_view(const NormOp *op);
// Whether the result depends on an operand.
bool layer_view_uses(const NormOp *op, Operand operand);

// The first axis of the view that an axis of the input becomes, and the way back.
int layer_view_axis(const LayerView *view, int input_axis);
int layer_view_input_axis(const LayerView *view, int axis);

// The shape with which an operand broadcasts onto the view as in NumPy.
Shape layer_view_operand_shape(const LayerView *view, const NormOp *op, Operand operand);

#endif
