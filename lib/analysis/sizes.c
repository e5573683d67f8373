#include "lib/analysis/sizes.h"

#include "lib/analysis/stage.h"
#include "lib/builder/tensor.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

// Bounds the search for one size.
enum { MAX_STEPS = 200 };

bool size_is_known(Size size) {
  return size.factor > 0;
}

static bool is_near(double a, double b) {
  return fabs(a - b) <= 0x1p-50 * a;
}

bool size_equal(Size a, Size b) {
  return size_is_known(a) && a.dynamic == b.dynamic && is_near(a.factor, b.factor);
}

Size size_times(Size a, Size b) {
  return a.dynamic & b.dynamic ? UNKNOWN_SIZE : (Size){a.factor * b.factor, a.dynamic | b.dynamic};
}

Size size_over(Size a, Size b) {
  if (!size_is_known(a) || !size_is_known(b) || (b.dynamic & ~a.dynamic))
    return UNKNOWN_SIZE;
  Size quotient = {a.factor / b.factor, a.dynamic & ~b.dynamic};
  if (is_near(quotient.factor, round(quotient.factor)))
    return (Size){round(quotient.factor), quotient.dynamic};
  return quotient.dynamic ? quotient : UNKNOWN_SIZE;
}

bool size_less(Size a, Size b) {
  return a.dynamic == b.dynamic ? a.factor < b.factor && !size_equal(a, b)
                                : !(a.dynamic & ~b.dynamic);
}

Size sizes_count(const Sizes *sizes, AxisSet axes) {
  Size count = UNIT_SIZE;
  FOR_EACH_BIT(axis, axes & ALL_AXES(sizes->rank))
    count = size_times(count, sizes->sizes[axis]);
  return count;
}

Shape sizes_shape(const Sizes *sizes) {
  Shape shape = {.rank = sizes->rank};
  for (int axis = 0; axis < shape.rank; axis++) {
    Size size = sizes->sizes[axis];
    shape.sizes[axis] = size.dynamic || !size_is_known(size) ? DYNAMIC_SIZE : (int64_t)size.factor;
  }
  return shape;
}

typedef struct {
  MlirValue input;
  int steps;
} Search;

static Size axis_size(Search *search, MlirValue tensor, int axis);

static Size count_of(Search *search, MlirValue tensor, AxisSet axes) {
  Size count = UNIT_SIZE;
  FOR_EACH_BIT(axis, axes)
    count = size_times(count, axis_size(search, tensor, axis));
  return count;
}

static Size integer_size(Search *search, MlirValue integer) {
  MlirOperation op = defining_op(integer);
  int64_t constant = 0;
  if (++search->steps > MAX_STEPS)
    return UNKNOWN_SIZE;
  if (as_integer_constant(integer, &constant))
    return constant > 0 && constant <= MAX_ELEMENTS ? (Size){(double)constant} : UNKNOWN_SIZE;
  MlirValue first =
      op.ptr && mlirOperationGetNumOperands(op) ? mlirOperationGetOperand(op, 0) : integer;
  // A narrower integer could wrap around.
  MlirType type = type_of(integer);
  if (op_is(op, "arith.index_cast") &&
      (mlirTypeIsAIndex(type) || mlirIntegerTypeGetWidth(type) >= 32))
    return integer_size(search, first);
  if (op_is(op, "arith.muli"))
    return size_times(integer_size(search, first),
                      integer_size(search, mlirOperationGetOperand(op, 1)));
  if (op_is(op, "tensor.dim") && has_shape(type_of(first)) &&
      as_integer_constant(mlirOperationGetOperand(op, 1), &constant) && constant >= 0 &&
      constant < shape_of_value(first).rank)
    return axis_size(search, first, (int)constant);
  return UNKNOWN_SIZE;
}

static AxisSet dynamic_axes(MlirValue tensor) {
  Shape shape = shape_of_value(tensor);
  AxisSet axes = 0;
  for (int axis = 0; axis < shape.rank; axis++)
    axes |= shape.sizes[axis] == DYNAMIC_SIZE ? BIT(axis) : 0;
  return axes;
}

// Of an op whose operands from `first` on are its result's dynamic sizes.
static Size size_from_operand(Search *search, MlirOperation op, int first, int axis) {
  AxisSet before = dynamic_axes(mlirOperationGetResult(op, 0)) & ALL_AXES(axis);
  intptr_t position = first + count_bits(before);
  return position < mlirOperationGetNumOperands(op)
             ? integer_size(search, mlirOperationGetOperand(op, position))
             : UNKNOWN_SIZE;
}

// What is left of the source's `from` axes once the result's other `to` axes are taken out.
static Size size_by_remainder(Search *search, MlirOperation reshape, AxisSet from, AxisSet to,
                              int axis) {
  MlirValue result = mlirOperationGetResult(reshape, 0);
  if (dynamic_axes(result) & to & ~BIT(axis))
    return UNKNOWN_SIZE;
  Size whole = count_of(search, mlirOperationGetOperand(reshape, 0), from);
  return size_over(whole, count_of(search, result, to & ~BIT(axis)));
}

static AxisSet group_at(AxisSet starts, int rank, int group) {
  int start = next_bit(starts, 0);
  for (; group > 0; group--)
    start = next_bit(starts, start + 1);
  return ALL_AXES(next_bit(starts | BIT(rank), start + 1)) & ~bits_below(start);
}

static Size reshaped_size(Search *search, MlirOperation op, int axis) {
  MlirValue source = mlirOperationGetOperand(op, 0);
  int source_rank = shape_of_value(source).rank;
  int rank = shape_of_value(mlirOperationGetResult(op, 0)).rank;
  if (op_is(op, "tensor.cast"))
    return axis_size(search, source, axis);
  if (op_is(op, "tensor.collapse_shape"))
    return count_of(search, source, group_at(reshape_starts(op), source_rank, axis));
  if (op_is(op, "tensor.expand_shape") && source_rank > 0) {
    AxisSet starts = reshape_starts(op);
    int group = count_bits(starts & ALL_AXES(axis + 1)) - 1;
    Size size = size_by_remainder(search, op, ALL_AXES(group + 1) & ~bits_below(group),
                                  group_at(starts, rank, group), axis);
    return size_is_known(size) ? size : size_from_operand(search, op, 1, axis);
  }
  Size size = size_by_remainder(search, op, ALL_AXES(source_rank), ALL_AXES(rank), axis);
  if (size_is_known(size) || !op_is(op, "tensor.reshape"))
    return size;
  MlirOperation list = defining_op(mlirOperationGetOperand(op, 1));
  return op_is(list, "tensor.from_elements")
             ? integer_size(search, mlirOperationGetOperand(list, axis))
             : UNKNOWN_SIZE;
}

static Size stage_size(Search *search, const Stage *stage, int result, int axis) {
  int loop = (int)stage->operands[stage->input_count + result].loops[axis];
  for (int i = 0; loop != CONSTANT_ZERO && i < stage->operand_count; i++) {
    const StageOperand *operand = &stage->operands[i];
    // A TOSA op has no operand for its result.
    if (defining_op(operand->value).ptr == stage->op.ptr)
      continue;
    for (int dimension = 0; dimension < operand->rank; dimension++) {
      Size size = operand->loops[dimension] == loop ? axis_size(search, operand->value, dimension)
                                                    : UNKNOWN_SIZE;
      if (size_is_known(size))
        return size;
    }
  }
  return UNKNOWN_SIZE;
}

static Size axis_size(Search *search, MlirValue tensor, int axis) {
  int64_t size = mlirShapedTypeGetDimSize(type_of(tensor), axis);
  if (size != DYNAMIC_SIZE)
    return (Size){(double)size};
  if (tensor.ptr == search->input.ptr)
    return (Size){1, BIT(axis)};
  MlirOperation op = defining_op(tensor);
  if (++search->steps > MAX_STEPS)
    return UNKNOWN_SIZE;
  Stage stage;
  if (op_is(op, "tensor.empty"))
    return size_from_operand(search, op, 0, axis);
  if (is_reshape(op))
    return reshaped_size(search, op, axis);
  if (stage_init(&stage, op))
    return stage_size(search, &stage, (int)mlirOpResultGetResultNumber(tensor), axis);
  return UNKNOWN_SIZE;
}

Sizes sizes_of(MlirValue tensor, MlirValue input) {
  Sizes sizes = {.rank = shape_of_value(tensor).rank};
  for (int axis = 0; axis < sizes.rank; axis++)
    sizes.sizes[axis] = axis_size(&(Search){input}, tensor, axis);
  return sizes;
}

Size size_of_integer(MlirValue integer, MlirValue input) {
  return integer_size(&(Search){input}, integer);
}
