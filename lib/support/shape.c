#include "lib/support/shape.h"

#include <inttypes.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

bool has_shape(MlirType type) {
  return mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type) &&
         mlirShapedTypeGetRank(type) <= MAX_RANK;
}

Shape shape_of(MlirType type) {
  Shape shape = {.rank = (int)mlirShapedTypeGetRank(type)};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = mlirShapedTypeGetDimSize(type, axis);
  return shape;
}

Shape shape_of_value(MlirValue value) {
  return shape_of(type_of(value));
}

int rank_of(MlirValue value) {
  return (int)mlirShapedTypeGetRank(type_of(value));
}

int lanes_of(MlirType type) {
  return mlirTypeIsAVector(type) ? (int)mlirShapedTypeGetDimSize(type, 0) : 1;
}

bool shape_equal(const Shape *a, const Shape *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, (size_t)a->rank * sizeof(int64_t)) == 0;
}

int64_t shape_count(const Shape *shape, AxisSet axes) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (!HAS_BIT(axes, axis))
      continue;
    if (shape->sizes[axis] == DYNAMIC_SIZE)
      return DYNAMIC_SIZE;
    if (__builtin_mul_overflow(count, shape->sizes[axis], &count))
      count = INT64_MAX;
  }
  return count;
}

bool shape_is_within_limit(const Shape *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->sizes[axis] > 0 && __builtin_mul_overflow(count, shape->sizes[axis], &count))
      return false;
  return count <= MAX_ELEMENTS;
}

Shape shape_reduced(const Shape *shape, AxisSet axes) {
  Shape reduced = *shape;
  for (int axis = 0; axis < shape->rank; axis++)
    if (HAS_BIT(axes, axis))
      reduced.sizes[axis] = 1;
  return reduced;
}

MlirType shape_tensor_type(const Shape *shape, MlirType element) {
  return mlirRankedTensorTypeGet(shape->rank, shape->sizes, element, mlirAttributeGetNull());
}

Description describe_shape(const Shape *shape, Element element) {
  Text text = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->sizes[axis] == DYNAMIC_SIZE)
      text_printf(&text, "?x");
    else
      text_printf(&text, "%" PRId64 "x", shape->sizes[axis]);
  }
  Description description = describe("%s%s", text_string(&text), element_name(element));
  text_deinit(&text);
  return description;
}
