#include "lib/lowering/kernel_call.h"

#include "dialect/build.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/kernel/arguments.h"
#include "lib/kernel/norm/forward.h"
#include "lib/match/reshape.h"
#include "lib/workarounds/ops.h"

#include <mlir-c/BuiltinTypes.h>

typedef struct {
  Builder *b;
  const NormOp *op;
  Recipe recipe;
  KernelArguments arguments;
  // Before they are flattened.
  Value buffers[MAX_TENSORS];
  // Each result's allocation, and the tensor that it stands for: the result or a reshape of it.
  Value allocations[RESULT_COUNT];
  Value tensors[RESULT_COUNT];
} KernelCall;

MlirOperation enclosing_module(MlirOperation op) {
  while (op.ptr && !op_is(op, "builtin.module") && !op_is(op, "gpu.module"))
    op = mlirOperationGetParentOperation(op);
  return op;
}

// A kernel's buffers are flat, so it can read what an operand was reshaped from. Upstream's affine
// passes would not see that the two are the same memory.
static Value before_reshapes(Value tensor) {
  Reshape reshape;
  // The limit ends a cycle in a graph region.
  for (int steps = 0; steps < MAX_RANK; steps++) {
    MlirOperation op = defining_op(tensor);
    if (!reshape_read(&reshape, op) || !reshape_has_groups(&reshape) || !is_plain_reshape(op))
      break;
    tensor = reshape.source;
  }
  return tensor;
}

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

static void bind(KernelCall *call, int tensor, Value buffer) {
  call->buffers[tensor] = buffer;
  Value count = ir_product(call->b, call->arguments.sizes, call->recipe.tensors[tensor].varies);
  call->arguments.buffers[tensor] =
      ir_flatten(call->b, buffer, kernel_buffer_type(call->b, &call->recipe, tensor), count);
}

// `joined` has the axes of the view that make up each of the recipe's dimensions.
static void bind_arguments(KernelCall *call, const LayerView *view, const AxisSet *joined) {
  Builder *b = call->b;
  const NormOp *op = call->op;
  const Recipe *recipe = &call->recipe;
  Extents extents = ir_view_extents(b, op, view);
  for (int dim = 0; dim < recipe->rank; dim++)
    call->arguments.sizes[dim] = recipe->sizes[dim] == DYNAMIC_SIZE
                                     ? ir_count(b, &extents, joined[dim])
                                     : ir_index(b, recipe->sizes[dim]);
  FOR_EACH_BIT(operand, recipe_tensors(recipe) & ~recipe_written(recipe))
    bind(call, operand, to_buffer(b, before_reshapes(op->operands[operand])));
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value *tensor = &call->tensors[result];
    *tensor = op->results[result];
    if (!tensor->ptr)
      continue;
    Extents allocated = ir_result_extents(b, op, result);
    while (follow_reshape(b, tensor, &allocated))
      continue;
    call->allocations[result] = ir_alloc(b, &allocated, scalar_of(type_of(*tensor)));
    bind(call, RESULT_TENSOR(result), call->allocations[result]);
  }
}

static void emit_call(const KernelCall *call, MlirOperation kernel) {
  const Recipe *recipe = &call->recipe;
  Value arguments[MAX_KERNEL_ARGUMENTS];
  int count = list_kernel_arguments(recipe, &call->arguments, arguments);
  // The operands come first.
  int read_count = count_bits(recipe_tensors(recipe) & ~recipe_written(recipe));
  Builder *b = call->b;
  MlirOperation op = ir_call(b, kernel, arguments, count);
  ir_pin_reads(b, op, arguments, read_count);
  mlirRewriterBaseSetInsertionPointBefore(b->rewriter, op);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    ir_touch_buffer(b, call->buffers[tensor]);
  ir_leave(b, mlirOperationGetParentOperation(op));
}

static void leave_over(KernelPass *pass, MlirOperation op) {
  if (pass && !op_list_append(&pass->leftovers, op))
    pass->failed = true;
}

// Returns what replaces the result itself. Where the allocation stands for a reshape, that is a
// placeholder which only dead ops use.
static Value hand_over(const KernelCall *call, Result result, KernelPass *pass) {
  Builder *b = call->b;
  Value own = call->op->results[result];
  Value tensor = call->tensors[result];
  Value replacement = ir_allocation_as_tensor(b, call->allocations[result], type_of(tensor));
  if (tensor.ptr == own.ptr)
    return replacement;
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, tensor, replacement);
  for (; tensor.ptr != own.ptr; tensor = mlirOperationGetOperand(defining_op(tensor), 0))
    leave_over(pass, defining_op(tensor));
  Value placeholder = ir_value(b, "builtin.unrealized_conversion_cast", RESULTS(type_of(own)));
  leave_over(pass, defining_op(placeholder));
  return placeholder;
}

bool replace_with_kernel_call(Builder *b, const NormOp *op, const BackEnd *back_end,
                              KernelPass *pass) {
  LayerView view = layer_view(op);
  KernelCall call = {b, op, forward_recipe(op, &view)};
  AxisSet joined[MAX_DIMS];
  recipe_simplify(&call.recipe, joined);
  KernelCache own_cache = {0};
  MlirOperation kernel =
      kernel_for(pass ? &pass->cache : &own_cache, enclosing_module(op->operation), &call.recipe,
                 back_end, b->location);
  kernel_cache_deinit(&own_cache);
  if (!kernel.ptr) {
    if (pass)
      pass->failed = true;
    return false;
  }

  MlirOperation first = defining_op(ir_index(b, 0));
  ir_check_sizes(b, op);
  bind_arguments(&call, &view, joined);
  emit_call(&call, kernel);
  Value results[RESULT_COUNT] = {0};
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (op->results[result].ptr)
      results[result] = hand_over(&call, result, pass);
  // Folding index arithmetic leaves unused constants behind.
  for (MlirOperation next = first; next.ptr != op->operation.ptr;
       next = mlirOperationGetNextInBlock(next))
    if (op_is(next, "arith.constant") && !is_used(mlirOperationGetResult(next, 0)))
      leave_over(pass, next);
  ir_replace_norm_op(b, op, results);
  return true;
}

bool run_kernel_pass(MlirOperation module, KernelPass *pass, const Pattern *pattern,
                     const void *options, size_t options_size) {
  bool applied = patterns_apply_everywhere(module, pattern, 1, options, options_size);
  for (size_t i = 0; !pass->failed && i < pass->leftovers.count; i++)
    mlirOperationDestroy(pass->leftovers.ops[i]);
  op_list_deinit(&pass->leftovers);
  kernel_cache_deinit(&pass->cache);
  return applied && !pass->failed;
}
