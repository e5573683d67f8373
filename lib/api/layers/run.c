// Runs a layer: its kernel, and then the update of any running values.
#include "lib/api/layers/plan.h"
#include "lib/api/tensors.h"

#include <inttypes.h>
#include <stdlib.h>

// The statistics are the results after the output.
static int statistic_port(const LayerPlan *plan, int statistic) {
  return plan->argument_count + 1 + statistic;
}

static void update_running(const LayerPlan *plan, const NormTensor *ports, void *const *data,
                           double momentum) {
  const RunningUpdate *update = &plan->update;
  for (int i = 0; i < 2; i++) {
    const NormTensor *batch = &ports[statistic_port(plan, i)];
    Element element = (Element)plan->tensors[update->old[i]].elementType;
    const float *old = data[update->old[i]], *latest = batch->data;
    float *updated = data[plan->positions[statistic_port(plan, i)]];
    double kept = update->factors[i] ? momentum : 1, weight = (1 - kept) * update->factors[i];
    bool is_usual = element == ELEMENT_F32 && batch->elementType == NormElementF32 && weight &&
                    update->samples == 1;
    for (int64_t c = 0; is_usual && c < update->channels; c++)
      updated[c] = (float)(kept * old[c] + weight * latest[c]);
    for (int64_t c = 0; !is_usual && c < update->channels; c++) {
      double sum = 0;
      // The statistics of an empty batch are NaN.
      for (int64_t n = 0; weight && n < update->samples; n++)
        sum += element_load((Element)batch->elementType, latest,
                            n * update->sample_stride + c * update->channel_stride);
      element_store(element, updated, c, kept * element_load(element, old, c) + weight * sum);
    }
  }
}

NormError *normLayerPlanRun(const NormLayerPlan *plan, const NormFunction *kernel,
                            void *const *data, const double *momentum) {
  if (!plan || !data)
    return error_create("the NormLayerPlan or its list of data is null");
  if (momentum && !(*momentum >= 0 && *momentum <= 1))
    return error_create("the momentum must be between 0 and 1, not %g", *momentum);
  const LayerPlan *own = (const LayerPlan *)plan;
  NormTensor ports[MAX_TENSORS];
  for (int i = 0; i < own->argument_count + plan->numResults; i++) {
    ports[i] = own->ports[i];
    ports[i].data = data[own->positions[i]];
  }
  const RunningUpdate *update = &own->update;
  int64_t count = update->channels * update->samples;
  double *statistics = own->updates ? malloc((2 * (size_t)count + 1) * sizeof(double)) : NULL;
  NormError *error = own->updates && !statistics ? error_no_memory() : NULL;
  for (int i = 0; statistics && !error && i < 2; i++) {
    ports[statistic_port(own, i)].data = statistics + i * count;
    if (update->channels &&
        (!data[update->old[i]] || !data[own->positions[statistic_port(own, i)]]))
      error = error_create("the data of a running value is null");
  }
  if (!error)
    error = normFunctionCall(kernel, ports, own->argument_count, ports + own->argument_count,
                             plan->numResults);
  if (!error && statistics)
    update_running(own, ports, data, momentum ? *momentum : update->momentum);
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
  error = error ? error : normLayerPlanRun(plan, kernel, data, NULL);
  normLayerPlanDestroy(plan);
  return error;
}
