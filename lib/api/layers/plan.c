// Plans and runs a layer. The dialect verifies it as an op on the caller's shapes, and gives its
// results' types. Its kernel is a second op, on the grid.
#include "lib/api/layers/cache.h"
#include "lib/api/layers/grid.h"
#include "lib/api/ops.h"
#include "lib/api/tensors.h"
#include "lib/builder/ir.h"
#include "lib/support/diagnostics.h"

#include <inttypes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

enum { MAX_TENSORS = OPERAND_COUNT + MAX_RESULTS };

// Indexed by statistic: the mean, and then the variance.
typedef struct {
  // Among the plan's tensors.
  int old[2];
  double momentum;
  // Of the batch's value.
  double weights[2];
  int64_t channels;
} RunningUpdate;

typedef struct {
  // First, so that a caller's pointer is to the whole.
  NormLayerPlan base;
  Text source;
  NormTensor tensors[MAX_TENSORS];
  // The kernel's arguments and results, and which of those tensors each is.
  NormTensor ports[MAX_TENSORS];
  int positions[MAX_TENSORS];
  int argument_count;
  bool updates;
  RunningUpdate update;
  // The sizes and strides of both lists.
  int64_t *next_word;
  int64_t words[];
} LayerPlan;

NormLayer normLayerDefaults(NormOpKind kind, NormTensor input) {
  return (NormLayer){normOpSpecDefaults(kind, NO_VALUE), {input}};
}

//===--- Planning ---===//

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

static void print_function(LayerPlan *plan, MlirBlock body, MlirOperation op,
                           MlirLocation location) {
  MlirType arguments[OPERAND_COUNT], types[MAX_RESULTS];
  Value results[MAX_RESULTS];
  int count = (int)mlirOperationGetNumResults(op);
  for (int i = 0; i < plan->argument_count; i++)
    arguments[i] = type_of(mlirBlockGetArgument(body, i));
  for (int i = 0; i < count; i++)
    types[i] = type_of(results[i] = op_result(op, i));
  MlirContext context = mlirLocationGetContext(location);
  Builder b = {mlirIRRewriterCreate(context), context, location};
  MlirType type = mlirFunctionTypeGet(context, plan->argument_count, arguments, count, types);
  MlirOperation function = ir_op(&b, "func.func", .region_count = 1,
                                 ATTRIBUTES({"sym_name", ir_string_attribute(&b, "kernel")},
                                            {"function_type", mlirTypeAttrGet(type)}));
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(function, 0), body);
  mlirRewriterBaseSetInsertionPointToEnd(b.rewriter, body);
  ir_op(&b, "func.return", results, count);
  mlirOperationPrint(function, text_callback, &plan->source);
  mlirOperationDestroy(function);
  mlirIRRewriterDestroy(b.rewriter);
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
  print_function(plan, body, kernel, location);
  plan->base.source = text_string(&plan->source);
  return !plan->source.failed || error_out_of_memory(location);
}

// The momentum stays out of the kernel, since it may change at every step.
static void plan_update(LayerPlan *plan, const NormOp *op) {
  RunningUpdate *update = &plan->update;
  Shape input = shape_of_value(op->operands[OPERAND_INPUT]);
  double count = (double)shape_count(&input, norm_op_reduced_axes(op));
  plan->updates = true;
  update->channels = input.sizes[op->channel_axis];
  update->momentum = count ? op->momentum : 1;
  for (int i = 0; i < 2; i++)
    update->weights[i] =
        (1 - update->momentum) * (i && op->unbiased && count > 1 ? count / (count - 1) : 1);
}

static bool plan_op(LayerPlan *plan, const NormLayer *layer, const NormOp *op) {
  Grid grid = grid_of(op, layer->operands[NormOperandInput].strides);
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
    plan_update(plan, op);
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
  MlirOperation operation = create_layer_op(layer, operands, location);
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

//===--- Running ---===//

// The statistics are the results after the output.
static int statistic_port(const LayerPlan *plan, int statistic) {
  return plan->argument_count + 1 + statistic;
}

static void update_running(const LayerPlan *plan, const NormTensor *ports, void *const *data) {
  const RunningUpdate *update = &plan->update;
  for (int i = 0; i < 2; i++) {
    const NormTensor *batch = &ports[statistic_port(plan, i)];
    Element element = (Element)plan->tensors[update->old[i]].elementType;
    const float *old = data[update->old[i]], *latest = batch->data;
    float *updated = data[plan->positions[statistic_port(plan, i)]];
    double kept = update->momentum, weight = update->weights[i];
    bool are_f32 = element == ELEMENT_F32 && batch->elementType == NormElementF32 && weight;
    for (int64_t c = 0; are_f32 && c < update->channels; c++)
      updated[c] = (float)(kept * old[c] + weight * latest[c]);
    // The statistics of an empty batch are NaN.
    for (int64_t c = 0; !are_f32 && c < update->channels; c++) {
      double share = weight ? weight * element_load((Element)batch->elementType, latest, c) : 0;
      element_store(element, updated, c, kept * element_load(element, old, c) + share);
    }
  }
}

NormError *normLayerPlanRun(const NormLayerPlan *plan, const NormFunction *kernel,
                            void *const *data) {
  if (!plan || !data)
    return error_create("the NormLayerPlan or its list of data is null");
  const LayerPlan *own = (const LayerPlan *)plan;
  NormTensor ports[MAX_TENSORS];
  for (int i = 0; i < own->argument_count + plan->numResults; i++) {
    ports[i] = own->ports[i];
    ports[i].data = data[own->positions[i]];
  }
  const RunningUpdate *update = &own->update;
  double *statistics =
      own->updates ? malloc((2 * (size_t)update->channels + 1) * sizeof(double)) : NULL;
  NormError *error = own->updates && !statistics ? error_no_memory() : NULL;
  for (int i = 0; statistics && !error && i < 2; i++) {
    ports[statistic_port(own, i)].data = statistics + i * update->channels;
    if (update->channels &&
        (!data[update->old[i]] || !data[own->positions[statistic_port(own, i)]]))
      error = error_create("the data of a running value is null");
  }
  if (!error)
    error = normFunctionCall(kernel, ports, own->argument_count, ports + own->argument_count,
                             plan->numResults);
  if (!error && statistics)
    update_running(own, ports, data);
  free(statistics);
  return error;
}

static NormError *check_layout(TensorName name, const NormTensor *given,
                               const NormTensor *planned) {
  Shape shape = {(int)planned->rank};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = planned->sizes[axis];
  NormError *error = check_type(name, given, (Element)planned->elementType, &shape);
  for (int axis = 0; !error && shape_count(&shape, ALL_AXES(shape.rank)) && axis < shape.rank;
       axis++) {
    int64_t stride = given->strides
                         ? given->strides[axis]
                         : shape_count(&shape, ALL_AXES(shape.rank) & ~ALL_AXES(axis + 1));
    if (shape.sizes[axis] != 1 && stride != planned->strides[axis])
      error = error_create("axis %d of %s %d has stride %" PRId64 ", and needs %" PRId64
                           " to be dense in the order of the input",
                           axis, name.role, name.position, stride, planned->strides[axis]);
  }
  return error;
}

NormError *normLayerCall(NormLayerCache *cache, const NormLayer *layer, const NormTensor *results,
                         intptr_t numResults) {
  NormLayerPlan *plan = NULL;
  NormError *error = normLayerPlanCreate(cache, layer, &plan);
  if (!plan)
    return error;
  error = check_count("result", results, numResults, (int)plan->numResults);
  void *data[MAX_TENSORS] = {0};
  for (int i = 0, count = 0; !error && i < NormNumOperands + numResults; i++) {
    bool is_result = i >= NormNumOperands;
    TensorName name = {is_result ? "result" : "operand", is_result ? i - NormNumOperands : i};
    const NormTensor *tensor = is_result ? &results[name.position] : &layer->operands[i];
    if (is_result || tensor->elementType) {
      error = check_layout(name, tensor, &plan->tensors[count]);
      data[count++] = tensor->data;
    }
  }
  const NormFunction *kernel = NULL;
  error = error ? error : normLayerPlanCompile(cache, plan, &kernel);
  error = error ? error : normLayerPlanRun(plan, kernel, data);
  normLayerPlanDestroy(plan);
  return error;
}
