#include "lib/lowering/checks/checks.h"

#include "lib/builder/vector.h"

#include <mlir-c/BuiltinTypes.h>

void assert_that(Builder *b, Value condition, const char *message) {
  if (static_value(condition) == 1)
    return;
  if (mlirLocationIsAFileLineColRange(b->location))
    ir_assert(
        b, condition,
        describe("line %d: %s", mlirLocationFileLineColRangeGetStartLine(b->location), message)
            .text);
  else
    ir_assert(b, condition, message);
}

Value is_below(Builder *b, Value number, Value limit) {
  bool is_negative = static_value(number) != DYNAMIC_SIZE && static_value(number) < 0;
  return is_negative ? ir_bool(b, false) : ir_less(b, number, limit);
}

Value is_index_of(Builder *b, Value index, Value buffer, int axis) {
  return is_below(b, index, ir_dim(b, buffer, axis));
}

Value is_size(Builder *b, Value size) {
  return is_below(b, size, ir_index(b, MAX_ELEMENTS + 1));
}

Extents all_sizes(Builder *b, Value shaped) {
  Extents extents = {shape_of_value(shaped)};
  for (int axis = 0; axis < extents.shape.rank; axis++)
    extents.sizes[axis] = ir_dim(b, shaped, axis);
  return extents;
}

Value as_lanes(Builder *b, Value value) {
  if (!mlirTypeIsAVector(type_of(value)))
    return value;
  Shape shape = shape_of_value(value);
  int64_t count = shape_count(&shape, ALL_AXES(shape.rank));
  MlirType lanes = mlirVectorTypeGet(1, &count, scalar_of(type_of(value)));
  value = ir_value(b, "vector.shape_cast", OPERANDS(value), RESULTS(lanes));
  return count == 1 ? ir_value(b, "vector.extract", OPERANDS(value), RESULTS(scalar_of(lanes)),
                               ATTRIBUTES({"static_position",
                                           mlirDenseI64ArrayGet(b->context, 1, (int64_t[]){0})}))
                    : value;
}

Value no_lane(Builder *b, Value condition) {
  return ir_with(b, ir_equal, ir_any_lane(b, condition), 0);
}
