#include "dialect/shape.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

static const struct {
  const char *name;
  int bytes;
  bool (*matches)(MlirType);
  MlirType (*get)(MlirContext);
} ELEMENTS[] = {
    [ELEMENT_NONE] = {"none", 0, mlirTypeIsANone, mlirNoneTypeGet},
    [ELEMENT_F16] = {"f16", 2, mlirTypeIsAF16, mlirF16TypeGet},
    [ELEMENT_BF16] = {"bf16", 2, mlirTypeIsABF16, mlirBF16TypeGet},
    [ELEMENT_F32] = {"f32", 4, mlirTypeIsAF32, mlirF32TypeGet},
    [ELEMENT_F64] = {"f64", 8, mlirTypeIsAF64, mlirF64TypeGet},
};

Element element_of(MlirType type) {
  if (mlirTypeIsAShaped(type))
    type = mlirShapedTypeGetElementType(type);
  for (Element element = ELEMENT_F16; element <= ELEMENT_F64; element++)
    if (ELEMENTS[element].matches(type))
      return element;
  return ELEMENT_NONE;
}

MlirType element_type(MlirContext context, Element element) {
  return ELEMENTS[element].get(context);
}

const char *element_name(Element element) {
  return ELEMENTS[element].name;
}

int element_bytes(Element element) {
  return ELEMENTS[element].bytes;
}

Element element_for_arithmetic(Element a, Element b) {
  return a == ELEMENT_F64 || b == ELEMENT_F64 ? ELEMENT_F64 : ELEMENT_F32;
}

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
  return shape_of(mlirValueGetType(value));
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
  int64_t room = MAX_ELEMENTS;
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->sizes[axis] > 0)
      room /= shape->sizes[axis];
  return room > 0;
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
