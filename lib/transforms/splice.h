// Puts a norm op in the place of a lifted computation.
#ifndef NORM_TRANSFORMS_SPLICE_H
#define NORM_TRANSFORMS_SPLICE_H

#include "lib/transforms/input_space.h"

// Gives a root the elements of `result`, and erases what that leaves unused.
void ir_replace_root(Builder *b, const InputSpace *space, Value root, Value result);
// Has the rest of a linalg.generic read a value of its body from a new input, through `map` or, if
// that is null, the output's map.
void ir_replace_scalar(Builder *b, Value root, Value tensor, MlirAttribute map);
// Where an op can stand that also does the work of `last`, and has more operands, which may be
// null. That is before `last`, unless its other results are needed sooner. Null if there is
// nowhere.
MlirOperation place_for_fused_op(const NormOp *op, MlirOperation last, const Value *operands,
                                 int count);
// A tensor of the type and sizes of the op's output, for the users that read no element of it.
Value ir_stand_in_for_output(Builder *b, const NormOp *op);
// Moves the tensor.dim ops of one tensor to another of its shape.
void ask_sizes_of(Builder *b, Value from, Value to);
// Erases the values' ops if they are unused parts of a spelled-out computation, and then likewise
// their operands' ops.
void erase_unused_producers(Builder *b, const Value *values, int count);

#endif
