// The loops of a linalg.generic together with its inputs, so that reshaping the loops reshapes
// every input that follows them.
#ifndef NORM_KERNEL_LINALG_DOMAIN_H
#define NORM_KERNEL_LINALG_DOMAIN_H

#include "lib/builder/tensor.h"
#include "lib/kernel/recipe.h"

// The inputs are a recipe's tensors, and then its variables.
enum { FIRST_VARIABLE = MAX_TENSORS, INPUT_COUNT = MAX_TENSORS + MAX_VARIABLES };

typedef struct {
  // Null if it is not read.
  Value tensor;
  // As generic_input takes them. They rise.
  int loops[MAX_LOOPS];
} Input;

typedef struct {
  Extents loops;
  AxisSet reduced;
  Input inputs[INPUT_COUNT];
} Domain;

// These take and give sizes as values, with constants for the static ones.
void extents_set(Extents *extents, int axis, Value size);
void extents_append(Extents *extents, Value size);
Value extents_size(Builder *b, const Extents *extents, int axis);
// A tensor whose axes follow the loops `along`.
Input input_along(Value tensor, AxisSet along);

// Makes one loop of neighbouring reduced ones, where every input follows all of them or none.
void domain_join(Builder *b, Domain *domain);
void domain_slice(Builder *b, Domain *domain, int loop, Value start, Value length);
// Makes a nest of reduced loops of one, whose size is the product of theirs.
void domain_split(Builder *b, Domain *domain, int loop, const Extents *factors);

// The same two for one tensor, and the inverse of the second.
Value ir_slice_axis(Builder *b, Value tensor, int axis, Value start, Value length);
Value ir_split_axis(Builder *b, Value tensor, int axis, const Extents *factors);
Value ir_join_axes(Builder *b, Value tensor, AxisSet starts);

#endif
