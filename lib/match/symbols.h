// What the symbols of a lifted computation stand for, and the algebra that depends on it.
#ifndef NORM_MATCH_SYMBOLS_H
#define NORM_MATCH_SYMBOLS_H

#include "lib/match/axis_parts.h"
#include "lib/match/polynomial.h"

typedef enum {
  // The element of the input.
  SYMBOL_INPUT,
  // An element of a tensor that is not looked into.
  SYMBOL_PARAMETER,
  // A dynamic size of the input.
  SYMBOL_SIZE,
  // Of the input, over some parts of its axes.
  SYMBOL_MEAN,
  SYMBOL_MEAN_SQUARE,
  // Functions of an argument.
  SYMBOL_SQRT,
  SYMBOL_INVERSE,
  SYMBOL_EXP,
  SYMBOL_ERF,
  SYMBOL_TANH,
  SYMBOL_RELU,
  // One of two arms, by the argument's sign.
  SYMBOL_CHOICE,
} SymbolKind;

enum { NO_ARM = -1 };

typedef struct {
  SymbolKind kind;
  // The axis of a size.
  int axis;
  // What a statistic is taken over, or what a parameter varies along.
  AxisParts parts;
  // A parameter, and its sizes.
  MlirValue tensor;
  RelativeSizes sizes;
  // Of a function. For a parameter, what it was computed as, if that is valid.
  Polynomial argument;
  // Of a choice: for a positive argument and for a negative one, and which it takes for zero and
  // for NaN. With NO_ARM, it is NaN too.
  Polynomial arms[2];
  int zero_arm;
  int nan_arm;
} Symbol;

enum { INPUT_SYMBOL = 0 };

typedef struct {
  int count;
  Symbol symbols[MAX_SYMBOLS];
} Symbols;

// The polynomial that is this symbol, which is added unless it is there.
Polynomial symbols_intern(Symbols *table, const Symbol *symbol);
Polynomial symbols_function(Symbols *table, SymbolKind kind, Polynomial argument);
Polynomial symbols_size(Symbols *table, RelativeSize size);
// As a bit set.
uint64_t symbols_of_kind(const Symbols *table, SymbolKind kind);
// Those that occur in the value, and in the arguments and arms of its functions.
uint64_t symbols_within(const Symbols *table, const Polynomial *value);

// `element` is the type that the function is computed in.
Polynomial symbols_apply(Symbols *table, ScalarFunction function, const Polynomial *arguments,
                         Element element);
// The sum over one range of the input.
Polynomial symbols_sum(Symbols *table, const Polynomial *summand, StrideRange range);
// The variance over some parts: the mean square less the squared mean.
Polynomial symbols_variance(Symbols *table, const AxisParts *parts);
bool symbols_is_variance(Symbols *table, const Polynomial *a);

#endif
