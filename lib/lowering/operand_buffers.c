#include "lib/lowering/operand_buffers.h"

#include "dialect/build.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/match/reshape.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

static Value to_buffer(Builder *b, Value tensor) {
  Shape shape = shape_of_value(tensor);
  MlirType type = mlirMemRefTypeContiguousGet(scalar_of(type_of(tensor)), shape.rank, shape.sizes,
                                              mlirAttributeGetNull());
  return ir_value(b, "bufferization.to_buffer", OPERANDS(tensor), RESULTS(type),
                  ATTRIBUTES({"read_only", ir_unit_attribute(b)}));
}

// Moves a result's tensor on to the reshape that is its only user, if the sizes of that are known.
// Allocating the last shape lets a function's out-parameter take its place, with no copy.
static bool follow_reshape(Builder *b, Value *tensor, Extents *extents) {
  MlirOperation user = only_user(*tensor);
  Reshape reshape;
  if (!reshape_read(&reshape, user) || !reshape_has_groups(&reshape))
    return false;
  bool collapses = reshape.kind == RESHAPE_COLLAPSE;
  Value reshaped = reshape.result;
  // In another block the reshape may run many times, and each result may be written to.
  if (mlirRankedTensorTypeGetEncoding(type_of(reshaped)).ptr ||
      !mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(defining_op(*tensor))))
    return false;
  Extents next = {.shape = shape_of_value(reshaped)};
  if (!collapses && shape_count(&next.shape, ALL_AXES(next.shape.rank)) == DYNAMIC_SIZE)
    return false;
  for (int axis = 0; collapses && axis < next.shape.rank; axis++)
    if (next.shape.sizes[axis] == DYNAMIC_SIZE)
      next.sizes[axis] = ir_count(b, extents, reshape.groups[axis]);
  *tensor = reshaped;
  *extents = next;
  return true;
}

void operand_buffers_open(Builder *b, OperandBuffers *buffers, const NormOp *op) {
  const Problem *problem = &buffers->problem;
  LayerView view = layer_view(op);
  AxisSet axes[MAX_DIMS];
  problem_init(&buffers->problem, op, &view, axes);
  ir_check_sizes(b, op);

  Extents extents = ir_view_extents(b, op, &view);
  Value sizes[MAX_DIMS];
  for (int dim = 0; dim < problem->rank; dim++)
    sizes[dim] = problem->sizes[dim] == DYNAMIC_SIZE ? ir_count(b, &extents, axes[dim])
                                                     : ir_index(b, problem->sizes[dim]);
  Value *next = buffers->arguments;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    if (!problem->operands[operand])
      continue;
    Value buffer = to_buffer(b, op->operands[operand]);
    *next++ = ir_flatten(b, buffer, ir_product(b, sizes, problem->varies[operand]));
  }
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value *tensor = &buffers->tensors[result];
    *tensor = op->results[result];
    if (!tensor->ptr)
      continue;
    Extents allocated = ir_result_extents(b, op, result);
    while (follow_reshape(b, tensor, &allocated))
      continue;
    buffers->allocations[result] = ir_alloc(b, &allocated, scalar_of(type_of(*tensor)));
    bool is_statistic = result == RESULT_MEAN || result == RESULT_VARIANCE;
    Value count = ir_product(b, sizes, is_statistic ? problem->kept : ALL_AXES(problem->rank));
    *next++ = ir_flatten(b, buffers->allocations[result], count);
  }
  for (int dim = 0; dim < problem->rank; dim++)
    if (problem->sizes[dim] == DYNAMIC_SIZE)
      *next++ = sizes[dim];
  buffers->argument_count = (int)(next - buffers->arguments);
}

void operand_buffers_pin(Builder *b, const OperandBuffers *buffers, MlirOperation call) {
  MlirOperation region = ir_op(b, "scf.execute_region", .region_count = 1,
                               ATTRIBUTES({"no_inline", ir_unit_attribute(b)}));
  ir_enter(b, region, 0, NULL, 0);
  mlirRewriterBaseMoveOpBefore(b->rewriter, call, ir_op(b, "scf.yield"));
  const Value *next = buffers->arguments;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++) {
    if (!buffers->problem.operands[operand])
      continue;
    MlirOperation last = defining_op(*next++);
    if (!op_is(last, "bufferization.to_buffer"))
      mlirRewriterBaseMoveOpBefore(b->rewriter, defining_op(mlirOperationGetOperand(last, 0)),
                                   call);
    mlirRewriterBaseMoveOpBefore(b->rewriter, last, call);
  }
  ir_leave(b, region);
}

void operand_buffers_close(Builder *b, const OperandBuffers *buffers, const NormOp *op) {
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value tensor = buffers->tensors[result];
    if (!tensor.ptr)
      continue;
    // Not writable: canonicalization hands a later kernel the allocation itself, and bufferization,
    // which can't see that read, would let an op in between overwrite it.
    Value replacement =
        ir_value(b, "bufferization.to_tensor", OPERANDS(buffers->allocations[result]),
                 RESULTS(type_of(tensor)), ATTRIBUTES({"restrict", ir_unit_attribute(b)}));
    mlirRewriterBaseReplaceAllUsesWith(b->rewriter, tensor, replacement);
    while (tensor.ptr != op->results[result].ptr) {
      MlirOperation reshape = defining_op(tensor);
      tensor = mlirOperationGetOperand(reshape, 0);
      mlirRewriterBaseEraseOp(b->rewriter, reshape);
    }
  }
  mlirRewriterBaseEraseOp(b->rewriter, op->operation);
}

void read_kernel_arguments(Builder *b, const Problem *problem, MlirBlock entry, Value *operands,
                           Value *results, Value *sizes) {
  intptr_t next = 0;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    operands[operand] = problem->operands[operand] ? mlirBlockGetArgument(entry, next++) : NO_VALUE;
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    results[result] = problem->results[result] ? mlirBlockGetArgument(entry, next++) : NO_VALUE;
  for (int dim = 0; dim < problem->rank; dim++)
    sizes[dim] = problem->sizes[dim] == DYNAMIC_SIZE ? mlirBlockGetArgument(entry, next++)
                                                     : ir_index(b, problem->sizes[dim]);
}
