// Plans a layer. The dialect verifies it as an op on the caller's shapes, and gives its
// results' types. Its kernel is a second op, on the grid.
#include "lib/api/layers/plan.h"
#include "lib/api/layers/cache.h"
#include "lib/api/layers/grid.h"
#include "lib/builder/function.h"
#include "lib/support/diagnostics.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

NormLayer normLayerDefaults(NormOpKind kind, NormTensor input) {
  return (NormLayer){normOpSpecDefaults(kind, NO_VALUE), {input}};
}

static NormTensor tensor_of(LayerPlan *plan, Element element, const Shape *shape) {
  NormTensor tensor = {(NormElementType)element, shape->rank, plan->next_word};
  for (int axis = 0; axis < shape->rank; axis++)
    *plan->next_word++ = shape->sizes[axis];
  return tensor;
}

static NormTensor dense_tensor(LayerPlan *plan, const NormOp *op, const Grid *grid, Value value) {
  Shape shape = shape_of_value(value);
  NormTensor tensor = tensor_of(plan, element_in(value), &shape);
  int64_t *strides = plan->next_word, stride = 1;
  plan->next_word += shape.rank;
  for (int i = rank_of(op->operands[OPERAND_INPUT]) - 1; i >= 0; i--) {
    for (int own = 0; own < shape.rank; own++) {
      if (norm_op_parameter_axis(op, shape.rank, own) == grid->order[i]) {
        strides[own] = stride;
        stride *= shape.sizes[own] ? shape.sizes[own] : 1;
      }
    }
  }
  tensor.strides = strides;
  return tensor;
}

static void add_port(LayerPlan *plan, const Grid *grid, Value value, int index, int position) {
  Shape shape = shape_of_value(value);
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = shape.sizes[axis] == 1 ? 1 : grid->sizes.sizes[axis];
  plan->ports[index] = tensor_of(plan, element_in(value), &shape);
  plan->positions[index] = position;
}

static bool print_function(LayerPlan *plan, MlirBlock body, MlirOperation op,
                           MlirLocation location) {
  Value results[MAX_RESULTS];
  for (int i = 0; i < plan->base.numResults; i++)
    results[i] = op_result(op, i);
  MlirContext context = mlirLocationGetContext(location);
  Builder b = {mlirIRRewriterCreate(context), context, location};
  MlirOperation function = ir_function(&b, "kernel", (MlirType){0}, false);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(function, 0), body);
  mlirRewriterBaseSetInsertionPointToEnd(b.rewriter, body);
  ir_op(&b, "func.return", results, (int)plan->base.numResults);
  bool ok = set_function_type(function);
  if (ok)
    mlirOperationPrint(function, text_callback, &plan->source);
  mlirOperationDestroy(function);
  mlirIRRewriterDestroy(b.rewriter);
  plan->base.source = text_string(&plan->source);
  return ok && (!plan->source.failed || error_out_of_memory(location));
}

static NormLayer layer_on_grid(const NormLayer *layer, const NormOp *op, const Grid *grid,
                               int64_t *axes) {
  NormLayer flat = *layer;
  NormOpSpec *spec = &flat.op, usual = normOpSpecDefaults(NormLayerNorm, NO_VALUE);
  spec->kind = op->kind == OP_SCALE_SHIFT ? NormScaleShift : NormLayerNorm;
  spec->channelAxis = usual.channelAxis;
  spec->numGroups = usual.numGroups;
  spec->momentum = usual.momentum;
  spec->training = spec->unbiased = false;
  spec->axes = norm_op_computes_statistics(op) ? axes : NULL;
  spec->numAxes = 0;
  FOR_EACH_BIT(axis, grid->reduced)
    axes[spec->numAxes++] = axis;
  // Without a mean to subtract, an RMS norm returns one statistic fewer.
  if (op->kind == OP_RMS_NORM)
    spec->kind = NormRMSNorm;
  return flat;
}

static bool plan_kernel(LayerPlan *plan, const NormLayer *layer, const NormOp *op,
                        const Grid *grid) {
  MlirLocation location = mlirOperationGetLocation(op->operation);
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  Value operands[OPERAND_COUNT] = {0};
  for (int i = 0, position = 0; i < NormNumOperands; i++) {
    Operand operand = dialect_operand(i);
    bool is_running = op->training && HAS_BIT(norm_op_stage(op, STAGE_STATISTIC), operand);
    if (op->operands[operand].ptr && is_running) {
      plan->update.old[operand - OPERAND_MEAN] = position++;
    } else if (op->operands[operand].ptr) {
      Shape shape =
          shape_reduced(&grid->declared, ALL_AXES(grid->sizes.rank) & ~grid->varies[operand]);
      MlirType type = shape_tensor_type(&shape, scalar_of(type_of(op->operands[operand])));
      operands[operand] = mlirBlockAddArgument(body, type, location);
      add_port(plan, grid, operands[operand], plan->argument_count++, position++);
    }
  }
  int64_t axes[MAX_LOOPS];
  NormLayer flat = layer_on_grid(layer, op, grid, axes);
  MlirOperation kernel = create_layer_op(&flat, operands, location);
  if (!kernel.ptr) {
    mlirBlockDestroy(body);
    return false;
  }
  mlirBlockAppendOwnedOperation(body, kernel);
  for (int i = 0; i < plan->base.numResults; i++)
    add_port(plan, grid, op_result(kernel, i), plan->argument_count + i,
             (int)plan->base.numOperands + i);
  return print_function(plan, body, kernel, location);
}

// The momentum stays out of the kernel, since it may change at every step.
static void plan_update(LayerPlan *plan, const NormOp *op, const Grid *grid, bool per_sample) {
  RunningUpdate *update = &plan->update;
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  plan->updates = true;
  update->channels = input.sizes[op->channel_axis];
  update->samples = per_sample ? input.sizes[0] : 1;
  int outer = 0;
  while (grid->order[outer] != 0 && grid->order[outer] != op->channel_axis)
    outer++;
  update->sample_stride = grid->order[outer] == 0 ? update->channels : 1;
  update->channel_stride = grid->order[outer] == 0 ? 1 : update->samples;
  double total = (double)shape_count(&input, norm_op_reduced_axes(op));
  update->momentum = op->momentum;
  for (int i = 0; total && i < 2; i++) {
    double count = total / (double)update->samples;
    double correction = i && op->unbiased && count > 1 ? count / (count - 1) : 1;
    update->factors[i] = correction / (double)update->samples;
  }
}

// No op is an instance norm with running values, but a batch norm has the same types.
static bool tracks_samples(const NormLayer *layer) {
  return layer->op.kind == NormInstanceNorm && layer->op.training;
}

static bool plan_op(LayerPlan *plan, const NormLayer *layer, const NormOp *op) {
  bool per_sample = tracks_samples(layer);
  if (per_sample && (op->channel_axis == 0 || rank_of(op->operands[OPERAND_INPUT]) < 3))
    return error_at(mlirOperationGetLocation(op->operation),
                    "an instance norm needs a batch axis, a channel axis and one more");
  Grid grid = grid_of(op, layer->operands[NormOperandInput].strides, per_sample);
  NormLayerPlan *base = &plan->base;
  for (int i = 0; i < NormNumOperands; i++)
    if (op->operands[dialect_operand(i)].ptr)
      plan->tensors[base->numOperands++] =
          dense_tensor(plan, op, &grid, op->operands[dialect_operand(i)]);
  base->numResults = mlirOperationGetNumResults(op->operation);
  for (int i = 0; i < base->numResults; i++)
    plan->tensors[base->numOperands + i] =
        dense_tensor(plan, op, &grid, op_result(op->operation, i));
  bool ok = plan_kernel(plan, layer, op, &grid);
  if (op->training && op->return_statistics)
    plan_update(plan, op, &grid, per_sample);
  return ok;
}

static bool read_operand(const NormTensor *tensor, Operand operand, MlirBlock block,
                         MlirLocation location, Value *value) {
  Shape shape = {(int)tensor->rank};
  bool ok = normElementBytes(tensor->elementType) && tensor->rank >= 0 &&
            tensor->rank <= MAX_RANK && (tensor->sizes || !tensor->rank);
  for (int axis = 0; ok && axis < shape.rank; axis++)
    ok = (shape.sizes[axis] = tensor->sizes[axis]) >= 0;
  if (!ok)
    return error_at(location,
                    "the layer's %s needs a known type, and up to %d sizes that are not negative",
                    operand_name(operand), MAX_RANK);
  MlirType element = element_type(mlirLocationGetContext(location), (Element)tensor->elementType);
  *value = mlirBlockAddArgument(block, shape_tensor_type(&shape, element), location);
  return true;
}

static bool plan_layer(const NormLayer *layer, MlirBlock block, MlirLocation location,
                       LayerPlan **plan) {
  Value operands[OPERAND_COUNT] = {0};
  for (int i = 0; i < NormNumOperands; i++)
    if (layer->operands[i].elementType &&
        !read_operand(&layer->operands[i], dialect_operand(i), block, location,
                      &operands[dialect_operand(i)]))
      return false;
  NormLayer as_op = *layer;
  as_op.op.kind = tracks_samples(layer) ? NormBatchNorm : layer->op.kind;
  MlirOperation operation = create_layer_op(&as_op, operands, location);
  NormOp op;
  if (!operation.ptr)
    return false;
  mlirBlockAppendOwnedOperation(block, operation);
  size_t words = (size_t)MAX_TENSORS * 3 * (size_t)(rank_of(operands[OPERAND_INPUT]) + 1);
  *plan = calloc(1, sizeof **plan + words * sizeof(int64_t));
  if (!*plan)
    return error_out_of_memory(location);
  (*plan)->next_word = (*plan)->words;
  (*plan)->base.tensors = (*plan)->tensors;
  return norm_op_match_any(operation, &op) && plan_op(*plan, layer, &op);
}

NormError *normLayerPlanCreate(NormLayerCache *cache, const NormLayer *layer,
                               NormLayerPlan **plan) {
  if (!cache || !layer || !plan)
    return error_create("the NormLayerCache, the layer or the place for the plan is null");
  MlirContext context = cache_context(cache);
  Capture capture;
  capture_open(&capture, context, "<layer>");
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  LayerPlan *own = NULL;
  bool ok = plan_layer(layer, block, mlirLocationUnknownGet(context), &own);
  mlirBlockDestroy(block);
  *plan = ok ? (NormLayerPlan *)own : NULL;
  if (!ok)
    normLayerPlanDestroy((NormLayerPlan *)own);
  return capture_close(&capture, ok);
}

void normLayerPlanDestroy(NormLayerPlan *plan) {
  if (plan)
    text_deinit(&((LayerPlan *)plan)->source);
  free(plan);
}
