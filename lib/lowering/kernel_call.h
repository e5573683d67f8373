// The rewrite that the SIMD and GPU lowerings share: a norm op or its DPS form becomes a call of a
// kernel on buffers.
#ifndef NORM_LOWERING_KERNEL_CALL_H
#define NORM_LOWERING_KERNEL_CALL_H

#include "dialect/patterns.h"
#include "dialect/sizes.h"
#include "lib/lowering/kernel_cache.h"
#include "lib/support/inspect.h"

// What a pass keeps from one rewrite to the next. A library user's patterns do without, because a
// pattern set may serve many modules at once.
typedef struct {
  KernelCache cache;
  // Ops that the rewrites have left dead. A pattern may not erase them under every driver.
  OpList leftovers;
  // Whether a call's operands need ir_pin_read.
  bool pins_reads;
  bool failed;
} KernelPass;

// The builtin.module or gpu.module that an op's kernel goes into. Null if there is none.
MlirOperation enclosing_module(MlirOperation op);

// An op may return its sum only to say which type that is rounded to.
NormOp without_unused_sum(const NormOp *op);
// The sizes of a recipe that is not yet simplified, with constants for the static ones.
Extents ir_grid_extents(Builder *b, const NormOp *op, const LayerView *view, const Recipe *recipe);

// For an op in a module. `pass` may be null.
bool replace_with_kernel_call(Builder *b, const NormOp *op, const BackEnd *back_end,
                              KernelPass *pass);
// Applies a pattern that does that, and whose options point to `pass`.
bool run_kernel_pass(MlirOperation module, KernelPass *pass, const Pattern *pattern,
                     const void *options, size_t options_size);

#endif
