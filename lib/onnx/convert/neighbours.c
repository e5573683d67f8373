// The ONNX ops that fuse with a norm or spell one out, as upstream ops. One that is not on ranked
// tensors of floats stays as it is.
#include "lib/onnx/convert/node.h"

#include "lib/builder/arith.h"
#include "lib/kernel/activation.h"
#include "lib/support/constants.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

typedef Value (*Binary)(Builder *b, Value x, Value y);
typedef Value (*Unary)(Builder *b, Value x);

static bool replace_with(Node *node, Value value) {
  node_replace(node, &value);
  return true;
}

//===--- Elementwise ops ---===//

// An operand, and the axis of the result that its first axis lies along.
typedef struct {
  Value tensor;
  Shape shape;
  int first;
} Aligned;

static Aligned align(Value tensor, int rank) {
  Shape shape = shape_of_value(tensor);
  return (Aligned){tensor, shape, rank - shape.rank};
}

static int64_t size_along(const Aligned *operand, int axis) {
  int own = axis - operand->first;
  return own >= 0 && own < operand->shape.rank ? operand->shape.sizes[own] : 1;
}

static bool broadcast_shapes(const Aligned *x, const Aligned *y, Shape *shape) {
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t a = size_along(x, axis);
    int64_t b = size_along(y, axis);
    if (a != b && a != 1 && b != 1 && a != DYNAMIC_SIZE && b != DYNAMIC_SIZE)
      return false;
    shape->sizes[axis] = a == 1 || (a == DYNAMIC_SIZE && b != 1) ? b : a;
  }
  return shape_is_within_limit(shape);
}

// ONNX would broadcast a dynamic size that turns out to be 1, which linalg can't.
static Extents checked_extents(Builder *b, const Aligned operands[2], const Shape *shape) {
  Extents extents = {.shape = *shape};
  for (int axis = 0; axis < shape->rank; axis++) {
    Value sizes[2] = {0};
    if (size_along(&operands[0], axis) != DYNAMIC_SIZE &&
        size_along(&operands[1], axis) != DYNAMIC_SIZE)
      continue;
    for (int i = 0; i < 2; i++)
      if (size_along(&operands[i], axis) != 1)
        extents.sizes[axis] = sizes[i] = ir_dim(b, operands[i].tensor, axis - operands[i].first);
    if (sizes[0].ptr && sizes[1].ptr && sizes[0].ptr != sizes[1].ptr)
      ir_assert(b, ir_equal(b, sizes[0], sizes[1]),
                "ONNX operands must agree in a dynamic size, which is not broadcast");
  }
  return extents;
}

static Value emit_binary(Builder *b, Binary operation, const Aligned operands[2],
                         const Shape *shape) {
  Element element = float_of(type_of(operands[0].tensor));
  Extents extents = checked_extents(b, operands, shape);
  Generic map = {.rank = shape->rank};
  for (int i = 0; i < 2; i++) {
    int loops[MAX_RANK] = {0};
    for (int axis = 0; axis < operands[i].shape.rank; axis++)
      loops[axis] = operands[i].shape.sizes[axis] == 1 ? CONSTANT_ZERO : operands[i].first + axis;
    generic_input(&map, operands[i].tensor, loops);
  }
  generic_output(&map, ir_empty(b, &extents, ir_float_type(b, element)), NULL);
  generic_open(b, &map);
  Element wide = element_for_arithmetic(element, float_of(type_of(operands[1].tensor)));
  Value x = ir_convert(b, generic_element(&map, 0), wide);
  Value result =
      ir_convert(b, operation(b, x, ir_convert(b, generic_element(&map, 1), wide)), element);
  generic_close(b, &map, &result);
  return result;
}

static Shape broadcast_pair(Node *node, Aligned operands[2], Value x, Value y) {
  int ranks[] = {shape_of_value(x).rank, shape_of_value(y).rank};
  Shape shape = {.rank = ranks[ranks[0] < ranks[1]]};
  operands[0] = align(x, shape.rank);
  operands[1] = align(y, shape.rank);
  // Before opset 7, the second operand could be placed along any axis.
  if (node->opset < 7 && node_flag(node, "broadcast", false)) {
    int64_t axis = node_integer(node, "axis", operands[1].first);
    if (axis < 0 || axis > operands[1].first)
      node_fail(node, "has an axis out of range");
    else
      operands[1].first = (int)axis;
  }
  if (!broadcast_shapes(&operands[0], &operands[1], &shape))
    node_fail(node, "has operands that don't broadcast");
  return shape;
}

static bool convert_binary(Node *node, Binary operation) {
  Value x = node_floats(node, 0, "A", false);
  Value y = node_floats(node, 1, "B", false);
  if (node->failed)
    return !x.ptr != !y.ptr && node_infer_rank(node, x.ptr ? x : y);
  Aligned operands[2];
  Shape shape = broadcast_pair(node, operands, x, y);
  node_expect(node, 0, shape_tensor_type(&shape, scalar_of(type_of(x))));
  return node_finish(node, 2, 1) &&
         replace_with(node, emit_binary(node->b, operation, operands, &shape));
}

static bool convert_sum(Node *node) {
  int count = (int)mlirOperationGetNumOperands(node->op);
  Value total = node_floats(node, 0, "data_0", false);
  if (!total.ptr)
    return false;
  Aligned so_far = align(total, 0);
  for (int i = 1; i < count && node_floats(node, i, "data", false).ptr; i++) {
    Aligned next = align(node_operand(node, i), 0);
    Shape shape = {.rank =
                       next.shape.rank > so_far.shape.rank ? next.shape.rank : so_far.shape.rank};
    so_far.first = shape.rank - so_far.shape.rank;
    next.first = shape.rank - next.shape.rank;
    if (!broadcast_shapes(&so_far, &next, &shape))
      return false;
    so_far.shape = shape;
  }
  node_expect(node, 0, shape_tensor_type(&so_far.shape, scalar_of(type_of(total))));
  if (!node_finish(node, count, 1))
    return false;
  for (int i = 1; i < count; i++) {
    Aligned operands[2];
    Shape shape = broadcast_pair(node, operands, total, node_operand(node, i));
    total = emit_binary(node->b, ir_add, operands, &shape);
  }
  return replace_with(node, total);
}

static bool convert_add(Node *node) {
  return convert_binary(node, ir_add);
}

static bool convert_sub(Node *node) {
  return convert_binary(node, ir_sub);
}

static bool convert_mul(Node *node) {
  return convert_binary(node, ir_mul);
}

static bool convert_div(Node *node) {
  return convert_binary(node, ir_div);
}

static Value power(Builder *b, Value x, Value y) {
  return ir_value(b, "math.powf", OPERANDS(x, y), RESULTS(type_of(x)));
}

// An integer exponent must be one constant.
static bool convert_pow(Node *node) {
  Value exponent = node_operand(node, 1);
  if (!exponent.ptr || float_of(type_of(exponent)))
    return convert_binary(node, power);
  int64_t values[MAX_RANK];
  Value x = node_floats(node, 0, "X", false);
  if (node_constant_integers(node, 1, values) != 1 || node->failed ||
      shape_of_value(exponent).rank > shape_of_value(x).rank)
    return false;
  node_expect(node, 0, type_of(x));
  if (!node_finish(node, 2, 1))
    return false;
  Element wide = element_for_arithmetic(float_of(type_of(x)), ELEMENT_F32);
  Value scalar = ir_constant(node->b, shape_tensor_type(&(Shape){0}, ir_float_type(node->b, wide)),
                             (double)values[0]);
  Aligned operands[2];
  Shape shape = broadcast_pair(node, operands, x, scalar);
  return replace_with(node, emit_binary(node->b, power, operands, &shape));
}

static bool convert_unary(Node *node, Unary operation) {
  Value x = node_floats(node, 0, "X", false);
  if (x.ptr)
    node_expect(node, 0, type_of(x));
  if (!node_finish(node, 1, 1))
    return false;
  Builder *b = node->b;
  Element element = float_of(type_of(x));
  Generic map;
  Value value = ir_convert(b, generic_open_map(b, &map, x, element),
                           element_for_arithmetic(element, ELEMENT_F32));
  value = ir_convert(b, operation(b, value), element);
  generic_close(b, &map, &value);
  return replace_with(node, value);
}

static Value relu(Builder *b, Value x) {
  return ir_activation(b, ACTIVATION_RELU, x, EXPAND_NONE);
}

static Value square_root(Builder *b, Value x) {
  return ir_unary(b, "math.sqrt", x);
}

static Value reciprocal(Builder *b, Value x) {
  return ir_div(b, ir_constant_like(b, x, 1), x);
}

static Value sigmoid(Builder *b, Value x) {
  return reciprocal(b,
                    ir_with(b, ir_add, ir_unary(b, "math.exp", ir_unary(b, "arith.negf", x)), 1));
}

static bool convert_relu(Node *node) {
  return convert_unary(node, relu);
}

static bool convert_sqrt(Node *node) {
  return convert_unary(node, square_root);
}

static bool convert_reciprocal(Node *node) {
  return convert_unary(node, reciprocal);
}

static bool convert_sigmoid(Node *node) {
  return convert_unary(node, sigmoid);
}

// `to` is a type in onnx-mlir, a name before opset 6, and else a number.
static Element read_cast_target(Node *node) {
  MlirAttribute to = node_attribute(node, "to");
  if (to.ptr && mlirAttributeIsAType(to))
    return mlirTypeIsAShaped(mlirTypeAttrGetValue(to)) ? ELEMENT_NONE
                                                       : float_of(mlirTypeAttrGetValue(to));
  if (!to.ptr || !mlirAttributeIsAString(to))
    return element_of_onnx_code(node_integer(node, "to", 0));
  MlirStringRef name = mlirStringAttrGetValue(to);
  if (string_is(name, "FLOAT16"))
    return ELEMENT_F16;
  return string_is(name, "FLOAT")    ? ELEMENT_F32
         : string_is(name, "DOUBLE") ? ELEMENT_F64
                                     : ELEMENT_NONE;
}

static bool has_signless_integers(Value value) {
  MlirType type = value.ptr ? type_of(value) : (MlirType){0};
  return type.ptr && mlirTypeIsARankedTensor(type) && has_shape(type) &&
         mlirTypeIsAInteger(scalar_of(type)) && mlirIntegerTypeIsSignless(scalar_of(type));
}

// Such as an attention mask. A bool is 0 or 1.
static Value integers_as_floats(Builder *b, Value x, Element element) {
  bool is_bool = mlirIntegerTypeGetWidth(scalar_of(type_of(x))) == 1;
  MlirType wide = ir_float_type(b, element == ELEMENT_F32 ? ELEMENT_F32 : ELEMENT_F64);
  Generic map;
  Value value = ir_cast(b, is_bool ? "arith.uitofp" : "arith.sitofp",
                        generic_open_map(b, &map, x, element), wide);
  value = ir_convert(b, value, element);
  generic_close(b, &map, &value);
  return value;
}

static bool convert_cast(Node *node) {
  bool is_integer = has_signless_integers(node_operand(node, 0));
  Value x = is_integer ? node_operand(node, 0) : node_floats(node, 0, "input", false);
  Element element = read_cast_target(node);
  // These concern 8-bit floats only.
  node_attribute(node, "saturate");
  node_attribute(node, "round_mode");
  if (!x.ptr || !element)
    return false;
  node_expect(node, 0,
              shape_tensor_type((Shape[]){shape_of_value(x)}, ir_float_type(node->b, element)));
  return node_finish(node, 1, 1) &&
         replace_with(node,
                      (is_integer ? integers_as_floats : ir_convert_tensor)(node->b, x, element));
}

static bool convert_identity(Node *node) {
  Value x = node_operand(node, 0);
  // A declared type may be all that is known.
  if (!x.ptr || mlirTypeIsANone(type_of(x)))
    return false;
  node_expect(node, 0, type_of(x));
  return node_finish(node, 1, 1) && replace_with(node, x);
}

//===--- ReduceMean ---===//

// linalg adds the terms in one long chain, which in f32 would lose digits as it grows.
static Value emit_mean(Builder *b, Value x, AxisSet axes, bool keeps_axes) {
  Element element = float_of(type_of(x));
  Element wide = ELEMENT_F64;
  Extents extents = ir_extents(b, x);
  int loops[MAX_RANK];
  Extents kept = extents_without(&extents, axes, loops);
  Generic reduction = {.rank = extents.shape.rank, .reduced = axes};
  generic_input(&reduction, x, NULL);
  generic_output(&reduction, ir_fill(b, ir_empty(b, &kept, ir_float_type(b, wide)), 0), loops);
  generic_open(b, &reduction);
  Value sum = ir_add(b, generic_element(&reduction, 1),
                     ir_convert(b, generic_element(&reduction, 0), wide));
  generic_close(b, &reduction, &sum);

  Value count = ir_index_to_float(b, ir_count(b, &extents, axes), wide);
  Extents result = keeps_axes ? extents_reduced(&extents, axes) : kept;
  Generic divide = {.rank = result.shape.rank};
  generic_input(&divide, sum, keeps_axes ? loops : NULL);
  generic_output(&divide, ir_empty(b, &result, ir_float_type(b, element)), NULL);
  generic_open(b, &divide);
  Value mean = ir_div(b, generic_element(&divide, 0), count);
  // In two plain steps: rounding to a half type at once takes bit operations, which hide a norm
  // from --norm-raise.
  mean = ir_convert(b, ir_convert(b, mean, element_for_arithmetic(element, ELEMENT_F32)), element);
  generic_close(b, &divide, &mean);
  return mean;
}

static bool convert_reduce_mean(Node *node) {
  Value x = node_floats(node, 0, "data", false);
  int64_t list[MAX_RANK];
  int count = node_integers(node, "axes", list);
  count = count < 0 ? node_constant_integers(node, 1, list) : count;
  bool keeps_axes = node_flag(node, "keepdims", true);
  bool empty_means_none = node_flag(node, "noop_with_empty_axes", false);
  if (node->failed)
    return false;
  Extents extents = {.shape = shape_of_value(x)};
  int rank = extents.shape.rank;
  AxisSet axes = count > 0          ? node_axes(node, list, count, rank)
                 : empty_means_none ? 0
                                    : ALL_AXES(rank);
  Extents result = keeps_axes ? extents_reduced(&extents, axes)
                              : extents_without(&extents, axes, (int[MAX_RANK]){0});
  node_expect(node, 0, shape_tensor_type(&result.shape, scalar_of(type_of(x))));
  return node_finish(node, 2, 1) &&
         replace_with(node, axes ? emit_mean(node->b, x, axes, keeps_axes) : x);
}

//===--- Constants ---===//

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
  node_expect(node, 0, type);
  return node_finish(node, operands, 1) &&
         replace_with(node, ir_value(node->b, "arith.constant", RESULTS(type),
                                     ATTRIBUTES({"value", value})));
}

// value_float, value_floats, value_int and value_ints as elements. Null if the node has none.
static MlirAttribute read_plain_constant(Node *node) {
  Builder *b = node->b;
  MlirType f32 = ir_float_type(b, ELEMENT_F32);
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
  return is_arith_elements(value) && replace_with_constant(node, value, 0);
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
      value.ptr ? mlirDenseElementsAttrGetSplatValue(value)
                : mlirFloatAttrDoubleGet(node->b->context, ir_float_type(node->b, ELEMENT_F32), 0);
  MlirType type = shape_tensor_type(&shape, mlirAttributeGetType(element));
  return replace_with_constant(node, mlirDenseElementsAttrSplatGet(type, element), 1);
}

const NodeKind NEIGHBOUR_NODES[] = {
    {NULL, "Add", convert_add},
    {NULL, "Sum", convert_sum},
    {NULL, "Sub", convert_sub},
    {NULL, "Mul", convert_mul},
    {NULL, "Div", convert_div},
    {NULL, "Pow", convert_pow},
    {NULL, "Relu", convert_relu},
    {NULL, "Sigmoid", convert_sigmoid},
    {NULL, "Sqrt", convert_sqrt},
    {NULL, "Reciprocal", convert_reciprocal},
    {NULL, "Cast", convert_cast},
    {NULL, "Identity", convert_identity},
    {NULL, "ReduceMean", convert_reduce_mean},
    // onnx-mlir's name for it before opset 18.
    {NULL, "ReduceMeanV13", convert_reduce_mean},
    {NULL, "Constant", convert_constant},
    {NULL, "ConstantOfShape", convert_constant_of_shape},
    {0},
};
