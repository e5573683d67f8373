#include "lib/bridge/bridge.h"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

static std::unique_ptr<llvm::MCSubtargetInfo> subtarget(const char *name, const char *cpu,
                                                        const char *features) {
  llvm::Triple triple(name);
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      target ? target->createMCSubtargetInfo(triple, cpu, features) : nullptr);
}

bool bridge_cpu_is_known(const char *triple, const char *cpu) {
  auto generic = subtarget(triple, "", "");
  return generic && generic->isCPUStringValid(cpu);
}

bool bridge_cpu_has(const char *triple, const char *cpu, const char *features, const char *wanted) {
  auto described = subtarget(triple, cpu, features);
  return described && described->checkFeatures(wanted);
}
