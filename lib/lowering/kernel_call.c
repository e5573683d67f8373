#include "lib/lowering/kernel_call.h"

#include "dialect/build.h"
#include "dialect/sizes.h"
#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/kernel/norm/recipes.h"
#include "lib/lowering/kernel_choice.h"
#include "lib/lowering/lowering.h"
#include "lib/match/reshape.h"
#include "lib/workarounds/ops.h"

#include <mlir-c/BuiltinTypes.h>

typedef struct {
  Builder *b;
  const NormOp *op;
  LayerView view;
  KernelChoices kernels;
  // What the op has for each of the recipe's tensors. Null for a result that is a tensor.
  Value given[MAX_TENSORS];
  // What the kernel gets in its place, where it gets a new buffer.
  Value allocations[MAX_TENSORS];
  // The tensor that a result's allocation stands for: the result or a reshape of it.
  Value tensors[RESULT_COUNT];
} KernelCall;

MlirOperation enclosing_module(MlirOperation op) {
  while (op.ptr && !op_is(op, "builtin.module") && !op_is(op, "gpu.module"))
    op = mlirOperationGetParentOperation(op);
  return op;
}

NormOp without_unused_sum(const NormOp *op) {
  NormOp stored = *op;
  Value sum = op->results[RESULT_SUM];
  if (sum.ptr && !norm_op_is_on_buffers(op) && !is_used(sum))
    stored.results[RESULT_SUM] = NO_VALUE;
  return stored;
}

Extents ir_grid_extents(Builder *b, const NormOp *op, const LayerView *view, const Recipe *recipe) {
  Extents extents = ir_view_extents(b, op, view);
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] != DYNAMIC_SIZE)
      extents.sizes[dim] = ir_index(b, recipe->sizes[dim]);
  return extents;
}

// A kernel's buffers are flat, so it can read what a dense operand was reshaped from. Upstream's
// affine passes would not see that the two are the same memory.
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

static bool is_overwritten(const KernelCall *call, int tensor) {
  TensorSet written = recipe_written(&call->kernels.recipe);
  FOR_EACH_BIT(other, HAS_BIT(written, tensor) ? 0 : written)
    if (call->given[other].ptr == call->given[tensor].ptr)
      return true;
  return false;
}

// A constant lies in the host's memory.
static bool needs_upload(const KernelCall *call, int tensor, const BackEnd *back_end) {
  Value given = call->given[tensor];
  MlirOperation op = given.ptr ? defining_op(viewed_source(given)) : (MlirOperation){0};
  return back_end->is_on_device && mlirTypeIsATensor(type_of(call->given[0])) &&
         (op_is(op, "arith.constant") || op_is(op, "tosa.const"));
}

static void describe_tensors(KernelCall *call, const BackEnd *back_end) {
  const NormOp *op = call->op;
  Recipe *recipe = &call->kernels.recipe;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    if (tensor < OPERAND_COUNT)
      call->given[tensor] = before_buffer_casts(op->operands[tensor]);
    else if (norm_op_is_on_buffers(op))
      call->given[tensor] = before_buffer_casts(op->destinations[tensor - RESULT_TENSOR(0)]);
  }
  FOR_EACH_BIT(tensor, back_end->takes_views ? recipe_tensors(recipe) : 0) {
    Value given = call->given[tensor];
    recipe->is_in_place |= is_overwritten(call, tensor);
    recipe->tensors[tensor].is_view = !HAS_BIT(recipe_summed(recipe), tensor) &&
                                      !needs_upload(call, tensor, back_end) &&
                                      may_be_view(given, back_end->dense_arguments);
    if (recipe->tensors[tensor].is_view)
      call->kernels.views[tensor] = view_of(op, &call->view, recipe, tensor, given);
  }
}

static void allocate_results(KernelCall *call, const BackEnd *back_end) {
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    Value *tensor = &call->tensors[result];
    *tensor = call->op->results[result];
    if (!tensor->ptr)
      continue;
    Extents extents = ir_result_extents(call->b, call->op, result);
    while (follow_reshape(call->b, tensor, &extents))
      continue;
    call->allocations[RESULT_TENSOR(result)] =
        (back_end->is_on_device ? ir_alloc_on_device : ir_alloc)(call->b, &extents,
                                                                 scalar_of(type_of(*tensor)));
  }
}

// For the tensors that the kernel can take neither as views nor in place.
static void allocate_copies(KernelCall *call, TensorSet tensors) {
  const Recipe *recipe = &call->kernels.recipe;
  FOR_EACH_BIT(tensor, tensors) {
    Value given = call->given[tensor];
    if (has_identity_layout(given) && !is_overwritten(call, tensor))
      continue;
    Extents extents = ir_extents(call->b, given);
    call->allocations[tensor] = ir_alloc(call->b, &extents, scalar_of(type_of(given)));
    if (!HAS_BIT(recipe_written(recipe), tensor))
      ir_op(call->b, "memref.copy", OPERANDS(given, call->allocations[tensor]));
  }
}

static Value buffer_for(const KernelCall *call, int tensor, const BackEnd *back_end) {
  Builder *b = call->b;
  Value given = call->given[tensor];
  if (call->allocations[tensor].ptr)
    return call->allocations[tensor];
  bool is_view = call->kernels.recipe.tensors[tensor].is_view;
  Value source = viewed_source(given);
  if (norm_op_is_on_buffers(call->op)) {
    if (source.ptr != given.ptr)
      ir_touch_buffer(b, source);
    return given;
  }
  if (is_view && source.ptr != given.ptr)
    ir_touch_buffer(b, ir_to_buffer(b, source, may_be_view(source, back_end->dense_arguments)));
  return ir_to_buffer(b, is_view ? given : before_reshapes(given), is_view);
}

static void emit_call(KernelCall *call, const BackEnd *back_end, bool pins_reads) {
  Builder *b = call->b;
  const Recipe *recipe = &call->kernels.recipe;
  Extents extents = ir_grid_extents(b, call->op, &call->view, recipe);
  if (!norm_op_is_on_buffers(call->op))
    allocate_results(call, back_end);
  else
    allocate_copies(call, back_end->takes_views ? recipe_summed(recipe) : recipe_tensors(recipe));

  MlirOperation region = ir_enter_pinned_region(b);
  Value buffers[MAX_TENSORS];
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    buffers[tensor] = buffer_for(call, tensor, back_end);
    ir_touch_buffer(b, buffers[tensor]);
    if (needs_upload(call, tensor, back_end))
      buffers[tensor] = ir_copy_to_device(b, buffers[tensor]);
    if (pins_reads && call->given[tensor].ptr && !norm_op_is_on_buffers(call->op))
      ir_pin_read(b, call->given[tensor]);
  }
  ir_call_kernel(b, &call->kernels, buffers, extents.sizes);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    if (needs_upload(call, tensor, back_end))
      ir_free_on_device(b, buffers[tensor]);
  ir_leave(b, region);
  FOR_EACH_BIT(tensor, recipe_written(recipe))
    if (call->given[tensor].ptr && call->allocations[tensor].ptr)
      ir_op(b, "memref.copy", OPERANDS(call->allocations[tensor], call->given[tensor]));
}

static void leave_over(KernelPass *pass, MlirOperation op) {
  if (pass && !op_list_append(&pass->leftovers, op))
    pass->failed = true;
}

static Value placeholder_for(Builder *b, Value result, KernelPass *pass) {
  Value placeholder = ir_value(b, "builtin.unrealized_conversion_cast", RESULTS(type_of(result)));
  leave_over(pass, defining_op(placeholder));
  return placeholder;
}

// Returns what replaces the result itself. Where the allocation stands for a reshape, that is a
// placeholder which only dead ops use.
static Value hand_over(const KernelCall *call, Result result, KernelPass *pass) {
  Builder *b = call->b;
  Value own = call->op->results[result];
  Value tensor = call->tensors[result];
  Value replacement = ir_allocation_as_tensor(b, call->allocations[RESULT_TENSOR(result)]);
  if (tensor.ptr == own.ptr)
    return replacement;
  mlirRewriterBaseReplaceAllUsesWith(b->rewriter, tensor, replacement);
  for (; tensor.ptr != own.ptr; tensor = op_operand(defining_op(tensor), 0))
    leave_over(pass, defining_op(tensor));
  return placeholder_for(b, own, pass);
}

bool replace_with_kernel_call(Builder *b, const NormOp *op, const BackEnd *back_end,
                              KernelPass *pass) {
  if (in_memory_space(op).ptr)
    return false;
  NormOp stored = without_unused_sum(op);
  Value sum = op->results[RESULT_SUM];
  KernelCall call = {b, &stored, layer_view(op)};
  call.kernels.recipe = recipe_of_op(&stored, &call.view);
  describe_tensors(&call, back_end);
  KernelCache own_cache = {0};
  MlirOperation module = enclosing_module(op->operation);
  bool found =
      find_kernels(&call.kernels, pass ? &pass->cache : &own_cache, module, back_end, b->location);
  kernel_cache_deinit(&own_cache);
  if (!found) {
    if (pass)
      pass->failed = true;
    return false;
  }

  MlirOperation first = defining_op(ir_index(b, 0));
  ir_check_sizes(b, op);
  emit_call(&call, back_end, pass ? pass->pins_reads : has_writable_buffer_as_tensor(module));
  Value results[RESULT_COUNT] = {0};
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (call.tensors[result].ptr)
      results[result] = hand_over(&call, result, pass);
  if (sum.ptr != stored.results[RESULT_SUM].ptr)
    results[RESULT_SUM] = placeholder_for(b, sum, pass);
  // Folding index arithmetic leaves unused constants behind.
  for (MlirOperation next = first; next.ptr != op->operation.ptr;
       next = mlirOperationGetNextInBlock(next))
    FOR_EACH_NESTED_OP(each, next)
      if (op_is(each, "arith.constant") && !is_used(op_result(each, 0)))
        leave_over(pass, each);
  ir_replace_norm_op(b, op, results);
  return true;
}

bool run_kernel_pass(MlirOperation module, KernelPass *pass, const Pattern *pattern,
                     const void *options, size_t options_size) {
  pass->pins_reads = has_writable_buffer_as_tensor(module);
  bool applied = patterns_apply_once(module, pattern, 1, options, options_size);
  for (size_t i = 0; !pass->failed && i < pass->leftovers.count; i++)
    mlirOperationDestroy(pass->leftovers.ops[i]);
  op_list_deinit(&pass->leftovers);
  kernel_cache_deinit(&pass->cache);
  return applied && !pass->failed;
}
