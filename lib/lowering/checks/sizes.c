// New tensors, views and copies must have the sizes that their types and operands claim.
#include "lib/lowering/checks/checks.h"

#include "lib/match/reshape.h"

static Value has_sizes(Builder *b, Value buffer, const Value *sizes) {
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < rank_of(buffer); axis++)
    if (sizes[axis].ptr)
      all = ir_and(b, all, ir_equal(b, ir_dim(b, buffer, axis), sizes[axis]));
  return all;
}

// In f64, where the product can't wrap around.
static Value product_is_size(Builder *b, const Value *factors, int count) {
  Value product = ir_constant(b, ir_element_type(b, ELEMENT_F64), 1);
  for (int i = 0; i < count; i++)
    product = ir_mul(b, product, ir_index_to_float(b, factors[i], ELEMENT_F64));
  return ir_with(b, ir_at_most, ir_unary(b, "math.absf", product), (double)MAX_ELEMENTS);
}

static void require_sizes(Builder *b, const Value *sizes, int rank) {
  Value all = rank > 1 ? product_is_size(b, sizes, rank) : ir_bool(b, true);
  for (int axis = 0; axis < rank; axis++)
    all = ir_and(b, all, is_size(b, sizes[axis]));
  assert_that(b, all, "a tensor's sizes and their product must lie between 0 and 2^48");
}

// Whether the sizes agree with those that the op's result has as static.
static Value fits_result(Builder *b, MlirOperation op, const Value *sizes) {
  Shape shape = shape_of_value(op_result(op, 0));
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] != DYNAMIC_SIZE)
      all = ir_and(b, all, ir_with(b, ir_equal, sizes[axis], (double)shape.sizes[axis]));
  return all;
}

//===--- Tensors ---===//

static void check_concatenation(Builder *b, MlirOperation op) {
  int joined = (int)op_integer(op, op_is_of(op, "tosa") ? "axis" : "dim");
  Extents extents = all_sizes(b, op_operand(op, 0));
  Value length = ir_index(b, 0);
  Value all = ir_bool(b, true);
  extents.sizes[joined] = NO_VALUE;
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++) {
    all = ir_and(b, all, has_sizes(b, op_operand(op, i), extents.sizes));
    length = ir_add(b, length, ir_dim(b, op_operand(op, i), joined));
  }
  extents.sizes[joined] = length;
  assert_that(b, ir_and(b, all, fits_result(b, op, extents.sizes)),
              "the sizes of a concatenation's operands and result must agree");
}

static void check_padding(Builder *b, MlirOperation op) {
  Value low[MAX_RANK];
  Value sizes[MAX_RANK];
  int next = 1;
  ir_mixed_list(b, op, "static_low", &next, low);
  int rank = ir_mixed_list(b, op, "static_high", &next, sizes);
  for (int axis = 0; axis < rank; axis++) {
    Value padding = ir_add(b, low[axis], sizes[axis]);
    sizes[axis] = ir_add(b, padding, ir_dim(b, op_operand(op, 0), axis));
  }
  assert_that(b, fits_result(b, op, sizes), "a padded tensor must have the sizes of its type");
}

const Check TENSOR_SIZE_CHECKS[] = {
    {"tensor.concat", check_concatenation},
    {"tosa.concat", check_concatenation},
    {"tensor.pad", check_padding},
    {0},
};

//===--- Buffers ---===//

static void check_allocation(Builder *b, MlirOperation op) {
  Shape shape = shape_of_value(op_result(op, 0));
  Value sizes[MAX_RANK];
  for (int axis = 0, next = 0; axis < shape.rank; axis++)
    sizes[axis] =
        shape.sizes[axis] == DYNAMIC_SIZE ? op_operand(op, next++) : ir_index(b, shape.sizes[axis]);
  require_sizes(b, sizes, shape.rank);
}

static void check_cast(Builder *b, MlirOperation op) {
  if (!has_shape(type_of(op_result(op, 0))))
    return;
  Value source = op_operand(op, 0);
  int rank = rank_of(op_result(op, 0));
  if (!has_shape(type_of(source))) {
    Value own = ir_value(b, "memref.rank", OPERANDS(source), RESULTS(ir_index_type(b)));
    assert_that(b, ir_with(b, ir_equal, own, rank),
                "a cast gives a tensor a rank that it doesn't have");
  }
  Value sizes[MAX_RANK] = {0};
  for (int axis = 0; axis < rank; axis++)
    sizes[axis] = ir_dim_op(b, source, axis);
  assert_that(b, fits_result(b, op, sizes),
              "a cast gives an axis a static size that it doesn't have");
}

static void check_axis(Builder *b, MlirOperation op) {
  if (has_shape(type_of(op_operand(op, 0))) && static_value(op_operand(op, 1)) != DYNAMIC_SIZE)
    return;
  Value rank = ir_value(b, "memref.rank", OPERANDS(op_operand(op, 0)), RESULTS(ir_index_type(b)));
  assert_that(b, is_below(b, op_operand(op, 1), rank), "an axis must be below its tensor's rank");
}

static void require_count(Builder *b, Value keeps_count) {
  assert_that(b, keeps_count, "a reshape must keep the number of elements");
}

static void check_expansion(Builder *b, MlirOperation op) {
  Reshape reshape;
  reshape_read(&reshape, op);
  Value sizes[MAX_RANK];
  require_sizes(b, sizes, ir_mixed_list(b, op, "static_output_shape", (int[]){1}, sizes));
  Value products[MAX_RANK] = {0};
  for (int group = 0; group < reshape.group_count; group++)
    products[group] = ir_product(b, sizes, reshape.groups[group]);
  require_count(b, has_sizes(b, reshape.source, products));
}

static Value count_of(Builder *b, Value buffer) {
  Extents extents = all_sizes(b, buffer);
  return ir_count(b, &extents, ALL_AXES(extents.shape.rank));
}

// A reshape touches no element, so the check may follow it.
static void check_reshape(Builder *b, MlirOperation op) {
  ir_leave(b, op);
  Extents extents = all_sizes(b, op_result(op, 0));
  require_sizes(b, extents.sizes, extents.shape.rank);
  Value before = count_of(b, op_operand(op, 0));
  require_count(b, ir_equal(b, before, count_of(b, op_result(op, 0))));
}

static void check_subview(Builder *b, MlirOperation op) {
  Value offsets[MAX_RANK];
  Value sizes[MAX_RANK];
  Value strides[MAX_RANK];
  int next = 1;
  int rank = ir_mixed_list(b, op, "static_offsets", &next, offsets);
  ir_mixed_list(b, op, "static_sizes", &next, sizes);
  ir_mixed_list(b, op, "static_strides", &next, strides);
  Value is_empty = ir_bool(b, false);
  Value all = ir_bool(b, true);
  for (int axis = 0; axis < rank; axis++) {
    Value steps = ir_with(b, ir_sub, sizes[axis], 1);
    Value last = ir_add(b, offsets[axis], ir_mul(b, steps, strides[axis]));
    all = ir_and(b, all, is_size(b, sizes[axis]));
    if (static_value(strides[axis]) != 1)
      all = ir_and(b, all, product_is_size(b, (Value[]){steps, strides[axis]}, 2));
    all = ir_and(b, all, is_index_of(b, offsets[axis], op_operand(op, 0), axis));
    all = ir_and(b, all, is_index_of(b, last, op_operand(op, 0), axis));
    is_empty = ir_or(b, is_empty, ir_with(b, ir_equal, sizes[axis], 0));
  }
  assert_that(b, ir_or(b, is_empty, all), "a slice must lie inside its tensor");
}

static void check_copy(Builder *b, MlirOperation op) {
  assert_that(b, has_sizes(b, op_operand(op, 1), all_sizes(b, op_operand(op, 0)).sizes),
              "a tensor must have the sizes of the place that it is put in");
}

const Check BUFFER_SIZE_CHECKS[] = {
    {"memref.alloc", check_allocation}, {"memref.cast", check_cast},
    {"memref.dim", check_axis},         {"memref.expand_shape", check_expansion},
    {"memref.reshape", check_reshape},  {"memref.subview", check_subview},
    {"memref.copy", check_copy},        {0},
};
