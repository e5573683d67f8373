#include "lib/kernel/linalg/phase_op.h"

// It broadcasts as in NumPy.
static Input broadcast_input(const Extents *loops, Value tensor) {
  Shape shape = shape_of_value(tensor);
  Input input = {tensor};
  for (int axis = 0; axis < shape.rank; axis++) {
    int loop = loops->shape.rank - shape.rank + axis;
    bool repeats = shape.sizes[axis] == 1 && loops->shape.sizes[loop] != 1;
    input.loops[axis] = repeats ? CONSTANT_ZERO : loop;
  }
  return input;
}

Domain domain_of(const LinalgEmitter *e, const Extents *loops, TensorSet reads, VariableSet uses) {
  Domain domain = {*loops, recipe_reduced(e->recipe)};
  FOR_EACH_BIT(i, reads | phases_together(e->recipe->phases, e->first_op).reads)
    if (e->tensors[i].ptr)
      domain.inputs[i] = broadcast_input(loops, e->tensors[i]);
  FOR_EACH_BIT(i, uses)
    if (e->variables[i].ptr)
      domain.inputs[FIRST_VARIABLE + i] = rank_of(e->variables[i]) == e->recipe->rank
                                              ? broadcast_input(loops, e->variables[i])
                                              : input_along(e->variables[i], e->recipe->kept);
  return domain;
}

PhaseOp phase_op_over(const Domain *domain, AxisSet reduced) {
  PhaseOp op = {{.rank = domain->loops.shape.rank, .reduced = reduced}};
  for (int i = 0; i < INPUT_COUNT; i++)
    op.handles[i] = generic_input(&op.generic, domain->inputs[i].tensor, domain->inputs[i].loops);
  return op;
}

Env phase_op_open(const LinalgEmitter *e, PhaseOp *op) {
  generic_open(e->b, &op->generic);
  Env env = {e->b, e->recipe, .fiber_length = e->fiber_length};
  for (int i = 0; i < MAX_TENSORS; i++)
    if (op->handles[i] >= 0)
      env.tensors[i] = ir_widen(e->b, generic_element(&op->generic, op->handles[i]));
  for (int i = 0; i < MAX_VARIABLES; i++)
    env.variables[i] = generic_element(&op->generic, op->handles[FIRST_VARIABLE + i]);
  for (const Phase *inlined = e->recipe->phases; inlined < e->first_op; inlined++)
    inlined->formula(&env);
  return env;
}

static void add_output(const LinalgEmitter *e, PhaseOp *op, const Extents *extents,
                       Element element) {
  generic_output(&op->generic, ir_empty(e->b, extents, ir_element_type(e->b, element)), NULL);
}

Env map_open(const LinalgEmitter *e, PhaseOp *op, const Extents *loops, const Phase *phase) {
  Domain domain = domain_of(e, loops, phase->reads, phase->uses);
  *op = phase_op_over(&domain, 0);
  for (int i = count_bits(phase->defines); i > 0; i--)
    add_output(e, op, loops, e->recipe->element);
  FOR_EACH_BIT(tensor, phase->writes)
    add_output(e, op, loops, e->recipe->tensors[tensor].element);
  return phase_op_open(e, op);
}

void map_close(LinalgEmitter *e, PhaseOp *op, const Env *env, const Phase *phase) {
  Value values[MAX_VARIABLES + MAX_TENSORS];
  Value *next = values;
  FOR_EACH_BIT(i, phase->defines)
    *next++ = ir_convert(e->b, env->variables[i], e->recipe->element);
  FOR_EACH_BIT(i, phase->writes)
    *next++ = ir_convert(e->b, env->tensors[i], e->recipe->tensors[i].element);
  generic_close(e->b, &op->generic, values);
  next = values;
  FOR_EACH_BIT(i, phase->defines)
    e->variables[i] = *next++;
  FOR_EACH_BIT(i, phase->writes)
    e->tensors[i] = *next++;
}
