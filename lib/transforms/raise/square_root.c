#include "lib/transforms/raise/square_root.h"

#include "lib/builder/ir.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

static bool takes_sqrt(const StructuredOp *structured, MlirOperation op) {
  ScalarFunction function = function_of(op, &(int){0});
  if (function != FUNCTION_POWER || op_is(op, "math.fpowi"))
    return function == FUNCTION_SQRT || function == FUNCTION_RSQRT;
  Value exponent = op_operand(op, 1);
  if (!defining_op(exponent).ptr &&
      mlirBlockEqual(mlirBlockArgumentGetOwner(exponent), structured->body))
    exponent = structured->operands[mlirBlockArgumentGetArgNumber(exponent)].value;
  Constant constant;
  return !constant_of_value(exponent, &constant) || constant.bytes || fabs(constant.splat) == 0.5;
}

static bool add_root(SquareRoot *s, const StructuredOp *structured, MlirOperation op) {
  if (!takes_sqrt(structured, op))
    return false;
  Value radicand = op_operand(op, 0);
  s->is_f64 |= float_in(radicand) == ELEMENT_F64;
  s->is_narrowed |= op_is(only_user(op_result(op, 0)), "arith.truncf");
  ValueSet ancestors = ancestors_of(radicand, THROUGH_ELEMENTWISE_OPS);
  for (int i = 0; i < ancestors.count && s->sum_count < MAX_RADICAND_SUMS; i++) {
    Value sum = ancestors.values[i];
    // One reduction may hold several sums side by side, as in our own linalg lowering.
    if (op_is(defining_op(sum), "tensor.extract_slice"))
      sum = op_operand(defining_op(sum), 0);
    if (!is_reduced_value(sum))
      continue;
    s->statistic = s->sum_count ? s->statistic : ancestors.values[i];
    s->sums[s->sum_count++] = defining_op(sum);
  }
  return true;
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
  Value result = op_result(op, 0);
  if (found && !structured.reduced && (!is_plain_tensor(result) || element_count(result) != 0))
    s->roots = descendants_of(result, mlirOperationGetBlock(op), THROUGH_ELEMENTWISE_OPS);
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

Description describe_unfollowed(const char *start, MlirOperation op) {
  return describe("%s %s%s", start, op_name(op).data,
                  op_is(op, "func.call") ? "; run --inline first" : "");
}

Description unknown_norm_around(const SquareRoot *s) {
  bool is_in_reduction = is_large_reduction(s, s->op);
  MlirOperation unfollowed = {0};
  for (const Value *root = s->roots.values; root < s->roots.values + s->roots.count; root++) {
    if (is_as_large_as_summed(s, *root) && is_used(*root))
      return describe(
          "its formula is not one that a norm op has, or its input is computed anew in each op");
    FOR_EACH_USE(use, *root) {
      MlirOperation user = ancestor_in(mlirOperationGetBlock(s->op), mlirOpOperandGetOwner(use));
      is_in_reduction |= is_large_reduction(s, user);
      if (user.ptr && mlirOperationGetNumResults(user) > 0 && !is_elementwise(user) &&
          is_as_large_as_summed(s, op_result(user, 0)))
        unfollowed = user;
    }
  }
  if (is_in_reduction)
    return describe("its output is computed inside the body of a reduction; raise before fusing");
  return unfollowed.ptr
             ? describe_unfollowed("its deviation reaches its input only through", unfollowed)
             : (Description){0};
}

bool takes_sqrt_on_buffers(MlirOperation op) {
  ScalarFunction function = function_of(op, &(int){0});
  if (function != FUNCTION_SQRT && function != FUNCTION_RSQRT)
    return false;
  ValueSet ancestors = ancestors_of(op_operand(op, 0), THROUGH_ELEMENTWISE_OPS);
  for (const Value *value = ancestors.values; value < ancestors.values + ancestors.count; value++)
    if (mlirTypeIsAMemRef(type_of(*value)) || op_is(defining_op(*value), "memref.load") ||
        op_is(defining_op(*value), "affine.load"))
      return true;
  return false;
}
