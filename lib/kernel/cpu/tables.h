// Scratch arrays on the stack, in the type of the arithmetic.
#ifndef NORM_KERNEL_CPU_TABLES_H
#define NORM_KERNEL_CPU_TABLES_H

#include "lib/kernel/cpu/access.h"

Value allocate_table(const CpuKernel *k, int64_t size);
// Sharing these keeps the frame small enough for other people's threads. All of one plan's have the
// same size, and a walk returns those of the walk before it.
Value borrow_table(const CpuKernel *k, int64_t size);
void return_tables(const CpuKernel *k);
// A null table gives a null value.
Value load_table(const CpuKernel *k, Value table, Value offset, int lanes);
void store_table(const CpuKernel *k, Value value, Value table, const Lanes *at);

// Fills a table for each of the plan's staged tensors, which loads of whole vectors then read.
void stage_tensors(CpuKernel *k);

// A table for each of some variables.
typedef struct {
  Value of[MAX_VARIABLES];
} Tables;

Env load_variables(const CpuKernel *k, const Tables *tables, VariableSet variables, Value offset,
                   int lanes);
void store_variables(const CpuKernel *k, const Env *env, VariableSet variables,
                     const Tables *tables, const Lanes *at);

#endif
