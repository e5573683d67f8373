// Tensor types as plain C values.
#ifndef NORM_SUPPORT_SHAPE_H
#define NORM_SUPPORT_SHAPE_H

#include "lib/support/element.h"
#include "lib/support/text.h"

#include <stdint.h>

// The rank of an op's tensors. The linalg lowering cuts one of their axes in three.
enum { MAX_RANK = 32, MAX_LOOPS = MAX_RANK + 2 };
// Small enough that no byte offset, nor a size times a count of tiles or threads, overflows.
#define MAX_ELEMENTS (INT64_C(1) << 48)
// MLIR's own marker.
#define DYNAMIC_SIZE INT64_MIN

// Bit i stands for axis i.
typedef uint64_t AxisSet;
#define BIT(index) (UINT64_C(1) << (index))
#define HAS_BIT(set, index) ((((set) >> (index)) & 1) != 0)
// Axes 0 to rank - 1.
#define ALL_AXES(rank) (BIT(rank) - 1)
// Visits the members of a bit set in rising order.
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here.
#define FOR_EACH_BIT(index, set)                                                                   \
  for (int index = next_bit(set, 0); (index) >= 0; (index) = next_bit(set, (index) + 1))
// NOLINTEND(bugprone-macro-parentheses)

// The least member that is `from` or more, or -1.
static inline int next_bit(uint64_t set, int from) {
  return from < 64 && set >> from ? from + __builtin_ctzll(set >> from) : -1;
}

// The greatest member, or -1.
static inline int last_bit(uint64_t set) {
  return set ? 63 - __builtin_clzll(set) : -1;
}

// The bits under an index, which may be -1 for none.
static inline uint64_t bits_below(int index) {
  return index > 0 ? ALL_AXES(index) : 0;
}

static inline int count_bits(uint64_t set) {
  return __builtin_popcountll(set);
}

typedef struct {
  int rank;
  int64_t sizes[MAX_LOOPS];
} Shape;

// Whether shape_of can take the type: ranked, and within MAX_RANK.
bool has_shape(MlirType type);
Shape shape_of(MlirType type);
Shape shape_of_value(MlirValue value);
int rank_of(MlirValue value);
// Of a vector of rank 1, or 1 for a scalar.
int lanes_of(MlirType type);
bool shape_equal(const Shape *a, const Shape *b);
// DYNAMIC_SIZE if any of the axes is. It stops at INT64_MAX: only norm ops have limited sizes.
int64_t shape_count(const Shape *shape, AxisSet axes);
// Whether the static, nonzero sizes multiply to MAX_ELEMENTS at most.
bool shape_is_within_limit(const Shape *shape);
// The shape with size 1 on the axes.
Shape shape_reduced(const Shape *shape, AxisSet axes);
MlirType shape_tensor_type(const Shape *shape, MlirType element);
// As in "?x3xf32".
Description describe_shape(const Shape *shape, Element element);

#endif
