#include "lib/kernel/summed.h"

#include "lib/kernel/reduction.h"

// With no reduction, the maps of fibers are cheaper to run again.
VariableSet saved_variables(const Recipe *recipe) {
  bool is_needed = recipe_summed(recipe) && recipe_reduction_count(recipe, NULL);
  return is_needed ? recipe_element_map(recipe)->uses : 0;
}

// The saved variables take the recipe's empty rows in turn.
int tensor_of_variable(const Recipe *recipe, int variable) {
  int row = 0;
  for (int earlier = count_bits(saved_variables(recipe) & bits_below(variable));
       row < MAX_TENSORS - 1; row++)
    if (!recipe->tensors[row].element && earlier-- == 0)
      break;
  return row;
}

static TensorSet variable_tensors(const Recipe *recipe) {
  TensorSet tensors = 0;
  FOR_EACH_BIT(variable, saved_variables(recipe))
    tensors |= BIT(tensor_of_variable(recipe, variable));
  return tensors;
}

static Recipe with_variable_tensors(const Recipe *recipe) {
  Recipe derived = *recipe;
  derived.whole = recipe;
  FOR_EACH_BIT(variable, saved_variables(recipe))
    derived.tensors[tensor_of_variable(recipe, variable)] =
        (KernelTensor){recipe->variable_names[variable], recipe->element, recipe->kept};
  return derived;
}

static TensorSet sums_of(const Recipe *sums) {
  return sums->phases[1].writes;
}

// Term i goes to the i-th of the sums, through variable i.
static void list_terms(Env *env) {
  const Recipe *whole = env->recipe->whole;
  Env inner = *env;
  inner.recipe = whole;
  fill_values(inner.variables, MAX_VARIABLES, NO_VALUE);
  Value low_words[MAX_TENSORS] = {0};
  inner.low_words = low_words;
  FOR_EACH_BIT(variable, saved_variables(whole)) {
    Value *tensor = &inner.tensors[tensor_of_variable(whole, variable)];
    inner.variables[variable] = tensor->ptr ? *tensor : env->variables[variable];
    *tensor = NO_VALUE;
  }
  const Phase *map = recipe_element_map(whole);
  for (const Phase *phase = recipe_reduction_count(whole, NULL) ? map : whole->phases; phase <= map;
       phase++)
    phase->formula(&inner);
  Pair *term = env->terms;
  FOR_EACH_BIT(tensor, sums_of(env->recipe))
    *term++ = (Pair){ir_convert(env->b, inner.tensors[tensor], whole->element), low_words[tensor]};
  FOR_EACH_BIT(tensor, map->writes & ~recipe_summed(whole))
    env->tensors[tensor] = inner.tensors[tensor];
}

static void write_sums(Env *env) {
  const Value *mean = env->variables;
  FOR_EACH_BIT(tensor, sums_of(env->recipe))
    env->tensors[tensor] = sum_from_mean(env, *mean++);
}

Recipe recipe_of_sums(const Recipe *recipe, TensorSet *remaining, bool has_variable_tensors) {
  const KernelTensor *first = recipe->tensors;
  while (!HAS_BIT(*remaining, first - recipe->tensors))
    first++;
  TensorSet written = 0;
  FOR_EACH_BIT(tensor, *remaining)
    if (recipe->tensors[tensor].varies == first->varies &&
        count_bits(written) < MAX_REDUCTION_TERMS)
      written |= BIT(tensor);
  *remaining &= ~written;

  Recipe sums = has_variable_tensors ? with_variable_tensors(recipe) : *recipe;
  sums.whole = recipe;
  sums.name = first->name;
  sums.kept = first->varies;
  sums.prescales = 0;
  sums.prologue.formula = NULL;
  sums.phase_count = 0;
  Reduction means = {count_bits(written)};
  for (int term = 0; term < MAX_REDUCTION_TERMS; term++) {
    means.values[term] = term;
    sums.variable_names[term] = "mean";
  }
  const Phase *map = recipe_element_map(recipe);
  TensorSet reads =
      phases_together(recipe_reduction_count(recipe, NULL) ? map : recipe->phases, map + 1).reads;
  recipe_add_phase(&sums, (Phase){"add_up", PHASE_REDUCE, list_terms,
                                  .reads = reads | variable_tensors(recipe), .reduction = means});
  sums.phases->uses = has_variable_tensors ? 0 : saved_variables(recipe);
  recipe_add_phase(&sums, (Phase){"write", PHASE_MAP_FIBERS, write_sums, .writes = written,
                                  .uses = ALL_AXES(MAX_REDUCTION_TERMS)});
  recipe_add_phase(&sums, (Phase){"nothing", PHASE_MAP_ELEMENTS});
  return sums;
}
