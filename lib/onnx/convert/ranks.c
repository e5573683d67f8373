#include "lib/onnx/convert/ranks.h"

#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

enum { MAX_STEPS = 4096 };

static bool keeps_or_raises_rank(MlirOperation op) {
  return op_is_any(op, "onnx.Add", "onnx.Sub", "onnx.Mul", "onnx.Div", "onnx.Sum", "onnx.Cast",
                   "onnx.Identity", "onnx.Relu", "onnx.LayerNormalization",
                   "onnx.RMSNormalization") &&
         mlirOperationGetNumResults(op) > 0;
}

// Whether some result that follows from the value is declared with this rank.
static bool leads_to_rank(Value value, int rank) {
  Value pending[64] = {value};
  int count = 1;
  for (int step = 0; count > 0 && step < MAX_STEPS; step++) {
    value = pending[--count];
    if (has_shape(type_of(value)))
      return rank_of(value) == rank;
    FOR_EACH_USE(use, value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (keeps_or_raises_rank(user) && count < COUNT_OF(pending))
        pending[count++] = op_result(user, 0);
    }
  }
  return false;
}

bool node_infer_rank(Node *node, Value ranked) {
  if (mlirOperationGetNumResults(node->op) != 1)
    return false;
  Value result = op_result(node->op, 0);
  Shape shape = shape_of_value(ranked);
  if (!mlirTypeIsAUnrankedTensor(type_of(result)) || !leads_to_rank(result, shape.rank))
    return false;
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = shape.sizes[axis] == 1 ? DYNAMIC_SIZE : shape.sizes[axis];
  return node_record_type(node, shape_tensor_type(&shape, scalar_of(type_of(result))));
}
