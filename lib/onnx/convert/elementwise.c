// The elementwise ops that fuse with a norm or spell one out, as linalg. One that is not on ranked
// tensors of floats stays as it is.
#include "lib/onnx/convert/node.h"

#include "lib/builder/arith.h"
#include "lib/kernel/norm/activation.h"
#include "lib/onnx/standard.h"

#include <mlir-c/BuiltinTypes.h>

typedef Value (*Binary)(Builder *b, Value x, Value y);
typedef Value (*Unary)(Builder *b, Value x);

//===--- Ops that broadcast ---===//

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
         node_replace_with(node, emit_binary(node->b, operation, operands, &shape));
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
  return node_replace_with(node, total);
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
  return node_replace_with(node, emit_binary(node->b, power, operands, &shape));
}

//===--- Ops of one input ---===//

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
  return node_replace_with(node, value);
}

static Value relu(Builder *b, Value x) {
  return ir_activation(b, ACTIVATION_RELU, x, (MathStyle){0});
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
  return onnx_float_element(to.ptr && mlirAttributeIsAString(to)
                                ? onnx_code_named(mlirStringAttrGetValue(to))
                                : node_integer(node, "to", 0));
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
         node_replace_with(
             node, (is_integer ? integers_as_floats : ir_convert_tensor)(node->b, x, element));
}

static bool convert_identity(Node *node) {
  Value x = node_operand(node, 0);
  // A declared type may be all that is known.
  if (!x.ptr || mlirTypeIsANone(type_of(x)))
    return false;
  node_expect(node, 0, type_of(x));
  return node_finish(node, 1, 1) && node_replace_with(node, x);
}

const NodeKind ELEMENTWISE_NODES[] = {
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
    {0},
};
