#include "lib/transforms/plain_op.h"

#include "dialect/attributes.h"

bool is_plain_op(const NormOp *op, uint64_t operands) {
  FOR_EACH_BIT(operand, ALL_AXES(OPERAND_COUNT) & ~(operands | BIT(OPERAND_INPUT)))
    if (op->operands[operand].ptr)
      return false;
  // A scale_shift is the elementwise steps alone.
  uint64_t known = BIT(ATTRIBUTE_ACTIVATION) | BIT(ATTRIBUTE_NEGATIVE_SLOPE) |
                   BIT(ATTRIBUTE_GATE_ACTIVATION) | BIT(ATTRIBUTE_GATE_AT) |
                   BIT(ATTRIBUTE_RETURN_SUM);
  NormOp usual = norm_op_defaults(op->kind, op->operands[OPERAND_INPUT]);
  return (!is_quantized(op->output_element) || HAS_BIT(operands, OPERAND_QUANT_SCALE)) &&
         !(differing_attributes(op, &usual) & op_info(OP_SCALE_SHIFT)->attributes & ~known);
}

bool has_gate_at(const NormOp *op, GateAt place) {
  return op->operands[OPERAND_GATE].ptr && op->gate_at == place;
}

void keep_source_element(NormOp *op, Element element) {
  op->return_sum |= element != float_in(op->operands[OPERAND_INPUT]);
  op->sum_element = element;
}

Element arithmetic_of(const NormOp *op) {
  Element input = float_in(op->operands[OPERAND_INPUT]);
  return element_for_arithmetic(element_for_arithmetic(input, norm_op_source_element(op)),
                                op->output_element ? op->output_element : input);
}
