#include "lib/builder/buffer.h"

#include "lib/builder/arith.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinTypes.h>

Value ir_load(Builder *b, Value buffer, Value offset, int lanes) {
  return ir_value(b, lanes == 1 ? "memref.load" : "vector.load", OPERANDS(buffer, offset),
                  RESULTS(ir_lanes_type(scalar_of(type_of(buffer)), lanes)));
}

MlirOperation ir_store(Builder *b, Value value, Value buffer, Value offset) {
  return ir_op(b, lanes_of(type_of(value)) == 1 ? "memref.store" : "vector.store",
               OPERANDS(value, buffer, offset));
}

static MlirType dense_type(const Extents *extents, MlirType element) {
  return mlirMemRefTypeContiguousGet(element, extents->shape.rank, extents->shape.sizes,
                                     mlirAttributeGetNull());
}

Value ir_alloc(Builder *b, const Extents *extents, MlirType element) {
  Value sizes[MAX_RANK];
  int count = dynamic_sizes(extents, sizes);
  return ir_value(
      b, "memref.alloc", .operands = sizes, .operand_count = count,
      RESULTS(dense_type(extents, element)),
      ATTRIBUTES({"alignment", ir_integer_attribute(b, 64, 64)}, SEGMENTS(b, count, 0)));
}

Value ir_alloca(Builder *b, MlirBlock entry, int64_t size, Element element, int alignment) {
  MlirOperation op =
      ir_op(b, "memref.alloca", RESULTS(ir_flat_buffer_type(ir_element_type(b, element), size)),
            ATTRIBUTES({"alignment", ir_integer_attribute(b, 64, alignment)}, SEGMENTS(b, 0, 0)));
  mlirRewriterBaseMoveOpBefore(b->rewriter, op, mlirBlockGetFirstOperation(entry));
  return op_result(op, 0);
}

Value ir_alloc_on_device(Builder *b, const Extents *extents, MlirType element) {
  Value sizes[MAX_RANK];
  int count = dynamic_sizes(extents, sizes);
  return ir_value(b, "gpu.alloc", .operands = sizes, .operand_count = count,
                  RESULTS(dense_type(extents, element)), ATTRIBUTES(SEGMENTS(b, 0, count, 0)));
}

Value ir_copy_to_device(Builder *b, Value buffer) {
  Extents extents = ir_extents(b, buffer);
  Value copy = ir_alloc_on_device(b, &extents, scalar_of(type_of(buffer)));
  ir_op(b, "gpu.memcpy", OPERANDS(copy, buffer));
  return copy;
}

void ir_free_on_device(Builder *b, Value buffer) {
  ir_op(b, "gpu.dealloc", OPERANDS(buffer));
}

Value ir_alloc_flat(Builder *b, Value size, MlirType element) {
  return ir_alloc(b, &(Extents){{1, {static_value(size)}}, {size}}, element);
}

// Appends the values whose entry in `known` is dynamic, and returns how many those are.
static int append_dynamic(Value *list, int *count, const Value *values, const int64_t *known,
                          int length) {
  int before = *count;
  for (int i = 0; i < length; i++)
    if (known[i] == DYNAMIC_SIZE)
      list[(*count)++] = values[i];
  return *count - before;
}

Value ir_reinterpret(Builder *b, Value buffer, MlirType type, Value offset, const Value *sizes,
                     const Value *strides) {
  Shape shape = shape_of(type);
  int64_t known_strides[MAX_RANK];
  int64_t known_offset = 0;
  mlirMemRefTypeGetStridesAndOffset(type, known_strides, &known_offset);
  Value operands[2 + 2 * MAX_RANK] = {buffer};
  int count = 1;
  int offset_count = append_dynamic(operands, &count, &offset, &known_offset, 1);
  int size_count = append_dynamic(operands, &count, sizes, shape.sizes, shape.rank);
  int stride_count = append_dynamic(operands, &count, strides, known_strides, shape.rank);
  return ir_value(
      b, "memref.reinterpret_cast", .operands = operands, .operand_count = count, RESULTS(type),
      ATTRIBUTES({"static_offsets", mlirDenseI64ArrayGet(b->context, 1, &known_offset)},
                 {"static_sizes", mlirDenseI64ArrayGet(b->context, shape.rank, shape.sizes)},
                 {"static_strides", mlirDenseI64ArrayGet(b->context, shape.rank, known_strides)},
                 SEGMENTS(b, 1, offset_count, size_count, stride_count)));
}

Value ir_flatten(Builder *b, Value buffer, MlirType type, Value size) {
  if (mlirTypeEqual(type, type_of(buffer)))
    return buffer;
  return ir_reinterpret(b, buffer, type, NO_VALUE, (Value[MAX_RANK]){size}, (Value[MAX_RANK]){0});
}

Value ir_view(Builder *b, Value bytes, Value start, Value length, MlirType element) {
  int64_t known = static_value(length);
  return ir_value(b, "memref.view", .operands = (Value[]){bytes, start, length},
                  .operand_count = known == DYNAMIC_SIZE ? 3 : 2,
                  RESULTS(ir_flat_buffer_type(element, known)));
}

bool has_strides(MlirType memref) {
  return mlirLogicalResultIsSuccess(
      mlirMemRefTypeGetStridesAndOffset(memref, (int64_t[MAX_RANK]){0}, &(int64_t){0}));
}

bool has_identity_layout(Value buffer) {
  MlirAttribute layout = mlirMemRefTypeGetLayout(type_of(buffer));
  return mlirAttributeIsAAffineMap(layout) &&
         mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout));
}

MlirOperation ir_metadata(Builder *b, Value buffer) {
  MlirType types[2 + 2 * MAX_RANK] = {mlirMemRefTypeContiguousGet(
      scalar_of(type_of(buffer)), 0, NULL, mlirMemRefTypeGetMemorySpace(type_of(buffer)))};
  int count = 2 + 2 * rank_of(buffer);
  for (int i = 1; i < count; i++)
    types[i] = ir_index_type(b);
  return ir_op(b, "memref.extract_strided_metadata", OPERANDS(buffer), .results = types,
               .result_count = count);
}

Value ir_offset_and_strides(Builder *b, Value buffer, Value *strides) {
  int64_t known[MAX_RANK];
  int64_t offset = 0;
  mlirMemRefTypeGetStridesAndOffset(type_of(buffer), known, &offset);
  int rank = rank_of(buffer);
  MlirOperation metadata = ir_metadata(b, buffer);
  for (int axis = 0; axis < rank; axis++)
    strides[axis] = known[axis] == DYNAMIC_SIZE ? op_result(metadata, 2 + rank + axis)
                                                : ir_index(b, known[axis]);
  return offset == DYNAMIC_SIZE ? op_result(metadata, 1) : ir_index(b, offset);
}

Value ir_to_tensor(Builder *b, Value buffer, bool is_writable) {
  Shape shape = shape_of_value(buffer);
  MlirAttribute unit = ir_unit_attribute(b);
  return ir_value(
      b, "bufferization.to_tensor", OPERANDS(buffer),
      RESULTS(shape_tensor_type(&shape, scalar_of(type_of(buffer)))),
      ATTRIBUTES({"restrict", unit}, {"writable", is_writable ? unit : (MlirAttribute){0}}));
}

Value ir_to_buffer(Builder *b, Value tensor, bool is_strided) {
  Shape shape = shape_of_value(tensor);
  int64_t strides[MAX_RANK];
  for (int axis = 0; axis < shape.rank; axis++)
    strides[axis] = DYNAMIC_SIZE;
  MlirAttribute layout =
      is_strided ? mlirStridedLayoutAttrGet(b->context, DYNAMIC_SIZE, shape.rank, strides)
                 : mlirAttributeGetNull();
  MlirType type = mlirMemRefTypeGet(scalar_of(type_of(tensor)), shape.rank, shape.sizes, layout,
                                    mlirAttributeGetNull());
  return ir_value(b, "bufferization.to_buffer", OPERANDS(tensor), RESULTS(type),
                  ATTRIBUTES({"read_only", ir_unit_attribute(b)}));
}
