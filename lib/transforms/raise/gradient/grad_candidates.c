#include "lib/transforms/raise/gradient/grad_candidates.h"

#include "lib/match/placement.h"
#include "lib/support/inspect.h"

bool is_scale_of(const SpelledNorm *norm, Value tensor) {
  Value scale = norm->parameters[OPERAND_SCALE].tensor;
  return scale.ptr && source_of(scale).ptr == source_of(tensor).ptr;
}

// Lists the inputs that follow all of the op's loops, but for the norm's scale.
static int large_inputs(const SpelledNorm *norm, const StructuredOp *structured,
                        const IndexedOperand **inputs) {
  AxisSet loops =
      operand_loops(&structured->operands[structured->input_count]) | structured->reduced;
  int count = 0;
  for (const IndexedOperand *input = structured->operands;
       input < structured->operands + structured->input_count; input++)
    if (input->rank && operand_loops(input) == loops && !is_scale_of(norm, input->value))
      inputs[count++] = input;
  return count;
}

// To the one large tensor that another is computed from, unless that has more precision.
static Value step_back(const Lifter *l, const SpelledNorm *norm, Value tensor, ElementIndex *at) {
  MlirOperation op = defining_op(tensor);
  StructuredOp structured;
  const IndexedOperand *inputs[MAX_STRUCTURED_OPERANDS];
  if (is_plain_reshape(op)) {
    *at = place_source(&l->basis, op, at);
    return op_operand(op, 0);
  }
  if (!structured_op_read(&structured, op) || structured.reduced ||
      large_inputs(norm, &structured, inputs) != 1 ||
      !element_holds(float_in(tensor), float_in(inputs[0]->value)))
    return NO_VALUE;
  ElementIndex loops = index_of_loops(at, structured_result(&structured, tensor));
  *at = index_of_operand(&loops, inputs[0]);
  return inputs[0]->value;
}

// The factor gets its sizes from the other one, since nothing else ties a dynamic size of the
// gradient to the input's.
static void add_with_sources(const Lifter *l, const SpelledNorm *norm, const IndexedOperand *factor,
                             const IndexedOperand *other, GradCandidates *list) {
  enum { MAX_SOURCES = 6 };
  ElementIndex at;
  if (!place_tensor(&l->basis, other->value, &l->all, &at))
    return;
  ElementIndex loops = index_of_loops(&at, other);
  at = index_of_operand(&loops, factor);
  Value tensor = factor->value;
  for (int step = 0; tensor.ptr && step < MAX_SOURCES; step++) {
    bool is_new = list->count < MAX_GRAD_CANDIDATES && tensor.ptr != norm->input.ptr &&
                  float_in(tensor) && index_is_in_order(&at, sizes_count(&l->sizes, UINT64_MAX));
    for (int i = 0; i < list->count; i++)
      is_new &= list->tensors[i].tensor.ptr != tensor.ptr;
    if (!is_new)
      return;
    list->tensors[list->count++] =
        (LiftedParameter){true, tensor, .sizes = index_sizes(&at, rank_of(tensor))};
    tensor = step_back(l, norm, tensor, &at);
  }
}

// Whether it is made of the input's element and its statistics alone.
static bool is_form_of_input(Lifter *l, Value tensor) {
  Polynomial value = lift(l, tensor);
  return value.is_valid && HAS_BIT(polynomial_symbols(&value), INPUT_SYMBOL) &&
         !(symbols_within(&l->table, &value) & symbols_of_kind(&l->table, SYMBOL_PARAMETER));
}

void find_grad_candidates(Lifter *l, const SpelledNorm *norm, GradCandidates *list) {
  MlirBlock block = mlirOperationGetBlock(root_op(norm->root));
  ValueSet later = descendants_of(norm->input, block, THROUGH_REDUCTIONS);
  list->count = 0;
  for (int i = 0; i < later.count; i++) {
    StructuredOp product;
    const IndexedOperand *factors[MAX_STRUCTURED_OPERANDS];
    if (!structured_op_read(&product, defining_op(later.values[i])) ||
        !structured_op_applies(&product, FUNCTION_MULTIPLY) ||
        large_inputs(norm, &product, factors) != 2 ||
        factors[0]->value.ptr == factors[1]->value.ptr)
      continue;
    for (int side = 0; side < 2; side++)
      if (is_form_of_input(l, factors[side]->value))
        add_with_sources(l, norm, factors[1 - side], factors[side], list);
  }
}
