// Operands and destinations that may be views into larger buffers, such as slices.
#ifndef NORM_LOWERING_VIEWS_H
#define NORM_LOWERING_VIEWS_H

#include "dialect/view.h"
#include "lib/kernel/recipe.h"

// The memref before any casts that hide its layout. A tensor stays as it is.
Value before_buffer_casts(Value shaped);
// For a tensor, what bufferization may make of it. A wrong "no" costs a copy, and a wrong "yes"
// only code. With `dense_arguments`, what comes from outside the block is taken for dense.
bool may_be_view(Value shaped, bool dense_arguments);
// What a tensor or memref is a slice or a reshape of, or else itself.
Value viewed_source(Value shaped);

// A view on the grid of a recipe that is not yet simplified.
typedef struct {
  // The axes that it varies along, but for those of size 1, and its own dimension for each.
  AxisSet axes;
  int dimensions[MAX_DIMS];
  // The axes whose strides are not row-major by its type, those where only run time can tell, and
  // among the second, those where a slice makes that likely.
  AxisSet strided;
  AxisSet unknown;
  AxisSet likely_strided;

  // Set by ir_measure_view. The span reaches from the start of its buffer to its last element.
  Value offset;
  Value strides[MAX_DIMS];
  Value span;
} View;

// `shaped` is the tensor or memref for one of the tensors of the op's recipe.
View view_of(const NormOp *op, const LayerView *layer, const Recipe *recipe, int tensor,
             Value shaped);
// `sizes` are those of the grid.
void ir_measure_view(Builder *b, View *view, Value buffer, const Value *sizes);
// Whether its strides along the axes are row-major.
Value ir_is_dense_along(Builder *b, const View *view, AxisSet axes, const Value *sizes);

#endif
