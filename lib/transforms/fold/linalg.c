#include "lib/transforms/fold/linalg.h"

#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Linalg.h>

static LinalgOperand read_operand(MlirOperation operation, MlirAttribute maps, int index) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, index));
  LinalgOperand operand = {.value = mlirOperationGetOperand(operation, index),
                           .rank = (int)mlirAffineMapGetNumResults(map)};
  for (int axis = 0; axis < operand.rank; axis++) {
    MlirAffineExpr index_expression = mlirAffineMapGetResult(map, axis);
    operand.loops[axis] = COMPOUND_INDEX;
    if (mlirAffineExprIsADim(index_expression)) {
      int loop = (int)mlirAffineDimExprGetPosition(index_expression);
      if (!HAS_BIT(operand.loop_set, loop))
        operand.loops[axis] = loop;
      operand.loop_set |= BIT(loop);
    } else if (mlirAffineExprIsAConstant(index_expression) &&
               mlirAffineConstantExprGetValue(index_expression) == 0) {
      operand.loops[axis] = CONSTANT_ZERO;
    }
  }
  return operand;
}

static bool is_argument(Value value, MlirBlock body, int index) {
  MlirOperation op = defining_op(value);
  if (op_is(op, "arith.extf"))
    value = mlirOperationGetOperand(op, 0);
  return mlirValueEqual(value, mlirBlockGetArgument(body, index));
}

static bool combines_inputs(Value value, const char *name, MlirBlock body) {
  MlirOperation op = defining_op(value);
  if (!op_is(op, name))
    return false;
  Value x = mlirOperationGetOperand(op, 0);
  Value y = mlirOperationGetOperand(op, 1);
  return (is_argument(x, body, 0) && is_argument(y, body, 1)) ||
         (is_argument(x, body, 1) && is_argument(y, body, 0));
}

// Upstream's tests of a body won't do: pooling passes for a convolution, and a contraction may have
// any unary op around its terms.
static bool accumulates_product(Value yielded, MlirBlock body) {
  MlirOperation sum = defining_op(yielded);
  if (!op_is(sum, "arith.addf") || mlirBlockGetNumArguments(body) != 3)
    return false;
  for (int side = 0; side < 2; side++)
    if (is_argument(mlirOperationGetOperand(sum, side), body, 2) &&
        combines_inputs(mlirOperationGetOperand(sum, 1 - side), "arith.mulf", body))
      return true;
  return false;
}

static LinalgKind kind_of(MlirBlock body, int input_count) {
  Value yielded = mlirOperationGetOperand(mlirBlockGetTerminator(body), 0);
  // An op that the result does not come from could have an effect that depends on the elements.
  FOR_EACH_OP(op, body)
    if (!op_is(op, "linalg.yield") &&
        (mlirOperationGetNumResults(op) != 1 || !is_used(mlirOperationGetResult(op, 0))))
      return LINALG_OTHER_MAP;
  if (input_count == 2)
    return accumulates_product(yielded, body)             ? LINALG_PRODUCT
           : combines_inputs(yielded, "arith.addf", body) ? LINALG_ADD
                                                          : LINALG_OTHER_MAP;
  if (is_argument(yielded, body, 0))
    return LINALG_COPY;
  MlirOperation last = defining_op(yielded);
  return op_is(last, "arith.truncf") && is_argument(mlirOperationGetOperand(last, 0), body, 0)
             ? LINALG_TRUNCATE
             : LINALG_OTHER_MAP;
}

bool linalg_match(MlirOperation operation, LinalgOp *op) {
  if (!operation.ptr || mlirOperationGetNumResults(operation) != 1 ||
      mlirOperationGetNumRegions(operation) != 1)
    return false;
  int input_count = (int)mlirOperationGetNumOperands(operation) - 1;
  if (input_count < 1 || input_count > 2)
    return false;
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(operation);
  if (!maps.ptr)
    return false;
  intptr_t loop_count = 0;
  for (int i = 0; i <= input_count; i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    MlirType type = type_of(mlirOperationGetOperand(operation, i));
    loop_count = mlirAffineMapGetNumDims(map);
    bool is_plain_tensor = mlirTypeIsARankedTensor(type) && has_shape(type) &&
                           !mlirRankedTensorTypeGetEncoding(type).ptr;
    if (loop_count > MAX_RANK || (mlirTypeIsAShaped(type) && !is_plain_tensor))
      return false;
  }

  MlirBlock body = op_body(operation, 0);
  *op = (LinalgOp){operation, kind_of(body, input_count), (int)loop_count, input_count,
                   .output = read_operand(operation, maps, input_count)};
  for (int i = 0; i < input_count; i++)
    op->inputs[i] = read_operand(operation, maps, i);
  for (int axis = 0; axis < op->output.rank; axis++)
    if (op->output.loops[axis] < 0)
      return false;
  bool reads_output = mlirBlockGetNumArguments(body) > input_count &&
                      is_used(mlirBlockGetArgument(body, input_count));
  return op->kind == LINALG_PRODUCT || (op->output.rank == op->loop_count && !reads_output);
}

static bool reads_elements(MlirOpOperand use) {
  MlirOperation user = mlirOpOperandGetOwner(use);
  LinalgOp op;
  if (linalg_match(user, &op))
    return op.kind == LINALG_PRODUCT || (int)mlirOpOperandGetOperandNumber(use) < op.input_count;
  return !op_is(user, "tensor.dim");
}

MlirOpOperand only_reading_use(Value tensor) {
  MlirOpOperand found = {0};
  FOR_EACH_USE(use, tensor) {
    if (!reads_elements(use))
      continue;
    if (found.ptr)
      return (MlirOpOperand){0};
    found = use;
  }
  return found;
}
