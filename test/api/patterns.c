// RUN: api-patterns 2>&1 | not grep .
// The patterns in a caller's set, under MLIR's greedy driver with its default settings.
#include "Inputs/fixture.h"

#include <math.h>
#include <mlir-c/Pass.h>

// Destroys the set.
static void apply(MlirOperation op, MlirRewritePatternSet set) {
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  MlirGreedyRewriteDriverConfig config = mlirGreedyRewriteDriverConfigCreate();
  EXPECT_OK(mlirApplyPatternsAndFoldGreedilyWithOp(op, frozen, config));
  mlirGreedyRewriteDriverConfigDestroy(config);
  mlirFrozenRewritePatternSetDestroy(frozen);
  mlirRewritePatternSetDestroy(set);
}

#define REWRITE(module, populate)                                                                  \
  do {                                                                                             \
    MlirRewritePatternSet set = mlirRewritePatternSetCreate(f->context);                           \
    EXPECT_OK(populate);                                                                           \
    apply(mlirModuleGetOperation(module), set);                                                    \
  } while (0)

static void from_onnx(Fixture *f) {
  mlirContextSetAllowUnregisteredDialects(f->context, true);
  MlirModule module =
      parse(f, "!x = tensor<2x4x8xf32>\n!c = tensor<4xf32>\n"
               "func.func @f(%x: !x, %c: !c) -> !x {\n"
               "  %y = \"onnx.InstanceNormalization\"(%x, %c, %c) : (!x, !c, !c) -> !x\n"
               "  return %y : !x\n}");
  REWRITE(module, normPopulateFromONNXPatterns(set, f->context));
  EXPECT_HAS(module, "norm.instance_norm %arg0 scale(%arg1) bias(%arg1)");
  mlirModuleDestroy(module);
}

static void raising(Fixture *f) {
  MlirModule module = parse(f, SPELLED_OUT);
  NormOptimizeOptions options = normOptimizeOptionsDefaults();
  options.remarks = true;
  REWRITE(module, normPopulateRaisePatterns(set, f->context, &options));
  EXPECT_HAS(module, "norm.rms_norm");
  EXPECT_LACKS(module, "linalg.");
  EXPECT_DIAGNOSTIC(f, "remark: ");
  mlirModuleDestroy(module);
}

static void folding(Fixture *f) {
  MlirModule module = parse(f, BATCH_NORM);
  NormOptimizeOptions options = normOptimizeOptionsDefaults();
  options.maxMean = 5;
  MlirRewritePatternSet cautious = mlirRewritePatternSetCreate(f->context);
  EXPECT_OK(normPopulateFoldPatterns(cautious, f->context, &options));
  // The patterns have their own copy.
  options.maxMean = 20;
  apply(mlirModuleGetOperation(module), cautious);
  EXPECT_HAS(module, "norm.batch_norm");
  REWRITE(module, normPopulateFoldPatterns(set, f->context, &options));
  EXPECT_LACKS(module, "norm.");
  mlirModuleDestroy(module);
}

static void one_set_after_another(Fixture *f) {
  MlirModule module = parse(f, ADD_AND_GROUP_NORM);
  REWRITE(module, normPopulateFusePatterns(set, f->context, NULL));
  EXPECT_HAS(module, "norm.group_norm %arg0 skip(%arg1)");
  REWRITE(module, normPopulateDecomposePatterns(set, f->context, 1U << NormGroupNorm));
  EXPECT_HAS(module, "norm.group_norm");
  REWRITE(module, normPopulateDecomposePatterns(set, f->context, 1U << NormRMSNorm));
  EXPECT_HAS(module, "norm.layer_norm");
  REWRITE(module, normPopulateToLinalgPatterns(set, f->context));
  EXPECT_HAS(module, "linalg.generic");
  EXPECT_LACKS(module, "norm.");
  mlirModuleDestroy(module);
}

static MlirLogicalResult count_visit(MlirRewritePattern pattern, MlirOperation op,
                                     MlirPatternRewriter rewriter, void *visits) {
  (void)pattern, (void)op, (void)rewriter;
  ++*(int *)visits;
  return mlirLogicalResultFailure();
}

static void optimize_in_pass(MlirOperation op, MlirExternalPass pass, void *visits) {
  (void)pass;
  MlirContext context = mlirOperationGetContext(op);
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(context);
  MlirRewritePatternCallbacks callbacks = {.matchAndRewrite = count_visit};
  mlirRewritePatternSetAdd(
      set, mlirOpRewritePatternCreate(mlirStringRefCreateFromCString("norm.layer_norm"), 2, context,
                                      callbacks, visits, 0, NULL));
  EXPECT_OK(normPopulateRaisePatterns(set, context, NULL));
  EXPECT_OK(normPopulateFoldPatterns(set, context, NULL));
  EXPECT_OK(normPopulateFusePatterns(set, context, NULL));
  EXPECT_OK(normPopulateDecomposePatterns(set, context, 0));
  apply(op, set);
}

static void do_nothing(void *data) {
  (void)data;
}

static void *share(void *data) {
  return data;
}

static void beside_the_callers_pattern_in_its_pass(Fixture *f) {
  MlirModule module = parse(f, SPELLED_OUT);
  MlirTypeIDAllocator ids = mlirTypeIDAllocatorCreate();
  MlirStringRef name = mlirStringRefCreateFromCString("caller");
  MlirExternalPassCallbacks callbacks = {do_nothing, do_nothing, NULL, share, optimize_in_pass};
  int visits = 0;
  MlirPassManager manager = mlirPassManagerCreate(f->context);
  mlirPassManagerAddOwnedPass(
      manager, mlirCreateExternalPass(mlirTypeIDAllocatorAllocateTypeID(ids), name, name, name,
                                      mlirStringRefCreate("", 0), 0, NULL, callbacks, &visits));
  normLoadPatternDialects(f->context);
  EXPECT_OK(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module)));
  EXPECT_HAS(module, "subtract_mean = false");
  EXPECT(visits > 0);
  mlirPassManagerDestroy(manager);
  mlirTypeIDAllocatorDestroy(ids);
  mlirModuleDestroy(module);
}

static void wrong_arguments(Fixture *f) {
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(f->context);
  NormOptimizeOptions options = normOptimizeOptionsDefaults();
  options.maxMean = NAN;
  EXPECT_FAILURE(f, normPopulateFoldPatterns(set, f->context, &options), "maxMean must be");
  EXPECT_FAILURE(f, normPopulateDecomposePatterns(set, f->context, 1U << 6), "keep is 0x40");
  EXPECT_FAILURE(f, normPopulateToLinalgPatterns((MlirRewritePatternSet){0}, f->context),
                 "the pattern set is null");
  EXPECT(mlirLogicalResultIsFailure(normPopulateFusePatterns(set, (MlirContext){0}, NULL)));
  normLoadPatternDialects((MlirContext){0});
  normRegisterDialects((MlirDialectRegistry){0});
  mlirRewritePatternSetDestroy(set);
}

int main(void) {
  // A context for each, so that none relies on the dialects that another loaded.
  void (*const tests[])(Fixture *) = {from_onnx,
                                      raising,
                                      folding,
                                      one_set_after_another,
                                      beside_the_callers_pattern_in_its_pass,
                                      wrong_arguments};
  for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
    Fixture *f = fixture_create(true);
    tests[i](f);
    fixture_destroy(f);
  }
  return 0;
}
