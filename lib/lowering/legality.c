// What every lowering checks before it changes anything.
#include "lib/lowering/lowering.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

MlirValue in_memory_space(const NormOp *op) {
  for (intptr_t i = 0; norm_op_is_on_buffers(op) && i < mlirOperationGetNumOperands(op->operation);
       i++) {
    MlirValue buffer = op_operand(op->operation, i);
    if (mlirMemRefTypeGetMemorySpace(type_of(buffer)).ptr)
      return buffer;
  }
  return (MlirValue){0};
}

bool has_f64(MlirOperation op) {
  bool found = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    found |= float_in(op_operand(op, i)) == ELEMENT_F64;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    found |= float_in(op_result(op, i)) == ELEMENT_F64;
  return found;
}

static MlirWalkResult check_op(MlirOperation operation, void *are_lowerable) {
  NormOp op;
  if (!is_any_norm_op(operation) || !norm_op_decode(operation, &op))
    return MlirWalkResultAdvance;
  if (in_memory_space(&op).ptr)
    *(bool *)are_lowerable =
        op_error(operation, "can't be lowered: %s is not in the default memory space",
                 describe_type(type_of(in_memory_space(&op))).text);
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    MlirValue value = op.operands[operand];
    if (value.ptr && !has_shape(type_of(value))) {
      *(bool *)are_lowerable = op_error(operation, "can't be lowered: its %s is unranked (%s)",
                                        operand_name(operand), describe_type(type_of(value)).text);
      break;
    }
  }
  return MlirWalkResultAdvance;
}

bool check_lowerable(MlirOperation root) {
  bool are_lowerable = true;
  mlirOperationWalk(root, check_op, &are_lowerable, MlirWalkPreOrder);
  return are_lowerable;
}
