// Memrefs, and flat ones above all.
#ifndef NORM_BUILDER_BUFFER_H
#define NORM_BUILDER_BUFFER_H

#include "lib/builder/tensor.h"

// A scalar for one lane.
Value ir_load(Builder *b, Value buffer, Value offset, int lanes);
MlirOperation ir_store(Builder *b, Value value, Value buffer, Value offset);

// On the heap. Upstream's buffer deallocation frees it.
Value ir_alloc(Builder *b, const Extents *extents, MlirType element);
Value ir_alloc_flat(Builder *b, Value size, MlirType element);
// At the start of a function's entry block, where LLVM makes it part of the frame or gives it
// registers.
Value ir_alloca(Builder *b, MlirBlock entry, int64_t size, Element element, int alignment);
// In a GPU's memory.
Value ir_alloc_on_device(Builder *b, const Extents *extents, MlirType element);
// Of a buffer on the host.
Value ir_copy_to_device(Builder *b, Value buffer);
void ir_free_on_device(Builder *b, Value buffer);
// A view of a strided type. Only the values that the type leaves dynamic are read.
Value ir_reinterpret(Builder *b, Value buffer, MlirType type, Value offset, const Value *sizes,
                     const Value *strides);
// The first `size` elements of the memory that a buffer lies in, as a memref of `type`, which has
// rank 1.
Value ir_flatten(Builder *b, Value buffer, MlirType type, Value size);

// `length` elements of a flat buffer of bytes, from the byte `start` on.
Value ir_view(Builder *b, Value bytes, Value start, Value length, MlirType element);

bool has_strides(MlirType memref);
bool has_identity_layout(Value buffer);
// Its results are the base, the offset, the sizes and the strides.
MlirOperation ir_metadata(Builder *b, Value buffer);
// Gives the offset of a strided buffer. What its type knows is a constant.
Value ir_offset_and_strides(Builder *b, Value buffer, Value *strides);
// No other tensor may stand for the buffer, unless none is written to.
Value ir_to_tensor(Builder *b, Value buffer, bool is_writable);
// To read a tensor, as a buffer that is either dense or has any strides.
Value ir_to_buffer(Builder *b, Value tensor, bool is_strided);

#endif
