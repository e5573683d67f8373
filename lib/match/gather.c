#include "lib/match/gather.h"

#include "lib/match/integer_step.h"
#include "lib/match/structured_op.h"
#include "lib/match/walk.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

// Each index is computed on its own. Values are kept so small that no integer type that is followed
// could wrap around.
enum { MAX_INDICES = 1 << 18, FAILED = INT32_MIN };

typedef struct {
  const StructuredOp *structured;
  int64_t indices[MAX_RANK];
  // The loops that a value has turned out to depend on.
  AxisSet used;
  int *steps;
} LoopPoint;

static int64_t element_at(MlirValue tensor, int64_t flat, int *steps);

static Element integer_element(MlirValue value) {
  Element element = element_in(value);
  return element == ELEMENT_I1 || element == ELEMENT_I32 || element == ELEMENT_I64 ? element
                                                                                   : ELEMENT_NONE;
}

static int64_t bounded(int64_t value) {
  return value > INT32_MIN && value <= INT32_MAX ? value : FAILED;
}

// The ops of arith and of TOSA that index arithmetic is made of.
static int64_t compute(MlirOperation op, const int64_t *x, int count) {
  for (int i = 0; i < count; i++)
    if (x[i] == FAILED)
      return FAILED;
  if (op_is(op, "arith.select") || op_is(op, "tosa.select"))
    return x[0] ? x[1] : x[2];
  if (!count || integer_element(op_operand(op, 0)) == ELEMENT_I1)
    return FAILED;
  StepKind kind;
  int left = 0;
  // Unsigned steps would depend on the width. The third operand is a tosa.mul's shift.
  if (binary_step_read(op, &kind, &left) && (kind <= STEP_MULTIPLY || kind == STEP_LESS) && !x[2])
    return bounded(evaluate_binary_step(kind, x[left], x[!left]));
  bool is_cast = op_is(op, "arith.index_cast") || op_is(op, "tosa.cast");
  return is_cast && integer_element(op_result(op, 0)) != ELEMENT_I1 ? x[0] : FAILED;
}

static int64_t flatten(const Shape *shape, const int64_t *indices) {
  int64_t flat = 0;
  for (int axis = 0; axis < shape->rank; axis++)
    flat = flat * shape->sizes[axis] + (shape->sizes[axis] == 1 ? 0 : indices[axis]);
  return flat;
}

static void unflatten(const Shape *shape, int64_t flat, int64_t *indices) {
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    indices[axis] = flat % shape->sizes[axis];
    flat /= shape->sizes[axis];
  }
}

static int64_t static_count(MlirValue tensor) {
  return is_plain_tensor(tensor) ? element_count(tensor) : DYNAMIC_SIZE;
}

static int64_t element_by_indices(MlirValue tensor, const int64_t *indices, int *steps) {
  if (static_count(tensor) <= 0)
    return FAILED;
  Shape shape = shape_of_value(tensor);
  return element_at(tensor, flatten(&shape, indices), steps);
}

static int64_t tosa_element(MlirOperation op, int64_t *indices, int *steps) {
  intptr_t count = mlirOperationGetNumOperands(op);
  if (op_is(op, "tosa.concat") || op_is(op, "tosa.reduce_sum")) {
    int64_t *along = &indices[op_integer(op, "axis")];
    int64_t sum = 0;
    for (intptr_t i = 0; i < count && static_count(op_operand(op, i)) > 0; i++) {
      MlirValue operand = op_operand(op, i);
      int64_t size = shape_of_value(operand).sizes[along - indices];
      if (op_is(op, "tosa.concat") && *along < size)
        return element_by_indices(operand, indices, steps);
      if (op_is(op, "tosa.concat")) {
        *along -= size;
        continue;
      }
      for (*along = 0; *along < size && sum != FAILED; ++*along) {
        int64_t term = element_by_indices(operand, indices, steps);
        sum = term == FAILED ? FAILED : bounded(sum + term);
      }
      return sum;
    }
    return FAILED;
  }
  int64_t x[3] = {0};
  int rank = rank_of(op_result(op, 0));
  bool keeps_indices = is_elementwise(op) && !op_is(op, "tosa.transpose");
  for (intptr_t i = 0; i < count && i < COUNT_OF(x); i++) {
    MlirValue operand = op_operand(op, i);
    bool is_aligned =
        static_count(operand) == 1 || (static_count(operand) > 0 && rank_of(operand) == rank);
    x[i] = is_aligned && keeps_indices ? element_by_indices(operand, indices, steps) : FAILED;
  }
  return count <= COUNT_OF(x) ? compute(op, x, (int)count) : FAILED;
}

static int64_t element_at(MlirValue tensor, int64_t flat, int *steps) {
  MlirOperation op = defining_op(tensor);
  if (!op.ptr || ++*steps > MAX_WALK)
    return FAILED;
  int64_t value = 0;
  bool is_shift = element_in(tensor) == ELEMENT_I8;
  if ((op_is(op, "arith.constant") || op_is(op, "tosa.const")) &&
      (integer_element(tensor) || is_shift)) {
    MlirAttribute elements = op_attribute(op, op_is(op, "tosa.const") ? "values" : "value");
    return constant_integer_at(elements, flat, &value) ? bounded(value) : FAILED;
  }
  if (!integer_element(tensor) || mlirOperationGetNumResults(op) != 1)
    return FAILED;
  if (is_plain_reshape(op)) {
    MlirValue source = op_operand(op, 0);
    return static_count(source) == static_count(tensor) ? element_at(source, flat, steps) : FAILED;
  }
  Shape shape = shape_of_value(tensor);
  int64_t indices[MAX_RANK] = {0};
  unflatten(&shape, flat, indices);
  return tosa_element(op, indices, steps);
}

static int64_t scalar_at(MlirValue scalar, LoopPoint *point) {
  int64_t x[3] = {0};
  if (++*point->steps > MAX_WALK || !integer_element(scalar))
    return FAILED;
  if (as_integer_constant(scalar, x))
    return bounded(x[0]);
  MlirOperation op = defining_op(scalar);
  if (op.ptr) {
    int count = (int)mlirOperationGetNumOperands(op);
    for (int i = 0; i < count && i < COUNT_OF(x); i++)
      x[i] = scalar_at(op_operand(op, i), point);
    return count <= COUNT_OF(x) ? compute(op, x, count) : FAILED;
  }
  if (!mlirBlockEqual(mlirBlockArgumentGetOwner(scalar), point->structured->body))
    return FAILED;
  const IndexedOperand *operand =
      &point->structured->operands[mlirBlockArgumentGetArgNumber(scalar)];
  int64_t indices[MAX_RANK] = {0};
  for (int axis = 0; axis < operand->rank; axis++) {
    int loop = (int)operand->loops[axis];
    indices[axis] = loop < 0 ? 0 : point->indices[loop];
    point->used |= loop < 0 ? 0 : BIT(loop);
  }
  return element_by_indices(operand->value, indices, point->steps);
}

// The flat index that an extract reads at a point.
static int64_t extracted_at(MlirOperation extract, LoopPoint *point) {
  Shape shape = shape_of_value(op_operand(extract, 0));
  int64_t indices[MAX_RANK] = {0};
  *point->steps = 0;
  for (int axis = 0; axis < shape.rank; axis++) {
    indices[axis] = scalar_at(op_operand(extract, 1 + axis), point);
    if (indices[axis] < 0 || indices[axis] >= shape.sizes[axis])
      return FAILED;
  }
  return flatten(&shape, indices);
}

bool is_extract_in_order(MlirOperation op, AxisSet *loops, Shape *shape) {
  MlirOperation generic = mlirOperationGetParentOperation(op);
  StructuredOp structured;
  if (!op_is(op, "tensor.extract") || !op_is(generic, "linalg.generic") ||
      !structured_op_read(&structured, generic) || structured.reduced)
    return false;
  int64_t count = static_count(op_operand(op, 0));
  LoopPoint point = {&structured, .steps = &(int){0}};
  if (count <= 1 || count > MAX_INDICES || extracted_at(op, &point) != 0)
    return false;

  *loops = point.used;
  *shape = (Shape){.rank = count_bits(point.used)};
  const IndexedOperand *output = &structured.operands[structured.input_count];
  for (int axis = 0; axis < output->rank; axis++) {
    int loop = (int)output->loops[axis];
    if (loop >= 0 && HAS_BIT(*loops, loop))
      shape->sizes[count_bits(*loops & ALL_AXES(loop))] = shape_of_value(output->value).sizes[axis];
  }
  bool is_in_order = shape_count(shape, ALL_AXES(shape->rank)) == count;
  for (int64_t flat = 1; is_in_order && flat < count; flat++) {
    int64_t indices[MAX_RANK] = {0};
    unflatten(shape, flat, indices);
    FOR_EACH_BIT(loop, *loops)
      point.indices[loop] = indices[count_bits(*loops & ALL_AXES(loop))];
    is_in_order = extracted_at(op, &point) == flat;
  }
  return is_in_order;
}

bool is_identity_gather(MlirOperation op) {
  if (!op_is(op, "tosa.gather"))
    return false;
  MlirValue source = op_operand(op, 0);
  MlirValue indices = op_operand(op, 1);
  int64_t count = static_count(indices);
  bool is_identity = count > 0 && count <= MAX_INDICES && static_count(source) > 0 &&
                     mlirTypeEqual(type_of(source), type_of(op_result(op, 0)));
  for (int64_t flat = 0; is_identity && flat < count; flat++)
    is_identity = element_at(indices, flat, &(int){0}) == flat % shape_of_value(indices).sizes[1];
  return is_identity;
}
