#include "lib/match/relative_size.h"

#include "dialect/op.h"
#include "lib/builder/ir.h"
#include "lib/match/structured_op.h"
#include "lib/support/inspect.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

// Bounds the search for one size.
enum { MAX_STEPS = 200 };

bool size_is_known(RelativeSize size) {
  return size.factor > 0;
}

static bool is_near(double a, double b) {
  return fabs(a - b) <= 0x1p-50 * a;
}

bool size_equal(RelativeSize a, RelativeSize b) {
  return size_is_known(a) && a.dynamic == b.dynamic && is_near(a.factor, b.factor);
}

bool size_is_unit(RelativeSize size) {
  return size_equal(size, UNIT_SIZE);
}

RelativeSize size_times(RelativeSize a, RelativeSize b) {
  return a.dynamic & b.dynamic ? UNKNOWN_SIZE
                               : (RelativeSize){a.factor * b.factor, a.dynamic | b.dynamic};
}

RelativeSize size_over(RelativeSize a, RelativeSize b) {
  if (!size_is_known(a) || !size_is_known(b) || (b.dynamic & ~a.dynamic))
    return UNKNOWN_SIZE;
  RelativeSize quotient = {a.factor / b.factor, a.dynamic & ~b.dynamic};
  if (is_near(quotient.factor, round(quotient.factor)))
    return (RelativeSize){round(quotient.factor), quotient.dynamic};
  return quotient.dynamic ? quotient : UNKNOWN_SIZE;
}

bool size_less(RelativeSize a, RelativeSize b) {
  return a.dynamic == b.dynamic ? a.factor < b.factor && !size_equal(a, b)
                                : !(a.dynamic & ~b.dynamic);
}

RelativeSize sizes_count(const RelativeSizes *sizes, AxisSet axes) {
  RelativeSize count = UNIT_SIZE;
  FOR_EACH_BIT(axis, axes & ALL_AXES(sizes->rank))
    count = size_times(count, sizes->sizes[axis]);
  return count;
}

Shape sizes_shape(const RelativeSizes *sizes) {
  Shape shape = {.rank = sizes->rank};
  for (int axis = 0; axis < shape.rank; axis++) {
    RelativeSize size = sizes->sizes[axis];
    shape.sizes[axis] = size.dynamic || !size_is_known(size) ? DYNAMIC_SIZE : (int64_t)size.factor;
  }
  return shape;
}

//===--- Where a size comes from ---===//

// An axis of a tensor, or with NO_DIMENSION an integer.
typedef struct {
  MlirValue value;
  int axis;
} Origin;

enum { NO_DIMENSION = -1, MAX_ORIGIN_STEPS = 12, MAX_ORIGINS = 64 };

static AxisSet dynamic_axes(MlirValue tensor) {
  Shape shape = shape_of_value(tensor);
  AxisSet axes = 0;
  for (int axis = 0; axis < shape.rank; axis++)
    axes |= shape.sizes[axis] == DYNAMIC_SIZE ? BIT(axis) : 0;
  return axes;
}

static bool keeps_integer(MlirOperation op) {
  if (!op_is(op, "arith.index_cast"))
    return false;
  // A narrower integer could wrap around.
  MlirType type = type_of(mlirOperationGetResult(op, 0));
  return mlirTypeIsAIndex(type) || mlirIntegerTypeGetWidth(type) >= 32;
}

static bool read_dim(MlirOperation op, Origin *origin) {
  int64_t axis = 0;
  if (!op_is(op, "tensor.dim"))
    return false;
  MlirValue tensor = mlirOperationGetOperand(op, 0);
  if (!has_shape(type_of(tensor)) || !as_integer_constant(mlirOperationGetOperand(op, 1), &axis) ||
      axis < 0 || axis >= shape_of_value(tensor).rank)
    return false;
  *origin = (Origin){tensor, (int)axis};
  return true;
}

// Steps back to something that is always equal.
static bool step_back(Origin *origin) {
  MlirOperation op = defining_op(origin->value);
  if (!op.ptr)
    return false;
  MlirValue next = {0};
  if (origin->axis == NO_DIMENSION) {
    if (read_dim(op, origin))
      return true;
    next = keeps_integer(op) ? mlirOperationGetOperand(op, 0) : next;
  } else if (op_is(op, "tensor.empty") && HAS_BIT(dynamic_axes(origin->value), origin->axis)) {
    next = mlirOperationGetOperand(
        op, count_bits(dynamic_axes(origin->value) & ALL_AXES(origin->axis)));
    origin->axis = NO_DIMENSION;
  } else if ((op_is(op, "tensor.cast") && is_plain_reshape(op)) ||
             (is_norm_op(op) && mlirOpResultGetResultNumber(origin->value) == 0)) {
    next = mlirOperationGetOperand(op, 0);
  } else {
    next = linalg_destination(origin->value);
  }
  if (next.ptr)
    origin->value = next;
  return next.ptr;
}

//===--- The search ---===//

typedef struct {
  MlirValue input;
  int steps;
  // What the input's dynamic sizes come from, and the axis of each. Listed when first needed.
  Origin origins[MAX_ORIGINS];
  int axes[MAX_ORIGINS];
  int origin_count;
} Search;

static void list_origins(Search *search) {
  FOR_EACH_BIT(axis, dynamic_axes(search->input)) {
    Origin origin = {search->input, axis};
    for (int step = 0; step < MAX_ORIGIN_STEPS && search->origin_count < MAX_ORIGINS; step++) {
      search->origins[search->origin_count] = origin;
      search->axes[search->origin_count++] = axis;
      if (!step_back(&origin))
        break;
    }
  }
}

// A program takes its sizes from wherever they were first known, which is often before the input.
// Unknown if two axes match, since which of them is meant may show in another way.
static RelativeSize size_by_origin(Search *search, Origin size) {
  if (!search->origin_count)
    list_origins(search);
  AxisSet axes = 0;
  for (int step = 0; step < MAX_ORIGIN_STEPS; step++) {
    for (int i = 0; i < search->origin_count; i++)
      if (search->origins[i].value.ptr == size.value.ptr && search->origins[i].axis == size.axis)
        axes |= BIT(search->axes[i]);
    if (axes || !step_back(&size))
      break;
  }
  return count_bits(axes) == 1 ? (RelativeSize){1, axes} : UNKNOWN_SIZE;
}

static RelativeSize axis_size(Search *search, MlirValue tensor, int axis);

static RelativeSize count_of(Search *search, MlirValue tensor, AxisSet axes) {
  RelativeSize count = UNIT_SIZE;
  FOR_EACH_BIT(axis, axes)
    count = size_times(count, axis_size(search, tensor, axis));
  return count;
}

static RelativeSize integer_size(Search *search, MlirValue integer);

// PyTorch's reshape asks of each size whether it is -1, which a known one never is.
static RelativeSize selected_size(Search *search, MlirOperation select) {
  enum { SIGNED_LESS = 2 };
  MlirOperation compare = defining_op(mlirOperationGetOperand(select, 0));
  int64_t bound = 0;
  if (!op_is(compare, "arith.cmpi") ||
      mlirIntegerAttrGetValueInt(op_attribute(compare, "predicate")) != SIGNED_LESS ||
      !as_integer_constant(mlirOperationGetOperand(compare, 1), &bound) || bound != 0 ||
      !size_is_known(integer_size(search, mlirOperationGetOperand(compare, 0))))
    return UNKNOWN_SIZE;
  return integer_size(search, mlirOperationGetOperand(select, 2));
}

static RelativeSize computed_size(Search *search, MlirOperation op) {
  Origin dim;
  if (read_dim(op, &dim))
    return axis_size(search, dim.value, dim.axis);
  if (keeps_integer(op))
    return integer_size(search, mlirOperationGetOperand(op, 0));
  if (op_is(op, "arith.select"))
    return selected_size(search, op);
  bool divides = op_is(op, "arith.divsi") || op_is(op, "arith.divui");
  if (!divides && !op_is(op, "arith.muli"))
    return UNKNOWN_SIZE;
  RelativeSize left = integer_size(search, mlirOperationGetOperand(op, 0));
  RelativeSize right = integer_size(search, mlirOperationGetOperand(op, 1));
  RelativeSize size = divides ? size_over(left, right) : size_times(left, right);
  // A division of integers may leave a remainder unless the factors divide.
  return !divides || size.factor == round(size.factor) ? size : UNKNOWN_SIZE;
}

static RelativeSize integer_size(Search *search, MlirValue integer) {
  int64_t constant = 0;
  if (++search->steps > MAX_STEPS)
    return UNKNOWN_SIZE;
  if (as_integer_constant(integer, &constant))
    return constant > 0 && constant <= MAX_ELEMENTS ? (RelativeSize){(double)constant}
                                                    : UNKNOWN_SIZE;
  RelativeSize size = size_by_origin(search, (Origin){integer, NO_DIMENSION});
  return size_is_known(size) ? size : computed_size(search, defining_op(integer));
}

// Of an op whose operands from `first` on are its result's dynamic sizes.
static RelativeSize size_from_operand(Search *search, MlirOperation op, int first, int axis) {
  AxisSet before = dynamic_axes(mlirOperationGetResult(op, 0)) & ALL_AXES(axis);
  intptr_t position = first + count_bits(before);
  return position < mlirOperationGetNumOperands(op)
             ? integer_size(search, mlirOperationGetOperand(op, position))
             : UNKNOWN_SIZE;
}

// What is left of the source's `from` axes once the result's other `to` axes are taken out.
static RelativeSize size_by_remainder(Search *search, const Reshape *reshape, AxisSet from,
                                      AxisSet to, int axis) {
  if (dynamic_axes(reshape->result) & to & ~BIT(axis))
    return UNKNOWN_SIZE;
  RelativeSize whole = count_of(search, reshape->source, from);
  return size_over(whole, count_of(search, reshape->result, to & ~BIT(axis)));
}

static RelativeSize reshaped_size(Search *search, MlirOperation op, int axis) {
  Reshape reshape;
  reshape_read(&reshape, op);
  if (reshape.kind == RESHAPE_CAST)
    return axis_size(search, reshape.source, axis);
  if (reshape.kind == RESHAPE_COLLAPSE)
    return count_of(search, reshape.source, reshape.groups[axis]);
  int group = reshape_group_of(&reshape, axis);
  if (group >= 0) {
    RelativeSize size =
        size_by_remainder(search, &reshape, BIT(group), reshape.groups[group], axis);
    return size_is_known(size) ? size : size_from_operand(search, op, 1, axis);
  }
  RelativeSize size =
      size_by_remainder(search, &reshape, ALL_AXES(shape_of_value(reshape.source).rank),
                        ALL_AXES(shape_of_value(reshape.result).rank), axis);
  if (size_is_known(size) || reshape.kind != RESHAPE_TO_LIST)
    return size;
  MlirOperation list = defining_op(mlirOperationGetOperand(op, 1));
  return op_is(list, "tensor.from_elements")
             ? integer_size(search, mlirOperationGetOperand(list, axis))
             : UNKNOWN_SIZE;
}

static RelativeSize structured_size(Search *search, const StructuredOp *structured, int result,
                                    int axis) {
  int loop = (int)structured->operands[structured->input_count + result].loops[axis];
  bool is_tosa = !structured->body.ptr;
  int count = is_tosa ? structured->input_count : structured->operand_count;
  RelativeSize found = UNKNOWN_SIZE;
  for (int i = 0; loop != CONSTANT_INDEX && i < count; i++) {
    const IndexedOperand *operand = &structured->operands[i];
    for (int dimension = 0; dimension < operand->rank; dimension++) {
      if (operand->loops[dimension] != loop)
        continue;
      RelativeSize size = axis_size(search, operand->value, dimension);
      // In TOSA a dynamic size may be 1 and broadcast, so it counts only if all are the same.
      if (size_is_known(size) && (!is_tosa || !size.dynamic))
        return size;
      if (is_tosa && (!size_is_known(size) || (size_is_known(found) && !size_equal(size, found))))
        return UNKNOWN_SIZE;
      found = size;
    }
  }
  return found;
}

static RelativeSize axis_size(Search *search, MlirValue tensor, int axis) {
  int64_t size = mlirShapedTypeGetDimSize(type_of(tensor), axis);
  if (size != DYNAMIC_SIZE)
    return (RelativeSize){(double)size};
  if (tensor.ptr == search->input.ptr)
    return (RelativeSize){1, BIT(axis)};
  MlirOperation op = defining_op(tensor);
  if (++search->steps > MAX_STEPS)
    return UNKNOWN_SIZE;
  StructuredOp structured;
  if (op_is(op, "tensor.empty"))
    return size_from_operand(search, op, 0, axis);
  if (is_plain_reshape(op))
    return reshaped_size(search, op, axis);
  RelativeSize same = size_by_origin(search, (Origin){tensor, axis});
  if (!size_is_known(same) && structured_op_read(&structured, op))
    return structured_size(search, &structured, (int)mlirOpResultGetResultNumber(tensor), axis);
  return same;
}

RelativeSizes sizes_of(MlirValue tensor, MlirValue input) {
  RelativeSizes sizes = {.rank = shape_of_value(tensor).rank};
  Search search = {input};
  for (int axis = 0; axis < sizes.rank; axis++) {
    search.steps = 0;
    sizes.sizes[axis] = axis_size(&search, tensor, axis);
  }
  return sizes;
}

RelativeSize size_of_integer(MlirValue integer, MlirValue input) {
  return integer_size(&(Search){input}, integer);
}
