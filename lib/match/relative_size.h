// Sizes in terms of one tensor's, the input: a number times some of its dynamic sizes.
#ifndef NORM_MATCH_RELATIVE_SIZE_H
#define NORM_MATCH_RELATIVE_SIZE_H

#include "lib/support/shape.h"

typedef struct {
  // 0 for a size that is not known. A fraction where a dynamic axis has been split.
  double factor;
  AxisSet dynamic;
} RelativeSize;

#define UNKNOWN_SIZE ((RelativeSize){0})
#define UNIT_SIZE ((RelativeSize){1})

bool size_is_known(RelativeSize size);
// False if either is unknown.
bool size_equal(RelativeSize a, RelativeSize b);
bool size_is_unit(RelativeSize size);
RelativeSize size_times(RelativeSize a, RelativeSize b);
// Unknown unless `b` can divide `a`.
RelativeSize size_over(RelativeSize a, RelativeSize b);
bool size_divides(RelativeSize a, RelativeSize b);
// For two strides of one tensor.
bool size_less(RelativeSize a, RelativeSize b);

typedef struct {
  int rank;
  RelativeSize sizes[MAX_RANK];
} RelativeSizes;

RelativeSize sizes_count(const RelativeSizes *sizes, AxisSet axes);
bool sizes_are_known(const RelativeSizes *sizes);
// With the dynamic sizes as DYNAMIC_SIZE.
Shape sizes_shape(const RelativeSizes *sizes);

// The tensors whose sizes are given: the input, and in a backward pass the gradient of the output.
typedef struct {
  MlirValue input;
  // May be null.
  MlirValue grad;
  RelativeSizes grad_sizes;
} SizeBasis;

// These follow the ops that made a size back to the basis. One that doesn't lead there is unknown.
RelativeSizes basis_sizes(const SizeBasis *basis, MlirValue tensor);
RelativeSize basis_integer(const SizeBasis *basis, MlirValue integer);
// With the input alone as the basis.
RelativeSizes sizes_of(MlirValue tensor, MlirValue input);

#endif
