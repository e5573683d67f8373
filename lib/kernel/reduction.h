// The arithmetic of a Reduction, on scalars or vectors, which all back ends share. A back end only
// decides which elements go into which accumulators, and in what order those are merged.
#ifndef NORM_KERNEL_REDUCTION_H
#define NORM_KERNEL_REDUCTION_H

#include "lib/kernel/recipe.h"

// Folds a term into an accumulator, or gives the term as it would enter if that is null.
Value accumulate(Builder *b, const Combiner *combiner, Value accumulator, Value term);
// Only a sum rounds, and so needs compensation, weights for its parts and a division by its length.
bool is_sum(const Reduction *reduction);

// A reduction has an accumulator for each term, or for each product with term 0. A centered one has
// both: the product and then the term, with term 0 counted from the pivot.
enum { MAX_ACCUMULATORS = 2 * MAX_REDUCTION_TERMS, SUM_OF_FIRST_TERM = 1 };
int accumulator_count(const Reduction *reduction);
int accumulator_term(const Reduction *reduction, int i);
bool accumulates_product(const Reduction *reduction, int i);
// The variable that gets its result.
int accumulator_variable(const Reduction *reduction, int i);

// One that is null is left out. A sum may have low words, which keep what rounding takes from it.
typedef struct {
  Value high[MAX_ACCUMULATORS];
  Value low[MAX_ACCUMULATORS];
} Accumulators;

// Sets each to the combiner's identity.
Accumulators start_accumulators(Builder *b, const Reduction *reduction, Element element, int lanes,
                                bool wants_low_words);
// Folds in the terms of `env`. The pivot is null if there is none to subtract.
void accumulate_terms(const Env *env, const Reduction *reduction, Value pivot, Accumulators *into);
// Folds in `length` elements of which only the results are known, in the variables of `part`.
void accumulate_part(const Env *part, const Reduction *reduction, Value pivot, Value length,
                     Accumulators *into);
// Folds in the high words of others about the same pivot. Low words make that a compensated add.
void merge_accumulators(Builder *b, const Reduction *reduction, const Accumulators *from,
                        Accumulators *into);
// Kahan's summation. An infinite total turns to NaN unless `keeps_infinity`.
void add_compensated(Builder *b, Value term, Value *total, Value *compensation,
                     bool keeps_infinity);
// Sets the reduction's variables. `reciprocal` is one over the number of elements.
void finalize_reduction(Env *env, const Reduction *reduction, Value pivot, const Accumulators *from,
                        Pair reciprocal);

Value length_as_float(Builder *b, Value length, Element element);
// One over an index.
Value reciprocal_count(Builder *b, Value count, Element element);
// In a map of fibers. It is zero for a fiber with no elements.
Value sum_from_mean(const Env *env, Value mean);
// Whether the pivot is so far from the mean that a product has lost digits to cancellation.
Value pivot_is_far(const Env *env, const Reduction *reduction, Value reciprocal);

bool has_prescale(const Recipe *recipe, const Reduction *reduction);
// Whether squares that underflow can matter beside the variance's floor.
bool underflow_matters(const Reduction *reduction, Element element);
// Whether moments that were taken with no prescale may have overflowed, or underflowed where that
// matters beside the variance's floor. It holds for a fiber with an infinity or a NaN too.
Value moments_need_prescale(const Env *env, const Reduction *reduction);
// A prescale under which neither happens, given the greatest magnitude of term 0.
Value prescale_for(Builder *b, const Reduction *reduction, Value magnitude);
// x * prescale - pivot, where either may be null, computed in that order on any target.
Value prescaled(Builder *b, Value x, Value prescale, Value pivot);
// Divides a moment by the prescale, if there is one. A variance takes this twice.
Value unprescaled(Builder *b, Value moment, Value prescale);
// Turns the moments in `env` into those of term 0 times a power of two.
void rescale_moments(Env *env, const Reduction *reduction, Value power);

// A reduction that is split leaves the results of each part in a scratch buffer, as an array of
// parts x variables x fibers. These give its size for each part, and where a part has a variable.
Value partials_per_part(Builder *b, const Recipe *recipe, Value fibers);
Value partials_start(Builder *b, const Recipe *recipe, Value fibers, Value part, int variable);

#endif
