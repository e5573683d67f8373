// Puts a norm op in the place of a lifted computation.
#ifndef NORM_TRANSFORMS_SPLICE_H
#define NORM_TRANSFORMS_SPLICE_H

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
  Region region;
  Sizes sizes;
} Parameter;

// Reads a polynomial that is one parameter or a constant, absent if that is `neutral`.
bool parameter_of(const Lifter *lifter, const Polynomial *value, double neutral,
                  Parameter *parameter);

// A shape of the lifted input, which a norm op works in.
typedef struct {
  Value input;
  Sizes sizes;
} Frame;

// Whether a region is all of the input.
bool frame_is_filled_by(const Frame *frame, const Region *region);
Extents ir_frame_extents(Builder *b, const Frame *frame, const Sizes *sizes);
// To other sizes with as many elements.
Value ir_reshape(Builder *b, const Frame *frame, Value tensor, Sizes own, const Sizes *sizes);
// In the shape that `op` broadcasts as meant. Its region must be whole axes of the frame, or the
// groups of a group norm. Null if it is absent.
Value ir_parameter(Builder *b, const Frame *frame, const NormOp *op, const Parameter *parameter);

// Gives a root the elements of `result`, and erases what that leaves unused.
void ir_replace_root(Builder *b, const Frame *frame, Root root, Value result);
// Has the rest of a linalg.generic read a value of its body from a new input, through `map` or, if
// that is null, the output's map.
void ir_replace_scalar(Builder *b, Root root, Value tensor, MlirAttribute map);
// Erases an op of a spelled-out computation if it is unused, and then likewise its operands' ops.
void erase_if_unused(Builder *b, MlirOperation op);

#endif
