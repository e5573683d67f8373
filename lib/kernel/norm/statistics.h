// The phases that find the linear map which normalizes s, the input after its gate and skip:
//
//   (s * PRESCALE - SHIFT) * SLOPE + INTERCEPT
#ifndef NORM_KERNEL_NORM_STATISTICS_H
#define NORM_KERNEL_NORM_STATISTICS_H

#include "lib/kernel/norm/steps.h"

// The first variables of a norm's recipe. The statistics are those of s * PRESCALE. Their mean is
// PIVOT + MEAN_OFFSET, and both are null where no mean is subtracted.
enum { PIVOT, VARIANCE, MEAN_OFFSET, SHIFT, SLOPE, INTERCEPT, PRESCALE, FIRST_FREE_VARIABLE };
#define STATISTICS (BIT(PIVOT) | BIT(VARIANCE) | BIT(MEAN_OFFSET) | BIT(PRESCALE))
#define LINEAR (BIT(SHIFT) | BIT(SLOPE) | BIT(INTERCEPT))

// Names them, and gives the recipe its prescale if it needs one.
void use_statistics_variables(Recipe *recipe, const NormOp *op);
// The reduction of s, for an op that computes its statistics.
Phase measuring_phase(const NormOp *op);
// Defines the linear map, from computed statistics or given ones. A scale_shift has none.
void add_normalizer(Recipe *recipe, const NormOp *op);

#endif
