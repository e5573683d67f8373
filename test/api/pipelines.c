// RUN: api-pipelines 2>&1 | not grep .
// The pipelines, their options and their failures.
#include "Inputs/fixture.h"

#include <mlir-c/Dialect/Func.h>
#include <string.h>

static void optimize(Fixture *f) {
  MlirModule module = parse(f, SPELLED_OUT);
  EXPECT_OK(normOptimize(module, NULL));
  EXPECT_HAS(module, "norm.rms_norm");
  mlirModuleDestroy(module);

  module = parse(f, BATCH_NORM);
  NormOptimizeOptions options = normOptimizeOptionsDefaults();
  options.maxMean = 5;
  options.remarks = true;
  EXPECT_OK(normOptimize(module, &options));
  EXPECT_HAS(module, "norm.batch_norm");
  EXPECT_DIAGNOSTIC(f, "remark: ");

  options = normOptimizeOptionsDefaults();
  options.intoWeights = false;
  EXPECT_OK(normOptimize(module, &options));
  EXPECT_HAS(module, "norm.scale_shift");

  options.maxMean = -1;
  EXPECT_FAILURE(f, normOptimize(module, &options), "maxMean must be 0 or more, not -1");
  mlirModuleDestroy(module);
}

#define LOWERED(changes, check)                                                                    \
  do {                                                                                             \
    NormLoweringOptions o = normLoweringOptionsDefaults();                                         \
    changes;                                                                                       \
    MlirModule module = parse(f, "!x = tensor<?x16xf32>\nfunc.func @f(%x: !x) -> !x {\n"           \
                                 "  %y = norm.scale_shift %x scale(%x) : (!x, !x) -> !x\n"         \
                                 "  return %y : !x\n}");                                           \
    MlirLogicalResult result = normLowerToLLVM(module, &o);                                        \
    check;                                                                                         \
    mlirModuleDestroy(module);                                                                     \
  } while (0)
#define LOWERS(changes, check) LOWERED(changes, (EXPECT_OK(result), check))
#define REFUSED(changes, message) LOWERED(changes, EXPECT_FAILURE(f, result, message))

static void lower(Fixture *f) {
  LOWERS((void)0, (EXPECT_HAS(module, "llvm.func @_mlir_ciface_f"), EXPECT_LACKS(module, "omp.")));
  LOWERS(o.useLinalg = true, EXPECT_LACKS(module, "vector<"));
  LOWERS(o.threads = 2, EXPECT_HAS(module, "omp.parallel"));
  LOWERS(o.vectorBits = 256, EXPECT_HAS(module, "vector<8xf32>"));
  LOWERS(o.target = "aarch64-linux-gnu", EXPECT_HAS(module, "vector<4xf32>"));
  LOWERS((o.target = "x86_64-linux-gnu", o.cpu = "x86-64-v4"),
         EXPECT_HAS(module, "vector<16xf32>"));

  char long_name[200] = {0};
  memset(long_name, 'a', sizeof long_name - 1);
  REFUSED(o.threads = -1, "threads must be 0 or more");
  REFUSED(o.vectorBits = 100, "vector-bits");
  REFUSED(o.target = "pdp11", "unknown target 'pdp11'");
  REFUSED(o.cpu = "abacus", "unknown CPU 'abacus'");
  REFUSED(o.cpu = "a},cse{", "must be plain names");
  REFUSED(o.target = long_name, "target must be shorter than 128 bytes");
}

static void run_passes(Fixture *f) {
  MlirModule module = parse(f, ADD_AND_GROUP_NORM);
  EXPECT_OK(normRunPasses(module, NULL));
  EXPECT_OK(normRunPasses(module, "func.func(norm-decompose{keep=group_norm}),cse"));
  EXPECT_HAS(module, "norm.group_norm");
  EXPECT_FAILURE(f, normRunPasses(module, "norm-sharpen"), "'norm-sharpen' does not refer to");
  EXPECT_FAILURE(f, normRunPasses(module, "func.func(cse"), "unbalanced parentheses");
  EXPECT_FAILURE(f, normRunPasses(module, "norm-fold{colour=red}"), "no such option colour");
  EXPECT_FAILURE(f, normRunPasses(module, "norm-decompose{keep=soft_norm}"), "soft_norm");
  EXPECT_OK(normRunPasses(module, "norm-decompose,canonicalize"));
  EXPECT_HAS(module, "norm.layer_norm");
  mlirModuleDestroy(module);
}

static void unusable_modules(Fixture *f) {
  EXPECT(mlirLogicalResultIsFailure(normOptimize((MlirModule){0}, NULL)));
  EXPECT(mlirLogicalResultIsFailure(normLowerToLLVM((MlirModule){0}, NULL)));
  EXPECT(mlirLogicalResultIsFailure(normRunPasses((MlirModule){0}, "cse")));

  MlirModule module = parse(f, "!x = tensor<*xf32>\nfunc.func @f(%x: !x) -> !x {\n"
                               "  %y = norm.rms_norm %x : (!x) -> !x\n  return %y : !x\n}");
  EXPECT_FAILURE(f, normLowerToLLVM(module, NULL), "rank");
  mlirModuleDestroy(module);

  module = parse(f, ADD_AND_GROUP_NORM);
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  MlirBlock body = mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0));
  MlirOperation norm = mlirOperationGetNextInBlock(mlirBlockGetFirstOperation(body));
  mlirOperationRemoveAttributeByName(norm, mlirStringRefCreateFromCString("num_groups"));
  EXPECT_FAILURE(f, normOptimize(module, NULL), "requires attribute 'num_groups'");
  mlirModuleDestroy(module);
}

static void context_with_two_dialects(void) {
  Fixture *f = fixture_create(false);
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__func__(), f->context);
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__norm__(), f->context);
  LOWERS((void)0, EXPECT_HAS(module, "llvm.func @_mlir_ciface_f"));
  fixture_destroy(f);
}

int main(void) {
  // First, so that it also finds no pass registered.
  context_with_two_dialects();
  Fixture *f = fixture_create(true);
  optimize(f);
  lower(f);
  run_passes(f);
  unusable_modules(f);
  fixture_destroy(f);
  return 0;
}
