// Tables are scratch arrays on the stack, in the type of the arithmetic.
#ifndef NORM_KERNEL_CPU_TABLES_H
#define NORM_KERNEL_CPU_TABLES_H

#include "lib/kernel/cpu/access.h"

Value allocate_table(const CpuKernel *k, int64_t size);
// Reusing tables keeps the frame small enough for the stacks of other people's threads. All that
// one plan borrows have the same size, and a pass first returns those of the pass before it.
Value borrow_table(const CpuKernel *k, int64_t size);
void return_tables(const CpuKernel *k);

// Fills a table for each of the plan's staged tensors, which loads of whole vectors then read.
void stage_tensors(CpuKernel *k);

// A table for each of some variables.
typedef struct {
  Value of[MAX_VARIABLES];
} Tables;

// These leave out a variable that has no table.
Env load_variables(const CpuKernel *k, const Tables *tables, VariableSet variables, Lanes at);
void store_variables(const Env *env, VariableSet variables, const Tables *tables, Lanes at);

#endif
