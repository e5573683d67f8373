// Summed tensors on back ends that would need atomics to add to them from the map of elements. Each
// becomes a reduction over its own dimensions, in a derived recipe that runs the map's formula
// again.
#ifndef NORM_KERNEL_SUMMED_H
#define NORM_KERNEL_SUMMED_H

#include "lib/kernel/recipe.h"

// The variables that the sums take from the phases before them.
VariableSet saved_variables(const Recipe *recipe);
// The derived recipes may have a tensor for each of those. This gives its row.
int tensor_of_variable(const Recipe *recipe, int variable);

// Writes some of the summed tensors in `remaining`, and takes them out of it. It refers to
// `recipe`. Unless it `has_variable_tensors`, its reduction uses the variables of `recipe` itself.
// The formula of that also sets the tensors that are not summed.
Recipe recipe_of_sums(const Recipe *recipe, TensorSet *remaining, bool has_variable_tensors);

#endif
