// The shape that a norm op works in, and the reshapes that bring lifted tensors into it.
#ifndef NORM_TRANSFORMS_FRAME_H
#define NORM_TRANSFORMS_FRAME_H

#include "dialect/op.h"
#include "lib/builder/tensor.h"
#include "lib/match/lift.h"

// An operand to be, in whatever shape it was found.
typedef struct {
  bool is_present;
  // Null for a constant.
  Value tensor;
  double constant;
  // The tensor has these parts of the input, in their order.
  AxisParts parts;
  RelativeSizes sizes;
} LiftedParameter;

// Reads a polynomial that is one parameter or a constant, absent if that is `neutral`.
bool parameter_of(const Lifter *lifter, const Polynomial *value, double neutral,
                  LiftedParameter *parameter);
// An operand that is not per group.
LiftedParameter parameter_of_operand(const NormOp *op, Operand operand);

// A shape of the lifted input, which a norm op works in.
typedef struct {
  Value input;
  RelativeSizes sizes;
} Frame;

// The shape of the op's input.
Frame frame_of(const NormOp *op);
// Whether the parts are all of the input.
bool frame_is_filled_by(const Frame *frame, const AxisParts *parts);
bool frame_has_whole_axes(const Frame *frame, const LiftedParameter *parameter);
Extents ir_frame_extents(Builder *b, const Frame *frame, const RelativeSizes *sizes);
// To other sizes with as many elements.
Value ir_reshape(Builder *b, const Frame *frame, Value tensor, RelativeSizes own,
                 const RelativeSizes *sizes);
// To the shape of `model`, whose sizes must follow from the tensor's.
Value ir_in_shape_of(Builder *b, Value tensor, Value model);
// From the frame's shape to that of its input.
Value ir_reshape_as_source(Builder *b, const Frame *frame, Value tensor);
// In the shape that `op` broadcasts as meant. Its parts must be whole axes of the frame, or the
// groups of a group norm. Null if it is absent.
Value ir_parameter(Builder *b, const Frame *frame, const NormOp *op,
                   const LiftedParameter *parameter);

#endif
