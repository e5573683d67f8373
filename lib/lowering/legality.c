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

static bool is_f64(MlirValue value) {
  return float_in(value) == ELEMENT_F64;
}

bool has_f64(MlirOperation op) {
  return op_has_value(op, is_f64);
}

static bool check_operands(const NormOp *op) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    MlirValue value = op->operands[operand];
    if (value.ptr && !has_shape(type_of(value)))
      return op_error(op->operation, "can't be lowered: its %s is unranked (%s)",
                      operand_name(operand), describe_type(type_of(value)).text);
  }
  return !in_memory_space(op).ptr ||
         op_error(op->operation, "can't be lowered: %s is not in the default memory space",
                  describe_type(type_of(in_memory_space(op))).text);
}

bool check_lowerable(MlirOperation root, bool (*check)(const NormOp *, const void *),
                     const void *target) {
  bool ok = true;
  NormOp op;
  FOR_EACH_NESTED_OP(each, root)
    if (is_any_norm_op(each) && norm_op_decode(each, &op))
      ok &= check_operands(&op) && (!check || check(&op, target));
  return ok;
}
