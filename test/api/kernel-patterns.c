// RUN: api-kernel-patterns 2>&1 | not grep .
// The SIMD and GPU patterns in a caller's set, under both of MLIR's drivers.
#include "Inputs/calls.h"

#include <stddef.h>

// The first norm's result goes through two reshapes, and the other two norms are alike.
static const char LAYERS[] =
    "!x = tensor<6x40xf32>\n!g = tensor<40xf32>\n"
    "func.func @f(%x: !x, %g: !g) -> !x {\n"
    "  %0 = norm.layer_norm %x scale(%g) : (!x, !g) -> !x\n"
    "  %1 = tensor.collapse_shape %0 [[0, 1]] : !x into tensor<240xf32>\n"
    "  %2 = tensor.expand_shape %1 [[0, 1]] output_shape [6, 40] : tensor<240xf32> into !x\n"
    "  return %2 : !x\n}\n"
    "func.func @g(%x: !x) -> !x {\n"
    "  %0 = norm.rms_norm %x : (!x) -> !x\n"
    "  %1 = norm.rms_norm %0 : (!x) -> !x\n"
    "  return %1 : !x\n}";

typedef void (*Driver)(MlirOperation, MlirFrozenRewritePatternSet);

static void greedily(MlirOperation op, MlirFrozenRewritePatternSet patterns) {
  MlirGreedyRewriteDriverConfig config = mlirGreedyRewriteDriverConfigCreate();
  EXPECT_OK(mlirApplyPatternsAndFoldGreedilyWithOp(op, patterns, config));
  mlirGreedyRewriteDriverConfigDestroy(config);
}

static MlirFrozenRewritePatternSet freeze(MlirRewritePatternSet set) {
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  mlirRewritePatternSetDestroy(set);
  return frozen;
}

static MlirFrozenRewritePatternSet to_affine(Fixture *f, int vector_bits) {
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(f->context);
  NormLoweringOptions options = normLoweringOptionsDefaults();
  options.vectorBits = vector_bits;
  options.denseArguments = true;
  EXPECT_OK(normPopulateToAffinePatterns(set, f->context, &options));
  return freeze(set);
}

static int count_kernels(MlirModule module) {
  int count = 0;
  for (MlirOperation op = mlirBlockGetFirstOperation(mlirModuleGetBody(module)); op.ptr;
       op = mlirOperationGetNextInBlock(op))
    count +=
        !!mlirOperationGetAttributeByName(op, mlirStringRefCreateFromCString("norm.kernel")).ptr;
  return count;
}

static void expect_lowered(MlirModule module, int kernels) {
  EXPECT(mlirOperationVerify(mlirModuleGetOperation(module)));
  EXPECT_LACKS(module, "= norm.");
  EXPECT(count_kernels(module) == kernels);
}

static void expect_right_values(MlirModule module) {
  NormExecutable *executable = NULL;
  EXPECT_NO_ERROR(normCompile(module, NULL, &executable));
  LayerCall *call = layer_call_create(6, 40);
  EXPECT_NO_ERROR(layer_call_run(call, normExecutableFindFunction(executable, "f")));
  expect_layer_norm(call);
  layer_call_destroy(call);
  normExecutableDestroy(executable);
}

// The set must keep nothing of a module that is gone.
static void one_set_for_two_modules(Fixture *f, Driver driver) {
  MlirFrozenRewritePatternSet patterns = to_affine(f, 128);
  for (int i = 0; i < 2; i++) {
    MlirModule module = parse(f, LAYERS);
    driver(mlirModuleGetOperation(module), patterns);
    expect_lowered(module, 2);
    EXPECT_HAS(module, "vector<4xf32>");
    EXPECT_LACKS(module, "vector<8xf32>");
    expect_right_values(module);
    mlirModuleDestroy(module);
  }
  mlirFrozenRewritePatternSetDestroy(patterns);
}

static void other_options_give_another_kernel(Fixture *f, Driver driver) {
  MlirModule module = parse(f, "!x = tensor<6x40xf32>\n"
                               "func.func @a(%x: !x) -> !x {\n"
                               "  %0 = norm.rms_norm %x : (!x) -> !x\n  return %0 : !x\n}\n"
                               "func.func @b(%x: !x) -> !x {\n"
                               "  %0 = norm.rms_norm %x : (!x) -> !x\n  return %0 : !x\n}");
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  for (int bits = 128; bits <= 256; bits *= 2) {
    MlirFrozenRewritePatternSet patterns = to_affine(f, bits);
    driver(function, patterns);
    mlirFrozenRewritePatternSetDestroy(patterns);
    function = mlirOperationGetNextInBlock(function);
  }
  expect_lowered(module, 2);
  mlirModuleDestroy(module);
}

static void to_gpu(Fixture *f, Driver driver) {
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(f->context);
  EXPECT_OK(normPopulateToGPUPatterns(set, f->context));
  MlirFrozenRewritePatternSet patterns = freeze(set);
  MlirModule module = parse(f, LAYERS);
  driver(mlirModuleGetOperation(module), patterns);
  expect_lowered(module, 2);
  EXPECT_HAS(module, "gpu.launch_func");
  EXPECT_OK(normRunPasses(module, "canonicalize"));
  NormShaders *shaders = NULL;
  EXPECT_NO_ERROR(normCompileWGSL(module, NULL, &shaders));
  normShadersDestroy(shaders);
  mlirModuleDestroy(module);

  module = parse(f, "!x = tensor<4xf64>\nfunc.func @f(%x: !x) -> !x {\n"
                    "  %0 = norm.rms_norm %x : (!x) -> !x\n  return %0 : !x\n}");
  driver(mlirModuleGetOperation(module), patterns);
  EXPECT_HAS(module, "norm.rms_norm");
  EXPECT_LACKS(module, "gpu.");
  mlirModuleDestroy(module);
  mlirFrozenRewritePatternSetDestroy(patterns);
}

static void an_op_in_no_module_stays(Fixture *f, Driver driver) {
  MlirModule module = parse(f, ADD_AND_GROUP_NORM);
  MlirOperation function =
      mlirOperationClone(mlirBlockGetFirstOperation(mlirModuleGetBody(module)));
  MlirFrozenRewritePatternSet patterns = to_affine(f, 0);
  driver(function, patterns);
  EXPECT_OP(function, "norm.group_norm");
  mlirFrozenRewritePatternSetDestroy(patterns);
  mlirOperationDestroy(function);
  mlirModuleDestroy(module);
}

static void wrong_options(Fixture *f, Driver driver) {
  (void)driver;
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(f->context);
  NormLoweringOptions options = normLoweringOptionsDefaults();
  options.cpu = "abacus";
  EXPECT_FAILURE(f, normPopulateToAffinePatterns(set, f->context, &options),
                 "unknown CPU 'abacus'");
  options.useLinalg = true;
  EXPECT_FAILURE(f, normPopulateToAffinePatterns(set, f->context, &options), "useLinalg is set");
  mlirRewritePatternSetDestroy(set);
}

int main(void) {
  void (*const tests[])(Fixture *, Driver) = {one_set_for_two_modules,
                                              other_options_give_another_kernel, to_gpu,
                                              an_op_in_no_module_stays, wrong_options};
  for (size_t i = 0; i < 2 * (sizeof tests / sizeof *tests); i++) {
    Fixture *f = fixture_create(true);
    tests[i / 2](f, i % 2 ? greedily : mlirWalkAndApplyPatterns);
    fixture_destroy(f);
  }
  return 0;
}
