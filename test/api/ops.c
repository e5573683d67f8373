// RUN: api-ops 2>&1 | not grep .
// Builds each op, in a context where nothing was registered.
#include "Inputs/fixture.h"

#include <string.h>

static MlirOperation create(Fixture *f, const NormOpSpec *spec) {
  MlirOperation op = normOpCreate(spec, f->location);
  expect(op.ptr, "an op", f->diagnostics.text, __FILE__, __LINE__);
  EXPECT(mlirBlockIsNull(mlirOperationGetBlock(op)));
  mlirBlockAppendOwnedOperation(f->block, op);
  return op;
}

static void expect_operands(MlirOperation op, intptr_t count, const MlirValue *operands) {
  EXPECT(mlirOperationGetNumOperands(op) == count);
  for (intptr_t i = 0; i < count; i++)
    EXPECT(mlirValueEqual(mlirOperationGetOperand(op, i), operands[i]));
}

static void layer_norm(Fixture *f) {
  NormOpSpec spec = normOpSpecDefaults(NormLayerNorm, value(f, "tensor<?x4x8xf16>"));
  EXPECT_OP(create(f, &spec), "{axes = array<i64: 2>} : (tensor<?x4x8xf16>) -> tensor<?x4x8xf16>");

  spec.scale = value(f, "tensor<8xf32>");
  spec.bias = value(f, "tensor<4x8xf32>");
  spec.residual = value(f, "tensor<?x4x8xf16>");
  spec.skip = value(f, "tensor<?x4x8xf16>");
  spec.axes = (int64_t[]){1, -1};
  spec.numAxes = 2;
  spec.epsilon = 0.25;
  spec.subtractMean = false;
  spec.returnStatistics = spec.returnSum = true;
  MlirOperation op = create(f, &spec);
  expect_operands(op, 5,
                  (MlirValue[]){spec.input, spec.scale, spec.bias, spec.residual, spec.skip});
  EXPECT_OP(op, "{axes = array<i64: 1, -1>, epsilon = 2.500000e-01 : f32, return_sum = true, "
                "subtract_mean = false}");
  EXPECT_OP(op, "-> (tensor<?x4x8xf16>, tensor<?x1x1xf32>, tensor<?x1x1xf32>, tensor<?x4x8xf16>)");

  spec = normOpSpecDefaults(NormLayerNorm, spec.input);
  spec.mean = value(f, "tensor<4x1xf32>");
  spec.variance = value(f, "tensor<4x1xf32>");
  op = create(f, &spec);
  expect_operands(op, 3, (MlirValue[]){spec.input, spec.mean, spec.variance});
  EXPECT_OP(op, " variance(");

  spec = normOpSpecDefaults(NormLayerNorm, value(f, "tensor<*xf32>"));
  EXPECT_OP(create(f, &spec), "-> tensor<*xf32>");
}

static void rms_norm(Fixture *f) {
  NormOpSpec spec = normOpSpecDefaults(NormRMSNorm, value(f, "tensor<4x8xf64>"));
  spec.returnStatistics = true;
  MlirOperation op = create(f, &spec);
  EXPECT_OP(op, "norm.rms_norm");
  EXPECT_OP(op, "-> (tensor<4x8xf64>, tensor<4x1xf64>)");

  spec.input = value(f, "memref<4x8xf64>");
  spec.outs = (MlirValue[]){spec.input, value(f, "memref<4x1xf64>")};
  op = create(f, &spec);
  expect_operands(op, 3, (MlirValue[]){spec.input, spec.outs[0], spec.outs[1]});
  EXPECT_OP(op, "norm.rms_norm.into");
}

static void gates_and_types(Fixture *f) {
  NormOpSpec spec = normOpSpecDefaults(NormRMSNorm, value(f, "tensor<4x8xbf16>"));
  spec.gate = value(f, "tensor<8xf32>");
  spec.gateAt = NormGateAtInput;
  spec.gateActivation = NormActivationLeakyReLU;
  spec.negativeSlope = 0.25;
  spec.activation = NormActivationHardSwish;
  spec.returnSum = true;
  spec.outputType = NormElementF16;
  spec.sumType = NormElementF32;
  MlirOperation op = create(f, &spec);
  expect_operands(op, 2, (MlirValue[]){spec.input, spec.gate});
  EXPECT_OP(op,
            "{activation = \"hardswish\", axes = array<i64: 1>, gate_activation = \"leaky_relu\", "
            "gate_at = \"input\", negative_slope = 2.500000e-01 : f32, return_sum = true}");
  EXPECT_OP(op, "-> (tensor<4x8xf16>, tensor<4x8xf32>)");
}

static void quantization(Fixture *f) {
  NormOpSpec spec = normOpSpecDefaults(NormRMSNorm, value(f, "tensor<?x8xbf16>"));
  spec.epsilonAt = NormEpsilonAtFloor;
  spec.outputType = NormElementF8E4M3FN;
  EXPECT_OP(
      create(f, &spec),
      "epsilon_at = \"floor\"} : (tensor<?x8xbf16>) -> (tensor<?x8xf8E4M3FN>, tensor<?x1xf32>)");

  spec.outputType = NormElementUI8;
  spec.quantScale = value(f, "tensor<f32>");
  spec.zeroPoint = value(f, "tensor<8xui8>");
  MlirOperation op = create(f, &spec);
  expect_operands(op, 3, (MlirValue[]){spec.input, spec.quantScale, spec.zeroPoint});
  EXPECT_OP(op, "-> tensor<?x8xui8>");
}

static void gradients(Fixture *f) {
  NormOpSpec forward = normOpSpecDefaults(NormGroupNorm, value(f, "tensor<2x4xf16>"));
  forward.numGroups = 2;
  forward.scale = value(f, "tensor<4xf32>");
  NormGradSpec spec = normGradSpecDefaults(value(f, "tensor<2x4xf16>"));
  MlirOperation op = normGradOpCreate(&forward, &spec, f->location);
  mlirBlockAppendOwnedOperation(f->block, op);
  EXPECT_OP(op, "norm.group_norm_grad");
  EXPECT_OP(op, "{num_groups = 2 : i64} : (tensor<2x4xf16>, tensor<4xf32>, tensor<2x4xf16>) -> "
                "tensor<2x4xf16>");

  forward.skip = spec.sumGrad = forward.input;
  spec.wrt = (NormOperand[]){NormOperandScale, NormOperandSkip};
  spec.numWrt = 2;
  spec.outs = (MlirValue[]){value(f, "tensor<?xf32>"), spec.grad};
  op = normGradOpCreate(&forward, &spec, f->location);
  mlirBlockAppendOwnedOperation(f->block, op);
  expect_operands(op, 7,
                  (MlirValue[]){forward.input, forward.scale, forward.skip, spec.grad, spec.sumGrad,
                                spec.outs[0], spec.outs[1]});
  EXPECT_OP(op, "wrt = [\"scale\", \"skip\"]}");
  EXPECT_OP(op, "-> (tensor<?xf32>, tensor<2x4xf16>)");
}

static void channel_norms(Fixture *f) {
  NormOpSpec spec = normOpSpecDefaults(NormInstanceNorm, value(f, "tensor<2x5x6xbf16>"));
  spec.channelAxis = -1;
  spec.scale = value(f, "tensor<6xf32>");
  MlirOperation op = create(f, &spec);
  EXPECT_OP(op, "norm.instance_norm");
  EXPECT_OP(op, "{channel_axis = -1 : i64}");

  spec.kind = NormGroupNorm;
  spec.numGroups = 3;
  op = create(f, &spec);
  EXPECT_OP(op, "norm.group_norm");
  EXPECT_OP(op, "{channel_axis = -1 : i64, num_groups = 3 : i64}");

  spec = normOpSpecDefaults(NormBatchNorm, spec.input);
  spec.mean = value(f, "tensor<5xf16>");
  spec.variance = value(f, "tensor<5xf64>");
  EXPECT_OP(create(f, &spec), "norm.batch_norm");
  spec.training = spec.unbiased = spec.returnStatistics = true;
  spec.momentum = 0.5;
  op = create(f, &spec);
  EXPECT_OP(op, "{momentum = 5.000000e-01 : f32, training = true, unbiased = true}");
  EXPECT_OP(op, "-> (tensor<2x5x6xbf16>, tensor<5xf16>, tensor<5xf64>)");
}

static void scale_shift(Fixture *f) {
  static const char *const NAMES[] = {[NormActivationNone] = "norm.scale_shift",
                                      [NormActivationReLU] = "\"relu\"",
                                      [NormActivationSiLU] = "\"silu\"",
                                      [NormActivationGELU] = "\"gelu\"",
                                      [NormActivationGELUTanh] = "\"gelu_tanh\""};
  NormOpSpec spec = normOpSpecDefaults(NormScaleShift, value(f, "tensor<8xf32>"));
  for (; spec.activation <= NormActivationGELUTanh; spec.activation++)
    EXPECT_OP(create(f, &spec), NAMES[spec.activation]);
}

static void dialect_handle(void) {
  MlirDialectHandle handle = mlirGetDialectHandle__norm__();
  MlirStringRef op_name = mlirStringRefCreateFromCString("norm.rms_norm");
  MlirStringRef name = mlirDialectHandleGetNamespace(handle);
  EXPECT(mlirStringRefEqual(name, mlirStringRefCreateFromCString("norm")));

  Fixture *f = fixture_create(false);
  mlirDialectHandleRegisterDialect(handle, f->context);
  EXPECT(!mlirContextIsRegisteredOperation(f->context, op_name));
  MlirDialect dialect = mlirContextGetOrLoadDialect(f->context, name);
  EXPECT(mlirContextIsRegisteredOperation(f->context, op_name));
  EXPECT(mlirDialectEqual(dialect, mlirDialectHandleLoadDialect(handle, f->context)));
  fixture_destroy(f);
}

int main(void) {
  EXPECT(strcmp(normVersion(), NORM_VERSION) == 0);
  dialect_handle();
  Fixture *f = fixture_create(false);
  layer_norm(f);
  rms_norm(f);
  gates_and_types(f);
  quantization(f);
  gradients(f);
  channel_norms(f);
  scale_shift(f);
  fixture_destroy(f);
  return 0;
}
