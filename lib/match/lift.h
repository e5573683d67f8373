// Lifts a computation in linalg or TOSA to a polynomial in one element of a chosen tensor, the
// input. It looks through the bounds of ops, broadcasts, reshapes, and casts that lose nothing of
// the input's precision. Whatever it can't follow becomes a parameter. A result is exact for real
// numbers, but does not say how the program rounds.
#ifndef NORM_MATCH_LIFT_H
#define NORM_MATCH_LIFT_H

#include "lib/match/symbols.h"

// A value in a structured op's body or a whole tensor. It lifts only if it has as many elements as
// the input.
typedef struct {
  MlirOperation op;
  MlirValue value;
} Root;

// A tensor with the shape that the root is computed in.
MlirValue root_tensor(Root root);

enum { MAX_COUNTERS = 64, MAX_VISITED = 512 };

typedef enum {
  // Arithmetic on parameters alone gives a new parameter, and on constants a constant.
  LIFT_USUAL,
  // The square root of a tensor whose elements are all equal stays a symbol: it may be a deviation.
  LIFT_SPLAT_ROOTS,
  // Arithmetic on parameters is followed too.
  LIFT_PARAMETERS,
  // Minima, maxima and selects become choices, and every function of parameters a new parameter.
  LIFT_NEIGHBOURS,
} LiftMode;

// It is large: keep it off the stack.
typedef struct {
  // For the caller to set.
  LiftMode mode;
  // Null, or a parameter whose functions are followed as the input's are.
  MlirValue gate;
  // Null, or one more tensor that is not looked into.
  MlirValue leaf;
  // Whether a parameter must keep its rounding, even to a type that is as precise as the input's.
  bool keeps_roundings;

  MlirValue input;
  RelativeSizes sizes;
  Symbols table;
  // Why a part of the computation became a parameter, or null.
  const char *obstacle;
  // Whether the root has another number of elements than the input, or reads it in another order.
  bool is_misaligned;
  // What was subtracted from the input itself, even if that is zero. Invalid if nothing was.
  Polynomial subtracted;
  // The least upper bound of the ReLUs, which the polynomial leaves out.
  double ceiling;
  // Whether a minimum, maximum or clamp asks to ignore NaN.
  bool ignores_nan;

  // The tensors and scalars that were looked into.
  MlirValue visited[MAX_VISITED];
  int visited_count;
  int steps;
  // Of all liftings since the caller cleared it.
  int total_steps;
  int depth;
  int splat_count;
  // Where in the input's flat index each counter starts, once a read of the input has shown it.
  RelativeSize bases[MAX_COUNTERS];
  int counter_count;
  // What each read of the input took from each counter.
  struct {
    int counter;
    StrideRange range;
  } reads[MAX_VISITED];
  int read_count;
} Lifter;

// Invalid if the root does not have the input's number of elements.
Polynomial lift(Lifter *lifter, MlirValue input, Root root);
// For a tensor that has one element for each index of a range of the input, such as a statistic.
Polynomial lift_along(Lifter *lifter, MlirValue input, MlirValue tensor, StrideRange range);
// The symbols of the gate in the last lifting, as a bit set.
uint64_t lifter_gate_symbols(const Lifter *lifter);
// Whether the last lifting looked into the value.
bool lifter_has_visited(const Lifter *lifter, MlirValue value);

#endif
