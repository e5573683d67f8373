#include "lib/match/placement.h"

#include "lib/match/size_origin.h"
#include "lib/support/inspect.h"

bool place_tensor(const SizeBasis *basis, MlirValue tensor, const AxisParts *parts,
                  ElementIndex *at) {
  if (!is_plain_tensor(tensor))
    return false;
  ElementIndex flat = {0};
  for (int i = parts->count - 1; i >= 0; i--) {
    StrideRange range = parts->ranges[i];
    flat.digits[flat.count++] = (Digit){range.low, size_over(range.high, range.low)};
  }
  RelativeSizes sizes = basis_sizes(basis, tensor);
  *at = index_reshaped(&flat, &sizes);
  return !at->is_lost && size_equal(sizes_count(&sizes, UINT64_MAX), index_count(&flat));
}

ElementIndex place_source(const SizeBasis *basis, MlirOperation reshape, const ElementIndex *at) {
  if (reshape_kind(reshape) == RESHAPE_CAST)
    return *at;
  MlirValue source = op_operand(reshape, 0);
  RelativeSizes sizes = basis_sizes(basis, source);
  // One dynamic size is what the static ones leave, even if a cast knows it as a number.
  for (int axis = 0; axis < sizes.rank; axis++)
    if (dynamic_axes(source) == (uint64_t)1 << axis)
      sizes.sizes[axis] = UNKNOWN_SIZE;
  return index_reshaped(at, &sizes);
}

static bool precedes(MlirOperation op, MlirValue value) {
  MlirOperation own = defining_op(value);
  return op.ptr && own.ptr && op.ptr != own.ptr && is_no_later(op, own);
}

bool precedes_basis(const SizeBasis *basis, MlirOperation op) {
  return precedes(op, basis->input) && (!basis->grad.ptr || precedes(op, basis->grad));
}

// The tensors that a loop runs through, and how far one step of it moves in each one's flat index.
typedef struct {
  const SizeBasis *basis;
  ValueSet tensors;
  RelativeSize strides[MAX_WALK];
} LoopTrail;

static void extend_trail(LoopTrail *trail, MlirValue tensor, RelativeSize stride) {
  if (size_is_known(stride) && value_set_add(&trail->tensors, tensor))
    trail->strides[trail->tensors.count - 1] = stride;
}

static void follow_operand(LoopTrail *trail, const IndexedOperand *operand, int loop,
                           RelativeSize step) {
  int axis = operand_axis(operand, loop);
  if (axis < 0)
    return;
  RelativeSizes sizes = basis_sizes(trail->basis, operand->value);
  extend_trail(trail, operand->value, size_times(step, sizes_count(&sizes, ~ALL_AXES(axis + 1))));
}

static void follow_inputs(LoopTrail *trail, const StructuredOp *structured, int loop,
                          RelativeSize step) {
  for (int i = 0; i < structured->input_count; i++)
    follow_operand(trail, &structured->operands[i], loop, step);
  BroadcastExtract extract;
  if (structured->body.ptr) {
    FOR_EACH_OP(inner, structured->body)
      if (broadcast_extract_read(&extract, inner))
        follow_operand(trail, &extract.source, loop, step);
  }
}

static void follow_producer(LoopTrail *trail, MlirValue tensor, RelativeSize stride) {
  MlirOperation op = defining_op(tensor);
  StructuredOp structured;
  if (is_plain_reshape(op))
    extend_trail(trail, op_operand(op, 0), stride);
  if (precedes_basis(trail->basis, op) || !structured_op_read(&structured, op))
    return;
  RelativeSizes sizes = basis_sizes(trail->basis, tensor);
  int axis = sizes.rank - 1;
  for (; axis > 0 && size_divides(sizes.sizes[axis], stride); axis--)
    stride = size_over(stride, sizes.sizes[axis]);
  if (axis >= 0)
    follow_inputs(trail, &structured, structured_result(&structured, tensor)->loops[axis], stride);
}

StrideRange place_reduced_loop(const SizeBasis *basis, const ValueSet *dead_ends,
                               const StructuredOp *structured, int loop) {
  RelativeSize length = UNKNOWN_SIZE;
  for (int i = 0; !size_is_known(length) && i < structured->input_count; i++) {
    int axis = operand_axis(&structured->operands[i], loop);
    length = axis < 0 ? length : basis_sizes(basis, structured->operands[i].value).sizes[axis];
  }
  LoopTrail trail = {basis};
  follow_inputs(&trail, structured, loop, UNIT_SIZE);
  for (int i = 0; i < trail.tensors.count; i++) {
    MlirValue tensor = trail.tensors.values[i];
    if (tensor.ptr == basis->input.ptr || tensor.ptr == basis->grad.ptr)
      return (StrideRange){trail.strides[i], size_times(trail.strides[i], length)};
    if (!value_set_has(dead_ends, tensor))
      follow_producer(&trail, tensor, trail.strides[i]);
  }
  return (StrideRange){0};
}
