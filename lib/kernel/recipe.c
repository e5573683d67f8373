#include "lib/kernel/recipe.h"

#include "lib/kernel/reduction.h"

#include <inttypes.h>

Pair pair_in(const Env *env, int variable) {
  return (Pair){env->variables[variable], env->variables[LOW_WORD + variable]};
}

void set_pair(Env *env, int variable, Pair value) {
  value = pair_normalize(env->b, value);
  env->variables[variable] = value.high;
  env->variables[LOW_WORD + variable] = value.low;
}

VariableSet recipe_with_low_words(const Recipe *recipe, VariableSet variables) {
  return recipe->needs_extra_precision ? variables | variables << LOW_WORD : variables;
}

void recipe_add_phase(Recipe *recipe, Phase phase) {
  TensorSet present = recipe_tensors(recipe);
  phase.reads &= present;
  phase.writes &= present;
  phase.absorbable &= present;
  phase.uses =
      recipe_with_low_words(recipe, phase.uses) & phases_from(recipe, recipe->phases).defines;
  Reduction *reduction = &phase.reduction;
  reduction->combiner = reduction->combiner ? reduction->combiner : &COMBINE_SUM;
  for (int i = 0; i < accumulator_count(reduction); i++)
    phase.defines |= recipe_with_low_words(recipe, BIT(accumulator_variable(reduction, i)));
  phase.defines |= reduction->is_centered ? BIT(reduction->pivot) : 0;
  phase.defines |= has_prescale(recipe, reduction) ? BIT(reduction->prescale) : 0;
  recipe->phases[recipe->phase_count++] = phase;
}

static Recipe without_variables(const Recipe *recipe, VariableSet variables) {
  Recipe rest = *recipe;
  rest.prescales &= ~variables;
  for (Phase *phase = rest.phases; phase < rest.phases + rest.phase_count; phase++) {
    phase->uses &= ~variables;
    phase->defines &= ~variables;
  }
  return rest;
}

Recipe recipe_without_prescales(const Recipe *recipe) {
  return without_variables(recipe, recipe->prescales);
}

Recipe recipe_in_single_words(const Recipe *recipe, bool widens) {
  Recipe single = without_variables(recipe, ~bits_below(LOW_WORD));
  single.needs_extra_precision = widens;
  single.is_widened = widens && recipe->element != ELEMENT_F64;
  single.element = widens ? ELEMENT_F64 : recipe->element;
  return single.is_widened ? recipe_without_prescales(&single) : single;
}

static bool are_alike(const Recipe *recipe, int a, int b) {
  bool alike = HAS_BIT(recipe->kept, a) == HAS_BIT(recipe->kept, b);
  for (const KernelTensor *t = recipe->tensors; t < recipe->tensors + MAX_TENSORS; t++)
    alike =
        alike && HAS_BIT(t->varies, a) == HAS_BIT(t->varies, b) && !HAS_BIT(t->dynamic_strides, a);
  return alike;
}

static AxisSet renumber(AxisSet old_dims, const AxisSet *joined, int rank) {
  AxisSet dims = 0;
  for (int dim = 0; dim < rank; dim++)
    dims |= old_dims & joined[dim] ? BIT(dim) : 0;
  return dims;
}

void recipe_simplify(Recipe *recipe, AxisSet joined[MAX_DIMS]) {
  const Recipe old = *recipe;
  AxisSet present = 0;
  for (int dim = 0; dim < old.rank; dim++)
    present |= old.sizes[dim] != 1 ? BIT(dim) : 0;
  bool needs_stand_in = !(old.kept & present);
  int rank = 0;
  if (needs_stand_in)
    joined[rank++] = 0;
  int previous = NO_DIM;
  FOR_EACH_BIT(dim, present) {
    if (previous == NO_DIM || !are_alike(&old, previous, dim))
      joined[rank++] = 0;
    joined[rank - 1] |= BIT(dim);
    previous = dim;
  }

  recipe->rank = rank;
  for (int dim = 0; dim < rank; dim++)
    recipe->sizes[dim] = recipe_count(&old, joined[dim]);
  AxisSet stand_in = needs_stand_in ? BIT(0) : 0;
  recipe->kept = renumber(old.kept, joined, rank) | stand_in;
  TensorSet spanning = BIT(0) | recipe_written(&old);
  FOR_EACH_BIT(tensor, recipe_tensors(&old)) {
    KernelTensor *row = &recipe->tensors[tensor];
    row->varies = renumber(row->varies, joined, rank) | (HAS_BIT(spanning, tensor) ? stand_in : 0);
    row->dynamic_strides = renumber(row->dynamic_strides, joined, rank);
  }
}

void recipe_describe(const Recipe *recipe, Text *text) {
  for (int dim = 0; dim < recipe->rank; dim++)
    text_printf(text, "%" PRId64 "x", recipe->sizes[dim]);
  text_printf(text, "%s %s %" PRIx64, recipe->name, element_name(recipe->element), recipe->kept);
  text_printf(text, " %d%s", recipe->prologue.element, recipe->is_in_place ? " in place" : "");
  text_printf(text, "%s", recipe->needs_extra_precision ? " extra precision" : "");
  FOR_EACH_BIT(i, recipe_tensors(recipe)) {
    const KernelTensor *row = &recipe->tensors[i];
    text_printf(text, " %d:%s:%" PRIx64, i, element_name(row->element), row->varies);
    if (row->is_view)
      text_printf(text, ":%" PRIx64, row->dynamic_strides);
  }
  for (const Phase *p = recipe->phases; p < recipe->phases + recipe->phase_count; p++)
    text_printf(text, " %s:%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%a", p->name, p->reads,
                p->writes, p->uses, p->defines, p->reduction.variance_floor);
  for (int i = 0; i < MAX_SETTINGS; i++)
    text_printf(text, " %a", recipe->settings[i]);
}

AxisSet recipe_reduced(const Recipe *recipe) {
  return ALL_AXES(recipe->rank) & ~recipe->kept;
}

AxisSet dims_from(const Recipe *recipe, int first) {
  return ALL_AXES(recipe->rank) & ~bits_below(first);
}

int64_t recipe_count(const Recipe *recipe, AxisSet dims) {
  int64_t count = 1;
  bool is_dynamic = false;
  FOR_EACH_BIT(dim, dims) {
    is_dynamic |= recipe->sizes[dim] == DYNAMIC_SIZE;
    count *= recipe->sizes[dim] == DYNAMIC_SIZE ? 1 : recipe->sizes[dim];
  }
  return is_dynamic && count ? DYNAMIC_SIZE : count;
}

bool can_collapse(const Recipe *recipe, TensorSet tensors, AxisSet dims) {
  FOR_EACH_BIT(tensor, tensors) {
    AxisSet varies = recipe->tensors[tensor].varies & dims;
    if ((varies && varies != dims) ||
        recipe->tensors[tensor].dynamic_strides & dims & bits_below(last_bit(dims)))
      return false;
  }
  return true;
}

TensorSet recipe_tensors(const Recipe *recipe) {
  TensorSet present = 0;
  for (int tensor = 0; tensor < MAX_TENSORS; tensor++)
    present |= recipe->tensors[tensor].element ? BIT(tensor) : 0;
  return present;
}

TensorSet recipe_written(const Recipe *recipe) {
  return phases_from(recipe, recipe->phases).writes;
}

TensorSet recipe_summed(const Recipe *recipe) {
  TensorSet summed = 0;
  FOR_EACH_BIT(tensor, recipe_element_map(recipe)->writes)
    summed |= recipe->tensors[tensor].varies != ALL_AXES(recipe->rank) ? BIT(tensor) : 0;
  return summed;
}

TensorSet recipe_full_size(const Recipe *recipe, TensorSet tensors) {
  TensorSet full = 0;
  FOR_EACH_BIT(tensor, tensors)
    if (recipe_count(recipe, ALL_AXES(recipe->rank) & ~recipe->tensors[tensor].varies) == 1)
      full |= BIT(tensor);
  return full;
}

const Phase *recipe_element_map(const Recipe *recipe) {
  return &recipe->phases[recipe->phase_count - 1];
}

int recipe_reduction_count(const Recipe *recipe, const Phase *end) {
  int count = 0;
  for (const Phase *phase = recipe->phases; phase < (end ? end : recipe_element_map(recipe));
       phase++)
    count += phase->kind == PHASE_REDUCE;
  return count;
}

const Phase *after_fiber_maps(const Phase *first) {
  while (first->kind == PHASE_MAP_FIBERS)
    first++;
  return first;
}

static Phase unite(const Phase *first, const Phase *end, bool only_reductions) {
  Phase all = {0};
  for (const Phase *phase = first; phase < end; phase++) {
    if (only_reductions && phase->kind != PHASE_REDUCE)
      continue;
    all.reads |= phase->reads;
    all.writes |= phase->writes;
    all.uses |= phase->uses;
    all.defines |= phase->defines;
  }
  return all;
}

Phase phases_together(const Phase *first, const Phase *end) {
  return unite(first, end, false);
}

Phase phases_from(const Recipe *recipe, const Phase *first) {
  return unite(first, recipe->phases + recipe->phase_count, false);
}

Phase all_reductions(const Recipe *recipe) {
  return unite(recipe->phases, recipe_element_map(recipe), true);
}
