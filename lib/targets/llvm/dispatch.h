// One object with code for several x86-64 CPUs, whose exported functions call the best that runs.
#ifndef NORM_TARGETS_LLVM_DISPATCH_H
#define NORM_TARGETS_LLVM_DISPATCH_H

#include <llvm-c/Core.h>
#include <mlir-c/IR.h>

#define ANY_X86_CPU "x86-64-any"
enum { CPU_LEVEL_COUNT = 3 };

// LLVM's name for it. Level 0 runs everywhere.
const char *cpu_of_level(int level);
// Takes an optimized module for each level, whose only global symbols are the same C interfaces.
// Links the others into the first.
bool join_cpu_levels(LLVMModuleRef modules[CPU_LEVEL_COUNT], MlirLocation location);

#endif
