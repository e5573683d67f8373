// Minima, maxima, clamps, comparisons and selects as symbols, and the pieces that they cut a
// function into.
#ifndef NORM_MATCH_CHOICES_H
#define NORM_MATCH_CHOICES_H

#include "lib/match/symbols.h"

// An op whose function is one of those, applied to its arguments. A comparison gives 1 or 0.
// Invalid for any other op. Every spelling of a ReLU gives the choice that max(x, 0) does.
Polynomial choice_of(Symbols *table, MlirOperation op, const Polynomial *arguments);

typedef struct {
  double least;
  double most;
} Interval;

// Takes the constant bounds off a value, and gives what they clamp it to. They need not keep NaN:
// torch-mlir's selects don't, though PyTorch's clamp does.
Interval strip_clamps(const Symbols *table, Polynomial *value);

// With the symbol `variable` at x. NaN if another symbol than that, choices and magnitudes occurs.
double value_at(const Symbols *table, const Polynomial *value, int variable, double x);

// Where some choice changes sides.
typedef struct {
  int count;
  double at[MAX_SYMBOLS];
} Kinks;

// The polynomial in `variable` alone that the value is around x, and up to the nearest of the
// kinks. Invalid if there is none, or if a choice depends on the variable in another way than
// linearly.
Polynomial piece_around(const Symbols *table, const Polynomial *value, int variable, double x,
                        Kinks *kinks);

#endif
