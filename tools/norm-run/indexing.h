// How the references find, for each element of the input, its parameters and its statistics.
#ifndef NORM_RUN_INDEXING_H
#define NORM_RUN_INDEXING_H

#include "dialect/op.h"
#include "tools/common/array.h"

// Maps each element of the input to one of `count` places. Along each axis, runs of elements share
// a place, and the next run is a stride further.
typedef struct {
  int64_t runs[MAX_RANK];
  int64_t strides[MAX_RANK];
  int64_t count;
} Mapping;

// `places` has the input's rank, and sizes that divide the input's.
Mapping map_onto(const Shape *input, const Shape *places);
Mapping map_parameter(const NormOp *op, const Shape *input, const Shape *parameter);
Shape statistics_shape(const NormOp *op, const Shape *input);

// Visits the input's elements in row-major order.
typedef struct {
  const Array *input;
  int64_t index;
  int64_t coordinates[MAX_RANK];
} Cursor;

Cursor cursor_at(const Array *input, int64_t index);
bool is_inside(const Cursor *at);
void advance(Cursor *at);
int64_t place_of(const Cursor *at, const Mapping *mapping);

#endif
