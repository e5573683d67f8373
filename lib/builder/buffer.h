// Flat memrefs.
#ifndef NORM_BUILDER_BUFFER_H
#define NORM_BUILDER_BUFFER_H

#include "lib/builder/tensor.h"

// A scalar for one lane.
Value ir_load(Builder *b, Value buffer, Value offset, int lanes);
MlirOperation ir_store(Builder *b, Value value, Value buffer, Value offset);

// On the heap. Upstream's buffer deallocation frees it.
Value ir_alloc(Builder *b, const Extents *extents, MlirType element);
Value ir_alloc_flat(Builder *b, Value size, MlirType element);
// A contiguous buffer of `size` elements as a memref of `type`, which has rank 1.
Value ir_flatten(Builder *b, Value buffer, MlirType type, Value size);

#endif
