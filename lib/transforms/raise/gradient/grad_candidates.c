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

typedef enum {
  // A statistic, or no descendant of the input.
  FORM_OTHER,
  // Made of the input's element and its statistics alone.
  FORM_OF_INPUT,
  // Made of another tensor too.
  FORM_MIXED,
} Form;

typedef struct {
  Descendants list;
  Form forms[MAX_DESCENDANTS];
} Forms;

static Form form_of(const Reader *r, const Forms *f, Value tensor) {
  int index = descendants_find(&f->list, defining_op(tensor));
  return tensor.ptr == r->norm->input.ptr ? FORM_OF_INPUT
         : index < 0                      ? FORM_OTHER
                                          : f->forms[index];
}

// What follows from a mixed tensor is not read, which keeps the later layers out of the reader.
static Form read_form(Reader *r, const Forms *f, Value tensor) {
  MlirOperation op = defining_op(tensor);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (form_of(r, f, mlirOperationGetOperand(op, i)) == FORM_MIXED)
      return FORM_MIXED;
  if (!grid_fits(&r->table.grid, tensor, r->table.grid.all))
    return FORM_OTHER;
  Polynomial value = reader_read(r, tensor, r->table.grid.all);
  if (!value.is_valid || atoms_tensors(&r->table, &value) != BIT(INPUT_ATOM))
    return FORM_MIXED;
  return HAS_BIT(polynomial_symbols(&value), INPUT_ATOM) ? FORM_OF_INPUT : FORM_OTHER;
}

Candidates grad_candidates(Reader *r) {
  Candidates list = {0};
  Forms f = {0};
  descendants_init(&f.list, r->norm->input, mlirOperationGetBlock(r->norm->root.op));
  for (int i = 0; i < f.list.count; i++) {
    f.forms[i] = read_form(r, &f, f.list.values[i]);
    StructuredOp product;
    Value factors[MAX_STRUCTURED_OPERANDS];
    if (!structured_op_read(&product, defining_op(f.list.values[i])) ||
        !structured_op_applies(&product, FUNCTION_MULTIPLY) ||
        large_inputs(r, &product, factors) != 2 || factors[0].ptr == factors[1].ptr)
      continue;
    for (int side = 0; side < 2; side++)
      if (form_of(r, &f, factors[side]) == FORM_OF_INPUT)
        add_with_sources(r, &list, factors[1 - side]);
  }
  return list;
}
