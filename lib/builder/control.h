// Loops and branches, written as C blocks:
//
//   IR_FOR(b, loop, .end = n, CARRY(sum))
//     sum = ir_add(b, sum, ir_load(b, x, loop.index, 1));
//
// A carried variable is rebound, first to the block argument and then to the result. Where the
// bounds or the condition are static, the block is emitted in line or not at all. Never leave such
// a block with break or return; continue is fine.
#ifndef NORM_BUILDER_CONTROL_H
#define NORM_BUILDER_CONTROL_H

#include "lib/builder/ir.h"

enum { MAX_CARRIED = 64 };

// The C variables that become a loop's iter_args or a branch's results: those of `values` that the
// bit set picks, and that are not null when the block opens.
typedef struct {
  Value *values;
  uint64_t picked;
} Carried;

// For a Value, or an array or struct of nothing but Values.
#define CARRY(variable)                                                                            \
  .carried = {(Value *)&(variable),                                                                \
              UINT64_MAX >> (MAX_CARRIED - sizeof(char[sizeof(variable)]) / sizeof(Value))}

typedef struct {
  // From 0 and by 1 where these are left out.
  Value start;
  Value end;
  int64_t step;
  Carried carried;
  // In place of `step`.
  Value dynamic_step;
  // The iterations may run on several threads. Nothing can be carried.
  bool is_parallel;
  // Asks LLVM to unroll it in full, so that the arrays that it indexes can live in registers.
  bool unrolls;

  Value index;
  bool is_open;
  MlirOperation op;
} Loop;

// An affine.for where the bounds allow it, and else an scf.for.
#define IR_FOR(b, loop, ...)                                                                       \
  for (Loop loop = loop_open(b, (Loop){__VA_ARGS__}); (loop).is_open; loop_close(b, &(loop)))
Loop loop_open(Builder *b, Loop loop);
void loop_close(Builder *b, Loop *loop);

typedef struct {
  Value condition;
  Carried carried;
  bool has_else;

  // Which arm is being emitted.
  bool holds;
  bool is_open;
  MlirOperation op;
  Value before[MAX_CARRIED];
} Branch;

#define IR_IF(b, branch, ...)                                                                      \
  for (Branch branch = branch_open(b, (Branch){.condition = __VA_ARGS__}); (branch).is_open;       \
       branch_next(b, &(branch)))
// The block runs for each arm, and tells them apart by `branch.holds`.
#define IR_IF_ELSE(b, branch, ...) IR_IF(b, branch, __VA_ARGS__, .has_else = true)
Branch branch_open(Builder *b, Branch branch);
void branch_next(Builder *b, Branch *branch);

#endif
