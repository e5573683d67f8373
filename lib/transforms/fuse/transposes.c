// A norm op takes any axes, so it needs no transposes to bring them to the end.
#include "lib/transforms/fuse/patterns.h"

#include "lib/match/uses.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/transforms/plain_op.h"
#include "lib/transforms/splice.h"

#include <string.h>

// Whether `second` puts each axis of x back where `first` took it from.
static bool is_undone(Value x, const int *first, const int *second) {
  Shape shape = shape_of_value(x);
  for (int axis = 0; axis < shape.rank; axis++)
    if ((second[axis] < 0 ? -1 : first[second[axis]]) != (shape.sizes[axis] == 1 ? -1 : axis))
      return false;
  return true;
}

static AxisSet moved_axes(AxisSet axes, const int *order) {
  AxisSet moved = 0;
  FOR_EACH_BIT(axis, axes)
    moved |= order[axis] < 0 ? 0 : BIT(order[axis]);
  return moved;
}

// An operand in the axes of x. False if that would take a transpose of the operand.
static bool move_operand(const NormOp *op, Operand operand, const InputSpace *space,
                         const int *order, LiftedParameter *moved) {
  Value tensor = op->operands[operand];
  Shape shape = shape_of_value(tensor);
  int own[MAX_RANK];
  bool is_transposed = shape.rank == space->sizes.rank &&
                       transpose_read(defining_op(tensor), own) &&
                       memcmp(own, order, (size_t)shape.rank * sizeof *own) == 0;
  *moved = (LiftedParameter){true, tensor, .sizes.rank = shape.rank};
  AxisSet axes = 0;
  for (int dimension = 0; dimension < shape.rank; dimension++) {
    int axis =
        shape.sizes[dimension] == 1 ? -1 : order[norm_op_parameter_axis(op, shape.rank, dimension)];
    if (axis >= 0 && axes >> axis && !is_transposed)
      return false;
    moved->sizes.sizes[dimension] = axis < 0 ? UNIT_SIZE : space->sizes.sizes[axis];
    axes |= axis < 0 ? 0 : BIT(axis);
  }
  moved->parts = parts_of_axes(&space->sizes, axes);
  if (is_transposed) {
    moved->tensor = op_operand(defining_op(tensor), 0);
    moved->sizes = space->sizes;
  }
  return true;
}

// Instance and group norms have their batch first, and only running values keep their shape.
static bool can_move(const NormOp *op, Value x, const int *order) {
  bool is_batch_first = order[0] == (shape_of_value(x).sizes[0] == 1 ? -1 : 0);
  FOR_EACH_BIT(result, op_info(op->kind)->results & ~BIT(RESULT_OUTPUT))
    if (is_used(op->results[result]) && (op->kind != OP_BATCH_NORM || result == RESULT_SUM))
      return false;
  return is_plain_op(op, KNOWN_OPERANDS) && element_count(x) != 0 &&
         (!norm_op_has_channels(op) ||
          (order[op->channel_axis] >= 0 && (op->kind == OP_BATCH_NORM || is_batch_first)));
}

bool fuse_transposes(Builder *b, const NormOp *op, const void *options) {
  Value transposed = op->operands[OPERAND_INPUT];
  MlirOpOperand use = only_reading_use(op->results[RESULT_OUTPUT]);
  int order[MAX_RANK], back[MAX_RANK];
  if (!use.ptr || !transpose_read(defining_op(transposed), order) ||
      !transpose_read(mlirOpOperandGetOwner(use), back))
    return false;
  Value x = op_operand(defining_op(transposed), 0);
  if (!is_undone(x, order, back) || !can_move(op, x, order))
    return false;
  InputSpace space = {x, sizes_of(x, x)};
  LiftedParameter parameters[OPERAND_COUNT];
  uint64_t moving = 0;
  FOR_EACH_BIT(operand, KNOWN_OPERANDS) {
    // On an op with channels, an operand of rank 1 follows them.
    if (!op->operands[operand].ptr || rank_of(op->operands[operand]) <= norm_op_has_channels(op))
      continue;
    if (!move_operand(op, operand, &space, order, &parameters[operand]))
      return false;
    moving |= BIT(operand);
  }
  if (((const OptimizeOptions *)options)->remarks)
    remark_at(b->location, "fused the transposes around %s", op_info(op->kind)->name);

  NormOp fused = *op;
  fused.operands[OPERAND_INPUT] = x;
  fused.axes = moved_axes(op->axes, order);
  fused.channel_axis = norm_op_has_channels(op) ? order[op->channel_axis] : op->channel_axis;
  fused.return_statistics &= op->kind == OP_BATCH_NORM;
  FOR_EACH_BIT(operand, moving)
    fused.operands[operand] = ir_parameter(b, &space, &fused, &parameters[operand]);
  Value stand_in = ir_stand_in_for_output(b, op);
  ir_norm_op(b, &fused);
  Value root = op_result(mlirOpOperandGetOwner(use), 0);
  Value output = ir_cast_tensor(b, fused.results[RESULT_OUTPUT], type_of(root));
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, root, output);
  erase_unused_producers(b, &root, 1);
  fused.results[RESULT_OUTPUT] = stand_in;
  FOR_EACH_BIT(result, op_info(op->kind)->results)
    if (is_used(op->results[result]))
      mlirRewriterBaseReplaceAllUsesWith(b->rewriter, op->results[result], fused.results[result]);
  mlirRewriterBaseEraseOp(b->rewriter, op->operation);
  return true;
}
