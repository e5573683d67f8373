// The ops that create, reshape, join or slice tensors and memrefs.
#include "lib/sizes/values.h"

#include "lib/match/reshape.h"
#include "lib/match/size_origin.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>

static const char WRONG_STATIC_SIZE[] =
    "a cast or reshape gives an axis a static size that it doesn't have";
static const char WRONG_COUNT[] = "a reshape must keep the number of elements";

// Empty for an unranked result.
static Shape result_shape(MlirOperation op) {
  return has_shape(type_of(op_result(op, 0))) ? shape_of_value(op_result(op, 0)) : (Shape){0};
}

// Each dynamic number is the operand at `next`, which then moves on.
static void read_mixed(TracedValues *values, MlirOperation op, Shape numbers, int *next,
                       int *steps) {
  for (int i = 0; i < numbers.rank; i++)
    steps[i] = numbers.sizes[i] == DYNAMIC_SIZE ? operand_step(values, op, (*next)++)
                                                : step_constant(&values->steps, numbers.sizes[i]);
}

static Shape static_list(MlirOperation op, const char *attribute) {
  MlirAttribute array = op_attribute(op, attribute);
  Shape numbers = {(int)mlirDenseArrayGetNumElements(array)};
  for (int i = 0; i < numbers.rank; i++)
    numbers.sizes[i] = mlirDenseI64ArrayGetElement(array, i);
  return numbers;
}

// Gives the result the sizes that the operands lead to, which must be those that its type fixes.
static void define_checked(TracedValues *values, MlirOperation op, const int *sizes,
                           const char *summary) {
  Shape shape = result_shape(op);
  bool is_cast = op_is(op, "tensor.cast");
  for (int axis = 0; axis < shape.rank; axis++) {
    if (shape.sizes[axis] == DYNAMIC_SIZE)
      continue;
    Side fixed = {step_constant(&values->steps, shape.sizes[axis]),
                  describe(is_cast ? "its result" : "its type")};
    require_sizes(values, op, CONSTRAINT_EQUAL,
                  op_axis(op, is_cast ? "source" : "result", axis, sizes[axis]), fixed, summary);
  }
  define_sizes(values, op_result(op, 0), sizes);
}

void trace_by_origin(TracedValues *values, MlirOperation op) {
  if (mlirOperationGetNumResults(op) != 1 || !has_shape(type_of(op_result(op, 0))))
    return;
  TracedValue traced = unknown_value();
  FOR_EACH_BIT(axis, dynamic_axes(op_result(op, 0))) {
    SizeOrigin size = size_of_axis(op_result(op, 0), axis);
    if (size_step_back(&size))
      traced.steps[axis] = !size.value.ptr           ? step_constant(&values->steps, size.number)
                           : size.axis == IS_INTEGER ? traced_value(values, size.value).steps[0]
                                                     : size_step(values, size.value, size.axis);
  }
  define_value(values, op_result(op, 0), traced);
}

//===--- Casts ---===//

static void trace_cast(TracedValues *values, MlirOperation op, int source) {
  int sizes[MAX_RANK];
  size_steps(values, op_operand(op, source), sizes);
  define_checked(values, op, sizes, WRONG_STATIC_SIZE);
}

static void trace_reinterpret_cast(TracedValues *values, MlirOperation op, int next) {
  int sizes[MAX_RANK];
  read_mixed(values, op, static_list(op, "static_offsets"), &next, sizes);
  read_mixed(values, op, static_list(op, "static_sizes"), &next, sizes);
  define_checked(values, op, sizes, WRONG_STATIC_SIZE);
}

//===--- Reshapes ---===//

// An axis must divide into the static sizes that it is split into.
static void require_even_split(TracedValues *values, MlirOperation op, const Reshape *reshape,
                               const int *source) {
  Shape shape = result_shape(op);
  for (int axis = 0; axis < reshape->group_count; axis++) {
    int64_t factor = shape_count(&shape, reshape->groups[axis] & ~dynamic_axes(reshape->result));
    if (factor > 1)
      require_sizes(values, op, CONSTRAINT_MULTIPLE, op_axis(op, "source", axis, source[axis]),
                    (Side){step_constant(&values->steps, factor), {"what it is split by"}},
                    WRONG_COUNT);
  }
}

static void trace_reshape(TracedValues *values, MlirOperation op, const Reshape *reshape) {
  Steps *steps = &values->steps;
  int source[MAX_RANK];
  size_steps(values, reshape->source, source);
  TracedValue result = unknown_value();
  if (reshape->kind == RESHAPE_COLLAPSE) {
    for (int axis = 0; axis < reshape->group_count; axis++)
      result.steps[axis] = step_product(steps, source, reshape->groups[axis]);
    define_checked(values, op, result.steps, WRONG_STATIC_SIZE);
    return;
  }
  if (reshape->kind == RESHAPE_EXPAND) {
    read_mixed(values, op, static_list(op, "static_output_shape"), (int[]){1}, result.steps);
    require_even_split(values, op, reshape, source);
  } else if (is_integer_list(op_operand(op, 1))) {
    result = traced_value(values, op_operand(op, 1));
  }
  // Where the type has a static size, the lowering ignores what the operands say.
  define_sizes(values, reshape->result, result.steps);
  size_steps(values, reshape->result, result.steps);
  int before = step_product(steps, source, ALL_AXES(rank_of(reshape->source)));
  int after = step_product(steps, result.steps, ALL_AXES(result_shape(op).rank));
  require_true(values, op, step_binary(steps, STEP_EQUAL, before, after), WRONG_COUNT);
}

//===--- Joining and slicing ---===//

static void trace_concat(TracedValues *values, MlirOperation op, int first) {
  int64_t joined = op_integer(op, "dim");
  int sizes[MAX_RANK];
  size_steps(values, op_operand(op, first), sizes);
  for (int axis = 0; axis < result_shape(op).rank; axis++) {
    for (int i = first + 1; i < mlirOperationGetNumOperands(op); i++) {
      int size = size_step(values, op_operand(op, i), axis);
      if (axis == joined)
        sizes[axis] = step_binary(&values->steps, STEP_ADD, sizes[axis], size);
      else
        require_sizes(values, op, CONSTRAINT_EQUAL,
                      op_axis(op, describe("operand %d", i).text, axis, size),
                      its_axis("operand 0", axis, sizes[axis]), NULL);
    }
  }
  define_checked(values, op, sizes, NULL);
}

static void trace_pad(TracedValues *values, MlirOperation op, int source) {
  Steps *steps = &values->steps;
  static const char *const ENDS[] = {"static_low", "static_high"};
  int sizes[MAX_RANK];
  size_steps(values, op_operand(op, source), sizes);
  int next = source + 1;
  for (int end = 0; end < COUNT_OF(ENDS); end++) {
    Shape list = static_list(op, ENDS[end]);
    int padding[MAX_RANK];
    read_mixed(values, op, list, &next, padding);
    for (int axis = 0; axis < list.rank; axis++) {
      require_true(values, op,
                   step_binary(steps, STEP_LESS_OR_EQUAL, step_constant(steps, 0), padding[axis]),
                   "a padding must not be negative");
      sizes[axis] = step_binary(steps, STEP_ADD, sizes[axis], padding[axis]);
    }
  }
  define_checked(values, op, sizes, NULL);
}

// Checks a slice of the operand `whole`. Returns the first operand that is a size: the slice's
// tensor may lack axes of size 1, but those operands are its dynamic sizes, in order.
static int check_slice(TracedValues *values, MlirOperation op, int whole) {
  Steps *steps = &values->steps;
  int offsets[MAX_RANK] = {0};
  int sizes[MAX_RANK] = {0};
  int strides[MAX_RANK] = {0};
  Shape static_offsets = static_list(op, "static_offsets");
  int next = whole + 1;
  read_mixed(values, op, static_offsets, &next, offsets);
  int first_size = next;
  read_mixed(values, op, static_list(op, "static_sizes"), &next, sizes);
  read_mixed(values, op, static_list(op, "static_strides"), &next, strides);

  int is_empty = step_constant(steps, 0);
  int is_inside = step_constant(steps, 1);
  for (int axis = 0; axis < static_offsets.rank; axis++) {
    int limit = size_step(values, op_operand(op, whole), axis);
    int span = step_binary(steps, STEP_MULTIPLY, step_with(steps, STEP_SUBTRACT, sizes[axis], 1),
                           strides[axis]);
    int ends[] = {offsets[axis], step_binary(steps, STEP_ADD, offsets[axis], span)};
    for (int end = 0; end < COUNT_OF(ends); end++)
      is_inside =
          step_both(steps, is_inside, step_binary(steps, STEP_UNSIGNED_LESS, ends[end], limit));
    is_empty = step_either(steps, is_empty, step_with(steps, STEP_EQUAL, sizes[axis], 0));
  }
  require_true(values, op, step_either(steps, is_empty, is_inside),
               "a slice must lie inside its tensor");
  return first_size;
}

static void trace_extract_slice(TracedValues *values, MlirOperation op, int whole) {
  check_slice(values, op, whole);
  trace_by_origin(values, op);
}

static void trace_insert_slice(TracedValues *values, MlirOperation op, int whole) {
  MlirValue source = op_operand(op, 0);
  Shape shape = shape_of_value(source);
  int sizes[MAX_RANK];
  read_mixed(values, op, shape, (int[]){check_slice(values, op, whole)}, sizes);
  for (int axis = 0; axis < shape.rank; axis++)
    require_sizes(values, op, CONSTRAINT_EQUAL,
                  op_axis(op, "source", axis, size_step(values, source, axis)),
                  (Side){sizes[axis], {"the slice's size"}}, NULL);
  trace_by_origin(values, op);
}

//===--- The table ---===//

static const struct {
  const char *name;
  void (*trace)(TracedValues *values, MlirOperation op, int operand);
  // The operand that the rule starts from.
  int operand;
} RULES[] = {
    {"tensor.cast", trace_cast},
    {"tensor.bitcast", trace_cast},
    {"memref.cast", trace_cast},
    {"bufferization.to_buffer", trace_cast},
    {"bufferization.to_tensor", trace_cast},
    {"memref.reinterpret_cast", trace_reinterpret_cast, 1},
    {"tensor.concat", trace_concat},
    {"tensor.pad", trace_pad},
    {"tensor.extract_slice", trace_extract_slice},
    {"tensor.insert_slice", trace_insert_slice, 1},
};

bool trace_shape_op(TracedValues *values, MlirOperation op) {
  Reshape reshape;
  if (reshape_read(&reshape, op) &&
      (reshape_has_groups(&reshape) || reshape.kind == RESHAPE_TO_LIST)) {
    trace_reshape(values, op, &reshape);
    return true;
  }
  for (int i = 0; i < COUNT_OF(RULES); i++) {
    if (op_is(op, RULES[i].name) && mlirOperationGetNumResults(op) == 1) {
      RULES[i].trace(values, op, RULES[i].operand);
      return true;
    }
  }
  return false;
}
