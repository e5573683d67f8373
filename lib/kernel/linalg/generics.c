#include "lib/kernel/linalg/generics.h"

#include "lib/kernel/linalg/phase_op.h"
#include "lib/kernel/summed.h"

#include <string.h>

// One op for the maps from `first` up to `end`, which gives the variables that later phases use.
static void emit_maps(LinalgEmitter *e, const Phase *first, const Phase *end,
                      const Extents *extents, VariableSet needed) {
  Phase all = phases_together(first, end);
  all.uses &= ~all.defines;
  all.defines &= needed;
  if (!all.defines && !all.writes)
    return;
  PhaseOp op;
  Env env = map_open(e, &op, extents, &all);
  for (const Phase *map = first; map < end; map++)
    map->formula(&env);
  map_close(e, &op, &env, &all);
}

// As an op of its own, so that the later ones read one tensor.
static void emit_prologue(LinalgEmitter *e) {
  const Prologue *prologue = &e->recipe->prologue;
  Domain domain = domain_of(e, &e->grid, BIT(0) | prologue->reads, 0);
  PhaseOp op = phase_op_over(&domain, 0);
  generic_output(&op.generic, ir_empty(e->b, &e->grid, ir_element_type(e->b, prologue->element)),
                 NULL);
  Env env = phase_op_open(e, &op);
  prologue->formula(&env);
  e->tensors[0] = ir_convert(e->b, env.tensors[0], prologue->element);
  generic_close(e->b, &op.generic, &e->tensors[0]);
  FOR_EACH_BIT(tensor, prologue->reads)
    e->tensors[tensor] = NO_VALUE;
  FOR_EACH_BIT(tensor, prologue->copies)
    e->tensors[tensor] = e->tensors[0];
}

// Before the map of elements, which may then overwrite what these read.
static void emit_sums(const LinalgEmitter *e) {
  Value tensors[MAX_TENSORS];
  memcpy(tensors, e->tensors, sizeof tensors);
  FOR_EACH_BIT(variable, saved_variables(e->recipe))
    tensors[tensor_of_variable(e->recipe, variable)] = e->variables[variable];
  for (TensorSet remaining = recipe_summed(e->recipe); remaining;) {
    Recipe sums = recipe_of_sums(e->recipe, &remaining, true);
    emit_linalg(e->b, &sums, tensors);
  }
  FOR_EACH_BIT(tensor, recipe_summed(e->recipe))
    e->tensors[tensor] = tensors[tensor];
}

void emit_linalg(Builder *b, const Recipe *recipe, Value tensors[MAX_TENSORS]) {
  MathStyle style = {.may_contract = true, .is_double_word = recipe->needs_extra_precision};
  b = &(Builder){b->rewriter, b->context, b->location, style};
  LinalgEmitter e = {b, recipe, tensors, ir_extents(b, tensors[0]), .first_op = recipe->phases};
  e.fibers = extents_reduced(&e.grid, recipe_reduced(recipe));
  if (recipe_reduction_count(recipe, NULL))
    e.fiber_length = ir_count(b, &e.grid, recipe_reduced(recipe));
  Phase map = *recipe_element_map(recipe);
  if (recipe->prologue.formula && recipe->prologue.reads) {
    emit_prologue(&e);
    map.writes &= ~recipe->prologue.copies;
  }
  e.first_op = after_fiber_maps(recipe->phases);
  for (const Phase *phase = e.first_op; phase->kind == PHASE_REDUCE;) {
    const Phase *end = after_fiber_maps(phase + 1);
    emit_reduction(&e, phase);
    emit_maps(&e, phase + 1, end, &e.fibers, phases_from(recipe, end).uses);
    phase = end;
  }
  emit_sums(&e);
  map.writes &= ~recipe_summed(recipe);
  emit_maps(&e, &map, &map + 1, &e.grid, 0);
}
