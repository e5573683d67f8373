// Every element that an op reads or writes must lie inside its buffer.
#include "lib/lowering/checks/checks.h"

#include "lib/builder/control.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>

static const char OUTSIDE[] = "an index must lie inside its tensor";

// A load's buffer is its first operand, and a store's its second. The indices follow it.
static int buffer_operand(MlirOperation op) {
  return mlirTypeIsAMemRef(type_of(op_operand(op, 0))) ? 0 : 1;
}

// The indices of the `open` axes may lie past the end.
static void check_indices(Builder *b, MlirOperation op, AxisSet open) {
  int first = buffer_operand(op);
  Value buffer = op_operand(op, first);
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < rank_of(buffer); axis++) {
    Value index = op_operand(op, first + 1 + axis);
    all = ir_and(b, all,
                 HAS_BIT(open, axis) ? is_size(b, index) : is_index_of(b, index, buffer, axis));
  }
  assert_that(b, all, OUTSIDE);
}

static void check_access(Builder *b, MlirOperation op) {
  check_indices(b, op, 0);
}

// Its mask has an axis for each of `axes`, in their order. `ends` says how many lanes fit.
static void check_mask(Builder *b, MlirOperation op, AxisSet axes, const Value *ends) {
  Value mask = op_operand(op, (int)mlirOperationGetNumOperands(op) - 1);
  Value sizes[MAX_RANK];
  int count = 0;
  FOR_EACH_BIT(axis, axes)
    sizes[count++] = ends[axis];
  if (count == 0)
    return;
  Value fitting = ir_value(b, "vector.create_mask", .operands = sizes, .operand_count = count,
                           RESULTS(type_of(mask)));
  fitting = as_lanes(b, fitting);
  assert_that(b, no_lane(b, ir_greater(b, as_lanes(b, mask), fitting)), OUTSIDE);
}

// A transfer looks for the end of an axis itself, unless it is told that it is in bounds.
static void check_transfer(Builder *b, MlirOperation op) {
  int first = buffer_operand(op);
  Shape lanes = shape_of_value(first ? op_operand(op, 0) : op_result(op, 0));
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "permutation_map"));
  bool is_masked = mlirDenseI32ArrayGetElement(op_attribute(op, "operandSegmentSizes"), 3);
  AxisSet open = 0;
  Value ends[MAX_RANK];
  for (int i = 0; i < mlirAffineMapGetNumResults(map); i++) {
    if (!mlirAffineExprIsADim(mlirAffineMapGetResult(map, i)))
      continue;
    int axis = (int)mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, i));
    open |= BIT(axis);
    ends[axis] = ir_index(b, lanes.sizes[i]);
    if (!mlirBoolAttrGetValue(mlirArrayAttrGetElement(op_attribute(op, "in_bounds"), i)))
      continue;
    Value start = op_operand(op, first + 1 + axis);
    Value last = ir_with(b, ir_add, start, (double)lanes.sizes[i] - 1);
    if (is_masked)
      ends[axis] = ir_sub(b, ir_dim(b, op_operand(op, first), axis), start);
    else
      assert_that(b, is_index_of(b, last, op_operand(op, first), axis), OUTSIDE);
  }
  check_indices(b, op, open);
  if (is_masked)
    check_mask(b, op, open, ends);
}

// A lane's offset counts on from the indices, through all the buffer's rows.
static void check_gather(Builder *b, MlirOperation op) {
  Extents extents = all_sizes(b, op_operand(op, 0));
  int rank = extents.shape.rank;
  Value start = ir_index(b, 0);
  for (int axis = 0; axis < rank; axis++)
    start = ir_add(b, ir_mul(b, start, extents.sizes[axis]), op_operand(op, 1 + axis));
  Value offsets = as_lanes(b, op_operand(op, 1 + rank));
  if (!mlirTypeIsAIndex(scalar_of(type_of(offsets))))
    offsets = ir_cast(b, "arith.index_cast", offsets, ir_index_type(b));
  Value places = ir_add(b, offsets, start);
  Value is_outside = ir_at_most(b, ir_count(b, &extents, ALL_AXES(rank)), places);
  assert_that(b, no_lane(b, ir_and(b, as_lanes(b, op_operand(op, 2 + rank)), is_outside)), OUTSIDE);
}

const Check ACCESS_CHECKS[] = {
    {"memref.load", check_access},
    {"memref.store", check_access},
    {"vector.transfer_read", check_transfer},
    {"vector.transfer_write", check_transfer},
    {"vector.gather", check_gather},
    {"vector.scatter", check_gather},
    {0},
};

//===--- Linalg ---===//

// Sets the size of each loop, from the first axis that follows it.
static Value loops_agree(Builder *b, const LinalgOp *linalg, Value *loops) {
  Value all = ir_bool(b, true);
  for (int i = 0; i < linalg->operand_count; i++) {
    IndexedOperand indexed = linalg_operand(linalg, i);
    for (int axis = 0; axis < indexed.rank; axis++) {
      if (indexed.loops[axis] < 0)
        continue;
      Value size = ir_dim(b, indexed.value, axis);
      Value *loop = &loops[indexed.loops[axis]];
      if (loop->ptr && loop->ptr != size.ptr)
        all = ir_and(b, all, ir_equal(b, *loop, size));
      *loop = loop->ptr ? *loop : size;
    }
  }
  return all;
}

// Whether the index never falls as a loop goes on, as a convolution's doesn't.
static bool is_monotonic(MlirAffineExpr index) {
  if (!mlirAffineExprIsABinary(index))
    return true;
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(index);
  bool keeps_order = mlirAffineExprIsAAdd(index)
                         ? is_monotonic(right)
                         : !mlirAffineExprIsAMod(index) && mlirAffineExprIsAConstant(right) &&
                               mlirAffineConstantExprGetValue(right) > 0;
  return keeps_order && is_monotonic(mlirAffineBinaryOpExprGetLHS(index));
}

// An axis of a linalg op's operand that follows no one loop.
typedef struct {
  Value buffer;
  int axis;
  MlirAffineMap index;
  const Value *loops;
  const char *message;
} Window;

// Tries every turn of the loops from `loop` on. `turn` has those of the others.
static void check_turns(Builder *b, const Window *window, Value *turn, int loop) {
  int count = (int)mlirAffineMapGetNumDims(window->index);
  MlirAffineExpr index = mlirAffineMapGetResult(window->index, 0);
  while (loop < count && !mlirAffineExprIsFunctionOfDim(index, loop))
    loop++;
  if (loop < count) {
    IR_FOR(b, each, .end = window->loops[loop], .dynamic_step = ir_index(b, 1)) {
      turn[loop] = each.index;
      check_turns(b, window, turn, loop + 1);
    }
    return;
  }
  Value at =
      ir_value(b, "affine.apply", .operands = turn, .operand_count = count,
               RESULTS(ir_index_type(b)), ATTRIBUTES({"map", mlirAffineMapAttrGet(window->index)}));
  assert_that(b, is_index_of(b, at, window->buffer, window->axis), window->message);
}

// A monotonic index is tried on the first turn and the last, as upstream's verifier does with
// static sizes, and any other on every turn.
static void check_window(Builder *b, const Window *window) {
  int count = (int)mlirAffineMapGetNumDims(window->index);
  bool ends_suffice = is_monotonic(mlirAffineMapGetResult(window->index, 0));
  Value first[MAX_RANK];
  Value last[MAX_RANK];
  Value has_turns = ir_bool(b, true);
  bool is_static = mlirShapedTypeHasStaticShape(type_of(window->buffer));
  for (int loop = 0; loop < count; loop++) {
    first[loop] = ir_index(b, 0);
    last[loop] = ir_with(b, ir_sub, window->loops[loop], 1);
    has_turns = ir_and(b, has_turns, ir_with(b, ir_not_equal, window->loops[loop], 0));
  }
  if (ends_suffice && is_static && static_value(has_turns) != DYNAMIC_SIZE)
    return;
  IR_IF(b, branch, has_turns) {
    check_turns(b, window, first, ends_suffice ? count : 0);
    check_turns(b, window, last, count);
  }
}

void check_linalg(Builder *b, const LinalgOp *linalg) {
  Description message = describe("the sizes of %s's operands must agree", op_name(linalg->op).data);
  Value loops[MAX_RANK] = {0};
  assert_that(b, loops_agree(b, linalg, loops), message.text);
  for (int i = 0; i < linalg->operand_count; i++) {
    IndexedOperand indexed = linalg_operand(linalg, i);
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(linalg->maps, i));
    for (intptr_t axis = 0; axis < indexed.rank; axis++)
      if (indexed.loops[axis] < 0)
        check_window(b, &(Window){indexed.value, (int)axis, mlirAffineMapGetSubMap(map, 1, &axis),
                                  loops, message.text});
  }
}
