// The arithmetic of a Reduction, on scalars or vectors, which all back ends share.
#ifndef NORM_KERNEL_MOMENTS_H
#define NORM_KERNEL_MOMENTS_H

#include "lib/kernel/recipe.h"

// A reduction keeps a sum for the product of each term with term 0. If it is centered, each of
// those is followed by the sum of that term alone, and term 0 is counted from the pivot.
enum { MAX_SUMS = 2 * MAX_TERMS };
int sum_count(const Reduction *reduction);
int term_of_sum(const Reduction *reduction, int sum);
bool sum_is_product(const Reduction *reduction, int sum);
// The variable that gets the sum's moment.
int variable_of_sum(const Reduction *reduction, int sum);

// Adds one element's terms to the sums. The pivot is null if there is none to subtract.
void sums_add_terms(Builder *b, const Reduction *reduction, const Value *terms, Value pivot,
                    Value *sums);
// Adds `weight` elements of which only the moments are known, in the variables `part`.
void sums_add_part(Builder *b, const Reduction *reduction, const Value *part, Value pivot,
                   Value weight, Value *sums);
// Kahan's summation: `lost` keeps what rounding has taken from `total`. An infinite total turns to
// NaN unless `keeps_infinity`.
void add_compensated(Builder *b, Value term, Value *total, Value *lost, bool keeps_infinity);

// One over a number of elements, which is an index.
Value share_of_one(Builder *b, Value count, Element element);
// Sets the reduction's variables.
void set_moments(Builder *b, const Reduction *reduction, Value pivot, const Value *sums,
                 Value share, Value *variables);
// Whether the pivot is so far from the mean that the variance has lost digits to cancellation.
Value pivot_is_far(Builder *b, const Reduction *reduction, const Value *variables);

// A power of two for term 0 to be multiplied by, given about how large that is, so that no sum
// overflows and nothing that matters beside the variance's floor underflows.
Value scale_for(Builder *b, const Reduction *reduction, Value magnitude);
// Turns the moments into those of term 0 times a power of two.
void rescale_moments(Builder *b, const Reduction *reduction, Value power, Value *variables);

// A number as the sum of two floats.
typedef struct {
  Value hi;
  Value lo;
} FloatPair;

// `lo` is null unless the value is wider than `element`.
FloatPair split_float(Builder *b, Value value, Element element);

// A reduction that is split leaves the moments of each part in a scratch buffer, as an array of
// parts x moments x fibers. These give its size for each part, and where a part has a variable.
Value partials_per_part(Builder *b, const Recipe *recipe, Value fibers);
Value partials_start(Builder *b, const Recipe *recipe, Value fibers, Value part, int variable);

#endif
