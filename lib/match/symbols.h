// What the symbols of a lifted computation stand for, and the algebra that depends on it.
#ifndef NORM_MATCH_SYMBOLS_H
#define NORM_MATCH_SYMBOLS_H

#include "lib/match/axis_parts.h"
#include "lib/match/polynomial.h"

typedef enum {
  // An element of the input, and in a backward pass of the output's gradient.
  SYMBOL_INPUT,
  SYMBOL_GRAD,
  // An element of a tensor that is not looked into.
  SYMBOL_PARAMETER,
  // A dynamic size of the input.
  SYMBOL_SIZE,
  // Over some parts of the axes: of the input, of its square, and of any other product of symbols.
  SYMBOL_MEAN,
  SYMBOL_MEAN_SQUARE,
  SYMBOL_MEAN_PRODUCT,
  // The input's greatest magnitude over some parts.
  SYMBOL_GREATEST,
  // Functions of an argument.
  SYMBOL_SQRT,
  SYMBOL_INVERSE,
  SYMBOL_ABS,
  SYMBOL_EXP,
  SYMBOL_ERF,
  SYMBOL_TANH,
  SYMBOL_ROUND,
  // One of two arms, by the argument's sign.
  SYMBOL_CHOICE,
} SymbolKind;

enum { NO_ARM = -1 };

typedef struct {
  SymbolKind kind;
  // The axis of a size.
  int axis;
  // What a mean is taken over, or what a tensor varies along.
  AxisParts parts;
  // The input, the gradient or a parameter, and its sizes.
  MlirValue tensor;
  RelativeSizes sizes;
  // Of a mean or a function. For a parameter that is another plus a constant, that sum.
  Polynomial argument;
  // Of a choice: for a positive argument and for a negative one, and which it takes for zero and
  // for NaN. With NO_ARM, it is NaN too.
  Polynomial arms[2];
  int zero_arm;
  int nan_arm;
} Symbol;

// Every table starts with these two.
enum { INPUT_SYMBOL, GRAD_SYMBOL };
#define INPUT_AND_GRAD (BIT(INPUT_SYMBOL) | BIT(GRAD_SYMBOL))

typedef struct {
  // The number of elements for each statistic, or 0 if that is not known. A constant that is this
  // number or its inverse, as the program had to round it, counts as exact.
  double exact_count;
  // The least upper bound of the ReLUs, which their symbols leave out.
  double ceiling;
  int count;
  Symbol symbols[MAX_SYMBOLS];
} Symbols;

// The polynomial that is this symbol, which is added unless it is there.
Polynomial symbols_intern(Symbols *table, const Symbol *symbol);
Polynomial symbols_function(Symbols *table, SymbolKind kind, Polynomial argument);
Polynomial symbols_constant(const Symbols *table, double value, Element element);
Polynomial symbols_size(Symbols *table, RelativeSize size);
// As a bit set.
uint64_t symbols_of_kind(const Symbols *table, SymbolKind kind);
// Those that occur in the value, and in the arguments and arms of its means and functions.
uint64_t symbols_within(const Symbols *table, const Polynomial *value);

// `element` is the type that the function is computed in.
Polynomial symbols_apply(Symbols *table, ScalarFunction function, const Polynomial *arguments,
                         Element element);
Polynomial symbols_mean(Symbols *table, Polynomial value, const AxisParts *parts);
Polynomial symbols_sum(Symbols *table, Polynomial value, const AxisParts *parts);
// The maximum of the input's magnitude, or of such a maximum. Invalid for any other value.
Polynomial symbols_greatest(Symbols *table, const Polynomial *value, AxisParts parts);
// The input's mean and variance, as a norm has them. An RMS norm has 0 and the mean square.
void symbols_statistics(Symbols *table, const AxisParts *parts, bool subtract_mean,
                        Polynomial *mean, Polynomial *variance);
bool symbols_is_variance(Symbols *table, const Polynomial *a);

#endif
