// A kernel can bind only so many buffers. Tensors beyond those lie one after another in one scratch
// buffer of the arithmetic's type, the pack.
#ifndef NORM_KERNEL_GPU_PACK_H
#define NORM_KERNEL_GPU_PACK_H

#include "lib/kernel/recipe.h"

typedef struct {
  TensorSet tensors;
  // Null if there are none.
  Value buffer;
} Pack;

// Adds tensors of `reads` to `packed`, until the pack and the others need `bindings` at most.
TensorSet tensors_to_pack(const Recipe *recipe, TensorSet reads, TensorSet packed, int bindings);
// `sizes` are those of the grid. With MAX_TENSORS, it gives the pack's length.
Value pack_start(Builder *b, const Recipe *recipe, const Value *sizes, TensorSet packed,
                 int tensor);
// WGSL gives a buffer one element type, so these go element by element.
Value pack_load(Builder *b, Value buffer, Value offset, int lanes);
void pack_store(Builder *b, Value value, Value buffer, Value offset);

#endif
