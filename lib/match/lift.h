// Lifts a computation in linalg or TOSA to a polynomial in one element of a chosen tensor, the
// input, and in means over its axes. A backward pass has a second such tensor, the gradient. It
// looks through the bounds of ops, broadcasts, reshapes, and casts that lose nothing of the input's
// precision. Whatever it can't follow becomes a parameter. A result is exact for real numbers, but
// does not say how the program rounds.
#ifndef NORM_MATCH_LIFT_H
#define NORM_MATCH_LIFT_H

#include "lib/match/symbols.h"
#include "lib/match/walk.h"

typedef enum {
  // Arithmetic on parameters alone gives a new parameter, and on constants a constant.
  LIFT_USUAL,
  // The square root of a tensor whose elements are all equal stays a symbol: it may be a deviation.
  LIFT_SPLAT_ROOTS,
  // Arithmetic on parameters is followed too.
  LIFT_PARAMETERS,
  // Every function of parameters is a new parameter, even a square root.
  LIFT_NEIGHBOURS,
  // Means of any product are followed, and not only those of the input and its square.
  LIFT_BACKWARD,
} LiftMode;

// Each value is lifted once for each element that is asked of it. A tensor brings a few scalars.
enum { MAX_LIFTED = 4 * MAX_WALK };

typedef struct {
  ElementIndex at;
  // Whether it is a tensor that stands as a parameter.
  bool is_opaque;
  Polynomial value;
} Lifted;

typedef struct {
  // The caller may set these before lifter_start, and also the basis's gradient and the table's
  // exact count.
  LiftMode mode;
  // Null, or a parameter whose functions are followed as the input's are.
  MlirValue gate;
  // Null, or one more tensor that is not looked into.
  MlirValue leaf;
  // Whether a parameter must keep its rounding, even to a type that is as precise as the input's.
  bool keeps_roundings;
  // Whether a tensor that mixes the input with another as large, but for the gradient, is a
  // parameter. Such a tensor, as a residual sum, starts the next layer.
  bool ends_at_next_layer;
  // If set, roundings, greatest magnitudes and parameters of this 8-bit type are followed too.
  Element quantizes_to;

  SizeBasis basis;
  RelativeSizes sizes;
  AxisParts all;
  // Whether the last root has another number of elements than was asked for, or another order.
  bool is_misaligned;

  // These tell of all that was lifted since the start.
  // Why a part of the computation became a parameter, or empty.
  Description obstacle;
  // What was subtracted from the input itself, even if that is zero. Invalid if nothing was.
  Polynomial subtracted;
  // Whether a minimum, maximum or clamp asks to ignore NaN.
  bool ignores_nan;

  int depth;
  int splat_count;
  int count;
  // The opaque tensors that are as large as the input.
  ValueSet dead_ends;
  Symbols table;
  MlirValue values[MAX_LIFTED];
  Lifted lifted[MAX_LIFTED];
} Lifter;

// For the caller to free. Null if memory runs out.
Lifter *lifter_create(LiftMode mode);
// Forgets all that was lifted, and its symbols.
void lifter_start(Lifter *lifter, MlirValue input);

// A root is a whole tensor, or a scalar in a linalg body. Invalid unless it is computed once for
// each element of the input.
Polynomial lift(Lifter *lifter, MlirValue root);
// Calls lifter_start first.
Polynomial lift_anew(Lifter *lifter, MlirValue input, MlirValue root);
// The same, for a root that is the input times a number, plus another. False if it is not.
bool lift_line(Lifter *lifter, MlirValue input, MlirValue root, double *slope, double *offset);
// For a root that runs along some parts of the input, such as a statistic.
Polynomial lift_along(Lifter *lifter, MlirValue root, const AxisParts *parts);

// The op that is the root's, or has it in its body.
MlirOperation root_op(MlirValue root);
// A tensor with the shape that the root is computed in.
MlirValue root_tensor(MlirValue root);

// The symbols of the gate, as a bit set.
uint64_t lifter_gate_symbols(const Lifter *lifter);
// Whether the value was looked into.
bool lifter_has_visited(const Lifter *lifter, MlirValue value);

#endif
