// A recipe as a function of affine loops and vector ops. plan.h decides how, function.c shares the
// tiles among threads, tasks.c is each one's loop, tile.c runs the phases on one, and rows.c and
// columns.c have the inner loops.
#ifndef NORM_KERNEL_CPU_FUNCTION_H
#define NORM_KERNEL_CPU_FUNCTION_H

#include "lib/kernel/cpu/plan.h"

// Adds a private function, with the arguments of lib/kernel/arguments.h and then any Workgroup, to
// the symbol table's module. The recipe must be simplified.
MlirOperation emit_cpu_kernel(Builder *b, MlirSymbolTable symbols, const char *name,
                              const Recipe *recipe, const CpuMachine *machine);

#endif
