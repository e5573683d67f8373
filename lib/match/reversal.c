#include "lib/match/reversal.h"

#include "lib/match/reshape.h"
#include "lib/support/inspect.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>

// A loop's index, or with `is_reversed`, `last` less that index.
typedef struct {
  int loop;
  bool is_reversed;
  int64_t last;
} AxisIndex;

static AxisIndex index_in_body(MlirValue value, MlirBlock body) {
  AxisIndex index = {0};
  MlirOperation op = defining_op(value);
  index.is_reversed =
      op_is(op, "arith.subi") && as_integer_constant(op_operand(op, 0), &index.last);
  index.loop = loop_of_index(index.is_reversed ? op_operand(op, 1) : value, body);
  return index;
}

// MLIR writes last - d as d * -1 + last.
static AxisIndex index_in_map(MlirAffineExpr expression) {
  AxisIndex index = {COMPOUND_INDEX};
  if (mlirAffineExprIsAAdd(expression)) {
    MlirAffineExpr product = mlirAffineBinaryOpExprGetLHS(expression);
    MlirAffineExpr last = mlirAffineBinaryOpExprGetRHS(expression);
    MlirAffineExpr minus_one = mlirAffineConstantExprGet(mlirAffineExprGetContext(last), -1);
    if (!mlirAffineExprIsAConstant(last) || !mlirAffineExprIsAMul(product) ||
        !mlirAffineExprEqual(mlirAffineBinaryOpExprGetRHS(product), minus_one))
      return index;
    index = (AxisIndex){COMPOUND_INDEX, true, mlirAffineConstantExprGetValue(last)};
    expression = mlirAffineBinaryOpExprGetLHS(product);
  }
  if (mlirAffineExprIsADim(expression))
    index.loop = (int)mlirAffineDimExprGetPosition(expression);
  return index;
}

// The index must run over the whole axis, and no other axis may follow its loop.
static bool follow(Reversal *reversal, int axis, AxisIndex index) {
  int64_t size = shape_of_value(reversal->source.value).sizes[axis];
  Shape output = shape_of_value(reversal->output.value);
  bool is_whole = false;
  for (int i = 0; i < output.rank; i++)
    is_whole |= reversal->output.loops[i] == index.loop && output.sizes[i] == size;
  bool is_free = is_whole && !HAS_BIT(operand_loops(&reversal->source), index.loop);
  reversal->source.loops[reversal->source.rank++] =
      (int8_t)(size == 1 ? CONSTANT_INDEX : index.loop);
  reversal->reversed |= index.is_reversed ? BIT(axis) : 0;
  return size == 1 || (is_free && size > 0 && (!index.is_reversed || index.last == size - 1));
}

static bool read_linalg(Reversal *reversal, const LinalgOp *linalg) {
  *reversal = (Reversal){linalg->loop_count, .output = linalg_operand(linalg, linalg->input_count)};
  MlirValue yielded = yielded_value(linalg->body, 0);
  MlirOperation extract = defining_op(yielded);
  if (op_is(extract, "tensor.extract"))
    reversal->source.value = op_operand(extract, 0);
  else if (linalg->input_count == 1 && is_body_argument(yielded, linalg->body, 0))
    reversal->source.value = op_operand(linalg->op, 0);
  if (!reversal->source.value.ptr || !is_plain_tensor(reversal->source.value) ||
      reversal->output.rank != linalg->loop_count ||
      operand_loops(&reversal->output) != ALL_AXES(linalg->loop_count))
    return false;
  MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(linalg->maps, 0));
  for (int axis = 0; axis < rank_of(reversal->source.value); axis++) {
    AxisIndex index = op_is(extract, "tensor.extract")
                          ? index_in_body(op_operand(extract, 1 + axis), linalg->body)
                          : index_in_map(mlirAffineMapGetResult(map, axis));
    if (!follow(reversal, axis, index))
      return false;
  }
  return true;
}

static bool read_tosa(Reversal *reversal, MlirOperation op) {
  IndexedOperand source = {op_operand(op, 0)};
  if (!is_plain_tensor(source.value))
    return false;
  for (; source.rank < rank_of(source.value); source.rank++)
    source.loops[source.rank] = (int8_t)source.rank;
  int64_t axis = op_integer(op, "axis");
  *reversal = (Reversal){source.rank, source, source, BIT(axis)};
  reversal->output.value = op_result(op, 0);
  return true;
}

bool reversal_read(Reversal *reversal, MlirOperation op) {
  LinalgOp linalg;
  if (op_is(op, "tosa.reverse"))
    return read_tosa(reversal, op);
  return linalg_read(&linalg, op) && linalg.operand_count == linalg.input_count + 1 &&
         read_linalg(reversal, &linalg);
}
