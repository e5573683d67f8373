#include "lib/lowering/views.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/match/reshape.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

// Walks back through ops end after so many. That ends a cycle in a graph region too.
enum { MAX_STEPS = 8 };

static bool is_slice(MlirOperation op) {
  return op_is(op, "tensor.extract_slice") || op_is(op, "memref.subview");
}

Value before_buffer_casts(Value shaped) {
  for (int steps = 0; steps < MAX_STEPS; steps++) {
    MlirOperation op = defining_op(shaped);
    if (!op_is(op, "memref.cast") || !has_shape(type_of(op_operand(op, 0))) ||
        !has_strides(type_of(op_operand(op, 0))))
      break;
    shaped = op_operand(op, 0);
  }
  return shaped;
}

// The operand whose buffer a tensor gets, or null.
static Value buffer_source(Value tensor) {
  MlirOperation op = defining_op(tensor);

  if (reshape_kind(op) != RESHAPE_NONE || op_is(op, "bufferization.to_tensor"))
    return op_operand(op, 0);
  if (op_is(op, "tensor.insert_slice"))
    return op_operand(op, 1);
  if (op_is_of(op, "linalg") && mlirOperationGetNumRegions(op))
    return op_operand(op, tied_operand(tensor));
  return NO_VALUE;
}

bool may_be_view(Value shaped, bool dense_arguments) {
  for (int steps = 0; steps < MAX_STEPS && shaped.ptr; steps++) {
    if (!mlirTypeIsATensor(type_of(shaped)))
      return mlirTypeIsAMemRef(type_of(shaped)) &&
             !has_identity_layout(before_buffer_casts(shaped));
    MlirOperation op = defining_op(shaped);
    if (is_slice(op))
      return true;
    if (!op.ptr || op_is(op, "func.call") || op_is_of(op, "scf"))
      break;
    shaped = buffer_source(shaped);
  }
  return shaped.ptr && !dense_arguments;
}

Value viewed_source(Value shaped) {
  for (int steps = 0; steps < MAX_STEPS; steps++) {
    MlirOperation op = defining_op(shaped);
    bool is_view = is_slice(op) || reshape_kind(op) != RESHAPE_NONE || op_is(op, "memref.cast") ||
                   op_is(op, "memref.reinterpret_cast");
    if (!is_view || !has_shape(type_of(op_operand(op, 0))) ||
        (mlirTypeIsATensor(type_of(shaped)) && !is_plain_tensor(op_operand(op, 0))))
      break;
    shaped = op_operand(op, 0);
  }
  return shaped;
}

static int inner_axis(const View *view, int axis) {
  return next_bit(view->axes, axis + 1);
}

// Whether the axis and the next come of one dimension, as a group norm's groups and channels do.
static bool is_split(const View *view, int axis) {
  int inner = inner_axis(view, axis);
  return inner != NO_DIM && view->dimensions[inner] == view->dimensions[axis];
}

// The dimensions in which a slice is shorter than its source.
static AxisSet narrowed_dimensions(Value shaped) {
  MlirOperation op = defining_op(shaped);
  Shape part = shape_of_value(shaped);
  if (!is_slice(op) || !has_shape(type_of(op_operand(op, 0))))
    return 0;
  Shape whole = shape_of_value(op_operand(op, 0));
  AxisSet narrowed = 0;
  for (int dimension = 0; part.rank == whole.rank && dimension < part.rank; dimension++)
    narrowed |= part.sizes[dimension] != whole.sizes[dimension] ? BIT(dimension) : 0;
  return narrowed;
}

static void classify_strides(View *view, Value shaped) {
  Shape shape = shape_of_value(shaped);
  int64_t strides[MAX_RANK];
  int64_t offset = 0;
  bool is_buffer = mlirTypeIsAMemRef(type_of(shaped));
  if (is_buffer)
    mlirMemRefTypeGetStridesAndOffset(type_of(shaped), strides, &offset);
  for (int axis = 0; axis < MAX_DIMS; axis++) {
    if (!HAS_BIT(view->axes, axis) || is_split(view, axis))
      continue;
    int own = view->dimensions[axis];
    int inner =
        inner_axis(view, axis) == NO_DIM ? NO_DIM : view->dimensions[inner_axis(view, axis)];
    int64_t dense = 1;
    bool is_known =
        is_buffer && strides[own] != DYNAMIC_SIZE &&
        (inner == NO_DIM || (strides[inner] != DYNAMIC_SIZE && shape.sizes[inner] != DYNAMIC_SIZE &&
                             !__builtin_mul_overflow(strides[inner], shape.sizes[inner], &dense)));
    view->strided |= is_known && strides[own] != dense ? BIT(axis) : 0;
    view->unknown |= is_known ? 0 : BIT(axis);
    AxisSet passed = ALL_AXES(inner == NO_DIM ? shape.rank : inner + 1) & ~ALL_AXES(own + 1);
    view->likely_strided |= !is_known && narrowed_dimensions(shaped) & passed ? BIT(axis) : 0;
  }
}

View view_of(const NormOp *op, const LayerView *layer, const Recipe *recipe, int tensor,
             Value shaped) {
  View view = {0};
  int rank = rank_of(shaped);
  FOR_EACH_BIT(axis, recipe->tensors[tensor].varies) {
    view.axes |= recipe->sizes[axis] != 1 ? BIT(axis) : 0;
    for (int dimension = 0; dimension < rank; dimension++)
      if (norm_op_parameter_axis(op, rank, dimension) == layer_view_input_axis(layer, axis))
        view.dimensions[axis] = dimension;
  }
  classify_strides(&view, shaped);
  return view;
}

static Value dense_stride(Builder *b, const View *view, int axis, const Value *sizes) {
  int inner = inner_axis(view, axis);
  return inner == NO_DIM ? ir_index(b, 1) : ir_mul(b, view->strides[inner], sizes[inner]);
}

void ir_measure_view(Builder *b, View *view, Value buffer, const Value *sizes) {
  Value strides[MAX_RANK];
  view->offset = ir_offset_and_strides(b, buffer, strides);
  view->span = ir_with(b, ir_add, view->offset, 1);
  for (int axis = MAX_DIMS - 1; axis >= 0; axis--) {
    if (!HAS_BIT(view->axes, axis))
      continue;
    view->strides[axis] =
        is_split(view, axis) ? dense_stride(b, view, axis, sizes) : strides[view->dimensions[axis]];
    Value last = ir_with(b, ir_sub, sizes[axis], 1);
    view->span = ir_add(b, view->span, ir_mul(b, last, view->strides[axis]));
  }
}

Value ir_is_dense_along(Builder *b, const View *view, AxisSet axes, const Value *sizes) {
  Value is_dense = ir_bool(b, true);
  FOR_EACH_BIT(axis, axes)
    is_dense =
        ir_and(b, is_dense, ir_equal(b, view->strides[axis], dense_stride(b, view, axis, sizes)));
  return is_dense;
}
