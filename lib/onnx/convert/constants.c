// Constant and ConstantOfShape, as arith.constant.
#include "lib/onnx/convert/node_kinds.h"

#include "lib/builder/arith.h"
#include "lib/support/constants.h"

#include <mlir-c/BuiltinTypes.h>

// arith.constant takes floats and signless integers.
static bool is_arith_elements(MlirAttribute value) {
  if (!value.ptr ||
      !(mlirAttributeIsADenseElements(value) || mlirAttributeIsADenseResourceElements(value)))
    return false;
  MlirType type = mlirAttributeGetType(value);
  MlirType element = scalar_of(type);
  return mlirTypeIsARankedTensor(type) &&
         (mlirTypeIsAFloat(element) ||
          (mlirTypeIsAInteger(element) && mlirIntegerTypeIsSignless(element)));
}

static bool replace_with_constant(Node *node, MlirAttribute value, int operands) {
  MlirType type = mlirAttributeGetType(value);
  return node_finish_with(node, operands, type) &&
         node_replace_with(node, ir_attribute_constant(node->b, value));
}

// value_float, value_floats, value_int and value_ints as elements. Null if the node has none.
static MlirAttribute read_plain_constant(Node *node) {
  Builder *b = node->b;
  MlirType f32 = ir_element_type(b, ELEMENT_F32);
  MlirType i64 = ir_integer_type(b, 64);
  int64_t integers[MAX_RANK] = {node_integer(node, "value_int", 0)};
  int count = node_integers(node, "value_ints", integers);
  if (count >= 0 || node_attribute(node, "value_int").ptr)
    return mlirDenseElementsAttrInt64Get(shape_tensor_type(&(Shape){count >= 0, {count}}, i64),
                                         count < 0 ? 1 : count, integers);
  float real = (float)node_real(node, "value_float", 0);
  if (node_attribute(node, "value_float").ptr)
    return mlirDenseElementsAttrFloatGet(shape_tensor_type(&(Shape){0}, f32), 1, &real);

  MlirAttribute list = node_attribute(node, "value_floats");
  ConstantBuffer buffer;
  int64_t length = list.ptr && mlirAttributeIsAArray(list) ? mlirArrayAttrGetNumElements(list) : 0;
  if (!length || !constant_buffer_init(&buffer, f32, length))
    return (MlirAttribute){0};
  for (int64_t i = 0; i < length; i++) {
    MlirAttribute item = mlirArrayAttrGetElement(list, i);
    node->failed |= !mlirAttributeIsAFloat(item);
    constant_buffer_set(&buffer, i, node->failed ? 0 : mlirFloatAttrGetValueDouble(item));
  }
  return constant_buffer_finish(&buffer, shape_tensor_type(&(Shape){1, {length}}, f32),
                                (MlirStringRef){0});
}

static bool convert_constant(Node *node) {
  MlirAttribute value = node_attribute(node, "value");
  value = value.ptr ? value : read_plain_constant(node);
  if (!value.ptr || !mlirAttributeIsADenseElements(value) ||
      element_of(mlirAttributeGetType(value)) != ELEMENT_UI8 ||
      !has_shape(mlirAttributeGetType(value)))
    return is_arith_elements(value) && replace_with_constant(node, value, 0);
  // A zero point, for one, is the bits of a signless constant.
  Shape shape = shape_of(mlirAttributeGetType(value));
  size_t bytes =
      mlirDenseElementsAttrIsSplat(value) ? 1 : (size_t)shape_count(&shape, ALL_AXES(shape.rank));
  MlirAttribute bits =
      mlirDenseElementsAttrRawBufferGet(shape_tensor_type(&shape, ir_integer_type(node->b, 8)),
                                        bytes, mlirDenseElementsAttrGetRawData(value));
  return node_finish_with(node, 0, mlirAttributeGetType(value)) &&
         node_replace_with(
             node, ir_bitcast_tensor(node->b, ir_attribute_constant(node->b, bits), ELEMENT_UI8));
}

static bool convert_constant_of_shape(Node *node) {
  Shape shape = {0};
  shape.rank = node_constant_integers(node, 0, shape.sizes);
  MlirAttribute value = node_attribute(node, "value");
  bool is_sound = shape.rank >= 0 && !node->failed && shape_is_within_limit(&shape);
  for (int axis = 0; is_sound && axis < shape.rank; axis++)
    is_sound = shape.sizes[axis] >= 0;
  if (!is_sound ||
      (value.ptr && !(is_arith_elements(value) && mlirAttributeIsADenseElements(value) &&
                      mlirDenseElementsAttrIsSplat(value))))
    return false;
  MlirAttribute element =
      value.ptr
          ? mlirDenseElementsAttrGetSplatValue(value)
          : mlirFloatAttrDoubleGet(node->b->context, ir_element_type(node->b, ELEMENT_F32), 0);
  MlirType type = shape_tensor_type(&shape, mlirAttributeGetType(element));
  return replace_with_constant(node, mlirDenseElementsAttrSplatGet(type, element), 1);
}

const NodeKind CONSTANT_NODES[] = {
    {NULL, "Constant", convert_constant},
    {NULL, "ConstantOfShape", convert_constant_of_shape},
    {0},
};
