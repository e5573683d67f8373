#include "lib/kernel/cpu/target.h"

#include "lib/bridge/bridge.h"
#include "lib/support/diagnostics.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

#define KIB INT64_C(1024)

static void register_llvm_targets(void) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMInitializeAllAsmParsers();
}

static void take_message(char *destination, size_t capacity, char *message) {
  snprintf(destination, capacity, "%s", message);
  LLVMDisposeMessage(message);
}

static bool has_architecture(const char *triple, const char *architecture) {
  return strncmp(triple, architecture, strlen(architecture)) == 0;
}

static bool has_feature(const CpuTarget *target, const char *feature) {
  return bridge_cpu_has(target->triple, target->cpu, target->features, feature);
}

static void read_host_caches(CpuTarget *target) {
#ifdef _SC_LEVEL1_DCACHE_SIZE
  long level1 = sysconf(_SC_LEVEL1_DCACHE_SIZE);
  long level2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
  long level3 = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (level1 > 0 && level2 > 0) {
    target->level1 = level1;
    target->level2 = level2;
  }
  // A large figure is the sum of slices that no one core can use.
  if (level3 > 0 && level3 < target->last_level)
    target->last_level = level3;
#else
  (void)target;
#endif
}

static void start_target(CpuTarget *target, const char *triple) {
  static once_flag once = ONCE_FLAG_INIT;
  call_once(&once, register_llvm_targets);

  *target = (CpuTarget){
      .vector_bits = 128, .level1 = 32 * KIB, .level2 = 1024 * KIB, .last_level = 32 * KIB * KIB};
  take_message(target->triple, sizeof target->triple,
               triple[0] ? LLVMNormalizeTargetTriple(triple) : LLVMGetDefaultTargetTriple());
  target->is_x86 = has_architecture(target->triple, "x86_64");
}

static void read_host(CpuTarget *target) {
  take_message(target->cpu, sizeof target->cpu, LLVMGetHostCPUName());
  take_message(target->features, sizeof target->features, LLVMGetHostCPUFeatures());
  read_host_caches(target);
}

void cpu_target_of_host(CpuTarget *target) {
  start_target(target, "");
  read_host(target);
}

// Non-temporal stores save reading the result in, but the next op then misses it in the caches. So
// they pay only where it would not have stayed there: past the last level, or half of it on Zen 5.
static void describe_memory(CpuTarget *target) {
  bool is_zen5 = strcmp(target->cpu, "znver5") == 0;
  target->has_stream_prefetcher = is_zen5;
  if (target->is_x86)
    target->streaming_bytes = is_zen5 ? target->last_level / 2 : target->last_level + 1;
  // One core of these writes more slowly past the caches than through them.
  static const char *const SKYLAKE_SERVERS[] = {"skylake-avx512", "cascadelake", "cooperlake"};
  for (size_t i = 0; i < sizeof SKYLAKE_SERVERS / sizeof *SKYLAKE_SERVERS; i++)
    if (strcmp(target->cpu, SKYLAKE_SERVERS[i]) == 0)
      target->streaming_bytes = 0;
}

bool cpu_target_init(CpuTarget *target, const char *triple, const char *cpu,
                     MlirLocation location) {
  start_target(target, triple);
  if (!target->is_x86 && !has_architecture(target->triple, "aarch64") &&
      !has_architecture(target->triple, "arm64-") && triple[0])
    return error_at(location, "unknown target '%s'; the triple must be for x86_64 or aarch64",
                    triple);

  bool wants_host = strcmp(cpu, "native") == 0 || (!triple[0] && !cpu[0]);
  if (wants_host) {
    read_host(target);
  } else {
    const char *baseline = target->is_x86 ? "x86-64" : "generic";
    snprintf(target->cpu, sizeof target->cpu, "%s", cpu[0] ? cpu : baseline);
  }
  if (!bridge_cpu_is_known(target->triple, target->cpu))
    return error_at(location, "unknown CPU '%s' for target '%s'", target->cpu, target->triple);
  // LLVM aborts on the 32-bit processors that it also knows.
  if (target->is_x86 && !has_feature(target, "+64bit"))
    return error_at(location, "CPU '%s' can't run code for target '%s'", target->cpu,
                    target->triple);

  if (target->is_x86 && has_feature(target, "+avx"))
    target->vector_bits = has_feature(target, "+avx512f") ? 512 : 256;
  target->lacks_f16 = target->is_x86 && !has_feature(target, "+f16c");
  describe_memory(target);
  return true;
}
