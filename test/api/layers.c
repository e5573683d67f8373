// RUN: api-layers 2>&1 | not grep .
// Calls and matches layers, with no function of MLIR's.
#include "Inputs/calls.h"

#include <math.h>

static NormTensor floats(intptr_t rank, const int64_t *sizes, float *data) {
  return normTensorDefaults(NormElementF32, rank, sizes, data);
}

static void expect_values(const float *actual, const float *expected, int count) {
  for (int i = 0; i < count; i++)
    EXPECT(fabsf(actual[i] - expected[i]) < 1e-5F);
}

// The channels are last in memory.
static void training(NormLayerCache *cache) {
  const int64_t sizes[] = {1, 2, 2}, strides[] = {4, 1, 2}, channels = 2;
  float x[] = {0, 10, 4, 30}, y[4], mean[] = {0, 10}, variance[] = {1, 0};
  NormLayer layer = normLayerDefaults(NormBatchNorm, floats(3, sizes, x));
  layer.operands[NormOperandInput].strides = strides;
  layer.op.training = layer.op.returnStatistics = true;
  NormTensor results[] = {floats(3, sizes, y), floats(1, &channels, mean),
                          floats(1, &channels, variance)};
  layer.operands[NormOperandMean] = results[1];
  layer.operands[NormOperandVariance] = results[2];
  EXPECT_ERROR(normLayerCall(cache, &layer, results, 3),
               "axis 1 of result 0 has stride 2, and needs 1");
  EXPECT_ERROR(normLayerCall(cache, &layer, results, 1), "has 3 results");
  results[0].strides = strides;
  EXPECT_NO_ERROR(normLayerCall(cache, &layer, results, 3));
  expect_values(y, (float[]){-1, -1, 1, 1}, 4);
  expect_values(mean, (float[]){0.2F, 11}, 2);
  expect_values(variance, (float[]){1.3F, 10}, 2);
}

// Two samples of three channels, with either of those axes outermost in memory.
static void running_instances(NormLayerCache *cache) {
  const int64_t sizes[] = {2, 3, 2}, strides[][3] = {{6, 2, 1}, {2, 4, 1}}, channels = 3;
  const float means[][3] = {{16, 26, 36.5F}, {6, 26, 46.5F}};
  for (int i = 0; i < 2; i++) {
    float x[] = {0, 2, 10, 12, 20, 22, 30, 32, 40, 42, 50, 54}, y[12], mean[3] = {0},
          variance[3] = {0};
    NormLayer layer = normLayerDefaults(NormInstanceNorm, floats(3, sizes, x));
    layer.op.training = layer.op.returnStatistics = layer.op.unbiased = true;
    layer.op.momentum = layer.op.epsilon = 0;
    NormTensor results[] = {floats(3, sizes, y), floats(1, &channels, mean),
                            floats(1, &channels, variance)};
    layer.operands[NormOperandInput].strides = results[0].strides = strides[i];
    layer.operands[NormOperandMean] = results[1];
    layer.operands[NormOperandVariance] = results[2];
    EXPECT_NO_ERROR(normLayerCall(cache, &layer, results, 3));
    expect_values(y, (float[]){-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1}, 12);
    expect_values(mean, means[i], 3);
    expect_values(variance, (float[]){2, 2, 5}, 3);
    layer.op.channelAxis = 0;
    layer.operands[NormOperandMean].sizes = layer.operands[NormOperandVariance].sizes = sizes;
    EXPECT_ERROR(normLayerCall(cache, &layer, results, 3), "needs a batch axis");
  }
}

static void gradient(NormLayerCache *cache) {
  const int64_t sizes[] = {2, 2};
  float x[] = {0, 2, 30, 10}, scale[] = {1, 1}, grad[] = {1, 2, 3, 5}, found[2];
  NormLayer layer = normLayerDefaults(NormLayerNorm, floats(2, sizes, x));
  layer.operands[NormOperandScale] = floats(1, sizes, scale);
  layer.operands[NormOperandGrad] = floats(2, sizes, grad);
  layer.op.epsilon = 0;
  layer.wrt = (NormOperand[]){NormOperandScale};
  layer.numWrt = 1;
  EXPECT_NO_ERROR(normLayerCall(cache, &layer, (NormTensor[]){floats(1, sizes, found)}, 1));
  expect_values(found, (float[]){2, -3}, 2);
}

static void shared_kernels(NormLayerCache *cache) {
  const int64_t sizes[][4] = {{1, 6, 7, 7}, {9, 12, 5}};
  const NormFunction *kernels[2] = {0};
  for (int i = 0; i < 2; i++) {
    NormLayer layer = normLayerDefaults(NormInstanceNorm, floats(4 - i, sizes[i], NULL));
    NormLayerPlan *plan = NULL;
    EXPECT_NO_ERROR(normLayerPlanCreate(cache, &layer, &plan));
    EXPECT(plan->numOperands == 1 && plan->numResults == 1 &&
           plan->tensors[1].sizes[1] == sizes[i][1]);
    EXPECT_NO_ERROR(normLayerPlanCompile(cache, plan, &kernels[i]));
    EXPECT_ERROR(normLayerPlanRun(plan, kernels[i], (void *[]){NULL, NULL}, NULL), "is null");
    EXPECT_ERROR(normLayerPlanRun(plan, kernels[i], (void *[]){NULL, NULL}, &(double){1.5}),
                 "between 0 and 1, not 1.5");
    normLayerPlanDestroy(plan);
  }
  EXPECT(kernels[0] == kernels[1]);
}

static void wrong_layers(NormLayerCache *cache) {
  NormLayer layer = normLayerDefaults(NormGroupNorm, floats(2, (int64_t[]){2, 5}, NULL));
  layer.op.numGroups = 2;
  EXPECT_ERROR(normLayerCall(cache, &layer, NULL, 0), "num_groups");
  layer.operands[NormOperandBias] = floats(1, (int64_t[]){-5}, NULL);
  EXPECT_ERROR(normLayerCall(cache, &layer, NULL, 0), "the layer's bias needs");
  EXPECT_ERROR(normLayerCall(cache, &(NormLayer){0}, NULL, 0), "needs an input");
  EXPECT_ERROR(normLayerCall(NULL, &layer, NULL, 0), "is null");
}

#define FUNCTION(last)                                                                             \
  "!t = tensor<8xf32> func.func @f(%w: !t, %x: !t) -> !t {"                                        \
  "  %one = arith.constant dense<1.0> : !t"                                                        \
  "  %s = arith.addf %w, %one : !t"                                                                \
  "  %h = norm.rms_norm %x scale(%s) : (!t, !t) -> !t"                                             \
  "  %y = " last " : !t return %y : !t }"

static void matching(NormLayerCache *cache) {
  NormLayer layer;
  NormOrigin origins[NormNumOperands];
  EXPECT_NO_ERROR(normLayerMatch(cache, FUNCTION("arith.mulf %h, %x"), &layer, origins));
  EXPECT(layer.op.kind == NormRMSNorm && origins[NormOperandInput].argument == 1);
  EXPECT(origins[NormOperandScale].argument == 0 && origins[NormOperandScale].offset == 1);
  EXPECT(layer.operands[NormOperandGate].elementType &&
         !layer.operands[NormOperandBias].elementType);
  EXPECT_ERROR(normLayerMatch(cache, FUNCTION("math.sin %h"), &layer, origins), "what follows");
  EXPECT_ERROR(normLayerMatch(cache, "", &layer, origins), "one function");
  EXPECT_ERROR(normLayerMatch(cache, "func", &layer, origins), "<source>:1");
}

int main(void) {
  NormLayerCache *cache = NULL;
  EXPECT_NO_ERROR(normLayerCacheCreate(NULL, &cache));
  training(cache);
  running_instances(cache);
  gradient(cache);
  shared_kernels(cache);
  wrong_layers(cache);
  matching(cache);
  normLayerCacheDestroy(cache);
  return 0;
}
