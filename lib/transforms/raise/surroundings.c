#include "lib/transforms/raise/surroundings.h"

#include "lib/match/walk.h"
#include "lib/support/inspect.h"

// Whether it depends on the input, and only through reductions.
static bool is_statistic_of(Value value, Value input) {
  return !surely_depends_on(value, input, THROUGH_ELEMENTWISE_OPS) &&
         surely_depends_on(value, input, THROUGH_ANY_OP);
}

bool is_centred(Lifter *l, const SpelledNorm *norm) {
  StructuredOp structured;
  if (!structured_op_read(&structured, defining_op(norm->input)) || structured.reduced)
    return false;
  for (int i = 0; i < structured.input_count; i++) {
    Value operand = structured.operands[i].value;
    if (!structured.operands[i].rank || !float_in(operand))
      continue;
    lift_anew(l, source_of(operand), norm->input);
    FOR_EACH_BIT(index, polynomial_symbols(&l->subtracted)) {
      const Symbol *symbol = &l->table.symbols[index];
      if (symbol->kind == SYMBOL_MEAN ||
          (symbol->kind == SYMBOL_PARAMETER && is_statistic_of(symbol->tensor, l->basis.input) &&
           !parts_fill(&symbol->parts, &l->sizes)))
        return true;
    }
  }
  return false;
}

//===--- Corrections of the mean ---===//

// After lifting the norm.
static bool is_correction(const Lifter *l, const SpelledNorm *norm, Value addend) {
  if (surely_depends_on(addend, norm->input, THROUGH_ELEMENTWISE_OPS))
    return false;
  ValueSet ancestors = ancestors_of(addend, THROUGH_ANY_OP);
  bool is_of_mean = value_set_has(&ancestors, norm->parameters[OPERAND_MEAN].tensor);
  for (int i = 0; !is_of_mean && i < ancestors.count; i++)
    is_of_mean =
        lifter_has_visited(l, ancestors.values[i]) && is_reduced_value(ancestors.values[i]);
  return is_of_mean && !value_set_has(&ancestors, norm->root);
}

static bool adds_correction(const Lifter *l, const SpelledNorm *norm, Value later) {
  StructuredOp structured;
  Value sum = later;
  if (is_plain_tensor(sum) && structured_op_read(&structured, defining_op(sum)) &&
      structured.body.ptr)
    sum = yielded_value(structured.body, (int)mlirOpResultGetResultNumber(sum));
  MlirOperation op = defining_op(sum);
  int arity = 0;
  ScalarFunction function = function_of(op, &arity);
  if (function != FUNCTION_ADD && function != FUNCTION_SUBTRACT && function != FUNCTION_FMA)
    return false;
  for (int i = 0; i < arity; i++)
    if (is_correction(l, norm, op_operand(op, i)))
      return surely_depends_on(sum, norm->root, THROUGH_ELEMENTWISE_OPS);
  return false;
}

// A correction of the mean's rounding is zero in real numbers. So if the mean is in the
// polynomial's added term, that term is no correction.
static bool adds_mean_itself(Lifter *l, Value input, Value later) {
  Polynomial y = lift_anew(l, input, later);
  Polynomial numerator, rest;
  int deviation = next_bit(polynomial_symbols(&y) & symbols_of_kind(&l->table, SYMBOL_SQRT), 0);
  return deviation >= 0 && polynomial_split(&y, deviation, -1, &numerator, &rest) &&
         (polynomial_symbols(&rest) & symbols_of_kind(&l->table, SYMBOL_MEAN));
}

bool corrects_its_mean(Lifter *l, const SquareRoot *square_root, const SpelledNorm *norm) {
  // A correction comes within a few ops of the norm.
  enum { LOOK_AHEAD = 24 };
  Value given = norm->parameters[OPERAND_MEAN].tensor;
  bool is_rounded = given.ptr ? !element_holds(float_in(norm->input), float_in(given))
                              : norm->subtract_mean && norm->reduced.count;
  if (!is_rounded)
    return false;
  lift_anew(l, norm->input, norm->root);
  Value bias = norm->parameters[OPERAND_BIAS].tensor;
  bool found = bias.ptr && is_correction(l, norm, bias);
  const ValueSet *roots = &square_root->roots;
  int first = value_set_find(roots, norm->root) + 1;
  for (int i = first; !found && i < first + LOOK_AHEAD && i < roots->count; i++) {
    if (adds_correction(l, norm, roots->values[i])) {
      found = !adds_mean_itself(l, norm->input, roots->values[i]);
      lift_anew(l, norm->input, norm->root);
    }
  }
  return found;
}

//===--- Backward passes ---===//

// The op, if each element of the use's tensor is read once, along with `more` other tensors as
// large.
static bool read_with_others(StructuredOp *structured, MlirOpOperand use, int more) {
  int index = (int)mlirOpOperandGetOperandNumber(use);
  if (!structured_op_read(structured, mlirOpOperandGetOwner(use)) ||
      index >= structured->input_count)
    return false;
  AxisSet all = operand_loops(&structured->operands[structured->input_count]) | structured->reduced;
  Value own = structured->operands[index].value;
  for (int i = 0; i < structured->input_count; i++)
    more -= operand_loops(&structured->operands[i]) == all &&
            structured->operands[i].value.ptr != own.ptr;
  return operand_loops(&structured->operands[index]) == all && more <= 0;
}

bool is_summed(Value tensor) {
  FOR_EACH_USE(use, tensor) {
    StructuredOp sum;
    if (read_with_others(&sum, use, 0) && sum.reduced)
      return true;
  }
  return false;
}

bool is_read_by_backward_pass(Value tensor) {
  FOR_EACH_USE(use, tensor) {
    StructuredOp product;
    if (!read_with_others(&product, use, 1) || !structured_op_applies(&product, FUNCTION_MULTIPLY))
      continue;
    if (product.reduced || is_summed(op_result(product.op, 0)))
      return true;
  }
  return false;
}

bool is_made_of_sums(Value tensor) {
  ValueSet ancestors = ancestors_of(tensor, THROUGH_ELEMENTWISE_OPS);
  for (int i = 0; i < ancestors.count; i++)
    if (is_reduced_value(ancestors.values[i]))
      return true;
  return false;
}

bool has_norm_op(Value tensor, MlirBlock block) {
  ValueSet forms = descendants_of(tensor, block, THROUGH_RESHAPES);
  value_set_add(&forms, tensor);
  NormOp op;
  for (const Value *form = forms.values; form < forms.values + forms.count; form++)
    FOR_EACH_USE(use, *form)
      if (norm_op_match(mlirOpOperandGetOwner(use), &op) && norm_op_computes_statistics(&op) &&
          source_of(op.operands[OPERAND_INPUT]).ptr == source_of(tensor).ptr)
        return true;
  return false;
}
