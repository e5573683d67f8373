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
    return mlirOperationGetOperand(op, 0);
  }
  if (!structured_op_read(&structured, op) || structured.reduced ||
      large_inputs(norm, &structured, inputs) != 1 ||
      !element_holds(float_of(type_of(tensor)), float_of(type_of(inputs[0]->value))))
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
                  float_of(type_of(tensor)) &&
                  index_is_in_order(&at, sizes_count(&l->sizes, UINT64_MAX));
    for (int i = 0; i < list->count; i++)
      is_new &= list->tensors[i].tensor.ptr != tensor.ptr;
    if (!is_new)
      return;
    list->tensors[list->count++] =
        (LiftedParameter){true, tensor, .sizes = index_sizes(&at, shape_of_value(tensor).rank)};
    tensor = step_back(l, norm, tensor, &at);
  }
}

typedef enum {
  // A statistic, or no descendant of the input.
  FORM_OTHER,
  // Made of the input's element and its statistics alone.
  FORM_OF_INPUT,
  // Made of another tensor too.
  FORM_MIXED,
} Form;

typedef struct {
  ValueSet tensors;
  Form forms[MAX_WALK];
} Forms;

static Form form_of(const Lifter *l, const Forms *f, Value tensor) {
  int index = value_set_find(&f->tensors, tensor);
  return tensor.ptr == l->basis.input.ptr ? FORM_OF_INPUT
         : index < 0                      ? FORM_OTHER
                                          : f->forms[index];
}

// What follows from a mixed tensor is not lifted, which keeps the later layers out of the lifter.
static Form read_form(Lifter *l, const Forms *f, Value tensor) {
  MlirOperation op = defining_op(tensor);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (form_of(l, f, mlirOperationGetOperand(op, i)) == FORM_MIXED)
      return FORM_MIXED;
  if (!place_tensor(&l->basis, tensor, &l->all, &(ElementIndex){0}))
    return FORM_OTHER;
  Polynomial value = lift(l, tensor);
  if (!value.is_valid ||
      (symbols_within(&l->table, &value) & symbols_of_kind(&l->table, SYMBOL_PARAMETER)))
    return FORM_MIXED;
  return HAS_BIT(polynomial_symbols(&value), INPUT_SYMBOL) ? FORM_OF_INPUT : FORM_OTHER;
}

void find_grad_candidates(Lifter *l, const SpelledNorm *norm, GradCandidates *list) {
  MlirBlock block = mlirOperationGetBlock(root_op(norm->root));
  Forms f = {descendants_of(norm->input, block, THROUGH_REDUCTIONS)};
  list->count = 0;
  for (int i = 0; i < f.tensors.count; i++) {
    f.forms[i] = read_form(l, &f, f.tensors.values[i]);
    StructuredOp product;
    const IndexedOperand *factors[MAX_STRUCTURED_OPERANDS];
    if (!structured_op_read(&product, defining_op(f.tensors.values[i])) ||
        !structured_op_applies(&product, FUNCTION_MULTIPLY) ||
        large_inputs(norm, &product, factors) != 2 ||
        factors[0]->value.ptr == factors[1]->value.ptr)
      continue;
    for (int side = 0; side < 2; side++)
      if (form_of(l, &f, factors[side]->value) == FORM_OF_INPUT)
        add_with_sources(l, norm, factors[1 - side], factors[side], list);
  }
}
