#include "lib/onnx/convert/sizes.h"

#include "lib/builder/arith.h"
#include "lib/match/reshape.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

// Keeps the work for one question about arithmetic constant.
enum { MAX_DEPTH = 6 };

static bool is_result_of(SizeOrigin size, const char *name) {
  return size.value.ptr && size.axis == IS_INTEGER && op_is(defining_op(size.value), name);
}

static SizeOrigin operand_origin(SizeOrigin size, int index) {
  return origin_of_integer(op_operand(defining_op(size.value), index));
}

static bool is_never_negative(SizeOrigin item, int depth) {
  if (!item.value.ptr)
    return item.number >= 0;
  // Only reshapes and broadcasts emit these two, and only for sizes.
  if (item.axis != IS_INTEGER || is_result_of(item, "arith.select") ||
      is_result_of(item, "arith.divui"))
    return true;
  return depth < MAX_DEPTH &&
         (is_result_of(item, "arith.addi") || is_result_of(item, "arith.muli") ||
          is_result_of(item, "arith.divsi")) &&
         is_never_negative(operand_origin(item, 0), depth + 1) &&
         is_never_negative(operand_origin(item, 1), depth + 1);
}

bool may_be_negative(SizeOrigin item) {
  return !is_never_negative(item, 0);
}

// Whether `size` is 0 whenever `factor` is.
static bool has_factor(SizeOrigin size, SizeOrigin factor, int depth) {
  if (origins_are_equal(size, factor))
    return true;
  if (!size.value.ptr || depth == MAX_DEPTH)
    return false;
  if (is_result_of(size, "arith.muli"))
    return has_factor(operand_origin(size, 0), factor, depth + 1) ||
           has_factor(operand_origin(size, 1), factor, depth + 1);
  if (is_result_of(size, "arith.divui") || is_result_of(size, "arith.divsi"))
    return has_factor(operand_origin(size, 0), factor, depth + 1);
  Reshape reshape;
  MlirOperation op = defining_op(size.value);
  if (size.axis != IS_INTEGER && op.ptr && reshape_read(&reshape, op) &&
      reshape.kind == RESHAPE_COLLAPSE)
    FOR_EACH_BIT(part, reshape.groups[size.axis])
      if (has_factor(origin_of_axis(reshape.source, part), factor, depth + 1))
        return true;
  return false;
}

static bool zeroes_an_axis(SizeOrigin item, Value tensor, AxisSet axes, int depth) {
  FOR_EACH_BIT(axis, axes)
    if (has_factor(origin_of_axis(tensor, axis), item, 0))
      return true;
  if (!item.value.ptr)
    return item.number != 0;
  return depth < MAX_DEPTH && is_result_of(item, "arith.muli") &&
         zeroes_an_axis(operand_origin(item, 0), tensor, axes, depth + 1) &&
         zeroes_an_axis(operand_origin(item, 1), tensor, axes, depth + 1);
}

bool is_zero_only_with(SizeOrigin item, Value tensor, AxisSet axes) {
  return zeroes_an_axis(item, tensor, axes, 0);
}

Value ir_size(Builder *b, SizeOrigin origin) {
  if (!origin.value.ptr)
    return ir_index(b, origin.number);
  if (origin.axis != IS_INTEGER)
    return ir_dim(b, origin.value, origin.axis);
  return mlirTypeIsAIndex(type_of(origin.value))
             ? origin.value
             : ir_cast(b, "arith.index_cast", origin.value, ir_index_type(b));
}

Extents ir_origin_extents(Builder *b, Value tensor) {
  Extents extents = {.shape = shape_of_value(tensor)};
  for (int axis = 0; axis < extents.shape.rank; axis++)
    if (extents.shape.sizes[axis] == DYNAMIC_SIZE)
      extents.sizes[axis] = ir_size(b, origin_of_axis(tensor, axis));
  return extents;
}

Value ir_loop_index(Builder *b, int loop) {
  return ir_value(b, "linalg.index", RESULTS(ir_index_type(b)),
                  ATTRIBUTES({"dim", ir_integer_attribute(b, 64, loop)}));
}

//===--- Lists ---===//

bool size_list_read(SizeList *list, Value tensor) {
  MlirOperation op = tensor.ptr ? defining_op(tensor) : (MlirOperation){0};
  bool is_constant = op_is(op, "arith.constant");
  if (!(is_constant || op_is(op, "tensor.from_elements")) || !is_plain_tensor(tensor))
    return false;
  Shape shape = shape_of_value(tensor);
  Element element = element_in(tensor);
  if (shape.rank > 1 || (shape.rank == 1 && shape.sizes[0] > MAX_RANK) ||
      (element != ELEMENT_I32 && element != ELEMENT_I64))
    return false;
  *list = (SizeList){shape.rank, shape.rank ? (int)shape.sizes[0] : 1};
  for (int i = 0; i < list->count; i++) {
    if (!is_constant)
      list->items[i] = origin_of_integer(op_operand(op, i));
    else if (!constant_integer_at(op_attribute(op, "value"), i, &list->items[i].number) ||
             list->items[i].number == DYNAMIC_SIZE)
      return false;
  }
  return true;
}

MlirType size_list_type(const SizeList *list, MlirType element) {
  return shape_tensor_type(&(Shape){list->rank, {list->count}}, element);
}

Value ir_size_list(Builder *b, const SizeList *list, MlirType element) {
  MlirType type = size_list_type(list, element);
  MlirAttribute numbers[MAX_RANK];
  bool is_constant = true;
  for (int i = 0; i < list->count; i++) {
    is_constant &= !list->items[i].value.ptr;
    numbers[i] = mlirIntegerAttrGet(element, is_constant ? list->items[i].number : 0);
  }
  if (is_constant)
    return ir_attribute_constant(b, mlirDenseElementsAttrGet(type, list->count, numbers));
  Value items[MAX_RANK];
  for (int i = 0; i < list->count; i++)
    items[i] = ir_cast(b, "arith.index_cast", ir_size(b, list->items[i]), element);
  return ir_value(b, "tensor.from_elements", .operands = items, .operand_count = list->count,
                  RESULTS(type));
}
