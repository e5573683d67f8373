#include "lib/match/relative_size.h"

#include "lib/match/integer_step.h"
#include "lib/match/size_origin.h"
#include "lib/match/structured_op.h"
#include "lib/match/walk.h"
#include "lib/support/inspect.h"

#include <math.h>

bool size_is_known(RelativeSize size) {
  return size.factor > 0;
}

static bool is_near(double a, double b) {
  return fabs(a - b) <= 0x1p-50 * a;
}

bool size_equal(RelativeSize a, RelativeSize b) {
  return size_is_known(a) && a.dynamic == b.dynamic && is_near(a.factor, b.factor);
}

bool size_is_unit(RelativeSize size) {
  return size_equal(size, UNIT_SIZE);
}

RelativeSize size_times(RelativeSize a, RelativeSize b) {
  return a.dynamic & b.dynamic ? UNKNOWN_SIZE
                               : (RelativeSize){a.factor * b.factor, a.dynamic | b.dynamic};
}

RelativeSize size_over(RelativeSize a, RelativeSize b) {
  if (!size_is_known(a) || !size_is_known(b) || (b.dynamic & ~a.dynamic))
    return UNKNOWN_SIZE;
  RelativeSize quotient = {a.factor / b.factor, a.dynamic & ~b.dynamic};
  if (is_near(quotient.factor, round(quotient.factor)))
    return (RelativeSize){round(quotient.factor), quotient.dynamic};
  return quotient.dynamic ? quotient : UNKNOWN_SIZE;
}

bool size_less(RelativeSize a, RelativeSize b) {
  return a.dynamic == b.dynamic ? a.factor < b.factor && !size_equal(a, b)
                                : !(a.dynamic & ~b.dynamic);
}

bool size_divides(RelativeSize a, RelativeSize b) {
  return size_is_known(size_over(b, a));
}

RelativeSize sizes_count(const RelativeSizes *sizes, AxisSet axes) {
  RelativeSize count = UNIT_SIZE;
  FOR_EACH_BIT(axis, axes & ALL_AXES(sizes->rank))
    count = size_times(count, sizes->sizes[axis]);
  return count;
}

bool sizes_are_known(const RelativeSizes *sizes) {
  return size_is_known(sizes_count(sizes, UINT64_MAX));
}

Shape sizes_shape(const RelativeSizes *sizes) {
  Shape shape = {.rank = sizes->rank};
  for (int axis = 0; axis < shape.rank; axis++) {
    RelativeSize size = sizes->sizes[axis];
    shape.sizes[axis] = size.dynamic || !size_is_known(size) ? DYNAMIC_SIZE : (int64_t)size.factor;
  }
  return shape;
}

//===--- From IR ---===//

typedef struct {
  const SizeBasis *basis;
  int steps_left;
  // The sizes that have been asked for on the way, and the answers.
  int count;
  SizeOrigin asked[MAX_WALK];
  RelativeSize answers[MAX_WALK];
} SizeQuery;

static RelativeSize resolve(SizeQuery *query, SizeOrigin size);

// Unknown if it equals two different axes, since another path may show which of them is meant.
static RelativeSize size_in_basis(SizeQuery *query, SizeOrigin size) {
  const SizeBasis *basis = query->basis;
  SizeOrigin origins[2 * MAX_RANK];
  RelativeSize sizes[2 * MAX_RANK];
  int count = 0;
  for (int is_grad = 0; is_grad <= (basis->grad.ptr != NULL); is_grad++) {
    MlirValue tensor = is_grad ? basis->grad : basis->input;
    FOR_EACH_BIT(axis, dynamic_axes(tensor)) {
      origins[count] = size_of_axis(tensor, axis);
      sizes[count++] = is_grad ? basis->grad_sizes.sizes[axis] : (RelativeSize){1, BIT(axis)};
    }
  }
  uint64_t equal = find_equal_sizes(size, origins, count, &query->steps_left);
  FOR_EACH_BIT(i, equal)
    if (!size_equal(sizes[i], sizes[last_bit(equal)]))
      return UNKNOWN_SIZE;
  return equal ? sizes[last_bit(equal)] : UNKNOWN_SIZE;
}

static RelativeSize operand_size(SizeQuery *query, MlirOperation op, int index) {
  return resolve(query, size_of_scalar(op_operand(op, index)));
}

static RelativeSize computed_size(SizeQuery *query, MlirOperation op) {
  // PyTorch's reshape asks of each size whether it is negative, which a known one never is.
  bool is_select = op_is(op, "arith.select");
  MlirOperation step = is_select ? defining_op(op_operand(op, 0)) : op;
  StepKind kind;
  int left = 0;
  if (!binary_step_read(step, &kind, &left))
    return UNKNOWN_SIZE;
  RelativeSize a = operand_size(query, step, left);
  if (is_select)
    return kind == STEP_LESS && size_is_known(a) &&
                   size_of_scalar(op_operand(step, !left)).number == 0
               ? operand_size(query, op, 2)
               : UNKNOWN_SIZE;
  if (kind == STEP_MULTIPLY)
    return size_times(a, operand_size(query, op, 1));
  RelativeSize quotient = kind == STEP_DIVIDE || kind == STEP_UNSIGNED_DIVIDE
                              ? size_over(a, operand_size(query, op, 1))
                              : UNKNOWN_SIZE;
  // A division of integers may leave a remainder unless the factors divide.
  return quotient.factor == round(quotient.factor) ? quotient : UNKNOWN_SIZE;
}

static RelativeSize count_of(SizeQuery *query, MlirValue tensor, AxisSet axes) {
  RelativeSize count = UNIT_SIZE;
  FOR_EACH_BIT(axis, axes)
    count = size_times(count, resolve(query, size_of_axis(tensor, axis)));
  return count;
}

// What is left of the source's elements once the result's static axes are taken out.
static RelativeSize reshaped_size(SizeQuery *query, const Reshape *reshape, int axis) {
  if (reshape->kind == RESHAPE_COLLAPSE)
    return count_of(query, reshape->source, reshape->groups[axis]);
  int group = reshape_group_of(reshape, axis);
  AxisSet from = group >= 0 ? BIT(group) : ALL_AXES(rank_of(reshape->source));
  AxisSet to = group >= 0 ? reshape->groups[group] : ALL_AXES(rank_of(reshape->result));
  if (reshape->kind == RESHAPE_CAST || (dynamic_axes(reshape->result) & to & ~BIT(axis)))
    return UNKNOWN_SIZE;
  RelativeSize whole = count_of(query, reshape->source, from);
  return size_over(whole, count_of(query, reshape->result, to & ~BIT(axis)));
}

// From the inputs that follow the same loop.
static RelativeSize structured_size(SizeQuery *query, const StructuredOp *structured,
                                    SizeOrigin result) {
  int loop = (int)structured_result(structured, result.value)->loops[result.axis];
  bool is_tosa = !structured->body.ptr;
  RelativeSize found = UNKNOWN_SIZE;
  for (int i = 0; i < structured->input_count; i++) {
    int axis = operand_axis(&structured->operands[i], loop);
    if (axis < 0)
      continue;
    RelativeSize size = resolve(query, size_of_axis(structured->operands[i].value, axis));
    // In TOSA a dynamic size may be 1 and broadcast, so it counts only if all are the same.
    if (size_is_known(size) && (!is_tosa || !size.dynamic))
      return size;
    if (is_tosa && (!size_is_known(size) || (size_is_known(found) && !size_equal(size, found))))
      return UNKNOWN_SIZE;
    found = size;
  }
  return found;
}

static RelativeSize size_from_op(SizeQuery *query, SizeOrigin size) {
  MlirOperation op = defining_op(size.value);
  Reshape reshape;
  StructuredOp structured;
  SizeOrigin source = size;
  RelativeSize found =
      reshape_read(&reshape, op) ? reshaped_size(query, &reshape, size.axis) : UNKNOWN_SIZE;
  if (!size_is_known(found) && size_step_back(&source))
    found = resolve(query, source);
  if (size_is_known(found))
    return found;
  if (size.axis == IS_INTEGER)
    return computed_size(query, op);
  return structured_op_read(&structured, op) ? structured_size(query, &structured, size) : found;
}

static RelativeSize resolve(SizeQuery *query, SizeOrigin size) {
  if (!size.value.ptr)
    return size.number > 0 && size.number <= MAX_ELEMENTS ? (RelativeSize){(double)size.number}
                                                          : UNKNOWN_SIZE;
  for (int i = 0; i < query->count; i++)
    if (origins_are_equal(query->asked[i], size))
      return query->answers[i];
  if (query->count == MAX_WALK)
    return UNKNOWN_SIZE;
  RelativeSize *answer = &query->answers[query->count];
  query->asked[query->count++] = size;
  *answer = size_in_basis(query, size);
  if (!size_is_known(*answer))
    *answer = size_from_op(query, size);
  return *answer;
}

static RelativeSize ask(const SizeBasis *basis, SizeOrigin size) {
  // Most sizes are static, and should not pay for clearing the arrays.
  SizeQuery query;
  query.basis = basis;
  query.steps_left = 2 * MAX_WALK;
  query.count = 0;
  return resolve(&query, size);
}

RelativeSizes basis_sizes(const SizeBasis *basis, MlirValue tensor) {
  RelativeSizes sizes = {.rank = rank_of(tensor)};
  for (int axis = 0; axis < sizes.rank; axis++)
    sizes.sizes[axis] = ask(basis, size_of_axis(tensor, axis));
  return sizes;
}

RelativeSize basis_integer(const SizeBasis *basis, MlirValue integer) {
  return ask(basis, size_of_scalar(integer));
}

RelativeSizes sizes_of(MlirValue tensor, MlirValue input) {
  return basis_sizes(&(SizeBasis){input}, tensor);
}
