#include "lib/transforms/raise/gradient/grad_candidates.h"

#include "lib/support/inspect.h"

// Lists the inputs of an elementwise op that are as large as the norm's, but for its scale.
static int large_inputs(const Reader *r, const StructuredOp *structured, Value *inputs) {
  int count = 0;
  for (int i = 0; i < structured->input_count; i++) {
    Value input = structured->operands[i].value;
    if (grid_fits(&r->table.grid, input, r->table.grid.all) && !is_scale_of(r->norm, input))
      inputs[count++] = input;
  }
  return count;
}

// The one large tensor that another is computed from, unless that has more precision.
static Value step_back(const Reader *r, Value tensor) {
  MlirOperation op = defining_op(tensor);
  StructuredOp structured;
  Value inputs[MAX_STRUCTURED_OPERANDS];
  if (is_plain_reshape(op))
    return mlirOperationGetOperand(op, 0);
  return structured_op_read(&structured, op) && !structured.reduced &&
                 large_inputs(r, &structured, inputs) == 1 &&
                 element_holds(float_of(type_of(tensor)), float_of(type_of(inputs[0])))
             ? inputs[0]
             : NO_VALUE;
}

static void add_with_sources(const Reader *r, Candidates *list, Value tensor) {
  enum { MAX_STEPS = 6 };
  for (int step = 0; tensor.ptr && step < MAX_STEPS; step++, tensor = step_back(r, tensor)) {
    bool is_new = list->count < MAX_CANDIDATES && tensor.ptr != r->norm->input.ptr &&
                  float_of(type_of(tensor)) && grid_fits(&r->table.grid, tensor, r->table.grid.all);
    for (int i = 0; i < list->count; i++)
      is_new &= list->values[i].ptr != tensor.ptr;
    if (!is_new)
      return;
    list->values[list->count++] = tensor;
  }
}

static bool is_form_of_input(Reader *r, Value tensor) {
  Polynomial value = reader_read(r, tensor, r->table.grid.all);
  return HAS_BIT(polynomial_symbols(&value), INPUT_ATOM) &&
         atoms_tensors(&r->table, &value) == BIT(INPUT_ATOM);
}

Candidates grad_candidates(Reader *r) {
  Candidates list = {0};
  Descendants descendants;
  descendants_init(&descendants, r->norm->input, mlirOperationGetBlock(r->norm->root.op));
  for (int i = 0; i < descendants.count; i++) {
    StructuredOp product;
    Value factors[MAX_STRUCTURED_OPERANDS];
    if (!structured_op_read(&product, defining_op(descendants.values[i])) ||
        !structured_op_applies(&product, FUNCTION_MULTIPLY) ||
        large_inputs(r, &product, factors) != 2 || factors[0].ptr == factors[1].ptr)
      continue;
    for (int side = 0; side < 2; side++)
      if (is_form_of_input(r, factors[side]))
        add_with_sources(r, &list, factors[1 - side]);
  }
  return list;
}
