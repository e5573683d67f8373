#include "lib/match/size_origin.h"

#include "dialect/sizes.h"
#include "lib/match/integer_step.h"
#include "lib/match/linalg.h"
#include "lib/match/reshape.h"
#include "lib/match/walk.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

static const SizeOrigin NO_SOURCE = {DYNAMIC_SIZE};

AxisSet dynamic_axes(MlirValue shaped) {
  Shape shape = shape_of_value(shaped);
  AxisSet axes = 0;
  for (int axis = 0; axis < shape.rank; axis++)
    axes |= shape.sizes[axis] == DYNAMIC_SIZE ? BIT(axis) : 0;
  return axes;
}

bool is_dynamic_broadcast(MlirOperation op) {
  return op_is(op, "scf.if") && op_attribute(op, DYNAMIC_BROADCAST_MARK).ptr &&
         mlirOperationGetNumResults(op) == 1 &&
         op_is(mlirBlockGetFirstOperation(op_body(op, 0)), "scf.yield");
}

SizeOrigin size_of_axis(MlirValue shaped, int axis) {
  if (!has_shape(type_of(shaped)) || axis >= mlirShapedTypeGetRank(type_of(shaped)))
    return NO_SOURCE;
  int64_t size = mlirShapedTypeGetDimSize(type_of(shaped), axis);
  return size == DYNAMIC_SIZE ? (SizeOrigin){size, shaped, axis} : (SizeOrigin){size};
}

SizeOrigin size_of_scalar(MlirValue integer) {
  int64_t number = 0;
  return as_integer_constant(integer, &number) && number != DYNAMIC_SIZE
             ? (SizeOrigin){number}
             : (SizeOrigin){DYNAMIC_SIZE, integer, IS_INTEGER};
}

bool origins_are_equal(SizeOrigin a, SizeOrigin b) {
  return a.number == b.number && a.value.ptr == b.value.ptr && a.axis == b.axis;
}

//===--- One step ---===//

// From `operand` on, these ops have their result's dynamic sizes, or else one tensor of its shape.
static const struct {
  const char *name;
  int operand;
} SIZE_OPERANDS[] = {
    {"tensor.empty", 0},
    {"tensor.generate", 0},
    {"tensor.splat", 1},
    {"tensor.expand_shape", 1},
    {"tensor.cast", 0},
    {"tensor.insert", 1},
    {"tensor.insert_slice", 1},
    {"memref.alloc", 0},
    {"memref.alloca", 0},
    {"bufferization.materialize_in_destination", 1},
    {"bufferization.alloc_tensor", 0},
};

static SizeOrigin size_from_operands(MlirOperation op, intptr_t first, SizeOrigin size) {
  intptr_t count = mlirOperationGetNumOperands(op);
  if (first < count && mlirTypeIsAShaped(type_of(op_operand(op, first))))
    return size_of_axis(op_operand(op, first), size.axis);
  first += count_bits(dynamic_axes(size.value) & ALL_AXES(size.axis));
  return first < count ? size_of_scalar(op_operand(op, first)) : NO_SOURCE;
}

static SizeOrigin integer_source(MlirOperation op) {
  int64_t axis = 0;
  if (keeps_integer(op) && element_bytes(element_of(type_of(op_operand(op, 0)))) >= 4)
    return size_of_scalar(op_operand(op, 0));
  return op_is(op, "tensor.dim") && as_integer_constant(op_operand(op, 1), &axis) && axis >= 0 &&
                 axis < MAX_RANK
             ? size_of_axis(op_operand(op, 0), (int)axis)
             : NO_SOURCE;
}

static SizeOrigin reshape_source(const Reshape *reshape, MlirOperation op, int axis) {
  if (reshape->kind == RESHAPE_TO_LIST) {
    MlirOperation list = defining_op(op_operand(op, 1));
    return op_is(list, "tensor.from_elements") ? size_of_scalar(op_operand(list, axis)) : NO_SOURCE;
  }
  AxisSet parts = reshape->kind == RESHAPE_COLLAPSE ? reshape->groups[axis] : 0;
  FOR_EACH_BIT(part, parts)
    if (shape_of_value(reshape->source).sizes[part] == 1)
      parts &= ~BIT(part);
  return count_bits(parts) == 1 ? size_of_axis(reshape->source, last_bit(parts)) : NO_SOURCE;
}

static SizeOrigin axis_source(MlirOperation op, SizeOrigin size) {
  MlirValue destination = linalg_destination(size.value);
  if (destination.ptr)
    return size_of_axis(destination, size.axis);
  for (int i = 0; i < COUNT_OF(SIZE_OPERANDS); i++)
    if (op_is(op, SIZE_OPERANDS[i].name))
      return size_from_operands(op, SIZE_OPERANDS[i].operand, size);
  // A slice's sizes come after its source and its dynamic offsets.
  if (op_is(op, "tensor.extract_slice"))
    return size_from_operands(
        op, 1 + mlirDenseI32ArrayGetElement(op_attribute(op, OPERAND_SEGMENTS), 1), size);
  if (is_dynamic_broadcast(op))
    return size_of_axis(yielded_value(op_body(op, 1), 0), size.axis);
  Reshape reshape;
  if (reshape_read(&reshape, op))
    return reshape_source(&reshape, op, size.axis);
  NormOp norm;
  bool is_norm = norm_op_match_any(op, &norm);
  for (Result result = RESULT_OUTPUT; is_norm && result < RESULT_COUNT; result++)
    if (norm.results[result].ptr == size.value.ptr)
      return size_of_axis(norm.operands[norm_op_result_source(&norm, result).operand], size.axis);
  return NO_SOURCE;
}

static bool step_over_op(SizeOrigin *size) {
  MlirOperation op = size->value.ptr ? defining_op(size->value) : (MlirOperation){0};
  if (!op.ptr)
    return false;
  SizeOrigin source = size->axis == IS_INTEGER ? integer_source(op) : axis_source(op, *size);
  bool is_found = !origins_are_equal(source, NO_SOURCE);
  *size = is_found ? source : *size;
  return is_found;
}

static SizeOrigin before_ops(SizeOrigin size) {
  for (int step = 0; step < MAX_WALK && step_over_op(&size); step++)
    continue;
  return size;
}

// A tensor that an scf.for carries keeps its first size, if the body yields that size or its own.
static bool step_out_of_loop(SizeOrigin *size) {
  enum { BOUND_COUNT = 3 };
  MlirOperation loop = size->value.ptr ? owner_of(size->value) : (MlirOperation){0};
  if (!op_is(loop, "scf.for") || size->axis == IS_INTEGER)
    return false;
  intptr_t index = defining_op(size->value).ptr ? mlirOpResultGetResultNumber(size->value)
                                                : mlirBlockArgumentGetArgNumber(size->value) - 1;
  MlirBlock body = op_body(loop, 0);
  SizeOrigin first = size_of_axis(op_operand(loop, BOUND_COUNT + index), size->axis);
  SizeOrigin next = before_ops(size_of_axis(yielded_value(body, (int)index), size->axis));
  bool is_kept =
      origins_are_equal(next, size_of_axis(mlirBlockGetArgument(body, 1 + index), size->axis)) ||
      origins_are_equal(next, before_ops(first));
  *size = is_kept ? first : *size;
  return is_kept;
}

bool size_step_back(SizeOrigin *size) {
  return step_over_op(size) || step_out_of_loop(size);
}

//===--- Many steps ---===//

static SizeOrigin trace(SizeOrigin size) {
  SizeOrigin visible = size;
  for (int step = 0; step < MAX_WALK && size_step_back(&size); step++) {
    // A value inside a dynamic broadcast leads on to a size, but can't be used after it.
    MlirOperation op = size.value.ptr ? defining_op(size.value) : (MlirOperation){0};
    if (!op.ptr || !is_dynamic_broadcast(mlirOperationGetParentOperation(op)))
      visible = size;
  }
  return visible;
}

SizeOrigin origin_of_axis(MlirValue tensor, int axis) {
  return trace(size_of_axis(tensor, axis));
}

SizeOrigin origin_of_integer(MlirValue integer) {
  return trace(size_of_scalar(integer));
}

static bool is_later(SizeOrigin a, SizeOrigin b) {
  return a.value.ptr && (!b.value.ptr || is_defined_after(a.value, b.value));
}

// Whichever is defined later steps back, so the walk ends where two paths join, however far away
// their common origin is.
uint64_t find_equal_sizes(SizeOrigin size, SizeOrigin *candidates, int count, int *steps_left) {
  uint64_t found = 0, open = count ? UINT64_MAX >> (64 - count) : 0;
  do {
    FOR_EACH_BIT(i, open) {
      while (!origins_are_equal(size, candidates[i]) && !is_later(size, candidates[i]) &&
             *steps_left > 0 && size_step_back(&candidates[i]))
        --*steps_left;
      found |= origins_are_equal(size, candidates[i]) ? BIT(i) : 0;
      // The size has gone past the end of this candidate's path.
      open &= size.value.ptr && is_later(candidates[i], size) ? ~BIT(i) : open;
    }
  } while (!found && open && --*steps_left > 0 && size_step_back(&size));
  return found;
}
