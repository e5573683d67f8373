#include "lib/transforms/plain_op.h"

#include "dialect/attributes.h"
#include "lib/builder/ir.h"

bool is_plain_op(const NormOp *op, uint64_t operands) {
  FOR_EACH_BIT(operand, ALL_AXES(OPERAND_COUNT) & ~(operands | BIT(OPERAND_INPUT)))
    if (op->operands[operand].ptr)
      return false;
  // A scale_shift is the elementwise steps alone.
  uint64_t known = BIT(ATTRIBUTE_ACTIVATION) | BIT(ATTRIBUTE_RETURN_SUM);
  NormOp usual = norm_op_defaults(op->kind, op->operands[OPERAND_INPUT]);
  if (differing_attributes(op, &usual) & op_info(OP_SCALE_SHIFT)->attributes & ~known)
    return false;
  Element element = float_of(type_of(op->operands[OPERAND_INPUT]));
  FOR_EACH_BIT(result, op_info(OP_SCALE_SHIFT)->results)
    if (op->results[result].ptr && float_of(type_of(op->results[result])) != element)
      return false;
  return true;
}
