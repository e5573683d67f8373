// norm: an MLIR dialect for normalization layers, with its rewrites and lowerings.
//
// These functions never exit, abort or print. A failure is a null or failed result, with a
// diagnostic in the context. Any number of threads may call them, each in a context of its own.
//
// Start every struct from its ...Defaults function, and leave `reserved` zero: later releases put
// their new fields there. docs/library.md is the guide.
#ifndef NORM_NORM_H
#define NORM_NORM_H

#include <mlir-c/IR.h>
#include <mlir-c/Rewrite.h>

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.1.0".
const char *normVersion(void);

//===--- Registration ---===//

// The dialect alone, for mlirDialectHandleInsertDialect and its relatives.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Norm, norm);

// Inserts the dialect, and all of upstream's with the extensions that the pipelines need.
void normRegisterDialects(MlirDialectRegistry registry);

// Makes the passes and pipelines known by name to MLIR's pipeline parser, along with the upstream
// passes that the pipelines use. Any thread may call it, any number of times. A host that registers
// upstream's pipelines itself must do that first, and register upstream's passes too.
void normRegisterPasses(void);

//===--- Ops ---===//

typedef enum NormOpKind {
  NormLayerNorm,
  NormRMSNorm,
  NormInstanceNorm,
  NormGroupNorm,
  NormBatchNorm,
  NormScaleShift,
} NormOpKind;

typedef enum NormActivation {
  NormActivationNone,
  NormActivationReLU,
  NormActivationSiLU,
  NormActivationGELU,
  NormActivationGELUTanh,
} NormActivation;

// The operands and attributes of docs/ops.md. It is an error to change one that the op lacks.
typedef struct NormOpSpec {
  NormOpKind kind;
  MlirValue input;
  // Null where absent.
  MlirValue scale, bias, mean, variance, residual, skip;

  // Null for the last axis.
  const int64_t *axes;
  intptr_t numAxes;
  int64_t channelAxis;
  int64_t numGroups;
  double epsilon;
  double momentum;
  NormActivation activation;
  bool subtractMean;
  bool training;
  bool unbiased;

  // The results after the output: first the computed or running statistics, and then the sum.
  bool returnStatistics;
  bool returnSum;
  int64_t reserved[8];
} NormOpSpec;

NormOpSpec normOpSpecDefaults(NormOpKind kind, MlirValue input);

// Creates a verified op, in no block, which the caller owns. Null if it would be invalid. Loads the
// dialect, which must already be loaded if a pass is running in the context.
MlirOperation normOpCreate(const NormOpSpec *spec, MlirLocation location);

//===--- Options ---===//

// Those of norm-optimize, in docs/passes.md.
typedef struct NormOptimizeOptions {
  // Report each rewrite as a remark.
  bool remarks;
  // Fold batch norms into the weights of a convolution or matmul.
  bool intoWeights;
  // Leave a batch norm unfolded if a mean is more deviations than this from zero.
  double maxMean;
  int64_t reserved[8];
} NormOptimizeOptions;

NormOptimizeOptions normOptimizeOptionsDefaults(void);

// Those of norm-to-llvm.
typedef struct NormLoweringOptions {
  // In place of the tuned path.
  bool useLinalg;
  // Other than 1, the code needs libomp. 0 leaves the number to it.
  int threads;
  // 128, 256 or 512, or 0 for the CPU's.
  int vectorBits;
  // An LLVM triple and CPU name, or null for the host's.
  const char *target;
  const char *cpu;
  int64_t reserved[8];
} NormLoweringOptions;

NormLoweringOptions normLoweringOptionsDefaults(void);

//===--- Patterns ---===//

// Loads the dialects that the patterns create ops of. The functions below do so too, but MLIR
// forbids that inside a pass: to use them there, call this before the pass manager runs.
void normLoadPatternDialects(MlirContext context);

// Each adds the patterns of one pass to a set of that context. Null options are the defaults, and
// others are copied.
MlirLogicalResult normPopulateFromONNXPatterns(MlirRewritePatternSet patterns, MlirContext context);
MlirLogicalResult normPopulateRaisePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                            const NormOptimizeOptions *options);
MlirLogicalResult normPopulateFoldPatterns(MlirRewritePatternSet patterns, MlirContext context,
                                           const NormOptimizeOptions *options);
MlirLogicalResult normPopulateFusePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                           const NormOptimizeOptions *options);
// `keep` has the bit 1 << kind for each NormOpKind to leave as it is.
MlirLogicalResult normPopulateDecomposePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                                uint32_t keep);
MlirLogicalResult normPopulateToLinalgPatterns(MlirRewritePatternSet patterns, MlirContext context);

//===--- Pipelines ---===//

// These register what they need. No other thread may be using the module's context. After a failure
// the module may be part way through.
MlirLogicalResult normOptimize(MlirModule module, const NormOptimizeOptions *options);
MlirLogicalResult normLowerToLLVM(MlirModule module, const NormLoweringOptions *options);
// Any passes, ours or upstream's, such as "norm-decompose{keep=rms_norm},canonicalize".
MlirLogicalResult normRunPasses(MlirModule module, const char *passes);

#ifdef __cplusplus
}
#endif

#endif
