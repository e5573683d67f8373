#include "lib/kernel/linalg/phase_op.h"

static int broadcast_input(const LinalgEmitter *e, PhaseOp *op, Value tensor) {
  Shape shape = tensor.ptr ? shape_of_value(tensor) : (Shape){0};
  int loops[MAX_RANK] = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    int dim = e->recipe->rank - shape.rank + axis;
    loops[axis] = shape.sizes[axis] == 1 && e->grid.shape.sizes[dim] != 1 ? CONSTANT_ZERO : dim;
  }
  return generic_input(&op->generic, tensor, loops);
}

void phase_op_add_inputs(const LinalgEmitter *e, PhaseOp *op, TensorSet reads, VariableSet uses) {
  for (const Phase *inlined = e->recipe->phases; inlined < e->first_op; inlined++)
    reads |= inlined->reads;
  for (int i = 0; i < MAX_TENSORS; i++)
    op->tensors[i] = broadcast_input(e, op, HAS_BIT(reads, i) ? e->tensors[i] : NO_VALUE);
  for (int i = 0; i < MAX_VARIABLES; i++)
    op->variables[i] = broadcast_input(e, op, HAS_BIT(uses, i) ? e->variables[i] : NO_VALUE);
}

Env phase_op_open(const LinalgEmitter *e, PhaseOp *op) {
  generic_open(e->b, &op->generic);
  Env env = {e->b, e->recipe};
  for (int i = 0; i < MAX_TENSORS; i++)
    if (op->tensors[i] >= 0)
      env.tensors[i] = ir_widen(e->b, generic_element(&op->generic, op->tensors[i]));
  for (int i = 0; i < MAX_VARIABLES; i++)
    env.variables[i] = generic_element(&op->generic, op->variables[i]);
  for (const Phase *inlined = e->recipe->phases; inlined < e->first_op; inlined++)
    inlined->formula(&env);
  return env;
}

static void add_output(const LinalgEmitter *e, PhaseOp *op, const Extents *extents,
                       Element element) {
  generic_output(&op->generic, ir_empty(e->b, extents, ir_element_type(e->b, element)), NULL);
}

void phase_op_add_outputs(const LinalgEmitter *e, PhaseOp *op, const Extents *extents,
                          VariableSet variables, TensorSet tensors) {
  for (int i = count_bits(variables); i > 0; i--)
    add_output(e, op, extents, e->recipe->element);
  FOR_EACH_BIT(tensor, tensors)
    add_output(e, op, extents, e->recipe->tensors[tensor].element);
}

void phase_op_close(LinalgEmitter *e, PhaseOp *op, const Env *env, VariableSet variables,
                    TensorSet tensors) {
  Value values[MAX_VARIABLES + MAX_TENSORS];
  Value *next = values;
  FOR_EACH_BIT(i, variables)
    *next++ = ir_convert(e->b, env->variables[i], e->recipe->element);
  FOR_EACH_BIT(i, tensors)
    *next++ = ir_convert(e->b, env->tensors[i], e->recipe->tensors[i].element);
  generic_close(e->b, &op->generic, values);
  next = values;
  FOR_EACH_BIT(i, variables)
    e->variables[i] = *next++;
  FOR_EACH_BIT(i, tensors)
    e->tensors[i] = *next++;
}
