// The lowerings. docs/passes.md describes them.
#ifndef NORM_LOWERING_LOWERING_H
#define NORM_LOWERING_LOWERING_H

#include "dialect/op.h"
#include "lib/bridge/bridge.h"
#include "lib/kernel/cpu/target.h"
#include "lib/support/text.h"

extern const BridgePass TO_LINALG_PASS;
extern const BridgePass TO_AFFINE_PASS;
extern const BridgePass TO_GPU_PASS;
extern const BridgePass MARK_ENTRY_POINTS_PASS;
extern const BridgePass CHECK_BOUNDS_PASS;
extern const BridgePass USE_DEVICE_MEMORY_PASS;
extern const BridgePipeline TO_LLVM_PIPELINE;
extern const BridgePipeline TO_NVIDIA_PIPELINE;

// The passes that free every buffer.
#define DEALLOCATE "buffer-deallocation-pipeline,convert-bufferization-to-memref"

// The options that the SIMD path and the pipeline around it share.
typedef struct {
  int threads;
  int vector_bits;
  char target[BRIDGE_STRING_CAPACITY];
  char cpu[BRIDGE_STRING_CAPACITY];
} CpuOptions;

typedef struct {
  // First, so that the offsets of its options hold here too.
  CpuOptions cpu;
  char lowering[BRIDGE_STRING_CAPACITY];
} ToLlvmOptions;

extern const BridgeOption THREADS_OPTION;
extern const BridgeOption VECTOR_BITS_OPTION;
extern const BridgeOption TARGET_OPTION;
extern const BridgeOption CPU_OPTION;

// Reports options that are wrong.
bool cpu_machine_init(CpuMachine *machine, const CpuOptions *options, MlirLocation location);
// As a BackEnd's `describe`.
void describe_cpu_machine(const void *machine, Text *text);

// Reports each norm op under `root` that has an unranked operand, which no lowering can take, or a
// buffer in a memory space of its own. A target may have a further `check` of the others.
bool check_lowerable(MlirOperation root, bool (*check)(const NormOp *op, const void *target),
                     const void *target);
// Such a buffer of an op's, or null.
MlirValue in_memory_space(const NormOp *op);
// In an operand or a result.
bool has_f64(MlirOperation op);

bool add_to_linalg_patterns(MlirRewritePatternSet set, MlirContext context);
// These add kernels to the module around each op. The first reports options that are wrong.
bool add_to_affine_patterns(MlirRewritePatternSet set, MlirContext context,
                            const CpuOptions *options, bool dense_arguments);
bool add_to_gpu_patterns(MlirRewritePatternSet set, MlirContext context);

#endif
