// --convert-norm-to-linalg: the portable lowering. lib/kernel/linalg emits it.
#include "lib/lowering/lowering.h"

#include "dialect/build.h"
#include "dialect/sizes.h"
#include "lib/builder/buffer.h"
#include "lib/kernel/linalg/generics.h"
#include "lib/kernel/norm/recipes.h"
#include "lib/lowering/views.h"
#include "lib/support/inspect.h"
#include "lib/transforms/transforms.h"

#include <mlir-c/BuiltinTypes.h>

// Has the op that computes a result write it to the destination, in place of an empty tensor.
static void direct_to(Builder *b, Value result, Value destination) {
  MlirOperation op = defining_op(result);
  if (destination.ptr && op_is(op, "linalg.generic") &&
      mlirTypeEqual(type_of(result), type_of(destination)) &&
      op_is(defining_op(op_operand(op, tied_operand(result))), "tensor.empty"))
    ir_set_operand(b, op, tied_operand(result), destination);
}

// A gradient comes with the input's rank, and so with leading axes of size 1 that its operand
// lacks.
static Value in_shape_of(Builder *b, Value gradient, Value operand) {
  Shape own = shape_of_value(gradient);
  Shape shape = shape_of_value(operand);
  int extra = own.rank - shape.rank;
  for (int axis = 0; axis < own.rank; axis++)
    own.sizes[axis] = axis < extra ? 1 : shape.sizes[axis - extra];
  gradient = ir_cast_tensor(b, gradient, shape_tensor_type(&own, scalar_of(type_of(gradient))));
  AxisSet starts = shape.rank ? BIT(0) | (ALL_AXES(own.rank) & ~ALL_AXES(extra + 1)) : 0;
  return extra ? ir_collapse(b, gradient, &shape, starts) : gradient;
}

static void lower_layer(Builder *b, NormOp *op) {
  LayerView view = layer_view(op);
  Recipe recipe = recipe_of_op(op, &view);
  Value tensors[MAX_TENSORS] = {0};
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    tensors[operand] = op->operands[operand];
  emit_linalg(b, &recipe, tensors);
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    op->results[result] = tensors[RESULT_TENSOR(result)];
    if (op->results[result].ptr && op->is_gradient)
      op->results[result] =
          in_shape_of(b, op->results[result], op->operands[result_info(result)->of]);
    if (op->results[result].ptr)
      direct_to(b, op->results[result], op->destinations[result]);
  }
}

// One tensor for each buffer, so that bufferization sees which operand a destination overwrites.
static Value as_tensor(Builder *b, Value buffer) {
  if (!buffer.ptr)
    return buffer;
  buffer = before_buffer_casts(buffer);
  FOR_EACH_OP(op, mlirRewriterBaseGetInsertionBlock(b->rewriter))
    if (op_is(op, "bufferization.to_tensor") && op_operand(op, 0).ptr == buffer.ptr)
      return op_result(op, 0);
  return ir_to_tensor(b, buffer, true);
}

// Casts a buffer's tensor back to the sizes that the op knows, since a size of 1 would broadcast.
static Value as_operand(Builder *b, Value buffer) {
  Value tensor = as_tensor(b, buffer);
  if (!tensor.ptr)
    return tensor;
  Shape shape = shape_of_value(buffer);
  return ir_cast_tensor(b, tensor, shape_tensor_type(&shape, scalar_of(type_of(buffer))));
}

static void lower_through_tensors(Builder *b, const NormOp *op) {
  NormOp on_tensors = *op;
  for (Operand operand = OPERAND_INPUT; operand < OPERAND_COUNT; operand++)
    on_tensors.operands[operand] = as_operand(b, op->operands[operand]);
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    on_tensors.destinations[result] = as_operand(b, op->destinations[result]);
  ir_norm_op(b, &on_tensors);
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (op->destinations[result].ptr)
      ir_op(b, "bufferization.materialize_in_destination",
            OPERANDS(on_tensors.results[result], op->destinations[result]),
            ATTRIBUTES({"writable", ir_unit_attribute(b)}));
  ir_op(b, "scf.yield");
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, on_tensors.operation);
  decompose_with(b, &on_tensors, lower_layer, true);
}

// The same ops as on tensors, bufferized in a region that a pattern driver must not hear of.
static bool lower_on_buffers(Builder *b, const NormOp *op) {
  Builder aside = builder_before(mlirIRRewriterCreate(b->context), op->operation);
  MlirOperation region = ir_op(&aside, "scf.execute_region", .region_count = 1);
  MlirBlock body = ir_enter(&aside, region, 0, NULL, 0);
  lower_through_tensors(&aside, op);
  bool is_done = bridge_bufferize(region);
  if (is_done) {
    mlirOperationDestroy(mlirBlockGetTerminator(body));
    ir_check_sizes(b, op);
    mlirRewriterBaseInlineBlockBefore(b->rewriter, body, op->operation, 0, NULL);
  }
  mlirOperationDestroy(region);
  mlirIRRewriterDestroy(aside.rewriter);
  if (is_done)
    mlirRewriterBaseEraseOp(b->rewriter, op->operation);
  return is_done;
}

static bool lower(Builder *b, const NormOp *op, const void *options) {
  (void)options;
  if (norm_op_is_on_buffers(op))
    return !in_memory_space(op).ptr && lower_on_buffers(b, op);
  ir_check_sizes(b, op);
  decompose_with(b, op, lower_layer, true);
  return true;
}

static const Pattern PATTERN = {
    .kinds = ALL_KINDS, .rewrite_norm = lower, .takes_dps = true, .takes_gradients = true};

bool add_to_linalg_patterns(MlirRewritePatternSet set, MlirContext context) {
  return patterns_add(set, context, &PATTERN, 1, NULL, 0);
}

// Folding index arithmetic leaves these behind.
static bool is_index_constant(MlirOperation op) {
  return op_is(op, "arith.constant") && mlirTypeIsAIndex(type_of(op_result(op, 0)));
}

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return check_lowerable(root, NULL, NULL) && patterns_apply_once(root, &PATTERN, 1, NULL, 0) &&
         erase_unused_ops(root, is_index_constant);
}

const BridgePass TO_LINALG_PASS = {
    .name = "convert-norm-to-linalg",
    .description = "Lower norm ops to linalg on tensors, for any back end",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
