#include "lib/builder/buffer.h"

#include "lib/builder/arith.h"

#include <mlir-c/BuiltinTypes.h>

Value ir_load(Builder *b, Value buffer, Value offset, int lanes) {
  return ir_value(b, lanes == 1 ? "memref.load" : "vector.load", OPERANDS(buffer, offset),
                  RESULTS(ir_lanes_type(scalar_of(type_of(buffer)), lanes)));
}

MlirOperation ir_store(Builder *b, Value value, Value buffer, Value offset) {
  return ir_op(b, lanes_of(type_of(value)) == 1 ? "memref.store" : "vector.store",
               OPERANDS(value, buffer, offset));
}

Value ir_alloc(Builder *b, const Extents *extents, MlirType element) {
  Value sizes[MAX_RANK];
  int count = dynamic_sizes(extents, sizes);
  MlirType type = mlirMemRefTypeContiguousGet(element, extents->shape.rank, extents->shape.sizes,
                                              mlirAttributeGetNull());
  return ir_value(
      b, "memref.alloc", .operands = sizes, .operand_count = count, RESULTS(type),
      ATTRIBUTES({"alignment", ir_integer_attribute(b, 64, 64)}, SEGMENTS(b, count, 0)));
}

Value ir_alloc_flat(Builder *b, Value size, MlirType element) {
  return ir_alloc(b, &(Extents){{1, {static_value(size)}}, {size}}, element);
}

Value ir_flatten(Builder *b, Value buffer, MlirType type, Value size) {
  int64_t known = mlirShapedTypeGetDimSize(type, 0);
  if (mlirTypeEqual(type, type_of(buffer)))
    return buffer;
  int is_dynamic = known == DYNAMIC_SIZE;
  return ir_value(
      b, "memref.reinterpret_cast", .operands = (Value[]){buffer, size},
      .operand_count = 1 + is_dynamic, RESULTS(type),
      ATTRIBUTES({"static_offsets", mlirDenseI64ArrayGet(b->context, 1, (int64_t[]){0})},
                 {"static_sizes", mlirDenseI64ArrayGet(b->context, 1, &known)},
                 {"static_strides", mlirDenseI64ArrayGet(b->context, 1, (int64_t[]){1})},
                 SEGMENTS(b, 1, 0, is_dynamic, 0)));
}
