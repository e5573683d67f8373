#include "lib/match/basic_op.h"

#include "lib/support/inspect.h"
#include "lib/support/text.h"

#include <mlir-c/BuiltinTypes.h>

static bool combines_inputs(MlirValue value, const char *name, MlirBlock body) {
  MlirOperation op = defining_op(value);
  if (!op_is(op, name))
    return false;
  MlirValue x = op_operand(op, 0);
  MlirValue y = op_operand(op, 1);
  return (is_body_argument(x, body, 0) && is_body_argument(y, body, 1)) ||
         (is_body_argument(x, body, 1) && is_body_argument(y, body, 0));
}

// Upstream's tests of a body won't do: pooling passes for a convolution, and a contraction may have
// any unary op around its terms.
static bool accumulates_product(MlirValue yielded, MlirBlock body) {
  MlirOperation sum = defining_op(yielded);
  if (!op_is(sum, "arith.addf") || mlirBlockGetNumArguments(body) != 3)
    return false;
  for (int side = 0; side < 2; side++)
    if (is_body_argument(op_operand(sum, side), body, 2) &&
        combines_inputs(op_operand(sum, 1 - side), "arith.mulf", body))
      return true;
  return false;
}

static BasicKind kind_of(MlirBlock body, int input_count) {
  MlirValue yielded = yielded_value(body, 0);
  // An op that the result does not come from could have an effect that depends on the elements.
  FOR_EACH_OP(op, body)
    if (!op_is(op, "linalg.yield") &&
        (mlirOperationGetNumResults(op) != 1 || !is_used(op_result(op, 0))))
      return BASIC_OTHER_MAP;
  if (input_count == 2)
    return accumulates_product(yielded, body)             ? BASIC_PRODUCT
           : combines_inputs(yielded, "arith.addf", body) ? BASIC_ADD
                                                          : BASIC_OTHER_MAP;
  if (is_body_argument(yielded, body, 0))
    return BASIC_COPY;
  MlirOperation last = defining_op(yielded);
  return op_is(last, "arith.truncf") && is_body_argument(op_operand(last, 0), body, 0)
             ? BASIC_TRUNCATE
             : BASIC_OTHER_MAP;
}

static bool read_operand(IndexedOperand *operand, const LinalgOp *linalg, int index) {
  *operand = linalg_operand(linalg, index);
  AxisSet seen = 0;
  for (int axis = 0; axis < operand->rank; axis++) {
    int loop = (int)operand->loops[axis];
    if (loop >= 0 && HAS_BIT(seen, loop))
      operand->loops[axis] = COMPOUND_INDEX;
    seen |= loop >= 0 ? BIT(loop) : 0;
  }
  MlirType type = type_of(operand->value);
  return !mlirTypeIsAShaped(type) ||
         (mlirTypeIsARankedTensor(type) && !mlirRankedTensorTypeGetEncoding(type).ptr);
}

bool basic_op_read(BasicOp *op, MlirOperation operation) {
  LinalgOp linalg;
  if (!linalg_read(&linalg, operation) || linalg.operand_count != linalg.input_count + 1 ||
      linalg.input_count < 1 || linalg.input_count > COUNT_OF(op->inputs))
    return false;
  MlirBlock body = linalg.body;
  int input_count = linalg.input_count;
  *op = (BasicOp){operation, kind_of(body, input_count), linalg.loop_count, input_count};
  for (int i = 0; i <= input_count; i++)
    if (!read_operand(i < input_count ? &op->inputs[i] : &op->output, &linalg, i))
      return false;
  for (int axis = 0; axis < op->output.rank; axis++)
    if (op->output.loops[axis] < 0)
      return false;
  bool reads_output = mlirBlockGetNumArguments(body) > input_count &&
                      is_used(mlirBlockGetArgument(body, input_count));
  return op->kind == BASIC_PRODUCT || (op->output.rank == op->loop_count && !reads_output);
}
