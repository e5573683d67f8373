// RUN: api-invalid-ops 2>&1 | not grep .
// Each way that a NormOpSpec can be wrong gives a null op and a diagnostic.
#include "Inputs/fixture.h"

#include <math.h>

#define REFUSED(op_kind, changes, message)                                                         \
  do {                                                                                             \
    NormOpSpec s = normOpSpecDefaults(op_kind, value(f, "tensor<2x4x8xf32>"));                     \
    changes;                                                                                       \
    EXPECT(mlirOperationIsNull(normOpCreate(&s, f->location)));                                    \
    EXPECT_DIAGNOSTIC(f, message);                                                                 \
  } while (0)

static void set_axes(NormOpSpec *spec, intptr_t count, const int64_t *axes) {
  spec->axes = axes;
  spec->numAxes = count;
}

static void unreadable_fields(Fixture *f) {
  EXPECT(mlirOperationIsNull(normOpCreate(NULL, f->location)));
  EXPECT_DIAGNOSTIC(f, "the NormOpSpec is null");
  NormOpSpec spec = normOpSpecDefaults(NormLayerNorm, value(f, "tensor<8xf32>"));
  EXPECT(mlirOperationIsNull(normOpCreate(&spec, (MlirLocation){0})));

  REFUSED((NormOpKind)6, (void)0, "unknown NormOpKind 6");
  REFUSED(NormLayerNorm, s.kind = (NormOpKind)-1, "unknown NormOpKind -1");
  REFUSED(NormLayerNorm, s.activation = (NormActivation)9, "unknown NormActivation 9");
  REFUSED(NormLayerNorm, s.gateActivation = (NormActivation)9, "unknown NormActivation 9");
  REFUSED(NormLayerNorm, s.gateAt = (NormGateAt)2, "unknown NormGateAt 2");
  REFUSED(NormLayerNorm, s.gateAt = NormGateAtInput, "no gate operand");
  REFUSED(NormLayerNorm, s.outputType = NormElementI16, "must be float types");
  REFUSED(NormLayerNorm, s.outputType = NormElementUI8,
          "needs quant_scale(...) for an output of ui8");
  REFUSED(NormLayerNorm, s.quantScale = s.input, "has quant_scale, so its output must be i8");
  REFUSED(NormLayerNorm, s.epsilonAt = (NormEpsilonAt)3, "unknown NormEpsilonAt 3");
  REFUSED(NormScaleShift, s.epsilonAt = NormEpsilonAtFloor, "has no attribute 'epsilon_at'");
  REFUSED(NormLayerNorm, s.sumType = NormElementF16, "returnSum is not");
  REFUSED(NormLayerNorm, s = normOpSpecDefaults(s.kind, (MlirValue){0}), "needs an input");
  REFUSED(NormLayerNorm, s.numAxes = 1, "as many axes as numAxes");
  REFUSED(NormLayerNorm, set_axes(&s, -1, (int64_t[]){0}), "as many axes as numAxes");

  Fixture *other = fixture_create(false);
  REFUSED(NormLayerNorm, s.bias = value(other, "tensor<8xf32>"), "its bias in another context");
  REFUSED(NormLayerNorm, s.outs = (MlirValue[]){value(other, "tensor<2x4x8xf32>")}, "needs outs");
  REFUSED(NormLayerNorm, s.outs = (MlirValue[]){{0}}, "needs outs");
  REFUSED(NormLayerNorm, s.input = value(f, "memref<8xf32>"), "error: ");
  fixture_destroy(other);
}

static void fields_of_other_ops(Fixture *f) {
  REFUSED(NormGroupNorm, set_axes(&s, 1, (int64_t[]){2}), "has no attribute 'axes'");
  REFUSED(NormLayerNorm, s.channelAxis = 2, "has no attribute 'channel_axis'");
  REFUSED(NormScaleShift, s.epsilon = 1, "has no attribute 'epsilon'");
  REFUSED(NormInstanceNorm, s.momentum = 0.5, "has no attribute 'momentum'");
  REFUSED(NormInstanceNorm, s.numGroups = 2, "has no attribute 'num_groups'");
  REFUSED(NormRMSNorm, s.subtractMean = true, "has no attribute 'subtract_mean'");
  REFUSED(NormLayerNorm, s.training = true, "has no attribute 'training'");
  REFUSED(NormLayerNorm, s.unbiased = true, "has no attribute 'unbiased'");
  REFUSED(NormRMSNorm, s.mean = s.input, "has no operand 'mean'");
  REFUSED(NormScaleShift, s.variance = s.input, "has no operand 'variance'");
  REFUSED(NormInstanceNorm, s.returnStatistics = true, "returns no statistics");
}

static void attributes(Fixture *f) {
  REFUSED(NormLayerNorm, set_axes(&s, 1, (int64_t[]){3}), "3 is out of range");
  REFUSED(NormLayerNorm, set_axes(&s, 1, (int64_t[]){INT64_MIN}), "is out of range");
  REFUSED(NormLayerNorm, set_axes(&s, 2, (int64_t[]){2, -1}), "is repeated");
  REFUSED(NormLayerNorm, s.epsilon = -1, "'epsilon' must be");
  REFUSED(NormLayerNorm, s.epsilon = NAN, "'epsilon' must be");
  REFUSED(NormBatchNorm, (s.training = true, s.momentum = NAN), "'momentum' must be");
  REFUSED(NormInstanceNorm, s.channelAxis = 0, "must not be 0");
  REFUSED(NormInstanceNorm, s.channelAxis = INT64_C(1) << 32, "4294967296 is out of range");
  REFUSED(NormGroupNorm, (void)0, "num_groups 0 must be positive");
  REFUSED(NormGroupNorm, s.numGroups = 3, "divide the 4 channels");
}

static void operands_and_results(Fixture *f) {
  static const char *const INPUTS[] = {
      "f32",
      "tensor<f32>",
      "tensor<8xi32>",
      "memref<8xf32>",
      "vector<8xf32>",
      "tensor<4294967296x4294967296xf32>",
      "tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>"};
  for (size_t i = 0; i < sizeof INPUTS / sizeof *INPUTS; i++) {
    REFUSED(NormLayerNorm, s.input = value(f, INPUTS[i]), "error: 'norm.layer_norm' op");
    REFUSED(NormLayerNorm, (s.input = value(f, INPUTS[i]), s.returnStatistics = true), "error: ");
    REFUSED(NormLayerNorm, s.scale = value(f, i == 1 ? "index" : INPUTS[i]), "error: ");
  }
  REFUSED(NormLayerNorm, s.scale = value(f, "tensor<7xf32>"), "does not broadcast");
  REFUSED(NormLayerNorm, s.mean = s.input, "takes mean and variance together");
  REFUSED(NormLayerNorm, s.returnSum = true, "needs a skip operand");
  REFUSED(NormLayerNorm, (s.input = value(f, "tensor<*xf32>"), s.returnStatistics = true),
          "needs a ranked input");
  REFUSED(NormBatchNorm, (void)0, "needs mean and variance unless training");
  REFUSED(NormBatchNorm, s.training = s.returnStatistics = true, "needs mean and variance");
  REFUSED(NormBatchNorm,
          (s.mean = s.variance = value(f, "tensor<4xf32>"), s.returnStatistics = true),
          "only with training = true");
}

#define GRADIENT_REFUSED(changes, message)                                                         \
  do {                                                                                             \
    NormGradSpec s = normGradSpecDefaults(forward.input);                                          \
    changes;                                                                                       \
    EXPECT(mlirOperationIsNull(normGradOpCreate(&forward, &s, f->location)));                      \
    EXPECT_DIAGNOSTIC(f, message);                                                                 \
  } while (0)

static void set_wrt(NormGradSpec *spec, intptr_t count, const NormOperand *wrt) {
  spec->wrt = wrt;
  spec->numWrt = count;
}

static void gradients(Fixture *f) {
  NormOpSpec forward = normOpSpecDefaults(NormRMSNorm, value(f, "tensor<8xf32>"));
  EXPECT(mlirOperationIsNull(normGradOpCreate(&forward, NULL, f->location)));
  EXPECT_DIAGNOSTIC(f, "the NormGradSpec is null");
  GRADIENT_REFUSED(s.grad = (MlirValue){0}, "needs grad(...)");
  GRADIENT_REFUSED(s.numWrt = 1, "as many as numWrt says");
  GRADIENT_REFUSED(set_wrt(&s, 7, (NormOperand[7]){0}), "needs 1 to 6 names");
  GRADIENT_REFUSED(set_wrt(&s, 1, (NormOperand[]){6}), "unknown NormOperand 6");
  GRADIENT_REFUSED(set_wrt(&s, 1, (NormOperand[]){NormOperandGate}), "no such operand");
  GRADIENT_REFUSED(set_wrt(&s, 2, (NormOperand[2]){0}), "twice");
  GRADIENT_REFUSED(s.outs = (MlirValue[]){{0}}, "needs outs");
}

int main(void) {
  Fixture *f = fixture_create(false);
  unreadable_fields(f);
  fields_of_other_ops(f);
  attributes(f);
  operands_and_results(f);
  gradients(f);
  fixture_destroy(f);
  return 0;
}
