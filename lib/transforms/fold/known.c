#include "lib/transforms/fold/known.h"

#include "lib/match/reversal.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

// How many ops may lie between a constant and its use. The bound keeps the pass linear.
enum { MAX_DEPTH = 8 };

KnownTensor known_splat(int rank, double value) {
  KnownTensor known = {.constant = {ELEMENT_F64, .splat = value}, .shape.rank = rank};
  for (int axis = 0; axis < rank; axis++)
    known.shape.sizes[axis] = 1;
  return known;
}

KnownTensor known_row_major(Constant constant, const Shape *shape) {
  KnownTensor known = known_splat(shape->rank, 0);
  known.constant = constant;
  AxisSet axes = constant.bytes ? bits_below(shape->rank) : 0;
  FOR_EACH_BIT(axis, axes) {
    known.shape.sizes[axis] = shape->sizes[axis];
    if (shape->sizes[axis] != 1)
      known.strides[axis] = shape_count(shape, axes & ~bits_below(axis + 1));
  }
  return known;
}

AxisSet known_axes(const KnownTensor *known) {
  AxisSet axes = 0;
  for (int axis = 0; axis < known->shape.rank; axis++)
    if (known->shape.sizes[axis] != 1)
      axes |= BIT(axis);
  return axes;
}

static KnownTensor blank_like(const KnownTensor *known, int rank) {
  KnownTensor blank = known_splat(rank, 0);
  blank.constant = known->constant;
  blank.offset = known->offset;
  return blank;
}

bool known_move_axes(KnownTensor *known, const int8_t *targets, int rank) {
  KnownTensor moved = blank_like(known, rank);
  AxisSet axes = known_axes(known);
  FOR_EACH_BIT(axis, axes) {
    if (targets[axis] < 0)
      return false;
    moved.shape.sizes[targets[axis]] = known->shape.sizes[axis];
    moved.strides[targets[axis]] = known->strides[axis];
  }
  *known = moved;
  return true;
}

bool known_to_loops(KnownTensor *known, const IndexedOperand *operand, int loop_count) {
  return known_move_axes(known, operand->loops, loop_count);
}

bool known_from_loops(KnownTensor *known, const IndexedOperand *operand) {
  int8_t axes[MAX_RANK];
  for (int loop = 0; loop < MAX_RANK; loop++)
    axes[loop] = -1;
  for (int axis = 0; axis < operand->rank; axis++)
    if (operand->loops[axis] >= 0)
      axes[operand->loops[axis]] = (int8_t)axis;
  return known_move_axes(known, axes, operand->rank);
}

// A group of axes merges if the tensor is constant along all of them, or contiguous.
static bool collapse(KnownTensor *known, const Shape *longer, const AxisSet *groups,
                     int group_count) {
  KnownTensor merged = blank_like(known, group_count);
  AxisSet varying = known_axes(known);
  for (int group = 0; group < group_count; group++) {
    AxisSet members = varying & groups[group] ? groups[group] : 0;
    for (int axis = last_bit(members); axis >= 0 && HAS_BIT(members, axis); axis--) {
      if (longer->sizes[axis] == 1)
        continue;
      if (merged.shape.sizes[group] == 1)
        merged.strides[group] = known->strides[axis];
      if (!HAS_BIT(varying, axis) ||
          known->strides[axis] != merged.strides[group] * merged.shape.sizes[group])
        return false;
      merged.shape.sizes[group] *= known->shape.sizes[axis];
    }
  }
  *known = merged;
  return true;
}

static bool expand(KnownTensor *known, const Shape *longer, const AxisSet *groups,
                   int group_count) {
  KnownTensor split = blank_like(known, longer->rank);
  for (int group = 0; group < group_count; group++) {
    AxisSet members = groups[group];
    if (known->shape.sizes[group] == 1)
      continue;
    if (shape_count(longer, members) != known->shape.sizes[group])
      return false;
    FOR_EACH_BIT(axis, members) {
      split.shape.sizes[axis] = longer->sizes[axis];
      if (longer->sizes[axis] != 1)
        split.strides[axis] =
            known->strides[group] * shape_count(longer, members & ~bits_below(axis + 1));
    }
  }
  *known = split;
  return true;
}

bool is_followed_reshape(MlirOperation op) {
  ReshapeKind kind = reshape_kind(op);
  return kind && kind != RESHAPE_TO_LIST;
}

bool known_reshape(KnownTensor *known, const Reshape *reshape, Value to) {
  if (reshape->kind == RESHAPE_CAST)
    return true;
  Shape source = reshape_other_shape(reshape, to);
  Shape target = shape_of_value(to);
  if (!known_axes(known)) {
    *known = blank_like(known, target.rank);
    return true;
  }
  // By way of one axis.
  if (reshape->kind == RESHAPE_TOSA)
    return target.rank > 0 && collapse(known, &source, &(AxisSet){ALL_AXES(source.rank)}, 1) &&
           expand(known, &target, &(AxisSet){ALL_AXES(target.rank)}, 1);
  return target.rank < source.rank ? collapse(known, &source, reshape->groups, reshape->group_count)
                                   : expand(known, &target, reshape->groups, reshape->group_count);
}

static bool transpose_as_tosa(KnownTensor *known, MlirOperation transpose) {
  MlirAttribute permutation = op_attribute(transpose, "perms");
  int8_t targets[MAX_RANK] = {0};
  for (int axis = 0; axis < known->shape.rank; axis++)
    targets[mlirDenseI32ArrayGetElement(permutation, axis)] = (int8_t)axis;
  return known_move_axes(known, targets, known->shape.rank);
}

static bool reverse(KnownTensor *known, const Reversal *reversal) {
  FOR_EACH_BIT(axis, reversal->reversed & known_axes(known)) {
    known->offset += (known->shape.sizes[axis] - 1) * known->strides[axis];
    known->strides[axis] = -known->strides[axis];
  }
  return known_to_loops(known, &reversal->source, reversal->loop_count) &&
         known_from_loops(known, &reversal->output);
}

static bool resolve(Value value, KnownTensor *known, int depth) {
  MlirType type = type_of(value);
  if (depth > MAX_DEPTH || (mlirTypeIsAShaped(type) && !has_shape(type)))
    return false;
  Constant constant;
  if (constant_of_value(value, &constant)) {
    Shape shape = has_shape(type) ? shape_of(type) : (Shape){0};
    *known = known_row_major(constant, &shape);
    return shape_is_within_limit(&shape) && shape_count(&shape, bits_below(shape.rank)) > 0;
  }
  MlirOperation op = defining_op(value);
  Reversal reversal;
  if (reversal_read(&reversal, op))
    return resolve(reversal.source.value, known, depth + 1) && reverse(known, &reversal);
  BasicOp copy;
  bool is_copy = basic_op_read(&copy, op) && copy.kind == BASIC_COPY;
  if (!is_copy && !is_followed_reshape(op) && !op_is(op, "tosa.transpose"))
    return false;
  if (!resolve(op_operand(op, 0), known, depth + 1))
    return false;
  if (is_copy)
    return known_to_loops(known, &copy.inputs[0], copy.loop_count) &&
           known_from_loops(known, &copy.output);
  Reshape reshape;
  return reshape_read(&reshape, op) ? known_reshape(known, &reshape, value)
                                    : transpose_as_tosa(known, op);
}

bool known_of_value(Value value, KnownTensor *known) {
  return resolve(value, known, 0);
}

bool known_of_operand(const IndexedOperand *operand, int loop_count, KnownTensor *over_loops) {
  return known_of_value(operand->value, over_loops) &&
         known_to_loops(over_loops, operand, loop_count);
}
