// The arithmetic of a Reduction, on scalars or vectors, which all back ends share.
#ifndef NORM_KERNEL_REDUCTION_H
#define NORM_KERNEL_REDUCTION_H

#include "lib/kernel/recipe.h"

// A reduction keeps a sum for the product of each term with term 0. If it is centered, each of
// those is followed by the sum of that term alone, and term 0 is counted from the pivot. A plain
// one has only the sums of the terms.
enum { MAX_ACCUMULATORS = 2 * MAX_REDUCTION_TERMS, SUM_OF_FIRST_TERM = 1 };
int accumulator_count(const Reduction *reduction);
int accumulator_term(const Reduction *reduction, int sum);
bool accumulates_product(const Reduction *reduction, int sum);
// The variable that gets the sum's moment.
int accumulator_variable(const Reduction *reduction, int sum);

// A list of sums has their high words. If the style keeps remainders, the low words follow them.
Pair sum_in(const Env *env, const Reduction *reduction, const Value *sums, int sum);
void set_sum(const Env *env, const Reduction *reduction, Value *sums, int sum, Pair value);
// Adds the env's terms to the sums. The pivot is null if there is none to subtract.
void sums_add_terms(const Env *env, const Reduction *reduction, Value pivot, Value *sums);
// Adds `weight` elements of which only the moments are known, in the variables of `part`.
void sums_add_part(const Env *part, const Reduction *reduction, Value pivot, Value weight,
                   Value *sums);
// Kahan's summation: `lost` keeps what rounding has taken from `total`. An infinite total turns to
// NaN unless `keeps_infinity`.
void add_compensated(Builder *b, Value term, Value *total, Value *compensation,
                     bool keeps_infinity);

// One over a number of elements, which is an index.
Value reciprocal_count(Builder *b, Value count, Element element);
// In a map of fibers. It is zero for a fiber with no elements.
Value sum_from_mean(const Env *env, Value mean);
// Sets the reduction's variables.
void set_moments(Env *env, const Reduction *reduction, Value pivot, const Value *sums, Pair share);
// Whether the pivot is so far from the mean that a product has lost digits to cancellation.
Value pivot_is_far(const Env *env, const Reduction *reduction, Value share);

bool has_prescale(const Recipe *recipe, const Reduction *reduction);
// Whether moments that were taken with no prescale may have overflowed, or underflowed where that
// matters beside the variance's floor. It holds for a fiber with an infinity or a NaN too.
Value moments_need_prescale(Builder *b, const Reduction *reduction, const Value *variables);
// A prescale under which neither happens, given the greatest magnitude of term 0.
Value prescale_for(Builder *b, const Reduction *reduction, Value magnitude);
// x * prescale - pivot, where either may be null, computed in that order on any target.
Value prescaled(Builder *b, Value x, Value prescale, Value pivot);
// Divides a moment by the prescale, if there is one. A variance takes this twice.
Value unprescaled(Builder *b, Value moment, Value prescale);
// Turns the env's moments into those of term 0 times a power of two.
void rescale_moments(Env *env, const Reduction *reduction, Value power);

// A reduction that is split leaves the moments of each part in a scratch buffer, as an array of
// parts x moments x fibers. These give its size for each part, and where a part has a variable.
Value partials_per_part(Builder *b, const Recipe *recipe, Value fibers);
Value partials_start(Builder *b, const Recipe *recipe, Value fibers, Value part, int variable);

#endif
