// The one reader of ops that give their first operand another shape.
#ifndef NORM_MATCH_RESHAPE_H
#define NORM_MATCH_RESHAPE_H

#include "lib/support/shape.h"

typedef enum {
  RESHAPE_NONE,
  // tensor.cast, which keeps each axis.
  RESHAPE_CAST,
  // Of a tensor or a memref. These two have groups.
  RESHAPE_COLLAPSE,
  RESHAPE_EXPAND,
  // tensor.reshape, whose second operand is a tensor of the new sizes.
  RESHAPE_TO_LIST,
  RESHAPE_TOSA,
} ReshapeKind;

typedef struct {
  ReshapeKind kind;
  MlirValue source;
  MlirValue result;
  // For each axis of the shorter shape, the axes of the longer one that make it up.
  int group_count;
  AxisSet groups[MAX_RANK];
} Reshape;

// RESHAPE_NONE for any other op, a null one, and one whose source or result fails has_shape.
ReshapeKind reshape_kind(MlirOperation op);
// False where that is RESHAPE_NONE.
bool reshape_read(Reshape *reshape, MlirOperation op);
// Whether it is a collapse or an expansion.
bool reshape_has_groups(const Reshape *reshape);
// The group that an axis of the longer shape is in, or -1.
int reshape_group_of(const Reshape *reshape, int axis);
// Given the source, the shape of the result, and the other way round.
Shape reshape_other_shape(const Reshape *reshape, MlirValue end);

// Ranked, without an encoding, and within MAX_RANK and MAX_ELEMENTS.
bool is_plain_tensor(MlirValue value);
// Of a plain tensor. DYNAMIC_SIZE if any of its sizes is.
int64_t element_count(MlirValue tensor);
// From one plain tensor to another.
bool is_plain_reshape(MlirOperation op);

#endif
