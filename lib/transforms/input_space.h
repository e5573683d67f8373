// The shape that a norm op works in, and the reshapes that bring lifted tensors into it.
#ifndef NORM_TRANSFORMS_INPUT_SPACE_H
#define NORM_TRANSFORMS_INPUT_SPACE_H

#include "dialect/op.h"
#include "lib/builder/tensor.h"
#include "lib/match/lift.h"

// A tensor or a constant that will be an operand, in the shape that the program has it in.
typedef struct {
  bool is_present;
  // Null for a constant.
  Value tensor;
  double constant;
  // The tensor has these parts of the input, in their order.
  AxisParts parts;
  RelativeSizes sizes;
} LiftedParameter;

LiftedParameter parameter_of_symbol(const Symbol *symbol);
// Reads a polynomial that is one parameter or a constant, absent if that is `neutral`.
bool parameter_of(const Lifter *lifter, const Polynomial *value, double neutral,
                  LiftedParameter *parameter);
// An operand that is not per group.
LiftedParameter parameter_of_operand(const NormOp *op, Operand operand);

// A shape of the lifted input, which a norm op works in.
typedef struct {
  Value input;
  RelativeSizes sizes;
} InputSpace;

// The shape of the op's input.
InputSpace space_of(const NormOp *op);
// The parts that an op takes its statistics over, given the sizes of its input. False if it takes
// none.
bool fiber_of(const NormOp *op, const RelativeSizes *sizes, AxisParts *parts);
bool space_has_whole_axes(const InputSpace *space, const LiftedParameter *parameter);
Extents ir_space_extents(Builder *b, const InputSpace *space, const RelativeSizes *sizes);
// To other sizes with as many elements.
Value ir_reshape(Builder *b, const InputSpace *space, Value tensor, RelativeSizes own,
                 const RelativeSizes *sizes);
// To the shape of `model`, whose sizes must follow from those of the space's input.
Value ir_reshape_as(Builder *b, const InputSpace *space, Value tensor, RelativeSizes own,
                    Value model);
// The same, where they follow from the tensor's.
Value ir_in_shape_of(Builder *b, Value tensor, Value model);
// In the shape that `op` broadcasts as meant. Its parts must be whole axes of the space, or the
// groups of a group norm. Null if it is absent.
Value ir_parameter(Builder *b, const InputSpace *space, const NormOp *op,
                   const LiftedParameter *parameter);

#endif
