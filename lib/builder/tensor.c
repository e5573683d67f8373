#include "lib/builder/tensor.h"

#include "lib/builder/arith.h"
#include "lib/support/inspect.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>

Value ir_dim(Builder *b, Value shaped, int axis) {
  int64_t size = mlirShapedTypeGetDimSize(type_of(shaped), axis);
  if (size != DYNAMIC_SIZE)
    return ir_index(b, size);
  // Asking a linalg op's result would keep the op alive, so its destination answers.
  MlirOperation op = defining_op(shaped);
  for (int depth = 0; depth < 2 && (op_is(op, "linalg.generic") || op_is(op, "linalg.fill"));
       depth++) {
    shaped = op_operand(op, tied_operand(shaped));
    op = defining_op(shaped);
  }
  if (op_is(op, "tensor.empty")) {
    intptr_t position = 0;
    for (int before = 0; before < axis; before++)
      position += mlirShapedTypeIsDynamicDim(type_of(shaped), before);
    return op_operand(op, position);
  }
  return ir_dim_op(b, shaped, axis);
}

Value ir_dim_op(Builder *b, Value shaped, int axis) {
  Value index = ir_index(b, axis);
  return ir_value(b, mlirTypeIsATensor(type_of(shaped)) ? "tensor.dim" : "memref.dim",
                  OPERANDS(shaped, index), RESULTS(ir_index_type(b)));
}

Extents ir_extents(Builder *b, Value shaped) {
  Extents extents = {.shape = shape_of_value(shaped)};
  for (int axis = 0; axis < extents.shape.rank; axis++)
    if (extents.shape.sizes[axis] == DYNAMIC_SIZE)
      extents.sizes[axis] = ir_dim(b, shaped, axis);
  return extents;
}

Value ir_count(Builder *b, const Extents *extents, AxisSet axes) {
  AxisSet dynamic = 0;
  FOR_EACH_BIT(axis, axes)
    if (extents->shape.sizes[axis] == DYNAMIC_SIZE)
      dynamic |= BIT(axis);
  int64_t factor = shape_count(&extents->shape, axes & ~dynamic);
  Value count = dynamic && factor == 1 ? NO_VALUE : ir_index(b, factor);
  FOR_EACH_BIT(axis, dynamic)
    count = count.ptr ? ir_mul(b, count, extents->sizes[axis]) : extents->sizes[axis];
  return count;
}

Extents extents_reduced(const Extents *extents, AxisSet axes) {
  Extents reduced = *extents;
  reduced.shape = shape_reduced(&extents->shape, axes);
  return reduced;
}

Extents extents_without(const Extents *extents, AxisSet axes, int *loops) {
  Extents left = {0};
  FOR_EACH_BIT(axis, ALL_AXES(extents->shape.rank) & ~axes) {
    loops[left.shape.rank] = axis;
    left.sizes[left.shape.rank] = extents->sizes[axis];
    left.shape.sizes[left.shape.rank++] = extents->shape.sizes[axis];
  }
  return left;
}

int dynamic_sizes(const Extents *extents, Value *sizes) {
  int count = 0;
  for (int axis = 0; axis < extents->shape.rank; axis++)
    if (extents->shape.sizes[axis] == DYNAMIC_SIZE)
      sizes[count++] = extents->sizes[axis];
  return count;
}

int ir_mixed_list(Builder *b, MlirOperation op, const char *name, int *next, Value *values) {
  MlirAttribute list = op_attribute(op, name);
  int count = (int)mlirDenseArrayGetNumElements(list);
  for (int i = 0; i < count; i++) {
    int64_t number = mlirDenseI64ArrayGetElement(list, i);
    values[i] = number == DYNAMIC_SIZE ? op_operand(op, (*next)++) : ir_index(b, number);
  }
  return count;
}

Value ir_empty(Builder *b, const Extents *extents, MlirType element) {
  Value sizes[MAX_LOOPS];
  int count = dynamic_sizes(extents, sizes);
  return ir_value(b, "tensor.empty", .operands = sizes, .operand_count = count,
                  RESULTS(shape_tensor_type(&extents->shape, element)));
}

static MlirType subview_type(MlirType source, const Shape *offsets, const Shape *sizes) {
  int64_t strides[MAX_LOOPS];
  int64_t offset = 0;
  mlirMemRefTypeGetStridesAndOffset(source, strides, &offset);
  for (int axis = 0; axis < offsets->rank && offset != DYNAMIC_SIZE; axis++) {
    int64_t steps = offsets->sizes[axis];
    if (steps != 0 && strides[axis] != 0)
      offset = steps == DYNAMIC_SIZE || strides[axis] == DYNAMIC_SIZE
                   ? DYNAMIC_SIZE
                   : offset + steps * strides[axis];
  }
  return mlirMemRefTypeGet(
      scalar_of(source), sizes->rank, sizes->sizes,
      mlirStridedLayoutAttrGet(mlirTypeGetContext(source), offset, sizes->rank, strides),
      mlirMemRefTypeGetMemorySpace(source));
}

// `operands` has the tensors or the memref, and room for the offsets and sizes.
static Value slice_op(Builder *b, const char *name, Value *operands, int count,
                      const Extents *offsets, const Extents *sizes, MlirType type) {
  int rank = sizes->shape.rank;
  int offset_count = dynamic_sizes(offsets, operands + count);
  int size_count = dynamic_sizes(sizes, operands + count + offset_count);
  int32_t segments[] = {1, 1, offset_count, size_count, 0};
  Shape steps = shape_reduced(&sizes->shape, ALL_AXES(rank));
  return ir_value(
      b, name, .operands = operands, .operand_count = count + offset_count + size_count,
      RESULTS(type),
      ATTRIBUTES({"static_offsets", mlirDenseI64ArrayGet(b->context, rank, offsets->shape.sizes)},
                 {"static_sizes", mlirDenseI64ArrayGet(b->context, rank, sizes->shape.sizes)},
                 {"static_strides", mlirDenseI64ArrayGet(b->context, rank, steps.sizes)},
                 {"operandSegmentSizes",
                  mlirDenseI32ArrayGet(b->context, count + 3, segments + 2 - count)}));
}

Value ir_part(Builder *b, Value shaped, const Extents *offsets, const Extents *sizes) {
  MlirType source = type_of(shaped);
  Value operands[1 + 2 * MAX_LOOPS] = {shaped};
  if (mlirTypeIsATensor(source))
    return slice_op(b, "tensor.extract_slice", operands, 1, offsets, sizes,
                    shape_tensor_type(&sizes->shape, scalar_of(source)));
  return slice_op(b, "memref.subview", operands, 1, offsets, sizes,
                  subview_type(source, &offsets->shape, &sizes->shape));
}

Value ir_insert_part(Builder *b, Value part, Value tensor, const Extents *sizes) {
  Value operands[2 + MAX_LOOPS] = {part, tensor};
  return slice_op(b, "tensor.insert_slice", operands, 2, &(Extents){0}, sizes, type_of(tensor));
}

static Attribute reassociation(Builder *b, AxisSet starts, int rank) {
  MlirAttribute groups[MAX_LOOPS];
  int group_count = 0;
  FOR_EACH_BIT(start, starts) {
    MlirAttribute axes[MAX_LOOPS];
    int count = 0;
    for (int axis = start; axis < rank && (axis == start || !HAS_BIT(starts, axis)); axis++)
      axes[count++] = ir_integer_attribute(b, 64, axis);
    groups[group_count++] = mlirArrayAttrGet(b->context, count, axes);
  }
  return (Attribute){"reassociation", mlirArrayAttrGet(b->context, group_count, groups)};
}

Value ir_expand(Builder *b, Value tensor, const Extents *expanded, AxisSet starts) {
  const Shape *shape = &expanded->shape;
  if (shape->rank == rank_of(tensor))
    return tensor;
  Value operands[1 + MAX_LOOPS] = {tensor};
  int count = 1 + dynamic_sizes(expanded, operands + 1);
  MlirAttribute sizes = mlirDenseI64ArrayGet(b->context, shape->rank, shape->sizes);
  return ir_value(
      b, "tensor.expand_shape", .operands = operands, .operand_count = count,
      RESULTS(shape_tensor_type(shape, scalar_of(type_of(tensor)))),
      ATTRIBUTES(reassociation(b, starts, shape->rank), {"static_output_shape", sizes}));
}

Value ir_collapse(Builder *b, Value tensor, const Shape *collapsed, AxisSet starts) {
  int rank = rank_of(tensor);
  if (collapsed->rank == rank)
    return tensor;
  return ir_value(b, "tensor.collapse_shape", OPERANDS(tensor),
                  RESULTS(shape_tensor_type(collapsed, scalar_of(type_of(tensor)))),
                  ATTRIBUTES(reassociation(b, starts, rank)));
}

Value ir_cast_tensor(Builder *b, Value tensor, MlirType type) {
  if (mlirTypeEqual(type_of(tensor), type))
    return tensor;
  return ir_value(b, "tensor.cast", OPERANDS(tensor), RESULTS(type));
}

Value ir_bitcast_tensor(Builder *b, Value tensor, Element element) {
  MlirType type = shape_tensor_type((Shape[]){shape_of_value(tensor)}, ir_element_type(b, element));
  MlirOperation op = defining_op(tensor);
  if (op_is(op, "tensor.bitcast") && mlirTypeEqual(type_of(op_operand(op, 0)), type))
    return op_operand(op, 0);
  return mlirTypeEqual(type_of(tensor), type)
             ? tensor
             : ir_value(b, "tensor.bitcast", OPERANDS(tensor), RESULTS(type));
}

int generic_output(Generic *generic, Value tensor, const int *loops) {
  if (!tensor.ptr)
    return -1;
  MlirContext context = mlirValueGetContext(tensor);
  Shape own = shape_of_value(tensor);
  MlirAffineExpr results[MAX_LOOPS];
  for (int axis = 0; axis < own.rank; axis++) {
    int loop = loops ? loops[axis] : axis;
    results[axis] = loop == CONSTANT_ZERO ? mlirAffineConstantExprGet(context, 0)
                                          : mlirAffineDimExprGet(context, loop);
  }
  generic->operands[generic->count] = tensor;
  generic->maps[generic->count] =
      mlirAffineMapAttrGet(mlirAffineMapGet(context, generic->rank, 0, own.rank, results));
  return generic->count++;
}

int generic_input(Generic *generic, Value tensor, const int *loops) {
  int handle = generic_output(generic, tensor, loops);
  generic->input_count = generic->count;
  return handle;
}

int generic_broadcast_input(Generic *generic, Value tensor) {
  Shape shape = tensor.ptr ? shape_of_value(tensor) : (Shape){0};
  int loops[MAX_LOOPS] = {0};
  for (int axis = 0; axis < shape.rank; axis++)
    loops[axis] = shape.sizes[axis] == 1 ? CONSTANT_ZERO : generic->rank - shape.rank + axis;
  return generic_input(generic, tensor, loops);
}

void generic_open(Builder *b, Generic *generic) {
  MlirAttribute parallel = ir_parse_attribute(b, "#linalg.iterator_type<parallel>");
  MlirAttribute reduction = ir_parse_attribute(b, "#linalg.iterator_type<reduction>");
  MlirAttribute iterators[MAX_LOOPS];
  for (int loop = 0; loop < generic->rank; loop++)
    iterators[loop] = HAS_BIT(generic->reduced, loop) ? reduction : parallel;

  MlirType elements[MAX_GENERIC_OPERANDS];
  MlirType results[MAX_GENERIC_OPERANDS];
  int result_count = 0;
  for (int i = 0; i < generic->count; i++) {
    MlirType type = type_of(generic->operands[i]);
    elements[i] = scalar_of(type);
    if (i >= generic->input_count && mlirTypeIsATensor(type))
      results[result_count++] = type;
  }
  generic->op = ir_op(
      b, "linalg.generic", .operands = generic->operands, .operand_count = generic->count,
      .results = results, .result_count = result_count, .region_count = 1,
      ATTRIBUTES({"indexing_maps", mlirArrayAttrGet(b->context, generic->count, generic->maps)},
                 {"iterator_types", mlirArrayAttrGet(b->context, generic->rank, iterators)},
                 SEGMENTS(b, generic->input_count, generic->count - generic->input_count)));
  generic->body = ir_enter(b, generic->op, 0, elements, generic->count);
}

void generic_open_empty(Builder *b, Generic *generic, const Extents *extents, MlirType element) {
  generic_output(generic, ir_empty(b, extents, element), NULL);
  generic_open(b, generic);
}

Value generic_element(const Generic *generic, int handle) {
  return handle < 0 ? NO_VALUE : mlirBlockGetArgument(generic->body, handle);
}

void generic_close(Builder *b, Generic *generic, Value *values) {
  ir_op(b, "linalg.yield", .operands = values,
        .operand_count = generic->count - generic->input_count);
  ir_leave(b, generic->op);
  // An op on memrefs has no results.
  for (intptr_t i = 0; i < mlirOperationGetNumResults(generic->op); i++)
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is a value for each output.
    values[i] = op_result(generic->op, i);
}

Value generic_yield(Builder *b, Generic *generic, Value value) {
  generic_close(b, generic, &value);
  return value;
}

Value generic_open_map(Builder *b, Generic *generic, Value tensor, Element element) {
  Extents extents = ir_extents(b, tensor);
  *generic = (Generic){.rank = extents.shape.rank};
  int handle = generic_input(generic, tensor, NULL);
  generic_open_empty(b, generic, &extents, ir_element_type(b, element));
  return generic_element(generic, handle);
}

Value ir_convert_tensor(Builder *b, Value tensor, Element element) {
  if (float_in(tensor) == element)
    return tensor;
  Generic cast;
  return generic_yield(b, &cast,
                       ir_convert(b, generic_open_map(b, &cast, tensor, element), element));
}

Value ir_multiply_tensor(Builder *b, Value tensor, double factor, Element element) {
  Generic map;
  Value own = generic_open_map(b, &map, tensor, element);
  own = element_holds(element, float_in(own)) ? ir_convert(b, own, element) : own;
  return generic_yield(b, &map, ir_convert(b, ir_with(b, ir_mul, own, factor), element));
}

Value ir_add_tensors(Builder *b, Value x, Value y, const Extents *extents, Element element) {
  Generic add = {.rank = extents->shape.rank};
  generic_input(&add, x, NULL);
  generic_broadcast_input(&add, y);
  generic_open_empty(b, &add, extents, ir_element_type(b, element));
  Value first = ir_convert(b, generic_element(&add, 0), element);
  return generic_yield(b, &add, ir_add(b, first, ir_convert(b, generic_element(&add, 1), element)));
}

Value ir_named_copy(Builder *b, const char *name, Value source, Value destination,
                    Attribute attribute) {
  MlirType element = scalar_of(type_of(destination));
  MlirOperation op = ir_op(b, name, OPERANDS(source, destination), RESULTS(type_of(destination)),
                           ATTRIBUTES(attribute), .region_count = 1);
  MlirBlock body = ir_enter(b, op, 0, (MlirType[]){element, element}, 2);
  ir_op(b, "linalg.yield", OPERANDS(mlirBlockGetArgument(body, 0)));
  ir_leave(b, op);
  return op_result(op, 0);
}

Value ir_fill(Builder *b, Value tensor, double value) {
  Value scalar = ir_constant(b, scalar_of(type_of(tensor)), value);
  return ir_named_copy(b, "linalg.fill", scalar, tensor, (Attribute)SEGMENTS(b, 1, 1));
}
