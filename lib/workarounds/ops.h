// Ops that are emitted in an unusual way because of a fault in MLIR 22. README.md says how to tell
// when each can go.
#ifndef NORM_WORKAROUNDS_OPS_H
#define NORM_WORKAROUNDS_OPS_H

#include "lib/builder/ir.h"

// Buffer deallocation rejects affine.prefetch and llvm.fence, whose effects it doesn't know. These
// use memref.prefetch and inline assembly. The offset may lie past the end.
void ir_prefetch(Builder *b, Value buffer, Value offset, bool is_write);
void ir_x86_store_fence(Builder *b);

// Bufferization sees the read of a tensor at its to_buffer op, and not where the buffer is used.
// --cse or a hoist could move that op before a write in place, so it goes into a region with the
// call that reads. This goes on emitting in such a region, and returns its op for ir_leave.
MlirOperation ir_enter_pinned_region(Builder *b);

// Canonicalization hands a kernel the buffer behind a to_tensor, and if that op is writable,
// bufferization then sees no read and lets an earlier op overwrite it. This is a read that stays.
void ir_pin_read(Builder *b, Value tensor);
bool has_writable_buffer_as_tensor(MlirOperation module);

// --affine-loop-fusion takes no account of what a call reads or writes, and moves loops across it.
// It does respect a prefetch, which counts as a write and is valid even for an empty buffer.
void ir_touch_buffer(Builder *b, Value buffer);

// --affine-loop-unroll mixes up the carried values of a loop that start from the same value. This
// gives each a copy of its own, which no pass folds or merges, and which costs no instruction.
void separate_carried_values(Builder *b, MlirOperation function);

// Canonicalization hands a later kernel the allocation itself, and bufferization, which can't see
// that read, would let an op in between overwrite it. So the tensor is not marked writable.
Value ir_allocation_as_tensor(Builder *b, Value allocation);

// A copy in a new buffer, for where bufferization needs one and doesn't know it.
Value ir_copy_tensor(Builder *b, Value tensor);

#endif
