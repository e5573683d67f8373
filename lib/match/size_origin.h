// Where a dynamic size comes from, so that two sizes can be known to be equal before they exist.
// Raising, fusing, the ONNX conversion and the size rules all ask here.
#ifndef NORM_MATCH_SIZE_ORIGIN_H
#define NORM_MATCH_SIZE_ORIGIN_H

#include "lib/support/shape.h"

enum { IS_INTEGER = -1 };

// A number, or where `number` is DYNAMIC_SIZE, an axis of a tensor or with IS_INTEGER a scalar.
typedef struct {
  int64_t number;
  MlirValue value;
  int axis;
} SizeOrigin;

// The size as it is written. The integer may be an index.
SizeOrigin size_of_axis(MlirValue shaped, int axis);
SizeOrigin size_of_scalar(MlirValue integer);
// Moves to the operand that always has the same size, if the defining op has one.
bool size_step_back(SizeOrigin *size);

// The end of those steps.
SizeOrigin origin_of_axis(MlirValue tensor, int axis);
SizeOrigin origin_of_integer(MlirValue integer);
bool origins_are_equal(SizeOrigin a, SizeOrigin b);
// The candidates that the size meets first as all step back, as a bit set. It moves the candidates,
// and counts each step off `steps_left`.
uint64_t find_equal_sizes(SizeOrigin size, SizeOrigin *candidates, int count, int *steps_left);

AxisSet dynamic_axes(MlirValue shaped);

// The ONNX conversion marks the scf.if with which it broadcasts a dynamic size of 1. The first
// branch gives the operand as it is, and the second a copy of the same sizes as the result.
#define DYNAMIC_BROADCAST_MARK "onnx.dynamic_broadcast"
bool is_dynamic_broadcast(MlirOperation op);

#endif
