// The processor that kernels are planned for.
#ifndef NORM_KERNEL_CPU_TARGET_H
#define NORM_KERNEL_CPU_TARGET_H

#include <mlir-c/IR.h>

typedef struct {
  // As LLVM's target machine takes them.
  char triple[128];
  char cpu[128];
  char features[4096];

  int vector_bits;
  bool is_x86;
  // It has no instructions that convert f16.
  bool lacks_f16;
  // The data caches, in bytes.
  int64_t level1;
  int64_t level2;
  int64_t last_level;
  // Non-temporal stores pay once a kernel moves this many bytes. 0 for never.
  int64_t streaming_bytes;
  // Whether hardware alone prefetches well enough for a kernel that reads its tensors once.
  bool has_stream_prefetcher;
} CpuTarget;

typedef struct {
  CpuTarget target;
  // 0 asks OpenMP at run time, or leaves the number of workgroups to the planner.
  int threads;
  // Whether the caller runs the workers, as workgroups.h describes.
  bool has_workgroups;
} CpuMachine;

// An empty triple is the host's. An empty CPU is the host's too, or the baseline of another triple.
// Registers LLVM's targets. Reports a triple or CPU that LLVM does not know.
bool cpu_target_init(CpuTarget *target, const char *triple, const char *cpu, MlirLocation location);
// Only its names and its caches, from which the rest follows.
void cpu_target_of_host(CpuTarget *target);

#endif
