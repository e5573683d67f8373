// The phases that find the linear map which normalizes s, from its own statistics or from given
// ones.
#ifndef NORM_KERNEL_NORM_STATISTICS_H
#define NORM_KERNEL_NORM_STATISTICS_H

#include "lib/kernel/norm/formulas.h"

// The first variables of a recipe: the Statistics of s, and the Linear. They share PRESCALE.
enum { PIVOT, VARIANCE, MEAN_OFFSET, SHIFT, SLOPE, INTERCEPT, PRESCALE, FIRST_FREE_VARIABLE };
#define STATISTICS (BIT(PIVOT) | BIT(VARIANCE) | BIT(MEAN_OFFSET) | BIT(PRESCALE))
#define LINEAR (BIT(SHIFT) | BIT(SLOPE) | BIT(INTERCEPT))

Statistics statistics_in(const Env *env);
Linear linear_in(const Env *env);
void set_linear(Env *env, Linear linear);

// Names them, and gives the recipe its prescale if it needs one.
void use_statistics_variables(Recipe *recipe, const NormOp *op);
// The reduction of s, for an op that computes its statistics.
Phase measuring_phase(const NormOp *op);
// Defines the Linear. A scale_shift has none.
void add_normalizer(Recipe *recipe, const NormOp *op);

#endif
