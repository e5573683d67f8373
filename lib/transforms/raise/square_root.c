#include "lib/transforms/raise/square_root.h"

#include "lib/builder/ir.h"
#include "lib/match/ancestry.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>

static bool takes_sqrt(const StructuredOp *structured, MlirOperation op) {
  ScalarFunction function = function_of(op, &(int){0});
  if (function != FUNCTION_POWER || op_is(op, "math.fpowi"))
    return function == FUNCTION_SQRT || function == FUNCTION_RSQRT;
  Value exponent = mlirOperationGetOperand(op, 1);
  if (!defining_op(exponent).ptr &&
      mlirBlockEqual(mlirBlockArgumentGetOwner(exponent), structured->body))
    exponent = structured->operands[mlirBlockArgumentGetArgNumber(exponent)].value;
  Constant constant;
  return !constant_of_value(exponent, &constant) || constant.bytes || fabs(constant.splat) == 0.5;
}

static bool add_root(SquareRoot *s, const StructuredOp *structured, MlirOperation op) {
  if (!takes_sqrt(structured, op))
    return false;
  Value radicand = mlirOperationGetOperand(op, 0);
  s->is_f64 |= float_of(type_of(radicand)) == ELEMENT_F64;
  Ancestry ancestry = ancestry_of(radicand, THROUGH_ELEMENTWISE_OPS);
  for (int i = 0; i < ancestry.count && s->sum_count < MAX_RADICAND_SUMS; i++) {
    Value sum = ancestry.values[i];
    // One reduction may hold several sums side by side, as in our own linalg lowering.
    if (op_is(defining_op(sum), "tensor.extract_slice"))
      sum = mlirOperationGetOperand(defining_op(sum), 0);
    if (!is_reduced_value(sum))
      continue;
    s->statistic = s->sum_count ? s->statistic : ancestry.values[i];
    s->sums[s->sum_count++] = defining_op(sum);
  }
  return true;
}

static bool has_no_elements(Value value) {
  RelativeSizes sizes = is_plain_tensor(value) ? sizes_of(value, value) : (RelativeSizes){0};
  return !size_is_known(sizes_count(&sizes, ALL_AXES(sizes.rank)));
}

bool square_root_read(SquareRoot *s, MlirOperation op) {
  StructuredOp structured = {0};
  if (is_in_linalg_body(op) || (!is_scalar_step(op) && !structured_op_read(&structured, op)))
    return false;
  *s = (SquareRoot){op};
  bool found = add_root(s, &structured, op);
  if (structured.body.ptr) {
    FOR_EACH_OP(inner, structured.body)
      found |= add_root(s, &structured, inner);
  }
  Value result = mlirOperationGetResult(op, 0);
  if (found && !structured.reduced && !has_no_elements(result))
    s->root_count = roots_after(result, s->roots);
  return found;
}

static bool reads_as_many(MlirOperation op, Value tensor) {
  StructuredOp structured;
  if (!structured_op_read(&structured, op) || !structured.reduced || !is_plain_tensor(tensor))
    return false;
  for (int i = 0; i < structured.input_count; i++) {
    const IndexedOperand *input = &structured.operands[i];
    if ((operand_loops(input) & structured.reduced) &&
        element_count(input->value) == element_count(tensor))
      return true;
  }
  return false;
}

bool sums_as_many_as(const SquareRoot *s, Value tensor) {
  for (int i = 0; i < s->sum_count; i++)
    if (reads_as_many(s->sums[i], tensor))
      return true;
  return false;
}

static int long_axes(Value tensor) {
  Shape shape = shape_of_value(tensor);
  int count = 0;
  for (int axis = 0; axis < shape.rank; axis++)
    count += shape.sizes[axis] != 1;
  return count;
}

bool is_as_large_as_summed(const SquareRoot *s, Value tensor) {
  return sums_as_many_as(s, tensor) &&
         (element_count(tensor) != DYNAMIC_SIZE || long_axes(tensor) > long_axes(s->statistic));
}

static bool is_large_reduction(const SquareRoot *s, MlirOperation op) {
  StructuredOp structured;
  if (!structured_op_read(&structured, op) || !structured.reduced)
    return false;
  for (int i = 0; i < structured.input_count; i++)
    if (is_as_large_as_summed(s, structured.operands[i].value))
      return true;
  return false;
}

const char *unknown_norm_around(const SquareRoot *s) {
  bool is_in_reduction = is_large_reduction(s, s->op);
  for (int i = 0; i < s->root_count; i++) {
    if (is_as_large_as_summed(s, s->roots[i].value) && is_used(s->roots[i].value))
      return "its formula is not one that a norm op has, or its input is computed anew in each op";
    FOR_EACH_USE(use, s->roots[i].value)
      is_in_reduction |= is_large_reduction(s, mlirOpOperandGetOwner(use));
  }
  return is_in_reduction ? "its output is computed inside the body of a reduction" : NULL;
}
