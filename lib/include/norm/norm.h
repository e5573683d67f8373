// norm: an MLIR dialect for normalization layers, with its rewrites and lowerings.
//
// The first half of this header puts the dialect into your compiler. There, a failure is a null or
// failed result, with a diagnostic in the context. The second half, from "Errors" on, loads,
// compiles and calls programs, and needs no other function of MLIR's. There, a failure is a
// NormError.
//
// These functions do not exit, abort or print; docs/library.md lists where MLIR and LLVM still do.
// Any number of threads may call them, each in a context of its own.
//
// Start a struct from its ...Defaults function, or from zeros if it has none. Later releases
// add fields, so recompile for each. docs/library.md is the guide.
#ifndef NORM_NORM_H
#define NORM_NORM_H

#include <mlir-c/IR.h>
#include <mlir-c/Rewrite.h>

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.3.0".
const char *normVersion(void);

//===--- Registration ---===//

// The dialect alone, for mlirDialectHandleInsertDialect and its relatives.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Norm, norm);

// Inserts the dialect, and all of upstream's with their extensions and translations to LLVM IR.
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
  NormActivationReLU6,
  NormActivationHardSwish,
  NormActivationSigmoid,
  NormActivationLeakyReLU,
} NormActivation;

typedef enum NormGateAt { NormGateAtOutput, NormGateAtInput } NormGateAt;

typedef enum NormEpsilonAt {
  NormEpsilonAtVariance,
  NormEpsilonAtDeviation,
  NormEpsilonAtFloor,
} NormEpsilonAt;

// An i1 takes one byte, which is 0 or 1. An index is an i64.
typedef enum NormElementType {
  // Allowed only in a field whose comment gives it a meaning.
  NormElementDefault,
  NormElementF16,
  NormElementBF16,
  NormElementF32,
  NormElementF64,
  NormElementI1,
  NormElementI8,
  NormElementI16,
  NormElementI32,
  NormElementI64,
  NormElementUI8,
  NormElementUI16,
  NormElementUI32,
  NormElementUI64,
  NormElementF8E4M3FN,
  NormElementF8E5M2,
} NormElementType;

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

  // The results after the output: first the computed or running statistics, then the sum, and then
  // the scale that the op finds for an 8-bit output without a `quantScale`.
  bool returnStatistics;
  bool returnSum;
  // Null, or a destination for each result. The op is then the .into form, on tensors or memrefs.
  const MlirValue *outs;

  MlirValue gate;
  NormGateAt gateAt;
  NormActivation gateActivation;
  // Read only if one of the two activations is NormActivationLeakyReLU.
  double negativeSlope;
  // Float types, or NormElementDefault for the input's. The output may have an 8-bit type too. With
  // `outs`, the destinations' types count instead.
  NormElementType outputType, sumType;

  NormEpsilonAt epsilonAt;
  // For an 8-bit output. Null where absent.
  MlirValue quantScale, zeroPoint;
} NormOpSpec;

NormOpSpec normOpSpecDefaults(NormOpKind kind, MlirValue input);

// Creates a verified op, in no block, which the caller owns. Null if it would be invalid. Loads the
// dialect, which must already be loaded if a pass is running in the context.
MlirOperation normOpCreate(const NormOpSpec *spec, MlirLocation location);

// The first six have a gradient.
typedef enum NormOperand {
  NormOperandInput,
  NormOperandScale,
  NormOperandBias,
  NormOperandResidual,
  NormOperandSkip,
  NormOperandGate,
  NormOperandMean,
  NormOperandVariance,
  NormOperandQuantScale,
  NormOperandZeroPoint,
  NormOperandGrad,
  NormOperandSumGrad,
  NormNumOperands
} NormOperand;

// What a _grad op has beyond its forward op.
typedef struct NormGradSpec {
  MlirValue grad;
  // Null where absent.
  MlirValue sumGrad;
  // The op has a result for each. Null for the input alone.
  const NormOperand *wrt;
  intptr_t numWrt;
  // Null, or a destination for each result.
  const MlirValue *outs;
} NormGradSpec;

NormGradSpec normGradSpecDefaults(MlirValue grad);

// Creates the gradient of the op that `forward` specifies, as normOpCreate does that op. The fields
// of `forward` that describe only its results are ignored.
MlirOperation normGradOpCreate(const NormOpSpec *forward, const NormGradSpec *spec,
                               MlirLocation location);

//===--- Options ---===//

// Those of norm-optimize, in docs/passes.md.
typedef struct NormOptimizeOptions {
  // Report each rewrite as a remark.
  bool remarks;
  // Fold batch norms into the weights of a convolution or matmul.
  bool intoWeights;
  // Leave a batch norm unfolded if a mean is more deviations than this from zero.
  double maxMean;
} NormOptimizeOptions;

NormOptimizeOptions normOptimizeOptionsDefaults(void);

// Those of norm-to-llvm.
typedef struct NormLoweringOptions {
  // Lower with convert-norm-to-linalg, in place of the SIMD kernels.
  bool useLinalg;
  // Other than 1, the code needs libomp or a NormThreadPool. 0 leaves the number to it.
  int threads;
  // 128, 256 or 512, or 0 for the CPU's.
  int vectorBits;
  // An LLVM triple and CPU name, or null for the host's. normWriteObject also takes the CPU
  // "x86-64-any", which docs/tools.md describes.
  const char *target;
  const char *cpu;
  // For the patterns alone: the option dense-arguments of convert-norm-to-affine.
  bool denseArguments;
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
// These two add kernels to the module around each op, so no other thread may be working in that
// module: apply them from a pass on the module, not from one on its functions. They leave dead
// ops behind, which the greedy driver or canonicalization erases.
MlirLogicalResult normPopulateToAffinePatterns(MlirRewritePatternSet patterns, MlirContext context,
                                               const NormLoweringOptions *options);
MlirLogicalResult normPopulateToGPUPatterns(MlirRewritePatternSet patterns, MlirContext context);

//===--- Pipelines ---===//

// These register what they need. No other thread may be using the module's context. After a failure
// the module may be part way through.
MlirLogicalResult normOptimize(MlirModule module, const NormOptimizeOptions *options);
MlirLogicalResult normLowerToLLVM(MlirModule module, const NormLoweringOptions *options);
// Any passes, ours or upstream's, such as "norm-decompose{keep=rms_norm},canonicalize".
MlirLogicalResult normRunPasses(MlirModule module, const char *passes);

//===--- Errors ---===//

// A function that returns one gives null on success. On failure the caller owns the error, and the
// object that the function would have created is null. Every ...Destroy function accepts null.
typedef struct NormError NormError;

// One or more lines, each as in "model.mlir:3:8: error: ...", without a final newline.
const char *normErrorMessage(const NormError *error);
void normErrorDestroy(NormError *error);

//===--- Loading programs ---===//

// MLIR text in UTF-8, MLIR bytecode or an ONNX model. Its first bytes tell which, or else a path
// that ends in ".onnx". Set `path`, `bytes` or both.
typedef struct NormSource {
  // The file to read if `bytes` is null. An ONNX model's external data must be in or under this
  // file's folder; without a path, no file is opened.
  const char *path;
  const void *bytes;
  size_t size;
  // What messages call the source. Null for the path, or "<source>".
  const char *name;
  // Gets each diagnostic of the program's context that is part of no NormError, such as a warning,
  // as whole lines, for as long as the program lives. Null drops them.
  MlirStringCallback report;
  void *reportData;
} NormSource;

NormSource normSourceDefaults(void);

// A verified module and the context that it lives in. One thread at a time may use it. The context
// starts threads of its own, so the child of a fork can neither use nor destroy the program.
typedef struct NormProgram NormProgram;

// Converts ONNX ops, and fails if any op is left that can't be compiled. The program does not refer
// to the source afterwards.
NormError *normProgramLoad(const NormSource *source, NormProgram **program);
// Takes any source for an ONNX model. A node that has no conversion stays a generic "onnx.*" op.
NormError *normProgramImportONNX(const NormSource *source, NormProgram **program);
// The same, but the module has one public function for each of the model's norms, and nothing else.
NormError *normProgramExtractONNX(const NormSource *source, NormProgram **program);
// The same, but each norm comes with the neighbours that --norm-fuse moves into it.
NormError *normProgramExtractFusedONNX(const NormSource *source, NormProgram **program);
// The program owns it. The caller may change it, as with normOptimize.
MlirModule normProgramModule(const NormProgram *program);
void normProgramDestroy(NormProgram *program);

//===--- Tensors and signatures ---===//

// 0 for a value that is no NormElementType.
size_t normElementBytes(NormElementType type);

// Describes the caller's memory, and owns none of it. A plain scalar is a tensor of rank 0.
typedef struct NormTensor {
  NormElementType elementType;
  intptr_t rank;
  const int64_t *sizes;
  // In elements, or null for contiguous and row-major, which is all that a function takes. The
  // stride of an axis of size 1 may be anything, and so may those of an empty tensor.
  const int64_t *strides;
  // Aligned to the element's size. It may be null if the tensor is empty. An argument's is only
  // read.
  void *data;
} NormTensor;

NormTensor normTensorDefaults(NormElementType elementType, intptr_t rank, const int64_t *sizes,
                              void *data);

#define NORM_DYNAMIC_SIZE INT64_MIN

// What a function declares of an argument or a result.
typedef struct NormPort {
  // As MLIR writes it, such as "tensor<?x768xf32>" or "index".
  const char *type;
  NormElementType elementType;
  intptr_t rank;
  // NORM_DYNAMIC_SIZE where the type has a '?'.
  const int64_t *sizes;
} NormPort;

// A function's types, with the rules for their sizes behind them. Only the library makes one, so
// pass on its pointer and never a copy. It needs no context, and any number of threads may share
// it.
typedef struct NormSignature {
  const char *name;
  const NormPort *arguments;
  intptr_t numArguments;
  const NormPort *results;
  intptr_t numResults;
} NormSignature;

// Gives the signature of the function of that name, public or private, without compiling it.
NormError *normSignatureCreate(MlirModule module, const char *function, NormSignature **signature);
void normSignatureDestroy(NormSignature *signature);

// Checks the arguments' types and sizes, as a call does, and writes the sizes of result i to
// sizes[i], which has room for its rank. The arguments' data and strides are not looked at.
NormError *normSignatureResultSizes(const NormSignature *signature, const NormTensor *arguments,
                                    intptr_t numArguments, int64_t *const *sizes,
                                    intptr_t numResults);
// For making up arguments. sizes[i] holds the sizes of argument i, and each NORM_DYNAMIC_SIZE among
// them becomes what the other sizes call for, or else `preferred`. They may still break a rule.
NormError *normSignatureCompleteSizes(const NormSignature *signature, int64_t *const *sizes,
                                      intptr_t numArguments, int64_t preferred);

//===--- Threads ---===//

// Threads of the host's, for compiled code to use in place of libomp's. Any thread that calls the
// code calls these functions.
typedef struct NormThreadPool {
  // How many threads to plan for, where NormLoweringOptions leaves that open.
  int (*size)(void *data);
  // Returns once it has called task(context, i) for each i below `count`. The tasks don't wait for
  // one another, so they may run in any order, on any threads, or all on this one.
  void (*run)(void *data, int count, void (*task)(void *context, int index), void *context);
  void *data;
} NormThreadPool;

// For a host that has none. Its size is the number of CPUs that the process may use. It starts
// threads as they are needed, and they sleep between calls. In the child of a fork, it runs every
// task on the calling thread.
NormError *normThreadPoolCreate(NormThreadPool **pool);
void normThreadPoolDestroy(NormThreadPool *pool);

//===--- Compiling ---===//

// The functions that take these options, like normSignatureCreate, work on a copy of the module and
// leave it as it was. It may be a NormProgram's or your own. They register what they need in its
// context, which no other thread may be using, and convert ONNX ops. Errors go into the NormError;
// warnings and remarks before the first error go to the context's handlers.

// A definition for a function that the program only declares. It must return, and must not free the
// buffers that it is given. One for "puts" gets the message of a failed cf.assert, in place of the
// NormError. To replace the allocator, define "malloc", "calloc" and "free"; a failed allocation is
// then yours to handle, and so are the buffers that a failed call leaves behind.
typedef struct NormSymbol {
  const char *name;
  // Cast from its real type.
  void (*function)(void);
} NormSymbol;

typedef struct NormCompileOptions {
  // Compile only the function of this name, which may be private. Null for every public one.
  const char *function;
  // Run normOptimize with these first. Null compiles the program as it is written.
  const NormOptimizeOptions *optimize;
  // For a CPU. normCompile takes no `target`, and trusts that this machine can run code for `cpu`.
  NormLoweringOptions lowering;
  // For normCompile, which looks in the process for the functions that are not here.
  const NormSymbol *symbols;
  intptr_t numSymbols;
  // For normCompile. It must outlive the executable, and the program must have no omp ops.
  const NormThreadPool *threadPool;
  // For normCompile: what normWriteCode gave for the same module and options, which then saves it
  // nearly all of its time. It is machine code, and is trusted.
  const void *code;
  size_t codeSize;
  // For normCompileWGSL: the shaders may use subgroups, which the device must then have enabled.
  bool useSubgroups;
} NormCompileOptions;

NormCompileOptions normCompileOptionsDefaults(void);

// Machine code in this process. It never changes and needs neither the module nor its context, so
// any number of threads may use it at once, until it is destroyed.
typedef struct NormExecutable NormExecutable;
// A part of an executable.
typedef struct NormFunction NormFunction;

// Null options are the defaults. Threaded code without a pool loads LLVM's libomp, which then stays
// loaded.
NormError *normCompile(MlirModule module, const NormCompileOptions *options,
                       NormExecutable **executable);
void normExecutableDestroy(NormExecutable *executable);

// The functions are in the module's order. Null if there is none of that index or name.
intptr_t normExecutableNumFunctions(const NormExecutable *executable);
const NormFunction *normExecutableFunction(const NormExecutable *executable, intptr_t index);
const NormFunction *normExecutableFindFunction(const NormExecutable *executable, const char *name);
const NormSignature *normFunctionSignature(const NormFunction *function);

// Runs the function on this thread. The caller allocates the results, and none may overlap another
// tensor of the call. Every tensor is checked first, and a wrong one leaves the results untouched.
//
// An index out of range, a failed cf.assert or a lack of memory ends the call with an error too,
// and leaves the results partly written. Inside a parallel loop of the program's own that runs on
// libomp's threads, there is no way back, and the code aborts as MLIR's does.
NormError *normFunctionCall(const NormFunction *function, const NormTensor *arguments,
                            intptr_t numArguments, const NormTensor *results, intptr_t numResults);

// For a cache of compiled code. Each calls `write` once. The code is good only for this build of
// the library, on a machine for which normDescribeHost writes the same text.
NormError *normWriteCode(MlirModule module, const NormCompileOptions *options,
                         MlirStringCallback write, void *writeData);
void normDescribeHost(MlirStringCallback write, void *writeData);

//===--- Layers ---===//

// One op on the caller's tensors, with no MLIR to write.
typedef struct NormLayer {
  // Its values and `outs` are not read. With `training` and `returnStatistics`, an instance norm
  // has a batch norm's running values, and updates them with the mean of its samples' statistics.
  NormOpSpec op;
  // By NormOperand. An absent one is all zeros. With a grad, the layer is the op's gradient.
  NormTensor operands[NormNumOperands];
  // As in NormGradSpec.
  const NormOperand *wrt;
  intptr_t numWrt;
} NormLayer;

NormLayer normLayerDefaults(NormOpKind kind, NormTensor input);

// Keeps the kernels of layers. One thread at a time may use it. Null options are the defaults, and
// what others point to must outlive it.
typedef struct NormLayerCache NormLayerCache;

NormError *normLayerCacheCreate(const NormCompileOptions *options, NormLayerCache **cache);
void normLayerCacheDestroy(NormLayerCache *cache);

// Runs a layer, and compiles its kernel on the first use. One kernel serves all sizes but those
// that a layer or RMS norm reduces. The input's axes may lie in memory in any order, as with
// channels last, and every tensor must be dense in that order. Only new running values may overlap
// an operand, by being the old ones.
NormError *normLayerCall(NormLayerCache *cache, const NormLayer *layer, const NormTensor *results,
                         intptr_t numResults);

// The same in steps, for a caller that repeats a call or has yet to allocate. Only the library
// makes a plan. It never changes, and needs no cache.
typedef struct NormLayerPlan {
  // The types, sizes and strides of the operands that are present, in the order of NormOperand, and
  // then of the results.
  const NormTensor *tensors;
  intptr_t numOperands;
  intptr_t numResults;
  // The kernel as MLIR text, for a caller that compiles it itself.
  const char *source;
} NormLayerPlan;

// Looks at no data, and at no strides but the input's.
NormError *normLayerPlanCreate(NormLayerCache *cache, const NormLayer *layer, NormLayerPlan **plan);
void normLayerPlanDestroy(NormLayerPlan *plan);
// The cache owns the kernel.
NormError *normLayerPlanCompile(NormLayerCache *cache, const NormLayerPlan *plan,
                                const NormFunction **kernel);
// `data` has the address of each of the plan's tensors. A `momentum` that is not null replaces the
// layer's, as a cumulative average needs. Any number of threads may call this at once.
NormError *normLayerPlanRun(const NormLayerPlan *plan, const NormFunction *kernel,
                            void *const *data, const double *momentum);

// An operand is argument * factor + offset, reshaped. For a constant, the argument is -1.
typedef struct NormOrigin {
  intptr_t argument;
  double factor;
  double offset;
} NormOrigin;

// Finds the one layer that a function of static shapes computes, as normOptimize does. If there is
// none, the error says why. `source` is MLIR text, which may have ONNX ops, and `origins` has room
// for NormNumOperands. The layer points into the cache, until that is next used.
NormError *normLayerMatch(NormLayerCache *cache, const char *source, NormLayer *layer,
                          NormOrigin *origins);

//===--- Compiling ahead of time ---===//

// Each calls `write` once, with the whole file, and only on success. docs/tools.md describes the
// files. `needsOpenMP`, unless null, learns whether the object must be linked with libomp.
NormError *normWriteObject(MlirModule module, const NormCompileOptions *options,
                           MlirStringCallback write, void *writeData, bool *needsOpenMP);
NormError *normWriteHeader(MlirModule module, const NormCompileOptions *options,
                           MlirStringCallback write, void *writeData);

//===--- WebGPU ---===//

// A module as WGSL compute shaders, which docs/wgsl.md describes. Using it counts as using the
// module's context, which must outlive it.
typedef struct NormShaders NormShaders;

NormError *normCompileWGSL(MlirModule module, const NormCompileOptions *options,
                           NormShaders **shaders);
void normShadersDestroy(NormShaders *shaders);
// One shader module with the entry points of every function.
const char *normShadersSource(const NormShaders *shaders);
// The JSON that tells a host in any language how to run them. Calls `write` once, on success.
NormError *normShadersWriteManifest(const NormShaders *shaders, MlirStringCallback write,
                                    void *writeData);

// A storage buffer of `size` bytes, which starts with the `dataSize` bytes of `data`.
typedef struct NormGPUBuffer {
  uint64_t size;
  const void *data;
  size_t dataSize;
  // Whether the data is a constant of the program's.
  bool isConstant;
} NormGPUBuffer;

// @group(0) @binding(i) is the buffer of index bindings[i]. If there are uniforms, the next binding
// is a uniform buffer that holds them, and whose size is rounded up to a multiple of 16 bytes.
typedef struct NormGPUDispatch {
  const char *entryPoint;
  uint32_t workgroups[3];
  const int *bindings;
  intptr_t numBindings;
  const uint32_t *uniforms;
  intptr_t numUniforms;
} NormGPUDispatch;

// What a host in C must do for one call: create the buffers, run the dispatches in order, and read
// result i from the start of the buffer of index resultBuffers[i]. Buffer i is that of argument i.
typedef struct NormGPUPlan {
  const NormGPUBuffer *buffers;
  intptr_t numBuffers;
  const NormGPUDispatch *dispatches;
  intptr_t numDispatches;
  const int *resultBuffers;
  intptr_t numResults;
} NormGPUPlan;

// Checks the arguments as a call does; a device's limits are the host's to check. The plan points
// into the shaders and at the arguments' data.
NormError *normGPUPlanCreate(const NormShaders *shaders, const char *function,
                             const NormTensor *arguments, intptr_t numArguments,
                             NormGPUPlan **plan);
void normGPUPlanDestroy(NormGPUPlan *plan);

#ifdef __cplusplus
}
#endif

#endif
