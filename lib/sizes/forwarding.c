#include "lib/sizes/forwarding.h"

#include "lib/sizes/module_edit.h"
#include "lib/support/inspect.h"
#include "lib/support/shape.h"
#include "lib/support/text.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

// Takes a tensor and its sizes. No pass removes it, so it shows what they simplify to.
#define PROBE "size.probe"
// The same, and gives the tensor to a loop. Upstream would move a cast from a static size into the
// loop, as if no turn could change that size.
#define START "size.start"

bool is_dynamic_tensor(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsATensor(type) && has_shape(type) && !mlirShapedTypeHasStaticShape(type);
}

//===--- Elementwise ops ---===//

// Unlike an elementwise op's, its operands may differ in size.
static bool picks_a_tensor(MlirOperation op) {
  return op_is(op, "arith.select") && is_dynamic_tensor(mlirOperationGetResult(op, 0)) &&
         !mlirTypeIsAShaped(mlirValueGetType(mlirOperationGetOperand(op, 0)));
}

bool is_dynamic_elementwise(MlirOperation op) {
  return (op_is_of(op, "arith") || op_is_of(op, "math")) && mlirOperationGetNumOperands(op) > 0 &&
         mlirOperationGetNumResults(op) > 0 && is_dynamic_tensor(mlirOperationGetResult(op, 0)) &&
         !picks_a_tensor(op);
}

static MlirValue insert_result_size(MlirOperation op, int axis, bool is_marked) {
  if (!picks_a_tensor(op))
    return insert_size_before(op, mlirOperationGetOperand(op, 0), axis);
  MlirValue operands[3] = {mlirOperationGetOperand(op, 0)};
  for (int i = 1; i < COUNT_OF(operands); i++)
    operands[i] = insert_size_before(op, mlirOperationGetOperand(op, i), axis);
  MlirType index = mlirValueGetType(operands[1]);
  return insert_before(op, (NewOp){"arith.select", operands, 3, index,
                                   is_marked ? PICKED_AXIS_ATTRIBUTE : NULL,
                                   mlirIntegerAttrGet(index, axis)});
}

// Not with tensor.empty: CSE would merge two of one size, and their elements would compare equal.
static void replace_with_new_tensors(MlirOperation op, bool is_marked) {
  Shape shape = shape_of_value(mlirOperationGetResult(op, 0));
  MlirValue sizes[MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] == DYNAMIC_SIZE)
      sizes[count++] = insert_result_size(op, axis, is_marked);
  MlirAttribute segments =
      mlirDenseI32ArrayGet(mlirOperationGetContext(op), 3, (int32_t[]){count, 0, 0});
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    NewOp tensor = {"bufferization.alloc_tensor", sizes,   count, mlirValueGetType(result),
                    "operandSegmentSizes",        segments};
    mlirValueReplaceAllUsesOfWith(result, insert_before(op, tensor));
  }
}

//===--- Branches and loops ---===//

static bool is_loop(MlirOperation op) {
  return op_is(op, "scf.for");
}

static bool yields_results(MlirOperation op) {
  return is_loop(op) || op_is(op, "scf.if");
}

static MlirValue yielded_value(MlirOperation op, int region, intptr_t result) {
  return mlirOperationGetOperand(mlirBlockGetTerminator(op_body(op, region)), result);
}

static intptr_t initial_position(MlirOperation loop, intptr_t result) {
  return mlirOperationGetNumOperands(loop) - mlirOperationGetNumResults(loop) + result;
}

static MlirValue insert_probe(MlirOperation anchor, MlirValue tensor, NewOp probe) {
  int rank = shape_of_value(tensor).rank;
  MlirValue operands[1 + MAX_RANK] = {tensor};
  for (int axis = 0; axis < rank; axis++)
    operands[1 + axis] = insert_size_before(anchor, tensor, axis);
  probe.operands = operands;
  probe.operand_count = 1 + rank;
  return insert_before(anchor, probe);
}

static void insert_start(MlirOperation loop, intptr_t result) {
  intptr_t position = initial_position(loop, result);
  MlirValue initial = mlirOperationGetOperand(loop, position);
  NewOp start = {.name = START, .result = mlirValueGetType(initial)};
  mlirOperationSetOperand(loop, position, insert_probe(loop, initial, start));
}

static void insert_probes(MlirOperation op) {
  for (intptr_t result = 0; result < mlirOperationGetNumResults(op); result++) {
    if (!is_dynamic_tensor(mlirOperationGetResult(op, result)))
      continue;
    if (is_loop(op))
      insert_start(op, result);
    for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
      insert_probe(mlirBlockGetTerminator(op_body(op, region)), yielded_value(op, region, result),
                   (NewOp){.name = PROBE});
  }
}

static MlirValue initial_size(MlirOperation loop, intptr_t result, int axis) {
  MlirOperation start = defining_op(mlirOperationGetOperand(loop, initial_position(loop, result)));
  return op_is(start, START) ? mlirOperationGetOperand(start, 1 + axis) : (MlirValue){0};
}

// From a probe that comes before the op in its block. Null if there is none.
static MlirValue probed_size(MlirOperation op, MlirValue tensor, int axis) {
  FOR_EACH_USE(use, tensor) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (op_is(user, PROBE) &&
        mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(op)) &&
        mlirOperationIsBeforeInBlock(user, op))
      return mlirOperationGetOperand(user, 1 + axis);
  }
  return (MlirValue){0};
}

static MlirValue yielded_size(MlirOperation op, int region, intptr_t result, int axis) {
  return probed_size(mlirBlockGetTerminator(op_body(op, region)), yielded_value(op, region, result),
                     axis);
}

static bool is_size_of(MlirOperation op, MlirValue tensor, int axis) {
  int64_t asked = 0;
  return op_is(op, "tensor.dim") && mlirValueEqual(mlirOperationGetOperand(op, 0), tensor) &&
         as_integer_constant(mlirOperationGetOperand(op, 1), &asked) && asked == axis;
}

static bool size_is_used(MlirValue tensor, int axis) {
  FOR_EACH_USE(use, tensor) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (is_size_of(user, tensor, axis) && is_used(mlirOperationGetResult(user, 0)))
      return true;
  }
  return false;
}

static bool replace_size(MlirValue tensor, int axis, MlirValue size) {
  bool was_used = size_is_used(tensor, axis);
  FOR_EACH_USE(use, tensor)
    if (is_size_of(mlirOpOperandGetOwner(use), tensor, axis))
      mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(mlirOpOperandGetOwner(use), 0), size);
  return was_used;
}

// By induction, a size stays if each turn yields the one that it got, or the initial one.
static bool is_kept(MlirValue next, MlirValue initial, MlirValue carried, int axis,
                    int depth_left) {
  MlirOperation op = defining_op(next);
  if (mlirValueEqual(next, initial) || is_size_of(op, carried, axis))
    return true;
  return depth_left > 0 && op_is(op, "arith.select") &&
         is_kept(mlirOperationGetOperand(op, 1), initial, carried, axis, depth_left - 1) &&
         is_kept(mlirOperationGetOperand(op, 2), initial, carried, axis, depth_left - 1);
}

static bool forward_loop_size(MlirOperation loop, intptr_t result, int axis) {
  MlirValue carried = mlirBlockGetArgument(op_body(loop, 0), 1 + result);
  MlirValue initial = initial_size(loop, result, axis);
  MlirValue next = yielded_size(loop, 0, result, axis);
  enum { MOST_CHOICES = 8 };
  if (!initial.ptr || !next.ptr || !is_kept(next, initial, carried, axis, MOST_CHOICES))
    return false;
  bool is_used_inside = replace_size(carried, axis, initial);
  return replace_size(mlirOperationGetResult(loop, result), axis, initial) || is_used_inside;
}

// Moves the arithmetic that gives a value in a branch to before it, if nothing else is needed.
static bool hoist(MlirValue value, MlirOperation branch, int *moves_left) {
  MlirOperation op = defining_op(value);
  if (!op.ptr || !mlirOperationEqual(mlirOperationGetParentOperation(op), branch))
    return true;
  if (--*moves_left < 0 ||
      !(op_is(op, "tensor.dim") || op_is(op, "affine.apply") || op_is_of(op, "arith")))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (!hoist(mlirOperationGetOperand(op, i), branch, moves_left))
      return false;
  mlirOperationMoveBefore(op, branch);
  return true;
}

// The choice folds away where both sizes are the same.
static bool forward_branch_size(MlirOperation branch, intptr_t result, int axis) {
  MlirValue tensor = mlirOperationGetResult(branch, result);
  MlirValue sizes[2];
  int moves_left = 64;
  if (!size_is_used(tensor, axis))
    return false;
  for (int region = 0; region < COUNT_OF(sizes); region++) {
    sizes[region] = yielded_size(branch, region, result, axis);
    if (!sizes[region].ptr || !hoist(sizes[region], branch, &moves_left))
      return false;
  }
  MlirValue operands[] = {mlirOperationGetOperand(branch, 0), sizes[0], sizes[1]};
  NewOp choice = {"arith.select", operands, 3, mlirValueGetType(sizes[0])};
  return replace_size(tensor, axis, insert_before(branch, choice));
}

static MlirWalkResult forward_op_sizes(MlirOperation op, void *is_changed) {
  // Canonicalization makes these of branches.
  if (picks_a_tensor(op) && is_used(mlirOperationGetResult(op, 0))) {
    replace_with_new_tensors(op, false);
    *(bool *)is_changed = true;
  }
  // Its sizes are asked for where a loop has been folded away.
  for (int axis = 0; op_is(op, START) && 1 + axis < mlirOperationGetNumOperands(op); axis++)
    *(bool *)is_changed |=
        replace_size(mlirOperationGetResult(op, 0), axis, mlirOperationGetOperand(op, 1 + axis));
  for (intptr_t i = 0; yields_results(op) && i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    int rank = is_dynamic_tensor(result) ? shape_of_value(result).rank : 0;
    for (int axis = 0; axis < rank; axis++)
      *(bool *)is_changed |= (is_loop(op) ? forward_loop_size : forward_branch_size)(op, i, axis);
  }
  return MlirWalkResultAdvance;
}

//===--- The module ---===//

static MlirWalkResult prepare_op(MlirOperation op, void *unused) {
  (void)unused;
  if (is_dynamic_elementwise(op) || picks_a_tensor(op))
    replace_with_new_tensors(op, true);
  else if (yields_results(op))
    insert_probes(op);
  return MlirWalkResultAdvance;
}

void prepare_size_forwarding(MlirModule module) {
  mlirOperationWalk(mlirModuleGetOperation(module), prepare_op, NULL, MlirWalkPostOrder);
}

bool forward_sizes(MlirModule module) {
  bool is_changed = false;
  mlirOperationWalk(mlirModuleGetOperation(module), forward_op_sizes, &is_changed,
                    MlirWalkPostOrder);
  return is_changed;
}
