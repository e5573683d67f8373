#include "lib/transforms/fuse/magnitude.h"

#include "lib/match/structured_op.h"
#include "lib/support/constants.h"
#include "lib/transforms/plain_op.h"

#include <math.h>

// Rounding a term of this size costs 3.8e-6 in f32, and fusing rounds two.
enum { MAX_SHIFT = 64 };

// Of a constant's elements.
static double largest_magnitude(Value tensor, double if_absent, double if_unknown) {
  Constant constant;
  if (!tensor.ptr)
    return if_absent;
  tensor = source_of(tensor);
  if (!constant_of_value(tensor, &constant))
    return if_unknown;
  double largest = 0;
  for (int64_t i = 0; i < (constant.bytes ? element_count(tensor) : 1); i++)
    largest = fmax(largest, fabs(constant_at(&constant, i)));
  return largest;
}

// No element of n lies more than sqrt(n) of their deviations from their mean.
double bound_on_output(const NormOp *op) {
  if (!norm_op_computes_statistics(op) || op->epsilon == 0 || has_gate_at(op, GATE_AT_OUTPUT))
    return INFINITY;
  Shape shape = shape_of_value(op->operands[OPERAND_INPUT]);
  AxisSet axes = norm_op_reduced_axes(op) | (op->kind == OP_GROUP_NORM ? BIT(op->channel_axis) : 0);
  int64_t count = shape_count(&shape, axes);
  return sqrt((double)(count == DYNAMIC_SIZE ? MAX_ELEMENTS : count)) *
             largest_magnitude(op->operands[OPERAND_SCALE], 1, INFINITY) +
         largest_magnitude(op->operands[OPERAND_BIAS], 0, INFINITY) +
         largest_magnitude(op->operands[OPERAND_RESIDUAL], 0, INFINITY);
}

// Only a scale_shift can have a large input to cancel, since the other ops normalize theirs.
// Without a scale its add cancels exactly, so an unknown shift counts as large. With one, the
// product is rounded already, so only a large constant counts.
bool may_cancel_input(const NormOp *op, Operand shift, const LiftedParameter *factor,
                      double factor_offset) {
  if (op->kind != OP_SCALE_SHIFT || !op->operands[shift].ptr)
    return false;
  double unknown = op->operands[OPERAND_SCALE].ptr ? 1 : INFINITY;
  double gain =
      factor->is_present ? largest_magnitude(factor->tensor, fabs(factor->constant), unknown) : 1;
  return largest_magnitude(op->operands[shift], 0, unknown) * (gain + fabs(factor_offset)) >
         MAX_SHIFT;
}
