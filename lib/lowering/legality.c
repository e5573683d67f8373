// What every lowering checks before it changes anything.
#include "lib/lowering/lowering.h"

#include "dialect/op.h"
#include "lib/support/diagnostics.h"

static MlirWalkResult check_op(MlirOperation operation, void *all_ranked) {
  NormOp op;
  if (!is_norm_op(operation) || !norm_op_decode(operation, &op))
    return MlirWalkResultAdvance;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    MlirValue value = op.operands[operand];
    if (value.ptr && !has_shape(mlirValueGetType(value))) {
      *(bool *)all_ranked =
          op_error(operation, "can't be lowered: its %s is unranked (%s)", operand_name(operand),
                   describe_type(mlirValueGetType(value)).text);
      break;
    }
  }
  return MlirWalkResultAdvance;
}

bool check_ranked(MlirOperation root) {
  bool all_ranked = true;
  mlirOperationWalk(root, check_op, &all_ranked, MlirWalkPreOrder);
  return all_ranked;
}
