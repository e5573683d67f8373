// ONNX's broadcasting. There, a dynamic size that turns out to be 1 repeats, which it does in
// neither linalg nor the norm ops. So unless two sizes are known to be equal, an scf.if first
// copies such an operand out to its full size.
#ifndef NORM_ONNX_CONVERT_BROADCAST_H
#define NORM_ONNX_CONVERT_BROADCAST_H

#include "lib/match/size_origin.h"
#include "lib/onnx/convert/node.h"

// An operand, and the axis of the result that its first axis lies along.
typedef struct {
  Value tensor;
  Shape shape;
  int first;
} Aligned;

// As in NumPy, to the end of a result of that rank.
Aligned align(Value tensor, int rank);
// Sets the sizes of a shape whose rank is set. False if the two don't broadcast.
bool broadcast_shapes(const Aligned *x, const Aligned *y, Shape *shape);
// The same as in NumPy, in place.
bool broadcast_with(Shape *shape, Shape other);
// Leaves the operands with no size that repeats but a static 1, and gives the result's sizes.
Extents broadcast_together(Node *node, Aligned operands[2], const Shape *shape);
// Whether the static sizes allow the operand to broadcast onto `x` without making it larger.
bool broadcasts_onto(Value operand, Value x);
// As broadcast_together, for such an operand. Passes a null one on.
Value broadcast_onto(Node *node, Value operand, Value x);

// For a target that can't make the copies: a size that would repeat fails an assertion.
bool forbid_dynamic_broadcasts(MlirModule module);

#endif
