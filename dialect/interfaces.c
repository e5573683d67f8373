#include "dialect/interfaces.h"

#include "dialect/sizes.h"
#include "lib/support/inspect.h"

Role role_of(const NormOp *op, int number) {
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    if (op->operands[operand].ptr && number-- == 0)
      return (Role){operand};
  ResultList results = norm_op_results(op);
  return (Role){OPERAND_COUNT, results.items[number % results.count]};
}

// A failed check of sizes aborts, so it must not move out of a loop that may never run.
static bool is_speculatable(MlirOperation operation) {
  NormOp op;
  return norm_op_match_any(operation, &op) && !norm_op_is_on_buffers(&op) &&
         norm_op_needs_no_checks(&op);
}

static BridgeIndex result_size(MlirRewriterBase rewriter, MlirOperation operation, int number,
                               int axis) {
  NormOp op;
  norm_op_decode(operation, &op);
  Result result = role_of(&op, (int)mlirOperationGetNumOperands(operation) + number).result;
  int64_t size = shape_of_value(op.results[result]).sizes[axis];
  if (size != DYNAMIC_SIZE)
    return (BridgeIndex){size};
  Builder b = {rewriter, mlirOperationGetContext(operation), mlirOperationGetLocation(operation)};
  Value source = norm_op_is_dps(&op) ? op.destinations[result]
                                     : op.operands[norm_op_result_source(&op, result).operand];
  return (BridgeIndex){.value = ir_dim(&b, source, axis)};
}

// Only a temporary that nothing else reads. A caller would not expect a pure op to overwrite an
// argument, and a result in a slice would hold on to all of its source. Bufferization checks the
// rest.
static bool is_dead_temporary(Value tensor, MlirBlock block) {
  // The limit keeps a long chain from costing its square.
  for (int steps = 0; steps < 4; steps++) {
    MlirOperation op = defining_op(tensor);
    if (steps > 0 && (op_is(op, "tensor.empty") || op_is(op, "bufferization.alloc_tensor")))
      return mlirBlockEqual(mlirOperationGetBlock(op), block);
    if (!op.ptr || !only_user(tensor).ptr || !mlirBlockEqual(mlirOperationGetBlock(op), block))
      return false;
    if (is_any_norm_op(op) && !read_op_name(op_name(op)).is_dps)
      return true;
    if (!(op_is_of(op, "linalg") && mlirOperationGetNumRegions(op)) || tied_operand(tensor) < 0)
      return false;
    tensor = op_operand(op, tied_operand(tensor));
  }
  return false;
}

// The input or, for a gradient, the gradient that comes in.
static int reusable_operand(MlirOperation operation) {
  NormOp op;
  norm_op_decode(operation, &op);
  Operand operand = op.is_gradient ? OPERAND_GRAD : OPERAND_INPUT;
  Result first = norm_op_results(&op).items[0];
  if (!mlirTypeEqual(type_of(op.operands[operand]), type_of(op.results[first])) ||
      !may_overwrite(&op, first, operand) ||
      !is_dead_temporary(op.operands[operand], mlirOperationGetBlock(operation)))
    return -1;
  int number = 0;
  while (role_of(&op, number).operand != operand)
    number++;
  return number;
}

static bool may_overwrite_operand(MlirOperation operation, int destination, int number) {
  NormOp op;
  norm_op_decode(operation, &op);
  Operand operand = role_of(&op, number).operand;
  return operand != OPERAND_COUNT && may_overwrite(&op, role_of(&op, destination).result, operand);
}

const BridgeInterfaces NORM_INTERFACES = {
    .is_speculatable = is_speculatable,
    .result_size = result_size,
    .reusable_operand = reusable_operand,
    .may_overwrite = may_overwrite_operand,
    .loops = tiling_loops,
    .all_loops = tiling_all_loops,
    .part_for_loops = tiling_part_for_loops,
    .loops_for_part = tiling_loops_for_part,
    .tile = tiling_tile,
    .tile_result = tiling_tile_result,
};
