#include "lib/match/linalg.h"

#include "lib/support/inspect.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Dialect/Linalg.h>

AxisSet operand_loops(const IndexedOperand *operand) {
  AxisSet loops = 0;
  for (int axis = 0; axis < operand->rank; axis++)
    loops |= operand->loops[axis] < 0 ? 0 : BIT((unsigned)operand->loops[axis]);
  return loops;
}

int operand_axis(const IndexedOperand *operand, int loop) {
  for (int axis = 0; loop >= 0 && axis < operand->rank; axis++)
    if (operand->loops[axis] == loop)
      return axis;
  return -1;
}

static MlirAffineMap map_of(const LinalgOp *linalg, int operand) {
  return mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(linalg->maps, operand));
}

bool linalg_read(LinalgOp *linalg, MlirOperation op) {
  MlirAttribute maps = op.ptr ? mlirLinalgGetIndexingMapsAttribute(op) : (MlirAttribute){0};
  if (!maps.ptr || mlirArrayAttrGetNumElements(maps) != mlirOperationGetNumOperands(op))
    return false;
  int count = (int)mlirOperationGetNumOperands(op);
  *linalg = (LinalgOp){op, maps, op_body(op, 0), .operand_count = count,
                       .input_count = count - (int)mlirOperationGetNumResults(op)};
  for (int i = 0; i < count; i++) {
    MlirAffineMap map = map_of(linalg, i);
    if (mlirAffineMapGetNumDims(map) > MAX_RANK || mlirAffineMapGetNumResults(map) > MAX_RANK)
      return false;
    linalg->loop_count = (int)mlirAffineMapGetNumDims(map);
  }
  return true;
}

IndexedOperand linalg_operand(const LinalgOp *linalg, int index) {
  MlirAffineMap map = map_of(linalg, index);
  IndexedOperand operand = {op_operand(linalg->op, index), (int)mlirAffineMapGetNumResults(map)};
  for (int axis = 0; axis < operand.rank; axis++) {
    MlirAffineExpr expression = mlirAffineMapGetResult(map, axis);
    if (mlirAffineExprIsADim(expression))
      operand.loops[axis] = (int8_t)mlirAffineDimExprGetPosition(expression);
    else
      operand.loops[axis] = mlirAffineExprIsAConstant(expression) ? CONSTANT_INDEX : COMPOUND_INDEX;
  }
  return operand;
}

MlirValue linalg_destination(MlirValue result) {
  LinalgOp linalg;
  return linalg_read(&linalg, defining_op(result)) ? op_operand(linalg.op, tied_operand(result))
                                                   : (MlirValue){0};
}

bool is_in_linalg_body(MlirOperation op) {
  MlirOperation parent = op.ptr ? mlirOperationGetParentOperation(op) : op;
  return parent.ptr && op_is_of(parent, "linalg");
}

int loop_of_index(MlirValue index, MlirBlock body) {
  MlirOperation op = defining_op(index);
  return op_is(op, "linalg.index") && mlirBlockEqual(mlirOperationGetBlock(op), body)
             ? (int)op_integer(op, "dim")
             : COMPOUND_INDEX;
}

MlirValue yielded_value(MlirBlock body, int result) {
  return op_operand(mlirBlockGetTerminator(body), result);
}

bool is_body_argument(MlirValue value, MlirBlock body, int index) {
  MlirOperation op = defining_op(value);
  if (op_is(op, "arith.extf"))
    value = op_operand(op, 0);
  return mlirValueEqual(value, mlirBlockGetArgument(body, index));
}
