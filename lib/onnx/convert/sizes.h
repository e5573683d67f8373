// The sizes that an ONNX graph computes: what is known of their values, and the IR for them.
#ifndef NORM_ONNX_CONVERT_SIZES_H
#define NORM_ONNX_CONVERT_SIZES_H

#include "lib/builder/tensor.h"
#include "lib/match/size_origin.h"

// Whether a computed item of a shape may turn out to be below 0.
bool may_be_negative(SizeOrigin item);
// Whether the item is sure to be 0 only where the tensor has size 0 on one of the axes.
bool is_zero_only_with(SizeOrigin item, Value tensor, AxisSet axes);
// As an index.
Value ir_size(Builder *b, SizeOrigin origin);
// As ir_extents, but from the origins, so that no tensor is kept alive for the sake of its sizes.
Extents ir_origin_extents(Builder *b, Value tensor);
// Inside a linalg.generic.
Value ir_loop_index(Builder *b, int loop);

// The integers of a tensor of rank 0 or 1, with which a graph computes shapes.
typedef struct {
  int rank;
  int count;
  SizeOrigin items[MAX_RANK];
} SizeList;

// False unless it is an arith.constant or a tensor.from_elements of a few i32 or i64.
bool size_list_read(SizeList *list, Value tensor);
MlirType size_list_type(const SizeList *list, MlirType element);
Value ir_size_list(Builder *b, const SizeList *list, MlirType element);

#endif
